"""Helpers for the tests of `compilescope watch`."""

import json
import queue
import re
import subprocess
import threading

from support import compilescope, program

PATIENCE = 60
COMPILES = ("compile", "late-compile", "limit")


class Watch:
    """`watch --format json` in the background, for a `with` block."""

    def __init__(self, *arguments, **options):
        self.process = subprocess.Popen(
            [program(), "watch", "--format", "json", *map(str, arguments)],
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            **options,
        )
        self._lines = queue.Queue()
        threading.Thread(target=self._read, daemon=True).start()

    def _read(self):
        for line in self.process.stdout:
            self._lines.put(json.loads(line))
        self._lines.put(None)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()

    def next(self):
        """None once the program has exited."""
        return self._lines.get(timeout=PATIENCE)

    def take(self, count):
        return [self.next() for _ in range(count)]

    def rest(self):
        return list(iter(self.next, None))

    def stop(self):
        """The events that were not taken."""
        self.process.terminate()
        return self.rest()


def events_of(*arguments, **options):
    output = compilescope("watch", "--once", "--format", "json", *arguments, **options).stdout
    return [json.loads(line) for line in output.splitlines()]


def kinds(events):
    return [event["event"] for event in events]


def metrics_in(path):
    """Each sample by its name, or by its name and cause."""
    samples = {}
    for line in path.read_text().splitlines():
        if not line.startswith("#"):
            form = r'compilescope_(\w+)\{name="(?:[^"\\]|\\.)*"(?:,cause="(\w+)")?\} (\S+)'
            name, cause, value = re.fullmatch(form, line).groups()
            samples[(name, cause) if cause else name] = float(value)
    return samples
