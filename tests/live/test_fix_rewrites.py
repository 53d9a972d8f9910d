"""`fix` finds, proves and refuses rewrites on whole jobs."""

import pytest

from live.fixes import fix, recent
from live.recordings import JOBS
from support import JOB_PYTHON, ROOT, execute

pytestmark = recent
MODELS = JOBS / "rewritten_models.py"
ZOO = ROOT / "examples" / "zoo.py"


def assert_one_graph(result):
    result.assert_proved()
    totals = result.json["after"]["totals"]
    assert (totals["break_sites"], totals["graphs"], totals["compiles"]) == (0, 1, 1), result.text


def test_it_follows_one_break_to_the_next_and_tries_the_side_not_taken(tmp_path):
    result = fix(tmp_path, MODELS, "Hidden", flags=["--apply"])
    assert_one_graph(result)
    assert result.kept == ["constant-branch", "assert-in-graph", "select-branch"]
    assert "likewise on the other side" in result.json["results"]["detail"]
    assert "RuntimeError instead of ValueError" in result.text
    patched = (tmp_path / MODELS.name).read_text()
    assert "< self.rate)):  # A comment that must stay.\n" in patched


def test_a_first_call_that_sets_an_attribute_runs_eagerly(tmp_path):
    result = fix(tmp_path, MODELS, "Lazy")
    assert_one_graph(result)
    assert result.kept == ["eager-first-call"]


@pytest.mark.slow
def test_a_refused_input_still_fails_under_inductor(tmp_path):
    fix(tmp_path, MODELS, "Hidden", flags=["--apply"])
    job = [JOB_PYTHON, tmp_path / MODELS.name, "Hidden", "--backend", "inductor", "--shift", "nan"]
    assert "RuntimeError: ValueError: diverged" in execute(*job, status=1).stderr


@pytest.mark.slow
@pytest.mark.parametrize(
    ("model", "kept"),
    [
        ("Switched", {"cond-branch"}),
        ("Experts", {"all-experts", "capture-shapes"}),
        ("Changing", {"number-in-buffer", "eager-first-call"}),
    ],
)
def test_a_model_ends_in_one_graph(tmp_path, model, kept):
    result = fix(tmp_path, MODELS, model, "--backend", "aot_eager")
    assert_one_graph(result)
    assert set(result.kept) == kept


@pytest.mark.slow
def test_gradients_of_zeros_need_unsafe_where_the_optimizer_would_notice(tmp_path):
    result = fix(tmp_path, MODELS, "Switched", "--adam")
    assert not result.json["rewrites"]
    assert "momentum and weight decay" in result.json["needs_unsafe"][0]["assumption"]


@pytest.mark.slow
def test_a_layer_that_keeps_statistics_is_left_alone(tmp_path):
    result = fix(tmp_path, MODELS, "Normalized", flags=["--unsafe"])
    assert not result.json["rewrites"]
    assert result.json["after"]["totals"]["break_sites"] == 1
    assert "No rewrite is safe as it stands: `self.high(x)` may keep state" in result.text


@pytest.mark.slow
def test_a_statement_that_cannot_be_traced_no_longer_leaves_its_function_eager(tmp_path):
    result = fix(tmp_path, MODELS, "Untraceable")
    result.assert_proved()
    assert "loop-body" in result.kept
    eager = [result.json[side]["totals"]["eager_frames"] for side in ("before", "after")]
    assert eager == [1, 0]
    assert "Still breaks at: rewritten_models.py" in result.text


def values(script, *arguments):
    lines = execute(JOB_PYTHON, script, *arguments).stdout.splitlines()
    return [float(line.split()[-1]) for line in lines]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("model", "other"),
    [("bart", "encoder_layerdrop=0.5"), ("fsmt", "pad_token_id=7"), ("wav2vec2", "layerdrop=0.5")],
)
def test_a_patch_for_a_library_is_right_with_another_configuration(tmp_path, model, other):
    result = fix(tmp_path, ZOO, model, "--backend", "eager", flags=["--apply"])
    if not result.json["before"]["totals"]["break_sites"]:
        pytest.skip("this release of transformers does not break here")
    assert_one_graph(result)
    job = [model, "--seed", "3", "--set", other]
    expected = values(ZOO, *job, "--backend", "none")
    assert values(tmp_path / ZOO.name, *job) == pytest.approx(expected, 1e-4)
