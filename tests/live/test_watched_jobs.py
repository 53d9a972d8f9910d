"""Steady and late, for servers and long runs, in `report` and in `watch`."""

import json
import signal
import subprocess

import pytest

from live.recordings import JOBS, torchrun
from support import EXAMPLES, JOB_PYTHON, ROOT, compilescope, execute, program, report_of
from watching import Watch, events_of, kinds

PAUSE = 0.05
FIND_TRANSFORMERS = "import importlib.util as u, sys; sys.exit(not u.find_spec('transformers'))"


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    names = ["one_client", "many_clients", "long_loop", "accumulation"]
    if execute(JOB_PYTHON, "-c", FIND_TRANSFORMERS, status=None).returncode == 0:
        names.append("generate")
    folder = tmp_path_factory.mktemp("served")
    job = execute(
        JOB_PYTHON, JOBS / "served.py", folder, *names, env={"PYTHONPATH": ROOT / "python"}
    )
    assert "compilescope: warning" not in job.stderr
    return folder


def late_events(folder):
    return [event for event in events_of(folder) if event["event"] == "late-compile"]


def test_a_server_is_steady_after_three_quiet_requests_not_calls(served):
    report = report_of(served / "one_client")
    summary = report["step_summary"]

    # Ten requests of five calls. The third and the ninth have a new size.
    assert (summary["requests"], summary["steps"]) == (10, 50)
    assert (summary["steady_from"], summary["late_compile_steps"]) == (11, [40])
    assert [(e["request"], e["cause"]) for e in late_events(served / "one_client")] == [
        (9, "shape")
    ]


def test_the_time_between_requests_is_in_no_step(served):
    steps = report_of(served / "one_client")["steps"]

    for last, first in zip(steps[4:-1:5], steps[5::5], strict=True):
        assert first["start"] - (last["start"] + last["seconds"]) >= PAUSE


def test_requests_beside_a_compile_do_not_end_the_warm_up(served):
    report = report_of(served / "many_clients")
    summary = report["step_summary"]
    (late,) = late_events(served / "many_clients")

    assert summary["requests"] == summary["steps"] == 35 + 30 + 31
    assert summary["late_compile_steps"] == [late["step"]]
    assert late["id"] == report["compiles"][-1]["id"]
    assert late["step"] >= 35 + 30
    assert summary["late_seconds"] >= 0.3  # The backend's sleep.


def test_generate_is_one_request_however_many_tokens(served):
    if not (served / "generate").exists():
        pytest.skip("the job's environment lacks transformers")
    summary = report_of(served / "generate")["step_summary"]

    # The second prompt is still warm-up, though six quiet tokens came before it.
    assert (summary["requests"], summary["steps"]) == (6, 6 * 8)
    assert (summary["steady_from"], summary["late_compile_steps"]) == (9, [5 * 8])
    assert [(e["request"], e["cause"]) for e in late_events(served / "generate")] == [(6, "shape")]


def test_a_long_run_is_folded_and_keeps_what_stands_out(served):
    folder = served / "long_loop"
    report = report_of(folder)
    listed = {step["index"]: step for step in report["steps"] if "count" not in step}

    assert (
        report["step_summary"]["steps"] == sum(s.get("count", 1) for s in report["steps"]) == 30_000
    )
    assert report["step_summary"]["late_compile_steps"] == [20_000]
    assert [event["step"] for event in late_events(folder)] == [20_000]
    assert listed[25_000]["seconds"] >= 0.5
    assert len(report["steps"]) < 3000
    assert report_of("-", input=json.dumps(report))["steps"] == report["steps"]
    assert "-29999 " in compilescope("report", folder, "--all").stdout


def test_batches_before_the_first_optimizer_step_make_no_steady_state(served):
    (path,) = (served / "accumulation").glob("recorder-*")
    running, ending, _ = path.read_text().partition('{"event": "exit"')
    assert ending
    assert "late-compile" in kinds(events_of(path.parent))  # By then, no optimizer step will come.
    path.write_text(running)
    events = events_of(path.parent)
    assert [(event["event"], event["step"]) for event in events] == [("compile", 0)] * 2


TRAINER = """
import sys, time, torch
def backend(graph, inputs):
    if max(tensor.numel() for tensor in inputs) > 8:
        print("stuck", flush=True)
        time.sleep(600)
    return graph.forward
weight = torch.nn.Parameter(torch.ones(1))
optimizer = torch.optim.SGD([weight], lr=0.1)
@torch.compile(backend=backend, dynamic=False)
def loss_of(batch):
    return (weight * batch).sum()
for line in sys.stdin:
    loss = loss_of(torch.ones(int(line)))
    input()
    loss.backward()
    optimizer.step()
"""


def test_a_late_compile_is_told_before_its_step_ends_and_a_kill_after_it(tmp_path):
    (tmp_path / "train.py").write_text(TRAINER)
    with Watch(tmp_path / "run") as watch:
        launcher = subprocess.Popen(
            [program(), "run", "-o", "run", "--", JOB_PYTHON, "train.py"],
            cwd=tmp_path,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            bufsize=0,
        )
        try:
            launcher.stdin.write(b"2\n\n" * 6)
            first, steady = watch.take(2)
            launcher.stdin.write(b"3\n")
            late = watch.next()
            launcher.stdin.write(b"\n9\n")
            assert launcher.stdout.readline() == b"stuck\n"
        finally:
            launcher.send_signal(signal.SIGKILL)
        (end,) = watch.rest()
        launcher.wait()

    assert kinds([first, steady, late, end]) == ["compile", "steady", "late-compile", "end"]
    assert (first["step"], steady["step"], late["step"]) == (0, 1, 6)
    assert (late["function"], late["cause"]) == ("loss_of", "shape")
    assert late["location"]["file"].endswith("train.py")
    assert late["seconds"] > 0
    assert (end["function"], end["id"], end["exit_status"]) == ("loss_of", "0/2", None)
    assert report_of(tmp_path / "run")["step_summary"]["late_compile_steps"] == [6]


@pytest.mark.slow
def test_a_rank_that_compiles_alone_is_told_as_it_happens(tmp_path):
    job = [*torchrun(2), EXAMPLES / "sharded_hooks.py", "--stage", "2", "--skew"]
    with Watch(tmp_path / "run") as watch:
        compilescope("run", "-o", tmp_path / "run", "--", *job)
        events = watch.rest()

    # See --skew in the example.
    alone = [(e["rank"], e["step"], e["waiting_ranks"]) for e in events if e["waiting_ranks"]]
    assert alone == [(1, 3, [0])]
    assert events[-1]["exit_status"] == 0
