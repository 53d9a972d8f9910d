"""Recording leaves a PyTorch job as it was, and stops it without harm when asked."""

import contextlib
import json
import re
import shlex
import signal
import subprocess

import pytest

from live.recordings import JOBS, free_port, record, torchrun
from support import EXAMPLES, JOB_PYTHON, ROOT, execute, program, report_of


def one_rank():
    return {"RANK": 0, "WORLD_SIZE": 1, "MASTER_ADDR": "127.0.0.1", "MASTER_PORT": free_port()}


def test_every_workload_keeps_its_losses_and_its_compiles(tmp_path):
    command = [JOB_PYTHON, JOBS / "every_workload.py", EXAMPLES]
    plain = execute(*command, env=one_rank())
    never_reached = ["--steps", "1000"]  # With a limit, the recorder uses all of its hooks.
    run = record(tmp_path / "run", *command, flags=never_reached, env=one_rank())

    assert plain.stdout.count("\n== ") == 10
    assert run.stdout[: len(plain.stdout)] == plain.stdout
    assert "compilescope: warning" not in run.stderr
    assert "__graph_breaks" not in run.stderr
    graphs = sum(map(int, re.findall(r"(\d+) graphs,", plain.stdout)))
    assert run.report["totals"]["graphs"] == graphs


def test_the_step_limit_runs_no_clean_up_code(tmp_path):
    (tmp_path / "checkpoint").write_text("precious")
    job = shlex.join([JOB_PYTHON, str(JOBS / "checkpointing.py")])
    script = f"trap 'echo trapped > checkpoint' EXIT; {job}; echo next > checkpoint"
    run = record(tmp_path / "run", "sh", "-c", script, flags=["--steps", "3"], cwd=tmp_path)

    assert (tmp_path / "checkpoint").read_text() == "precious"
    assert re.findall(r"finished step (\d+)", run.stdout) == ["0", "1", "2"]
    assert [step["index"] for step in run.report["steps"]] == [0, 1, 2]
    assert run.report["job"]["stopped_at_step_limit"]


def test_the_step_limit_stops_every_rank_under_torchrun(tmp_path):
    script = [EXAMPLES / "sharded_hooks.py", "--skew", "--steps", "1000000"]
    run = record(tmp_path / "run", *torchrun(2), *script, flags=["--steps", "5"])

    found = [(step["rank"], step["index"], step["compiles"]) for step in run.report["steps"]]
    expected = {(0, 0): 1, (1, 0): 1, (1, 3): 1}  # Rank 1 gets a short batch at step 3.
    assert found == [(r, i, expected.get((r, i), 0)) for r in (0, 1) for i in range(5)]
    assert len(re.findall(r"rank \d step \d loss", run.stdout)) == 10
    assert "Traceback" not in run.stderr


def test_an_interrupted_job_cleans_up_and_gets_its_report(tmp_path):
    command = [
        program(),
        "run",
        "-o",
        "run",
        "--",
        JOB_PYTHON,
        JOBS / "checkpointing.py",
        "--flush",
    ]
    with subprocess.Popen(
        command,
        cwd=tmp_path,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as launcher:
        next(line for line in launcher.stdout if line.startswith("finished step 4"))
        for _ in range(6):  # Dynamo's guards swallow one KeyboardInterrupt in twenty.
            launcher.send_signal(signal.SIGINT)
            with contextlib.suppress(subprocess.TimeoutExpired):
                stdout, stderr = launcher.communicate(timeout=15)
                break

    assert launcher.returncode == 128 + signal.SIGINT
    assert stderr.count("KeyboardInterrupt") == 1
    assert (tmp_path / "checkpoint").read_text() == "overwritten"
    assert "Steady from step 1" in stdout
    assert len(json.loads((tmp_path / "run" / "report.json").read_text())["steps"]) >= 5


CRASHES_AT_THE_LIMIT = """
import torch
torch._dynamo.config.cache_size_limit = 2

class Tagger(torch.nn.Module):
    def forward(self, x, tag):
        return x + len(tag)

lenient = torch.compile(Tagger(), backend="eager")
strict = torch.compile(lambda x, tag: x * len(tag), backend="eager", fullgraph=True)
for function in (lenient, strict):
    for tag in "abc":
        function(torch.ones(2), tag)
"""


@pytest.fixture(scope="module")
def crashed(tmp_path_factory):
    """A job with its own TORCH_TRACE and TORCH_LOGS, which hits a limit twice and dies once."""
    folder = tmp_path_factory.mktemp("crashed")
    (folder / "job.py").write_text(CRASHES_AT_THE_LIMIT)
    own = {"TORCH_TRACE": folder / "own", "TORCH_LOGS": "recompiles"}
    return record(folder / "run", JOB_PYTHON, "-m", "job", env=own, cwd=folder, status=1)


def test_a_crashed_job_gets_its_report(crashed):
    assert crashed.report["job"]["exit_status"] == 1
    assert crashed.report["totals"]["limit_hits"] == 2
    assert re.search(r"The job ended with status 1: torch\._dynamo\.exc\.", crashed.stdout)
    assert "Tagger.forward" in crashed.stdout
    assert "_recorder" not in crashed.stdout


def test_only_the_limit_that_killed_the_job_is_fatal(crashed):
    (process,) = crashed.report["saved_evidence"]["run"]["processes"]
    hits = [compile["limit_hit"] for compile in process["compiles"] if "limit_hit" in compile]
    assert [hit["was_fatal"] for hit in hits] == [False, True]


def test_the_users_own_logging_keeps_working(crashed):
    own = report_of(crashed.folder.parent / "own")

    assert crashed.stderr.count("Recompiling function") == 4
    assert own["totals"]["compiles"] == crashed.report["totals"]["compiles"] == 6


def test_a_fault_in_the_recorder_is_a_warning(tmp_path):
    script = """
import torch
del torch._C._current_graph_task_id  # As if a release had dropped it.
print("result", torch.compile(lambda x: x + 1, backend="eager")(torch.ones(1)).item())
"""
    run = record(tmp_path / "run", JOB_PYTHON, "-W", "error::RuntimeWarning", "-c", script)

    assert run.stdout.startswith("result 2.0\n")
    assert "compilescope: warning: the recorder's" in run.stderr
    assert run.report["totals"]["compiles"] == 1
    assert any(
        "recording is incomplete" in warning["message"] for warning in run.report["warnings"]
    )


def test_a_model_that_is_compiled_but_never_called_is_explained(tmp_path):
    script = "import torch; torch.compile(torch.nn.Linear(2, 2), backend='eager')"
    run = record(tmp_path / "run", JOB_PYTHON, "-c", script)

    assert run.report["totals"]["compiles"] == 0
    assert "the result was never called" in " ".join((run.stdout + run.stderr).split())


MANY_STEPS = """
import gc, sys, torch
from compilescope._recorder import start, step
import torch._dynamo
recorder = start(sys.argv[1])
torch.compile(lambda x: x + 1, backend="eager")(torch.ones(1))
for count in (50_000, 950_000):
    for _ in range(count):
        step()
    gc.collect()
    print(sys.getallocatedblocks())
recorder.stop()
"""


def test_memory_is_bounded_over_a_million_steps(tmp_path):
    job = execute(JOB_PYTHON, "-c", MANY_STEPS, tmp_path, env={"PYTHONPATH": ROOT / "python"})
    early, late = map(int, job.stdout.split())

    assert late - early < 50_000  # At most one batch of lines waits to be written.
    (events,) = tmp_path.glob("recorder-*.jsonl")
    assert events.stat().st_size < 500_000
    summary = report_of(tmp_path)["step_summary"]
    assert (summary["source"], summary["steps"]) == ("marks", 1_000_000)
