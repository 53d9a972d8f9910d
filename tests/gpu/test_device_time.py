"""Steps and profiles show the device's time, and a plain recording never waits for it."""

import json
from pathlib import Path

import pytest

from live.recordings import record
from support import JOB_PYTHON

JOB = Path(__file__).parent / "jobs" / "device_time.py"


@pytest.fixture(scope="module")
def run_job(tmp_path_factory, on_device):
    def run_job(*arguments, flags=()):
        folder = tmp_path_factory.mktemp("time") / "run"
        run = record(folder, JOB_PYTHON, JOB, *on_device, *arguments, flags=flags, timeout=120)
        assert "the recorder's" not in run.stderr
        return run

    return run_job


@pytest.fixture(scope="module")
def plain(run_job):
    return run_job()


def own_view(run):
    return next(json.loads(line) for line in run.stdout.splitlines() if line.startswith("{"))


@pytest.mark.slow
def test_steps_are_timed_by_the_jobs_device(plain, device):
    summary = plain.report["step_summary"]

    assert summary["clock"] == ("device_events" if device == "cuda" else "host")
    assert summary["steps"] == 24


@pytest.mark.cuda
@pytest.mark.timed
def test_a_step_takes_as_long_as_the_job_measures(plain, figure):
    summary, own = plain.report["step_summary"], own_view(plain)

    figure(f"{summary['step_seconds'] * 1000:.1f} ms against {own['step'] * 1000:.1f} ms")
    assert summary["step_seconds"] == pytest.approx(own["step"], rel=0.1)
    assert summary["bound_by"] == "device"


@pytest.mark.cuda
@pytest.mark.timed
def test_a_request_takes_as_long_as_the_device_does(run_job, figure):
    run = run_job("--serves")
    summary, own = run.report["step_summary"], own_view(run)

    figure(f"{summary['step_seconds'] * 1000:.1f} ms against {own['step'] * 1000:.1f} ms")
    assert (summary["requests"], summary["clock"]) == (20, "device_events")
    assert summary["step_seconds"] == pytest.approx(own["step"], rel=0.1)


@pytest.mark.cuda
@pytest.mark.timed
def test_recording_adds_no_synchronisation(plain, figure):
    own = own_view(plain)

    figure(f"the host takes {own['launch'] / own['step']:.0%} of a step")
    assert own["launch"] < own["step"] / 2


@pytest.mark.cuda
@pytest.mark.timed
def test_a_comparison_with_eager_waits_for_the_device(run_job, plain):
    report = run_job(flags=["--compare-eager"]).report

    assert report["step_summary"]["clock"] == "device_wait"
    for side in (
        "eager_step_seconds",
        "compiled_step_seconds",
    ):  # Both are mostly the same matmuls.
        assert report["eager_comparison"][side] == pytest.approx(own_view(plain)["step"], rel=0.3)


@pytest.mark.cuda
@pytest.mark.timed
def test_a_profile_gives_the_wait_to_the_graphs(run_job, figure):
    runtime = run_job("--reads-loss", flags=["--profile"]).report["runtime"]
    parts = runtime["parts_us"]
    share = (parts["forward_graphs"] + parts["backward_graphs"]) / runtime["step_us"]

    figure(f"{share:.0%} of the step")
    assert share > 0.85
    assert runtime["device"]["bound_by"] == "device"


@pytest.mark.cuda
@pytest.mark.timed
def test_tiny_kernels_leave_the_step_to_the_host(run_job):
    assert run_job("--tiny", flags=["--profile"]).report["runtime"]["device"]["bound_by"] == "host"


@pytest.mark.cuda
@pytest.mark.parametrize("flags", [[], ["--profile"]], ids=["plain", "profiled"])
def test_a_jobs_own_capture_succeeds_and_its_replays_are_steps(run_job, flags):
    report = run_job("--tiny", "--captures", flags=["--steps", "12", *flags]).report

    assert report["job"]["stopped_at_step_limit"]
    assert report["step_summary"]["steps"] == 12


@pytest.mark.cuda(devices=2)
def test_a_gpu_that_the_job_does_not_use_stays_closed(run_job):
    run = run_job("--tiny", "--device", "cuda:1", "--backend", "aot_eager")

    assert run.report["step_summary"]["clock"] == "device_events"
    assert not own_view(run)["opened_first_gpu"]
