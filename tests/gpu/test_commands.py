"""Every command, on a job that runs on the device. It has two lengths, so it compiles twice."""

import json
import re

import pytest

from gpu.commands import JOBS, assert_cured, result_of
from live.recordings import JOBS as LIVE_JOBS
from live.recordings import record
from support import JOB_PYTHON, compilescope, execute

JOB = JOBS / "decoder.py"
slow = pytest.mark.slow


def printed(name, text):
    return [float(number) for number in re.findall(rf"^{name} (.*)", text, re.MULTILINE)]


@pytest.fixture(scope="module")
def run(tmp_path_factory, on_device):
    return record(tmp_path_factory.mktemp("commands") / "run", JOB_PYTHON, JOB, *on_device)


def test_no_command_lacks_a_case():
    commands = re.findall(r"^  ([a-z]+)  ", compilescope("--help").stdout, re.MULTILINE)
    covered = {word for name in globals() if name.startswith("test_") for word in name.split("_")}
    assert "run" in commands
    assert set(commands) <= covered


def test_run_counts_as_pytorch_does(run):
    (finding,) = [each for each in run.report["findings"] if each["rule"] == "recompile"]

    assert [run.report["totals"]["graphs"]] == printed("graphs", run.stdout) == [2]
    assert len(run.report["steps"]) == 20
    assert (finding["cause"], finding["location"]["function"]) == ("shape", "Layer.forward")
    assert run.report["warnings"] == []


def test_watch_tells_of_each_compile_and_of_the_end(run):
    lines = compilescope("watch", run.folder, "--once", "--format", "json").stdout.splitlines()
    events = [json.loads(line) for line in lines]

    assert [each["cause"] for each in events if "compile" in each["event"]] == [None, "shape"]
    assert events[-1]["event"] == "end"


@slow
def test_run_leaves_the_losses_alone(run, on_device):
    plain = execute(JOB_PYTHON, JOB, *on_device).stdout
    assert printed("loss", run.stdout) == pytest.approx(printed("loss", plain), rel=1e-3)


def test_report_writes_every_format_and_reads_its_own(run, tmp_path):
    for name in ("text", "markdown", "sarif", "perfetto", "html", "json"):
        compilescope("report", run.folder, "--format", name, "-o", tmp_path / name)
        assert ("<html" if name == "html" else "Layer.forward") in (tmp_path / name).read_text()
    again = compilescope("report", tmp_path / "json", "--format", "json", "--redact").stdout

    assert json.loads(again)["totals"] == run.report["totals"]
    assert "Layer.forward" not in again


def test_show_gives_the_graph_and_its_kernels(run, device, tmp_path):
    compilescope("show", run.folder, "--extract", tmp_path / "artifacts")
    texts = [path.read_text() for path in tmp_path.rglob("*") if path.is_file()]

    assert any("scaled_dot_product_attention" in text and device in text for text in texts)
    assert any("@triton.jit" in text for text in texts) == (device == "cuda")


def test_check_holds_a_run_to_its_budget_and_baseline(run, tmp_path):
    compilescope("check", run.folder, "--baseline", "b.json", "--update-baseline", cwd=tmp_path)
    compilescope("check", run.folder, "--baseline", "b.json", cwd=tmp_path)
    (tmp_path / "compilescope.toml").write_text("[budget]\nrecompiles = 0\n")

    assert "recompiles" in compilescope("check", run.folder, cwd=tmp_path, status=1).stdout


def test_rules_and_completion_know_what_was_found(run):
    for rule in {finding["rule"] for finding in run.report["findings"]}:
        assert rule in compilescope("rules", rule).stdout
    assert "numerics" in compilescope("completion", "--line", " num").stdout


@slow
def test_diff_shows_a_new_recompile(run, on_device, tmp_path):
    steady = record(tmp_path / "run", JOB_PYTHON, JOB, *on_device, "--lengths", 1)

    assert steady.report["totals"]["recompiles"] == 0
    assert "Layer.forward" in compilescope("diff", steady.folder, run.folder).stdout


@slow
def test_fix_judges_a_given_patch(on_device, tmp_path):
    old = "        layer.compile(backend=args.backend)\n"
    line = JOB.read_text().splitlines(keepends=True).index(old)
    before, _, after = JOB.read_text().splitlines(keepends=True)[line - 1 : line + 2]
    hunk = f"@@ -{line},3 +{line},3 @@\n {before}-{old}+{old[:-2]}, dynamic=True)\n {after}"
    (tmp_path / "my.patch").write_text(f"--- a/decoder.py\n+++ b/decoder.py\n{hunk}")

    assert_cured(result_of("fix", tmp_path, JOB, *on_device, flags=["--try", "my.patch"]))


@slow
@pytest.mark.parametrize(
    ("fault", "flags", "expected"),
    [
        pytest.param("finite", [], (0, "forward", "mismatch"), id="wrong result"),
        pytest.param("backward", ["--no-cures"], (0, "backward", "nan"), id="gradient"),
        pytest.param("late", ["--no-cures", "--watch"], (5, "forward", "nan"), id="watch"),
    ],
)
def test_numerics_finds_a_planted_fault(on_device, tmp_path, fault, flags, expected):
    job = (LIVE_JOBS / "planted_faults.py", fault, *on_device)
    report = result_of("numerics", tmp_path, *job, flags=flags, status=1)
    first = report["first"]

    assert (first["step"], first["pass"], first["kind"]) == expected
    assert (first["module"], first["stage"]) == ("body.layers.1", "aot_autograd")
    assert any(cure["works"] for cure in report["cures"]) == (not flags)


@slow
@pytest.mark.cuda
@pytest.mark.parametrize("model", ["gpt2", "llama"])
def test_numerics_passes_a_transformer_in_bfloat16(on_device, tmp_path, model):
    job = (LIVE_JOBS / "language_model.py", model, "bfloat16", *on_device)
    report = result_of("numerics", tmp_path, *job)

    assert (report["first"], report["not_compared"]) == (None, []), report["text"]
    assert report["checked"]["calls_with_fixed_draws"] > 0


@slow
def test_python_records_a_region(on_device):
    code = (
        "import compilescope, decoder\n"
        "with compilescope.record() as run:\n"
        "    decoder.main()\n"
        "print('recompiles', run.report().totals.recompiles)"
    )
    environment = {"PYTHONPATH": JOBS.parents[2] / "python"}
    output = execute(JOB_PYTHON, "-c", code, *on_device, cwd=JOBS, env=environment).stdout

    assert printed("recompiles", output) == [1]
