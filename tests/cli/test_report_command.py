"""What `report` and `rules` print, and how they refuse."""

import os
import pty
import re
import subprocess

import pytest

from cli.traces import trace_files
from support import EXAMPLES, compilescope, line_of, program, report_of


@pytest.fixture(scope="module")
def log():
    (path,) = trace_files("2.13", "moe_routing")
    return path


def on_a_terminal(*arguments, **environment):
    ours, theirs = pty.openpty()
    with subprocess.Popen([program(), *arguments], stdout=theirs, env=environment):
        os.close(theirs)
        text = os.read(ours, 1 << 16)
    os.close(ours)
    return text.decode(errors="replace")


def test_the_text_fits_two_screens_and_quotes_the_line(log):
    text = compilescope(log).stdout
    assert len(text.splitlines()) <= 60
    assert max(map(len, text.splitlines())) <= 100
    assert f"moe_routing.py:{line_of('moe_routing.py', '.nonzero()')} │ expert_ids" in text
    assert "\x1b" not in text
    assert "9 compiles" in text
    assert "3 causes" in text  # Three lines; their recompiles follow from them.


def test_all_adds_what_the_short_form_leaves_out():
    (path,) = trace_files("2.13", "guard_kinds")
    count = len(report_of(path)["findings"])
    assert "more." in compilescope(path).stdout
    assert len(re.findall(r"^\d+\. recompile", compilescope(path, "--all").stdout, re.M)) == count


def test_source_maps_another_machines_paths(log):
    neighbour = "load = (gates > 0).sum(dim=0)"
    assert neighbour not in compilescope(log, "--all").stdout
    assert neighbour in compilescope(log, "--all", "--source", EXAMPLES).stdout


def test_a_source_file_that_has_changed_is_not_quoted(log, tmp_path):
    (tmp_path / "moe_routing.py").write_text("stale = 1\n" * 100)
    assert "stale" not in compilescope(log, "--all", "--source", tmp_path).stdout


def test_colour_only_on_a_terminal_and_never_under_no_color(log):
    assert "\x1b[" in on_a_terminal(log, TERM="xterm")
    assert "\x1b[" not in on_a_terminal(log, TERM="xterm", NO_COLOR="1")


def test_escapes_in_a_log_are_spelled_out(log, tmp_path):
    edited = tmp_path / "trace.log"
    edited.write_text(log.read_text().replace("peak_load = load", "peak\x1b[2J = load"))
    text = compilescope(edited, "--all").stdout
    assert "\x1b" not in text
    assert r"peak\x1b[2J" in text


def test_the_same_bytes_whatever_the_threads(log):
    files = [*trace_files("2.13", "sharded_hooks_stage3_skew"), log]
    outputs = {compilescope(*files, "-f", "json", "--threads", n).stdout for n in ("1", "2", "7")}
    assert len(outputs) == 1


def test_a_second_file_continues_its_process_but_not_another_ranks(tmp_path):
    (log,) = trace_files("2.5", "varying_length")
    whole = log.read_text()
    cut = whole.rindex("\nV", 0, whole.index('"recompile_reasons"')) + 1
    (tmp_path / "trace_rank_0_a.log").write_text(whole[:cut])
    second = tmp_path / "trace_rank_0_b.log"
    second.write_text(whole[cut:])
    assert report_of(tmp_path)["totals"] == report_of(log)["totals"]
    assert report_of(tmp_path)["functions"] == report_of(log)["functions"]
    second.rename(tmp_path / "trace_rank_1_b.log")
    assert [entry["totals"]["compiles"] for entry in report_of(tmp_path)["ranks"]] == [1, 3]


def test_unknown_record_kinds_are_counted(log, tmp_path):
    edited = tmp_path / "trace.log"
    text = log.read_text()
    edited.write_text(text.replace('{"aot_joint_graph"', '{"from_the_future"'))
    report = report_of(edited)
    assert report["unknown_records"] == {"from_the_future": text.count('{"aot_joint_graph"')}
    assert report["totals"] == report_of(log)["totals"]


@pytest.mark.parametrize("content", [None, "", "loss 0.25\n"])
def test_no_evidence_exits_2_and_says_how_to_record(tmp_path, content):
    path = tmp_path / "train.log"
    if content is not None:
        path.write_text(content)
    result = compilescope("report", path, status=2)
    assert result.stdout == ""
    assert "train.log" in result.stderr
    assert "compilescope run" in result.stderr


def test_the_output_never_replaces_the_evidence(log, tmp_path):
    copy = tmp_path / "trace.log"
    copy.write_bytes(log.read_bytes())
    assert "overwritten" in compilescope(tmp_path, "-o", copy, status=2).stderr
    assert copy.read_bytes() == log.read_bytes()


@pytest.mark.parametrize(
    "arguments",
    [["reprot"], ["report"], ["report", ".", "--format", "pdf"], ["run"], ["rules", "x"]],
)
def test_bad_usage_exits_2_with_a_next_step(arguments):
    problem, next_step = compilescope(*arguments, status=2).stderr.splitlines()
    assert problem.startswith("compilescope: error: ")
    assert next_step.strip()


def test_every_rule_is_explained():
    rules = re.findall(r"^([a-z-]+)  ", compilescope("rules").stdout, re.M)
    assert {"graph-break", "eager-fallback", "recompile", "recompile-limit"} <= set(rules)
    for rule in rules:
        text = compilescope("rules", rule).stdout
        for heading in ("What it means", "Why it costs", "Example", "The fix"):
            assert re.search(rf"^{heading}\n +\S", text, re.M), (rule, heading)
