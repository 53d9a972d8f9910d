"""Each finding about CUDA graphs, its cure, and the prices of recording and autotuning."""

import json
from pathlib import Path

import pytest

from live.recordings import record
from support import JOB_PYTHON, job_torch_version, line_marked

JOB = Path(__file__).parent / "jobs" / "cuda_graphs.py"
# After a pending backward pass, PyTorch overwrites nothing, so that case is the last.
CASES = ["mutated", "cpu_tensor", "partition", "rerecord", "sizes", "pending_backward"]
# A cached graph is neither partitioned nor autotuned again.
NO_CACHES = {"TORCHINDUCTOR_FORCE_DISABLE_CACHES": "1"}


def troubles(report):
    return [finding for finding in report["findings"] if finding["rule"].startswith("cudagraph")]


def the_finding(run, rule, function):
    (finding,) = [
        finding
        for finding in troubles(run.report)
        if finding["rule"] == rule and finding["location"]["function"].endswith(function)
    ]
    return finding


@pytest.fixture(scope="module")
def run_cases(tmp_path_factory, on_device):
    def run_cases(*arguments, **options):
        folder = tmp_path_factory.mktemp("graphs") / "run"
        run = record(folder, JOB_PYTHON, JOB, *arguments, *on_device, env=NO_CACHES, **options)
        assert "the recorder's" not in run.stderr
        return run

    return run_cases


@pytest.fixture(scope="module")
def troubled(run_cases):
    return run_cases(*CASES)


@pytest.fixture(scope="module")
def healthy(run_cases):
    return run_cases("healthy")


@pytest.mark.cuda
def test_a_skip_at_run_time_has_its_line(troubled):
    finding = the_finding(troubled, "cudagraph-skip", "update")
    assert finding["location"]["line"] == line_marked(JOB, "mutated")


@pytest.mark.cuda
def test_a_skip_at_compile_time_has_its_line(troubled):
    finding = the_finding(troubled, "cudagraph-skip", "shift")
    assert finding["location"]["line"] == line_marked(JOB, "cpu_tensor")


@pytest.mark.cuda
def test_a_partition_has_its_line(troubled):
    if job_torch_version() < (2, 9):
        pytest.skip("graphs are not partitioned by default")
    finding = the_finding(troubled, "cudagraph-partition", "detour")
    assert finding["location"]["line"] == line_marked(JOB, "partition")
    assert "2 CUDA graphs" in finding["title"]


@pytest.mark.cuda
def test_rerecordings_have_a_line_and_a_price(troubled, figure):
    finding = the_finding(troubled, "cudagraph-rerecord", "forward")
    assert finding["location"]["line"] == line_marked(JOB, "rerecord")
    assert "6 times" in finding["title"]  # Of 8 calls, one warms up and one records.
    figure(f"{finding['seconds'] / 6 * 1000:.1f} ms each")


@pytest.mark.cuda
def test_a_graph_for_each_size_is_counted(troubled):
    assert "at least 12" in the_finding(troubled, "cudagraph-sizes", "total")["title"]


@pytest.mark.cuda
def test_a_pending_backward_pass_is_found(troubled):
    assert "backward" in the_finding(troubled, "cudagraph-skip", "score")["title"]


@pytest.mark.cuda
def test_an_overwritten_output_has_its_line(run_cases):
    finding = the_finding(run_cases("overwritten", status=1), "cudagraph-overwritten", "embed")
    assert finding["location"]["line"] == line_marked(JOB, "overwritten")


@pytest.mark.cuda
def test_a_healthy_jobs_recordings_are_counted_and_not_steady(healthy, figure):
    totals = healthy.report["totals"]
    counted = next(json.loads(line) for line in healthy.stdout.splitlines() if "{" in line)

    assert not troubles(healthy.report)
    assert totals["cudagraph_recordings"] == counted["recordings"] > 0
    assert healthy.report["step_summary"]["steady_from"] == 2  # A warm-up, then the recording.
    figure(f"{totals['cudagraph_recordings']} in {totals['cudagraph_seconds']:.3f} s")


@pytest.mark.cuda
def test_autotuning_is_priced(healthy, figure):
    if job_torch_version() < (2, 7):
        pytest.skip("the trace lacks its time")
    seconds = healthy.report["totals"]["autotuning_seconds"]

    assert 0 < seconds < healthy.report["step_summary"]["warmup_seconds"]
    figure(f"{seconds:.2f} s")


def test_the_cures_leave_no_finding(run_cases):
    report = run_cases("--cured", "healthy", "overwritten", *CASES).report

    assert not troubles(report)
    assert report["totals"]["cudagraph_skips"] == 0
