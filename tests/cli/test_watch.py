"""`compilescope watch` on recorded logs, whole and as they are written."""

import json
import random
import re
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest

from cli.traces import trace_files
from support import (
    FIXTURES,
    archive,
    compilescope,
    execute,
    line_of,
    program,
    report_of,
    truths,
    unpacked,
    wait_until,
)
from watching import COMPILES, Watch, events_of, kinds, metrics_in

LIMIT = 8  # PyTorch's default.


def trace_of(case, version="2.13"):
    (path,) = trace_files(version, case)
    return path.read_bytes()


def console_of(case):
    return (unpacked("2.13", case) / "console.txt").read_bytes()


def after_compiles(trace):
    """Where each compile's last record ends."""
    return [match.end() for match in re.finditer(rb'\] \{"compilation_metrics".*\n', trace)]


def append(path, data):
    with path.open("ab") as file:
        file.write(data)


@pytest.mark.parametrize(
    ("version", "case", "name"),
    [
        ("2.5", "varying_length", ""),
        ("2.8", "recompile_limit", ""),
        ("2.13", "guard_kinds", ""),
        ("2.13", "guard_kinds", "console.txt"),
        ("2.13", "failures", ""),
        ("2.14", "moe_routing", ""),
        ("2.13", "sharded_hooks_stage3_skew", ""),
    ],
)
def test_each_compile_of_the_report_is_one_event_with_its_cause(version, case, name):
    path = unpacked(version, case) / name
    report = report_of(path)
    causes = {finding["id"]: finding["cause"] for finding in report["findings"]}

    def facts(compile, cause):
        return json.dumps([*map(compile.get, ("rank", "id", "function", "seconds")), cause])

    expected = [
        facts(compile, next(filter(None, map(causes.get, compile["findings"])), None))
        for compile in report["compiles"]
    ]
    assert sorted(facts(event, event["cause"]) for event in events_of(path)) == sorted(expected)


def test_a_trace_is_followed_through_any_cut_in_a_folder_that_comes_late(tmp_path):
    trace, log = trace_of("recompile_limit"), tmp_path / "logs" / "node" / "dedicated_log_0.log"
    ends = after_compiles(trace)
    chance = random.Random(0)
    events = []
    with Watch(tmp_path / "logs") as watch:
        assert b"waiting" in watch.process.stderr.readline()
        log.parent.mkdir(parents=True)
        written = 0
        for end, next_end in zip(ends, [*ends[1:], len(trace) + 1], strict=True):
            cut = chance.randrange(end, next_end)
            append(log, trace[written:cut])
            written = cut
            events.append(watch.next())
        assert watch.stop() == []
        assert watch.process.stderr.read() == b""

    assert kinds(events) == ["compile"] * LIMIT + ["limit"]
    assert len(ends) == truths("2.13", "recompile_limit")[0]["counters"]["frames"]["total"]
    assert [event["cause"] for event in events] == [None] + ["python_value"] * LIMIT
    assert events[-1]["location"]["line"] == line_of("recompile_limit.py", "(self.step + 5)")
    assert all(event["seconds"] > 0 and event["step"] is None for event in events)


def test_an_old_trace_that_stops_after_the_reasons_shows_no_limit(tmp_path):
    trace, log = trace_of("varying_length", "2.5"), tmp_path / "dedicated_log_0.log"
    start = trace.index(b'{"dynamo_start"', trace.index(b"recompile_reasons"))
    log.write_bytes(trace[:start])
    with Watch(log) as watch:
        events = [watch.next()]
        time.sleep(0.6)
        append(log, trace[start:])
        events += watch.take(len(after_compiles(trace)) - 1) + watch.stop()

    assert kinds(events) == ["compile"] * len(after_compiles(trace))


def test_a_half_written_message_waits_for_its_reason(tmp_path):
    console, log = console_of("recompile_limit"), tmp_path / "job.log"
    reason = console.index(b"self.step == 0")
    log.write_bytes(console[: console.rindex(b"\n", 0, reason) + 1])
    with Watch(log) as watch:
        time.sleep(0.5)
        append(log, console[log.stat().st_size : reason + 6])
        time.sleep(0.5)
        append(log, console[reason + 6 :])
        events = watch.take(LIMIT)
        assert watch.stop() == []

    assert kinds(events) == ["compile"] * (LIMIT - 1) + ["limit"]
    assert {event["cause"] for event in events} == {"python_value"}
    assert {event["seconds"] for event in events} == {None}


def rename(log):
    log.rename(log.with_name("job.log.1"))


def copy_and_truncate(log):
    shutil.copy(log, log.with_name("job.log.1"))
    log.write_bytes(b"")


def replace_by_a_copy(log):
    shutil.copy(log, log.with_name("copy.py"))
    log.with_name("copy.py").rename(log)


@pytest.mark.parametrize("watched", ["job.log", "."])
@pytest.mark.parametrize("rotate", [rename, copy_and_truncate, replace_by_a_copy])
def test_rotation_loses_and_repeats_nothing(tmp_path, rotate, watched):
    console, log = console_of("recompile_limit"), tmp_path / "job.log"
    cut = console.rindex(b"\n", 0, console.index(b"[0/3] ")) + 1
    log.write_bytes(console[:cut])
    with Watch(tmp_path / watched) as watch:
        events = watch.take(2)
        rotate(log)
        append(log, console[cut:])  # More than it had, so its size shows no truncation.
        events += watch.take(LIMIT - 2) + watch.stop()

    assert [event["id"] for event in events] == [f"0/{number + 1}" for number in range(LIMIT)]


def test_a_pipe_is_followed_to_its_end():
    result = compilescope("watch", "-", input=console_of("recompile_limit").decode())
    lines = result.stdout.splitlines()

    assert sum(" compile " in line for line in lines) == LIMIT - 1
    assert "because the value of self.step changes" in " ".join(result.stdout.split())
    assert lines[-1].split() == ["end", "exit", "status", "unknown"]


def test_dockers_json_log_is_read(tmp_path):
    lines = console_of("recompile_limit").decode().splitlines(keepends=True)
    log = tmp_path / "container-json.log"
    log.write_text("".join(json.dumps({"log": line, "stream": "stderr"}) + "\n" for line in lines))

    assert kinds(events_of(log)) == ["compile"] * (LIMIT - 1) + ["limit"]


def test_a_rank_that_compiles_alone_names_those_that_wait():
    events = events_of(unpacked("2.13", "sharded_hooks_stage2_skew"))

    # See --skew in the example.
    assert [(e["rank"], e["cause"], e["waiting_ranks"]) for e in events if e["recompile"]] == [
        (1, "shape", [0])
    ]
    assert not any(event["waiting_ranks"] for event in events if not event["recompile"])


def test_without_steps_a_pause_makes_the_job_steady(tmp_path):
    trace, log = trace_of("recompile_limit"), tmp_path / "dedicated_log_0.log"
    first, second = after_compiles(trace)[:2]
    next_compile = trace.index(b'"name": "entire_frame_compile"', first)
    idle = trace.rindex(b"\nV", 0, next_compile) + 1

    def an_hour_later(match):
        return b"%s%d" % (match[1], int(match[2]) + 3600 * (10**6 if b"_us" in match[1] else 1))

    log.write_bytes(trace[:idle])
    with Watch(log, "--steady-after", 0.2) as watch:
        events = watch.take(2)
        append(log, re.sub(rb'("start_time(?:_us)?": )(\d+)', an_hour_later, trace[idle:second]))
        events += [watch.next(), *watch.stop()]

    assert kinds(events) == kinds(events_of(log)) == ["compile", "steady", "late-compile"]
    assert [event["step"] for event in events] == [None] * 3
    assert kinds(events_of(log, "--steady-after", 4000)) == ["compile", "compile"]


def test_a_console_log_leaves_unknown_whether_a_compile_is_late():
    events = events_of(unpacked("2.13", "recompile_limit") / "console.txt")
    assert {event["late"] for event in events} == {None}


@pytest.mark.skipif(not Path("/proc/self/fd").exists(), reason="needs /proc")
def test_the_end_comes_when_the_writer_is_killed(tmp_path):
    trace = trace_of("recompile_limit")
    first, second = after_compiles(trace)[:2]
    with (tmp_path / "dedicated_log_0.log").open("wb") as log:
        log.write(trace[: (first + second) // 2])
        writer = subprocess.Popen(["sleep", "600"], stdout=log)
    try:
        with Watch(tmp_path) as watch:
            assert watch.next()["event"] == "compile"
            writer.kill()
            (end,) = watch.rest()
            assert watch.process.wait() == 0
    finally:
        writer.kill()
        writer.wait()

    assert (end["event"], end["id"], end["exit_status"]) == ("end", "0/1", None)
    assert "forward" in end["function"]


@pytest.mark.parametrize("is_killed", [False, True])
def test_the_newest_run_is_followed_to_its_end(tmp_path, is_killed):
    compilescope("run", "--", "true", cwd=tmp_path)
    launcher = subprocess.Popen(
        [program(), "run", "--", "sh", "-c", "echo ready; read line; exit 3"],
        cwd=tmp_path,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
    )
    launcher.stdout.readline()
    with Watch(cwd=tmp_path) as watch:
        assert b"waiting" in watch.process.stderr.readline()
        launcher.send_signal(signal.SIGKILL) if is_killed else launcher.communicate(b"\n")
        (end,) = watch.rest()
    launcher.wait()

    assert (end["event"], end["exit_status"]) == ("end", None if is_killed else 3)


def test_a_released_run_folder_has_the_reports_steps(tmp_path):
    execute("tar", "--zstd", "-xf", FIXTURES / "released/0.1/run.tar.zst", "-C", tmp_path)
    report, events = report_of(tmp_path / "run"), events_of(tmp_path / "run")

    steps = [event["step"] for event in events if event["event"] in COMPILES]
    assert steps == [compile["step"] for compile in report["compiles"]]
    late = {event["step"] for event in events if event["event"] == "late-compile"}
    assert late == set(report["step_summary"]["late_compile_steps"]) == {7}
    assert (events[-1]["event"], events[-1]["exit_status"]) == ("end", 0)


def test_a_cut_trace_is_no_endless_compile(tmp_path):
    execute("tar", "--zstd", "-xf", FIXTURES / "released/0.1/run.tar.zst", "-C", tmp_path)
    (log,) = tmp_path.rglob("dedicated_log*")
    trace = log.read_bytes()
    log.write_bytes(trace[: after_compiles(trace)[0] - 10])
    *_, steady, end = events_of(tmp_path / "run")

    assert steady["step"] == report_of(tmp_path / "run")["step_summary"]["steady_from"] == 1
    assert (end["exit_status"], end["function"]) == (0, None)


def test_damage_is_told_once_and_passed_over(tmp_path):
    trace, log = trace_of("recompile_limit"), tmp_path / "dedicated_log_0.log"
    first = after_compiles(trace)[0]
    log.write_bytes(trace[:first] + b"V1225 04:12 broken\n" + trace[first:])
    result = compilescope("watch", "--once", log)

    assert result.stderr.count("damaged record") == 1
    assert f"byte {first}" in result.stderr
    assert " limit " in result.stdout


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["absent", "--once"], "drop --once"),
        ([archive("2.13", "clean")], "compilescope report"),
        ([], "no run under .compilescope"),
    ],
)
def test_what_cannot_be_followed_is_refused(tmp_path, arguments, words):
    assert words in compilescope("watch", *arguments, cwd=tmp_path, status=2).stderr


def test_metrics_follow_the_log(tmp_path):
    trace, log = trace_of("recompile_limit"), tmp_path / "dedicated_log_0.log"
    first, metrics = after_compiles(trace)[0], tmp_path / "train.prom"
    log.write_bytes(trace[:first])
    with Watch(tmp_path, "--metrics", metrics, "--steady-after", 0) as watch:
        watch.take(2)
        before, inode = metrics_in(metrics), metrics.stat().st_ino
        with metrics.open() as reader:  # A scrape that is under way keeps its whole text.
            append(log, trace[first:])
            wait_until(lambda: metrics_in(metrics)["limit_hits_total"] == 1)
            assert metrics.stat().st_ino != inode
            assert 'compilescope_compiles_total{name="train"} 1\n' in reader.read()
    after = metrics_in(metrics)

    assert before.keys() == after.keys()
    assert (before["eager_functions"], after["eager_functions"]) == (0, 1)
    assert after["compiles_total"] == LIMIT + 1
    assert after["late_compiles_total", "python_value"] == LIMIT
    seconds = report_of(log)["totals"]["compile_seconds"]
    assert after["compile_seconds_total"] == pytest.approx(seconds)


def test_a_compile_is_under_way_until_its_process_starts_again(tmp_path):
    earlier, later = trace_of("recompile_limit"), trace_of("clean")
    metrics = tmp_path / "a.prom"
    cut = earlier.index(b"\nV", earlier.index(b'"name": "backend_compile"')) + 1
    long_ago = re.sub(rb'"ts": \d\d', b'"ts": 10', earlier[:cut])
    (tmp_path / "dedicated_log_0.log").write_bytes(long_ago)
    events_of(tmp_path, "--metrics", metrics)
    assert metrics_in(metrics)["compiling_seconds"] > 3600

    (tmp_path / "dedicated_log_1.log").write_bytes(later)
    events_of(tmp_path, "--metrics", metrics)
    assert metrics_in(metrics)["compiling_seconds"] == 0


def test_what_a_console_log_cannot_tell_is_no_metric(tmp_path):
    events_of(unpacked("2.13", "recompile_limit") / "console.txt", "--metrics", tmp_path / "a.prom")
    samples = metrics_in(tmp_path / "a.prom")

    assert samples["limit_hits_total"] == 1
    assert not {"compiles_total", "compile_seconds_total"} & samples.keys()


@pytest.mark.parametrize("command", [["watch", ".", "--once"], ["run"]])
def test_metrics_replace_no_other_file(tmp_path, command):
    (tmp_path / "node.prom").write_text("node_load1 0.5\n")
    job = ["--", "touch", "ran"] if command == ["run"] else []
    result = compilescope(*command, "--metrics", "node.prom", *job, cwd=tmp_path, status=2)

    assert "will not be overwritten" in result.stderr
    assert (tmp_path / "node.prom").read_text() == "node_load1 0.5\n"
    assert not (tmp_path / "ran").exists()


def test_run_keeps_metrics_too(tmp_path):
    (trace,) = trace_files("2.13", "recompile_limit")
    job = ["sh", "-c", 'cp "$0" "$TORCH_TRACE"', trace]
    compilescope("run", "--metrics", "job.prom", "--", *job, cwd=tmp_path)
    samples = metrics_in(tmp_path / "job.prom")

    assert (samples["compiles_total"], samples["ended"]) == (LIMIT + 1, 1)


@pytest.mark.skipif(not shutil.which("promtool"), reason="Prometheus is not installed")
@pytest.mark.parametrize("log", ["", "console.txt"])
def test_promtool_accepts_the_metrics(tmp_path, log):
    metrics = tmp_path / 'a "strange"\\ name\n.prom'
    events_of(unpacked("2.13", "recompile_limit") / log, "--metrics", metrics)
    result = execute("promtool", "check", "metrics", input=metrics.read_text())

    assert result.stdout + result.stderr == ""
