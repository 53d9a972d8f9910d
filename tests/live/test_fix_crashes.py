"""`compilescope fix` on jobs that fail only when they are compiled."""

import pytest

from live.fixes import fix, recent
from live.recordings import JOBS
from support import EXAMPLES

CRASHING = JOBS / "crashing.py"

pytestmark = recent


def assert_cured(result, error):
    assert error in result.json["failure"]
    result.assert_proved()
    assert "against the eager run" in result.json["results"]["detail"]


def test_a_checkpoint_error_is_cured_with_the_recompile_behind_it(tmp_path):
    result = fix(tmp_path, EXAMPLES / "checkpoint_recompile.py")
    assert_cured(result, "CheckpointError")
    assert (result.compiles, result.kept) == ((2, 1), ["dynamic-sizes"])


@pytest.mark.slow
def test_a_marked_dimension_keeps_its_one_graph_where_another_input_fixed_it(tmp_path):
    result = fix(tmp_path, JOBS.parent / "advice" / "marked_one_of_two.py")
    assert_cured(result, "ConstraintViolationError")
    assert (result.compiles[1], result.kept) == (1, ["dynamic-sizes"])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("case", "error", "remedy"),
    [
        ("marked_constant", "ConstraintViolationError", "soften-marks"),
        ("retained_graph", "donated buffers", "suggested-setting"),
        ("whole_graph", "Unsupported", "allow-breaks"),
        ("deep_model", "RecursionError", "deeper-recursion"),
        ("refused_function", "BackendCompilerFailed", "exclude"),
    ],
)
def test_each_remedy_for_an_error_cures_its_job(tmp_path, case, error, remedy):
    result = fix(tmp_path, CRASHING, case)
    assert_cured(result, error)
    assert result.kept == [remedy]


@pytest.mark.slow
def test_without_a_proved_cure_it_exits_2(tmp_path):
    result = fix(tmp_path, CRASHING, "double_backward", status=2)
    assert "no fix was proved" in result.progress
    assert "differentiated twice" in result.text
    result.assert_no_patch()
