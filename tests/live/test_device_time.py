"""Steps last until the device has finished them. The device here is a queue that takes time."""

import json
import types

import pytest

from live.recordings import JOBS, record
from support import JOB_PYTHON, ROOT, compilescope, execute, report_of

JOB = JOBS / "queued_device.py"
KERNEL_SECONDS = 0.04


@pytest.fixture(scope="module")
def cases(tmp_path_factory):
    folder = tmp_path_factory.mktemp("device")
    job = execute(JOB_PYTHON, JOB, folder, env={"PYTHONPATH": ROOT / "python"})
    assert "compilescope: warning" not in job.stderr
    return types.SimpleNamespace(folder=folder, waits=json.loads(job.stdout))


def summary(cases, name):
    return report_of(cases.folder / name)["step_summary"]


@pytest.mark.parametrize("name", ["never_waits", "reads_its_loss", "inference", "own_graph"])
@pytest.mark.parametrize(("run", "clock"), [("plain", "device_events"), ("trial", "device_wait")])
def test_a_step_takes_as_long_as_its_kernels(cases, name, run, clock):
    steps = summary(cases, f"{name}-{run}")

    assert steps["clock"] == clock
    assert steps["step_seconds"] > 0.95 * KERNEL_SECONDS


def test_a_request_lasts_until_the_device_has_served_it(cases):
    steps = summary(cases, "serving-plain")

    assert (steps["clock"], steps["requests"]) == ("device_events", 8)
    assert steps["step_seconds"] > 0.95 * KERNEL_SECONDS


def test_only_trials_wait(cases):
    assert {waits for name, waits in cases.waits.items() if name.endswith("plain")} == {0}
    assert cases.waits["never_waits-trial"] == 12


def test_a_device_that_is_behind_is_named_as_the_limit(cases):
    assert summary(cases, "never_waits-plain")["bound_by"] == "device"
    assert summary(cases, "slow_host-plain")["bound_by"] is None
    text = compilescope("report", cases.folder / "never_waits-plain").stdout
    assert "bound by the device" in " ".join(text.split())


@pytest.mark.parametrize("run", ["plain", "trial"])
def test_a_device_that_the_job_does_not_use_is_left_alone(cases, run):
    assert summary(cases, f"unused_device-{run}")["clock"] == "host"


def test_replays_are_steps_and_the_capture_is_not_steady(cases):
    report = report_of(cases.folder / "own_graph-plain")

    assert len(report["steps"]) == 3 + 10  # The capture itself updates nothing.
    # It begins in the last warm-up step, and ends in that of the first replay.
    assert [step["index"] for step in report["steps"] if step.get("setup")] == [2, 3]
    assert report["step_summary"]["steady_from"] == 4


def test_the_step_limit_stops_a_job_that_only_replays(tmp_path):
    report = record(tmp_path / "run", JOB_PYTHON, JOB, flags=["--steps", "8"]).report

    assert report["job"]["stopped_at_step_limit"]
    assert report["step_summary"]["steps"] == 8
