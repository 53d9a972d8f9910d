"""The tunings of `fix --for step` that only CUDA has. A case never fails for a time."""

import pytest

from gpu.commands import JOBS, result_of
from support import JOB_PYTHON, execute

pytestmark = [pytest.mark.cuda, pytest.mark.slow, pytest.mark.timed]
JOB = JOBS / "untuned.py"


def verdicts_of(fix):
    return {name: trial["verdict"] for trial in fix["trials"] for name in trial["added"]}


def report_gain(fix, figure):
    if fix["remedies"]:
        assert fix["results"]["agreement"] == "same", fix["text"]
        step, kept = fix["step"], ", ".join(remedy["id"] for remedy in fix["remedies"])
        figure(f"{step['ratio']:.2f}× ({step['low']:.2f} to {step['high']:.2f}) by {kept}")


def test_a_step_of_small_kernels_gets_cuda_graphs(tmp_path, on_device, figure):
    flags = ("--for", "step", "--budget", 400, "--apply")
    fix = result_of("fix", tmp_path, JOB, *on_device, flags=flags)

    assert fix["step"]["on_gpu"]
    assert verdicts_of(fix)["cuda-graphs"] in ("kept", "no-gain"), fix["text"]
    sums = [execute(JOB_PYTHON, path, *on_device).stdout for path in (JOB, tmp_path / JOB.name)]
    expected, found = (float(text.split()[-1]) for text in sums)
    assert found == pytest.approx(expected, rel=1e-2, abs=1e-3)
    report_gain(fix, figure)


def test_a_step_of_large_products_gets_tf32_and_autotuning(tmp_path, on_device, figure):
    job = (*on_device, "--width", 4096, "--layers", 2)
    flags = ("--for", "step", "--budget", 400, "--unsafe")
    fix = result_of("fix", tmp_path, JOB, *job, flags=flags)

    verdicts = verdicts_of(fix)
    assert fix["step"]["device_busy_share"] > 0.5
    assert verdicts["tf32"] in ("kept", "no-gain"), fix["text"]
    assert "max-autotune" in verdicts or fix["ending"] == "out-of-time"
    assert "crashed" not in verdicts.values(), fix["text"]
    report_gain(fix, figure)
