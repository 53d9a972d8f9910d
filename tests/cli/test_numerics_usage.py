"""What `compilescope numerics` refuses. Real jobs are in tests/live/test_numerics.py."""

import pytest

from support import compilescope


@pytest.mark.parametrize(
    ("flags", "complaint"),
    [
        (["--tolerance", "int8=0.1"], "names no known dtype"),
        (["--tolerance", "float32"], "needs numbers"),
        (["--tolerance", "float32=-1"], "needs numbers"),
        (["--tolerance", "float32=1e-3,x"], "needs numbers"),
        (["--steps", "3", "--from-step", "3"], "stops the job before step 3"),
    ],
)
def test_bad_options_are_refused_before_anything_runs(tmp_path, flags, complaint):
    result = compilescope("numerics", *flags, "--", "touch", "ran", cwd=tmp_path, status=2)
    assert complaint in result.stderr
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("job", "complaint"), [("true", "compiled no graph"), ("false", "exited with status 1")]
)
def test_a_job_that_gives_nothing_to_compare_does_not_pass(tmp_path, job, complaint):
    result = compilescope("numerics", "-o", tmp_path / "out", "--", job, status=2)
    assert complaint in result.stderr
    assert not (tmp_path / "out" / "numerics.json").exists()
