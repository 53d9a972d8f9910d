"""Steps are found without code changes, whatever the shape of the loop."""

import pytest

from live.recordings import JOBS, record
from support import EXAMPLES, JOB_PYTHON, ROOT, execute, job_torch_version, report_of

SOURCES = {
    "optimizer_per_parameter": "optimizer",
    "optimizer_per_parameter_uncompiled_model": "optimizer",
    "optimizer_per_parameter_with_checkpointing": "optimizer",
    "two_optimizers": "optimizer",
    "two_compiled_optimizers": "optimizer",
    "long_accumulation": "optimizer",
    "closure": "optimizer",
    "whole_step_compiled": "optimizer",
    "inference": "calls",
    "inference_layer_by_layer": "calls",
    "inference_layer_by_layer_in_a_plain_loop": "calls",
    "inference_sharing_one_compiled_function": "calls",
    "inference_on_a_thread": "calls",
    "marks_overrule_the_optimizer": "marks",
    "compiled_before_the_recording": "calls",
}
PAUSE = 0.03


@pytest.fixture(scope="module")
def patterns(tmp_path_factory):
    folder = tmp_path_factory.mktemp("patterns")
    job = execute(
        JOB_PYTHON, JOBS / "step_patterns.py", folder, env={"PYTHONPATH": ROOT / "python"}
    )
    assert "compilescope: warning" not in job.stderr
    assert {path.name for path in folder.iterdir()} == set(SOURCES)
    return folder


@pytest.mark.parametrize("name", SOURCES)
def test_five_iterations_are_five_steps(patterns, name):
    report = report_of(patterns / name)
    steps = report["steps"]

    assert report["step_summary"]["source"] == SOURCES[name]
    assert [step["index"] for step in steps] == [0, 1, 2, 3, 4]
    assert all(step["seconds"] >= PAUSE for step in steps[1:-1])
    assert steps[0]["compiles"] > 0
    assert sum(step["compiles"] for step in steps) == report["totals"]["compiles"]


def test_a_late_recompile_is_placed_at_its_step(tmp_path):
    if job_torch_version() < (2, 13):
        pytest.skip("older releases give up compiling the experts, so nothing recompiles")
    run = record(tmp_path / "run", JOB_PYTHON, EXAMPLES / "moe_routing.py")
    summary = run.report["step_summary"]

    assert summary["steps"] == 12
    assert summary["late_compile_steps"] == [7]
    assert summary["steady_from"] < 7
    warmup = run.report["steps"][: summary["steady_from"]]
    assert summary["warmup_seconds"] == pytest.approx(sum(s["seconds"] for s in warmup), abs=1e-4)
    assert "Late recompile at step 7" in run.stdout


def test_a_script_marks_steps_without_the_package_installed(tmp_path):
    script = """
import compilescope, torch
assert not hasattr(compilescope, "__file__")
weight = torch.nn.Parameter(torch.ones(2))
optimizer = torch.optim.SGD([weight], lr=0.1)
square = torch.compile(lambda: weight.square().sum(), backend="eager")
for epoch in range(9):
    for batch in range(5):
        square().backward()
        optimizer.step()
    print("epoch", epoch)
    compilescope.step()
"""
    if execute(JOB_PYTHON, "-c", "import compilescope", status=None, cwd=tmp_path).returncode == 0:
        script = script.replace("assert not", "assert")
    run = record(tmp_path / "run", JOB_PYTHON, "-c", script, flags=["--steps", "2"], cwd=tmp_path)

    assert run.stdout.startswith("epoch 0\nepoch 1\n")
    assert "epoch 2" not in run.stdout
    assert run.report["step_summary"]["source"] == "marks"
    assert len(run.report["steps"]) == 2
