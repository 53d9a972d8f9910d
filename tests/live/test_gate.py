"""`check` and `diff` on recordings of a job as it is edited."""

import json

import pytest

from support import JOB_PYTHON, compilescope

JOB = """
import torch

def noisy(x):
    x = x + 1
    print("noise")
    return x * 2

def quiet(x):
    return x.sin().cos()

noisy = torch.compile(noisy, backend="eager")
quiet = torch.compile(quiet, backend="eager")
weight = torch.ones(1, requires_grad=True)
optimizer = torch.optim.SGD([weight], lr=0.1)
for step in range(6):
    noisy(weight).sum().backward()
    quiet(torch.ones(4 if step < 3 else 5))
    optimizer.step()
"""
EDITS = {
    "original": JOB,
    "moved": JOB.replace("def ", "# A comment.\n\n\ndef ").replace(
        "    x = x + 1", "\n    x = x + 1"
    ),
    "uncompiled": JOB.replace('noisy = torch.compile(noisy, backend="eager")', ""),
    "evaluating": JOB + "quiet(torch.ones(2, 2))",
    "crashing": JOB + "raise SystemExit(3)",
}


@pytest.fixture(scope="module")
def check(tmp_path_factory):
    """Records each version of the job in a checkout of its own."""
    root = tmp_path_factory.mktemp("gate")
    for name, text in EDITS.items():
        (root / name).mkdir()
        (root / name / "train.py").write_text(text)
        job = [JOB_PYTHON, "train.py"]
        compilescope("run", "-o", "out", "--", *job, cwd=root / name, status=None)

    def check(name, *options, status):
        result = compilescope("check", f"{name}/out", *options, cwd=root, status=status)
        return " ".join((result.stdout + result.stderr).split())

    check("original", "--baseline", "base.json", "--update-baseline", status=0)
    check.root = root
    return check


def test_inserted_lines_and_another_checkout_change_nothing(check):
    assert "2 findings, as in the baseline" in check("moved", "--baseline", "base.json", status=0)
    check("moved", "--baseline", "again.json", "--update-baseline", status=0)
    assert (check.root / "again.json").read_text() == (check.root / "base.json").read_text()

    output = compilescope("diff", "original/out", "moved/out", "-f", "json", cwd=check.root).stdout
    diff = json.loads(output)
    assert diff["unchanged"] == 2
    assert diff["settings"] == diff["notes"] == []


def test_a_break_that_goes_with_its_torch_compile_is_no_improvement(check):
    output = check("uncompiled", "--baseline", "base.json", status=1)
    assert "noisy in train.py is no longer compiled" in output


def test_late_recompiles(check):
    assert "recompiles after step 2: 1" in check("original", "--late-after-step", 2, status=1)
    check("original", "--late-after-step", 2, "--max-late-recompiles", 1, status=0)
    check("original", "--late-after-step", 3, status=0)
    assert "last step is step 5" in check("original", "--late-after-step", 5, status=2)


def test_a_recompile_after_the_last_step_is_late(check):
    assert "recompiles after step 3: 1" in check("evaluating", "--late-after-step", 3, status=1)


def test_a_job_that_failed_never_passes(check):
    assert "failed with status 3" in check("crashing", "--baseline", "base.json", status=2)
