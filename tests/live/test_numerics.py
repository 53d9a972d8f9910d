"""`compilescope numerics` on real jobs. What is expected follows from how each fault is planted."""

import re
import shutil

import pytest

from live.recordings import JOBS, torchrun
from schemas import parse_as
from support import (
    EXAMPLES,
    JOB_PYTHON,
    compilescope,
    execute,
    job_torch_version,
    line_marked,
    line_of,
)

FAULTS = JOBS / "planted_faults.py"
NAN_EXAMPLE = EXAMPLES / "nan_when_compiled.py"
slow = pytest.mark.slow


def numerics(folder, *job, flags=("--no-cures",), status=1, **options):
    """The parsed numerics.json, with the terminal's text under "text"."""
    out = folder / "out"
    result = compilescope("numerics", "-o", out, *flags, "--", *job, status=status, **options)
    report = parse_as("numerics", (out / "numerics.json").read_text())
    assert report["diverged"] == (report["outcome"] == "diverged") == (status == 1)
    return report | {"text": result.stdout}


def where(report):
    first = report["first"]
    return first["step"], first["pass"], first["kind"], first["module"], first["stage"]


def assert_no_alarm(report):
    assert report["first"] is None
    assert not report["eager_nonfinite"]
    assert report["checked"]["forward_calls"] > 0
    assert report["checked"]["backward_calls"] > 0
    assert report["not_compared"] == []


def test_undeclared_mutation_is_located_reproduced_and_cured(tmp_path):
    script = shutil.copy(NAN_EXAMPLE, tmp_path / "train.py")
    report = numerics(tmp_path, JOB_PYTHON, "train.py", flags=(), cwd=tmp_path)

    assert where(report) == (0, "forward", "nan", "encoder.norm", "aot_autograd")
    assert report["first"]["op"] == "workload::row_rms"
    assert report["first"]["location"]["line"] == line_of(script, "row_rms(x.detach(), rms)")
    assert report["first"]["value"]["compiled"] == "nan"
    assert report["first"]["piece"]["value"]["compiled"] == 0  # The buffer was never filled.
    assert not report["eager_nonfinite"]
    assert report["repro"] == str(tmp_path / "out" / "repro.py")
    assert [(cure["id"], cure["works"]) for cure in report["cures"]] == [("eager-module", True)]
    assert report["patch"]["proof"] == "passed"
    assert script.read_text() == NAN_EXAMPLE.read_text()
    execute("git", "apply", "--check", "out/numerics.patch", cwd=tmp_path)
    assert "encoder.norm (BufferNorm)" in report["text"]


@slow
def test_a_fault_is_blamed_on_the_first_stage_that_has_it(tmp_path):
    report = numerics(tmp_path, JOB_PYTHON, NAN_EXAMPLE, "--backend", "inductor")
    assert where(report) == (0, "forward", "nan", "encoder.norm", "aot_autograd")


@pytest.mark.parametrize("flags", [("--no-cures",), pytest.param((), marks=slow)])
def test_a_fault_that_needs_fusion_is_narrowed_to_the_fused_operators(tmp_path, flags):
    job = (JOB_PYTHON, NAN_EXAMPLE, "--cause", "precision", "--backend", "inductor")
    report = numerics(tmp_path, *job, flags=flags)

    assert where(report) == (0, "forward", "nan", "encoder.norm", "inductor")
    assert report["first"]["location"]["line"] == line_of(NAN_EXAMPLE, "torch.sqrt(")
    operators = [each["op"] for each in report["first"]["piece"]["ops"]]
    assert (operators[0], operators[-1]) == ("to", "sqrt")
    assert [stage["fails"] for stage in report["first"]["stages"]] == [False, False, True]
    assert report["repro"] is not None
    working = [cure["id"] for cure in report["cures"] if cure["works"]]
    assert working == ([] if flags else ["emulate-precision-casts", "eager-module"])


def test_a_fault_in_the_backward_pass_alone(tmp_path):
    report = numerics(tmp_path, JOB_PYTHON, FAULTS, "backward")
    assert where(report) == (0, "backward", "nan", "body.layers.1", "aot_autograd")
    assert report["first"]["location"]["line"] == line_marked(FAULTS, "backward")
    assert report["first"]["value"]["role"] == "gradient"


@pytest.mark.parametrize("shape", ["dynamic", pytest.param("checkpoint", marks=slow)])
def test_a_finite_but_wrong_result(tmp_path, shape):
    job = (JOB_PYTHON, FAULTS, "finite", "--shape", shape)
    report = numerics(tmp_path, *job, flags=("--no-cures", "--from-step", 2))
    assert where(report) == (2, "forward", "mismatch", "body.layers.1", "aot_autograd")
    assert report["first"]["location"]["line"] == line_marked(FAULTS, "finite")
    value = report["first"]["value"]
    assert value["error"] == pytest.approx(abs(value["compiled"] - value["eager"]))
    assert value["eager"] == pytest.approx(value["float64"], rel=1e-4)
    assert value["shape"] == [6 if shape == "dynamic" else 4, 1]


@pytest.mark.parametrize("mode", [("--watch",), pytest.param((), marks=slow)])
def test_a_fault_that_first_appears_at_step_5_behind_graph_breaks(tmp_path, mode):
    job = (JOB_PYTHON, FAULTS, "late", "--shape", "breaks")
    report = numerics(tmp_path, *job, flags=("--no-cures", *mode))
    assert where(report) == (5, "forward", "nan", "body.layers.1", "aot_autograd")
    assert report["first"]["location"]["line"] == line_marked(FAULTS, "late")


@slow
def test_a_nan_from_before_the_checked_steps_is_not_called_eagers(tmp_path):
    report = numerics(tmp_path, JOB_PYTHON, NAN_EXAMPLE, flags=("--from-step", 2))
    assert (report["first"]["step"], report["first"]["stage"]) == (0, None)
    assert not report["eager_nonfinite"]
    assert report["cures"] == []
    assert "lower --from-step" in report["warnings"][0]


def test_a_nan_that_eager_has_too_is_not_the_compilers(tmp_path):
    report = numerics(tmp_path, JOB_PYTHON, FAULTS, "eager", status=0)
    assert report["eager_nonfinite"]
    assert where(report) == (5, "forward", "nan", "body.layers.1", "eager")
    assert report["first"]["op"] == "log"
    assert report["first"]["location"]["line"] == line_marked(FAULTS, "eager")
    assert "not at fault" in report["text"]


@slow
def test_a_gradient_that_is_nan_in_eager_too_is_traced_to_its_infinity(tmp_path):
    report = numerics(tmp_path, JOB_PYTHON, FAULTS, "eager-backward", status=0)
    assert where(report) == (0, "backward", "nan", "body.layers.1", "eager")
    assert report["first"]["location"]["line"] == line_marked(FAULTS, "eager-backward")
    assert report["first"]["infinity"]["op"] == "sqrt"


@slow
def test_a_nan_that_is_made_outside_the_graphs_is_found_too(tmp_path):
    report = numerics(tmp_path, JOB_PYTHON, FAULTS, "loss", status=0)
    assert where(report) == (0, "forward", "nan", None, "eager")
    assert report["first"]["op"] == "sqrt"
    assert report["first"]["location"]["line"] == line_marked(FAULTS, "loss")


@slow
def test_a_wrong_capture_is_dynamos(tmp_path):
    report = numerics(tmp_path, JOB_PYTHON, FAULTS, "dynamo")
    assert where(report) == (0, "forward", "mismatch", "body.layers.1", "dynamo")
    assert report["first"]["location"]["line"] == line_marked(FAULTS, "dynamo")


@slow
def test_a_fault_on_one_rank(tmp_path):
    report = numerics(tmp_path, *torchrun(2), FAULTS, "late")
    assert where(report) == (5, "forward", "nan", "body.layers.1", "aot_autograd")
    assert report["first"]["rank"] == 1


@slow
def test_a_graph_with_a_collective_is_listed_and_not_passed(tmp_path):
    report = numerics(tmp_path, *torchrun(2), FAULTS, "collective", status=2)
    assert [entry["reason"] for entry in report["not_compared"]] == ["collective"]
    assert report["checked"]["forward_calls"] == 0
    assert "No graph could be compared" in report["text"]


@pytest.mark.parametrize("backend", ["aot_eager", pytest.param("inductor", marks=slow)])
def test_a_sound_job_raises_no_alarm_and_is_left_untouched(tmp_path, backend):
    job = (JOB_PYTHON, JOBS / "sound_numerics.py", "--backend", backend)
    report = numerics(tmp_path, *job, status=0)
    assert_no_alarm(report)
    assert report["checked"]["forward_calls"] == report["checked"]["backward_calls"] == 8
    checked = (tmp_path / "out" / "runs" / "compiled" / "output.txt").read_text()
    steps = [
        re.findall(r"^step .*", text, re.MULTILINE) for text in (checked, execute(*job).stdout)
    ]
    assert len(steps[0]) == 4
    assert steps[0] == steps[1]


@slow
@pytest.mark.parametrize(
    "workload",
    [
        "clean.py",
        "moe_routing.py",
        "recompile_limit.py",
        "sharded_hooks.py --stage 3",
        "subclass_overhead.py --subclass --params 4",
        "top_hooks.py",
        "varying_length.py",
    ],
)
def test_no_alarm_on_the_other_examples(tmp_path, workload):
    script, *arguments = workload.split()
    launcher = torchrun(2) if script == "sharded_hooks.py" else (JOB_PYTHON,)
    assert_no_alarm(numerics(tmp_path, *launcher, EXAMPLES / script, *arguments, status=0))


@slow
@pytest.mark.parametrize("dtype", ["float32", "bfloat16"])
@pytest.mark.parametrize("model", ["gpt2", "bert", "llama"])
def test_no_alarm_on_transformers_under_inductor_with_dropout(tmp_path, model, dtype):
    pytest.importorskip("transformers")
    report = numerics(tmp_path, JOB_PYTHON, JOBS / "language_model.py", model, dtype, status=0)
    assert_no_alarm(report)
    assert report["checked"]["calls_with_fixed_draws"] > 0


@slow
@pytest.mark.skipif(job_torch_version() != (2, 13), reason="a fault of this release")
def test_a_real_fault_of_pytorch_that_needs_a_buffer_to_be_known_as_one(tmp_path):
    """The backward pass recomputes `step + 1` from a buffer that the forward pass has raised."""
    report = numerics(tmp_path, JOB_PYTHON, FAULTS, "recomputed")
    assert where(report) == (0, "backward", "mismatch", "body.layers.1", "aot_autograd")
    assert [each["op"] for each in report["first"]["piece"]["ops"]] == ["iadd", "gt", "mul"]
