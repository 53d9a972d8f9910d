"""Console logs alone, and joined to the traces of the same runs."""

import json
import shutil
from pathlib import Path

import pytest

from support import FIXTURES, compilescope, recorded_cases, report_of, truths, unpacked

# Shaped like the logs in public bug reports. The expectations are model-labelled.
PASTES = sorted((FIXTURES / "console").glob("*.log"))


def paste(name):
    return report_of(FIXTURES / "console" / f"{name}.log")


def causes(report):
    return {f["cause"] for f in report["findings"] if f["rule"].startswith("recompile")}


def break_lines(report):
    return {
        (Path(f["location"]["file"]).name, f["location"]["line"])
        for f in report["findings"]
        if f["rule"] in ("graph-break", "eager-fallback")
    }


def advice(report):
    remedies = [remedy for finding in report["findings"] for remedy in finding["remedies"]]
    return " ".join(f"{remedy['summary']} {remedy['code']}" for remedy in remedies).lower()


@pytest.mark.parametrize("log", PASTES, ids=lambda path: path.stem)
def test_a_paste_gives_its_expected_result(log):
    expected = json.loads(log.with_suffix(".expect.json").read_text())
    report = report_of(log)
    assert {key: report["totals"][key] for key in expected["totals"]} == expected["totals"]
    assert causes(report) - {None} <= set(expected["cause_any_of"])
    assert bool(causes(report) - {None}) == bool(expected["cause_any_of"])
    assert len(report["findings"]) <= 2
    for words in expected["mentions"]:
        assert words in json.dumps(report["findings"])


def test_hook_ids_are_not_values_to_pass_as_tensors():
    for name in ("hook-handle-ids", "tee-kwargs-hooks"):
        assert "hook" in advice(paste(name))
        assert "tensor" not in advice(paste(name))


def test_a_dispatch_key_of_inference_mode_is_no_change_of_device():
    assert "inference_mode" in advice(paste("dispatch-keys"))


def test_a_limit_that_another_thread_cannot_see():
    assert "thread" in json.dumps(paste("thread-local-limit")["findings"])


def test_ranks_that_say_the_same_make_one_finding():
    for name in ("item-two-ranks", "object-id-interleaved"):
        assert [finding["ranks"] for finding in paste(name)["findings"]] == [[0, 1]]
    assert [finding["ranks"] for finding in paste("tee-kwargs-hooks")["findings"]] == [[2]]


def test_what_a_console_lacks_is_null_with_one_line_on_how_to_get_it():
    report = paste("requires-grad")
    assert report["totals"]["compile_seconds"] is None
    assert report["findings"][0]["seconds"] is None
    assert sum("compilescope run" in warning["message"] for warning in report["warnings"]) == 1


def test_standard_input():
    log = FIXTURES / "console" / "requires-grad.log"
    assert "requires_grad" in compilescope("-", input=log.read_text()).stdout


@pytest.mark.parametrize(("version", "case"), recorded_cases())
def test_a_console_agrees_with_its_trace(version, case):
    folder = unpacked(version, case)
    trace = report_of(*folder.glob("*.log"))
    if not (folder / "console.txt").read_text():
        assert not causes(trace)
        return
    console, joined = report_of(folder / "console.txt"), report_of(folder)
    assert causes(console) == causes(trace) == causes(joined)
    for key in ("recompiles", "limit_hits"):
        assert console["totals"][key] == trace["totals"][key], key
    for key in ("compiles", "recompiles", "graphs", "limit_hits", "compile_seconds"):
        assert joined["totals"][key] == trace["totals"][key], key
    if version == "2.5":
        # It prints neither a repeated break nor a branch, and its trace has no break's line.
        assert break_lines(console) <= break_lines(joined)
    else:
        assert joined["totals"]["break_events"] == trace["totals"]["break_events"]
        # A break under fullgraph=True is raised, and this job catches it.
        assert break_lines(console) == break_lines(trace) or case == "failures"


def test_on_torch_2_5_the_console_completes_the_breaks():
    folder = unpacked("2.5", "break_kinds")
    source = (FIXTURES / "scripts" / "break_kinds.py").read_text().splitlines()
    in_loop = ("break_kinds.py", 1 + next(n for n, line in enumerate(source) if '"loop"' in line))
    joined = report_of(folder)
    assert in_loop in break_lines(joined)
    counters = truths("2.5", "break_kinds")[0]["counters"]
    assert joined["totals"]["break_counter"] == sum(counters["graph_break"].values())


def test_the_console_of_another_run_is_not_joined(tmp_path):
    shutil.copy(*unpacked("2.13", "clean").glob("*.log"), tmp_path)
    shutil.copy(FIXTURES / "console" / "requires-grad.log", tmp_path)
    report = report_of(tmp_path)
    assert causes(report) == {"requires_grad"}
    assert any("far apart" in warning["message"] for warning in report["warnings"])
