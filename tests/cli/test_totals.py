"""The totals of every recording against PyTorch's own counters, and what must always add up."""

import json

import jsonschema
import pytest

from cli.traces import trace_report
from support import ROOT, archive, recorded_cases, report_of, truths

pytestmark = pytest.mark.parametrize(("version", "case"), recorded_cases())
SCHEMA = json.loads((ROOT / "docs" / "report.schema.json").read_text())


def forward_records(truth):
    return [
        record
        for record in truth["compiles"]
        if record["record_type"] == "CompilationMetrics" and record["is_forward"] is not False
    ]


@pytest.mark.parametrize("with_console", [False, True])
def test_each_rank_agrees_with_pytorchs_counters(version, case, with_console):
    report = report_of(archive(version, case)) if with_console else trace_report(version, case)
    ranks = {entry["rank"]: entry["totals"] for entry in report["ranks"]}
    for truth in truths(version, case):
        totals = ranks.pop(truth["rank"])
        # Torch 2.5 keeps no record of the compile that hits a limit.
        unrecorded = totals["limit_hits"] if version == "2.5" else 0
        assert totals["compiles"] == len(forward_records(truth)) + unrecorded
        assert totals["graphs"] == truth["counters"]["stats"].get("unique_graphs", 0)
        counter = sum(truth["counters"]["graph_break"].values())
        assert totals["break_counter"] in ((counter, None) if version == "2.5" else (counter,))
        ids = [record["compile_id"] for record in forward_records(truth)]
        assert totals["recompiles"] == sum(not one.endswith("/0") for one in ids) + unrecorded
    assert not ranks


def test_compile_time_is_pytorchs(version, case):
    records = [record for truth in truths(version, case) for record in truth["compiles"]]
    durations = [record["durations"] for record in records]
    if version == "2.5":
        expected = sum(
            one.get("entire_frame_compile_time_s", one.get("dynamo_time_before_restart_s", 0))
            for one in durations
        )
    else:
        expected = sum(one["duration_us"] for one in durations) / 1e6
    seconds = trace_report(version, case)["totals"]["compile_seconds"]
    assert seconds == pytest.approx(expected, abs=1e-4)


def test_times_add_up(version, case):
    report = trace_report(version, case)
    total = pytest.approx(report["totals"]["compile_seconds"], abs=1e-4)
    assert sum(report["phases"].values()) == total
    assert sum(function["seconds"] for function in report["functions"]) == total
    assert sum(one["seconds"] or 0 for one in report["compiles"]) == total
    charged = sum(finding["seconds"] or 0 for finding in report["findings"])
    assert charged <= report["totals"]["compile_seconds"] + 1e-4


def test_the_report_follows_its_schema(version, case):
    report = trace_report(version, case)
    jsonschema.validate(report, SCHEMA)
    assert set(report) == set(SCHEMA["properties"])
    ids = [finding["id"] for finding in report["findings"]]
    assert len(set(ids)) == len(ids)


def test_findings_use_none_of_dynamos_own_names(version, case):
    for finding in trace_report(version, case)["findings"]:
        words = [finding["title"], finding["detail"], finding["location"]["function"]]
        for name in ("___stack", "torch_dynamo_resume", "_modules[", "L['"):
            assert name not in " ".join(words)
        assert finding["remedies"]
