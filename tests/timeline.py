"""Checks a Chrome trace against the Trace Event Format's rules, as Perfetto applies them."""

import json
from collections import defaultdict

from support import compilescope


def tracks_of(*paths):
    """The events of `report --format perfetto`, by (process name, track name)."""
    text = compilescope("report", "--format", "perfetto", *paths).stdout
    events = json.loads(text, parse_constant=reject)["traceEvents"]
    names = {}
    by_thread = defaultdict(list)
    for event in events:
        assert type(event["pid"]) is type(event["tid"]) is int
        assert event["name"]
        if event["ph"] == "M":
            if event["name"].endswith("_name"):
                names[event["pid"], event["tid"]] = event["args"]["name"]
            continue
        assert event["ts"] >= 0
        assert event["dur"] >= 0 if event["ph"] == "X" else (event["ph"], event["s"]) == ("i", "t")
        by_thread[event["pid"], event["tid"]].append(event)

    tracks = defaultdict(list)
    for (pid, tid), slices in by_thread.items():
        assert_nested(slices)
        tracks[names[pid, 0], names[pid, tid]] += slices
    return dict(tracks)


def end(event):
    return event["ts"] + event.get("dur", 0)


def assert_nested(slices):
    assert [event["ts"] for event in slices] == sorted(event["ts"] for event in slices)
    stack = []
    for event in slices:
        while stack and end(stack[-1]) <= event["ts"]:
            stack.pop()
        assert not stack or end(event) <= end(stack[-1]), f"{event} overlaps {stack[-1]}"
        stack.append(event)


def reject(constant):
    raise AssertionError(f"{constant} is not JSON")
