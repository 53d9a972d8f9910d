"""`fix --for step` on real PyTorch. The gains are those that jobs/stepping.py builds in."""

import difflib
import itertools
import json
import socket

import pytest

from live.fixes import fix, recent
from live.recordings import JOBS
from support import EXAMPLES, JOB_PYTHON, ROOT, compilescope, execute

JOB = JOBS / "stepping.py"
FOR_STEP = ("--for", "step")
NO_PAUSE = ("time.sleep(args.pause)\n            if", "if")


def try_edit(folder, old, new, *arguments, flags=(), **options):
    before = JOB.read_text()
    lines = (text.splitlines(keepends=True) for text in (before, before.replace(old, new)))
    diff = difflib.unified_diff(*lines, f"a/{JOB.name}", f"b/{JOB.name}")
    (folder / "my.patch").write_text("".join(diff))
    return fix(folder, JOB, *arguments, flags=(*FOR_STEP, "--try", "my.patch", *flags), **options)


def step_times(result, run):
    lines = result.output(run).splitlines()
    return [(float(line.split()[1]), run) for line in lines if line.startswith("step")]


def surveyed_lines(result):
    (channel,) = (result.folder / "out" / "runs" / "2").rglob("trial-*.jsonl")
    events = map(json.loads, channel.read_text().splitlines())
    (survey,) = (event for event in events if event.get("event") == "survey")
    source = JOB.read_text().splitlines()
    return {source[line["place"]["line"] - 1].strip(): line for line in survey["lines"]}


def test_a_gain_is_confirmed_in_fresh_runs_that_take_turns(tmp_path):
    result = try_edit(tmp_path, *NO_PAUSE, "--pause", 0.05)
    step, lines = result.json["step"], surveyed_lines(result)

    result.assert_proved()
    assert (result.json["objective"], result.json["payoff"]["step"]) == ("step", "faster")
    assert 1 < step["low"] <= step["ratio"] <= step["high"]
    assert step["before_seconds"] >= 0.05
    assert step["peak_memory_after_bytes"] > 50 * 2**20  # PyTorch alone takes more.
    # Two cold runs, the profile, the pair that chose, and three that did not.
    assert result.json["runs"] >= 5 + 2 * step["pairs"] >= 11
    order = [run for _, run in sorted(step_times(result, 6) + step_times(result, 7))]
    assert len(list(itertools.groupby(order))) > 10

    loss = lines["loss = F.mse_loss(model(x), x)"]
    assert (loss["has_gradient"], loss["is_traceable"]) == (True, True)
    assert loss["compiled_names"] == ["model"]
    for line, seen in lines.items():
        if line.startswith(("for ", "x = ", "loss.backward", "optimizer.", "print", "time.sleep")):
            assert not seen["is_traceable"], line
    (padding,) = step["padding"]
    assert padding["buckets"] == [[10, 40]]


def test_the_lines_of_each_tuning_do_what_they_say():
    templates = ROOT / "src" / "remedies" / "python" / "tunings"
    job = JOBS / "tuned.py"
    assert [
        path for path in templates.glob("*.py") if f'"{path.stem}"' not in job.read_text()
    ] == []
    execute(JOB_PYTHON, job, templates)


def test_a_horizon_needs_the_objective():
    result = compilescope("fix", "--horizon", 100, "--", JOB_PYTHON, JOB, status=2)
    assert "needs --for step" in result.stderr


@pytest.mark.slow
def test_a_faster_step_with_other_results_is_refused(tmp_path):
    result = try_edit(tmp_path, NO_PAUSE[0], "loss = loss * 2\n            if", "--pause", 0.05)
    assert list(result.verdicts.values()) == ["changed-results"]
    result.assert_no_patch()


@pytest.mark.slow
def test_a_job_that_holds_a_port_is_timed_one_run_after_the_other(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    result = try_edit(tmp_path, *NO_PAUSE, "--pause", 0.05, "--port", port)
    result.assert_proved()
    assert not result.json["step"]["took_turns"]


@pytest.mark.slow
def test_a_job_with_workers_is_timed_one_run_after_the_other(tmp_path):
    result = try_edit(tmp_path, *NO_PAUSE, "--pause", 0.05, "--workers", 1)
    assert not result.json["step"]["took_turns"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("code", "verdict"), [("sqrt()", "kept"), ("sqrt() + 1", "changed-results")]
)
def test_a_function_that_a_patch_compiles_too_is_checked_against_eager(tmp_path, code, verdict):
    old = "def decode(loss):\n"
    new = f"@torch.compile(backend='eager')\n{old}    if torch.compiler.is_compiling():\n"
    result = try_edit(
        tmp_path, old, f"{new}        return loss.{code}\n", "--serve", "--pause", 0.05
    )
    assert list(result.verdicts.values()) == [verdict]


@pytest.mark.slow
def test_ranks_are_timed_one_run_after_the_other(tmp_path):
    launcher = (JOB_PYTHON, "-m", "torch.distributed.run", "--standalone", "--nproc-per-node", 2)
    result = try_edit(
        tmp_path, *NO_PAUSE, "--pause", 0.05, launcher=launcher, env={"GLOO_SOCKET_IFNAME": "lo"}
    )
    result.assert_proved()
    assert not result.json["step"]["took_turns"]


@pytest.mark.slow
@recent
def test_it_says_first_that_eager_mode_is_faster(tmp_path):
    result = fix(tmp_path, JOB, "--backend", "sleepy", flags=FOR_STEP)
    result.assert_proved()
    assert result.kept == ["no-compile"]
    assert result.json["step"]["compiling"]["high"] < 1
    assert result.text.index("Eager mode is faster") < result.text.index("Kept")


@pytest.mark.slow
@recent
@pytest.mark.parametrize(("horizon", "is_eager"), [(50, True), (1_000_000, False)])
def test_the_horizon_decides_whether_compiling_pays(tmp_path, horizon, is_eager):
    """Compiling takes over 5 s, and saves 30 ms a step."""
    job = ("--backend", "quick", "--warmup", 5)
    result = fix(tmp_path, JOB, *job, flags=(*FOR_STEP, "--horizon", horizon))
    assert ("no-compile" in result.kept, "does not pay" in result.text) == (is_eager, is_eager)
    assert result.json["step"]["compiling"]["break_even_step"] > 100


@pytest.mark.slow
@pytest.mark.parametrize("task", [(), ("--serve",)])
def test_a_job_without_torch_compile_is_told_where_to_put_it(tmp_path, task):
    result = fix(tmp_path, JOB, "--backend", "none", *task, flags=FOR_STEP)
    result.assert_proved()
    assert "compile-model" in result.kept
    assert (
        "+        model.compile()\n         for step in" in (tmp_path / "out/fix.patch").read_text()
    )
    step = result.json["step"]
    assert not step["was_compiled"]
    saved = step["before_seconds"] - step["after_seconds"]
    assert step["break_even_step"] == pytest.approx(step["added_warmup_seconds"] / saved, rel=0.1)


@pytest.mark.slow
def test_a_job_too_short_to_time_is_told_so(tmp_path):
    result = fix(tmp_path, JOB, "--steps", 4, flags=FOR_STEP)
    result.assert_no_patch()
    assert "too few to time" in result.text
    assert result.json["step"]["ratio"] is None


@pytest.mark.slow
def test_nothing_is_claimed_that_the_budget_left_unconfirmed(tmp_path):
    """Two confirming pairs end only after the unchanged job has slept five times for 8 s."""
    result = try_edit(tmp_path, *NO_PAUSE, "--pause", 0.5, flags=("--budget", 40))
    assert result.json["ending"] == "out-of-time"
    result.assert_no_patch()


@pytest.mark.slow
@recent
def test_the_tuned_example_prints_the_same_losses(tmp_path):
    script = EXAMPLES / "slow_step.py"
    result = fix(tmp_path, script, "--layers", 1, flags=(*FOR_STEP, "--apply"))
    result.assert_proved()
    assert "fused-optimizer" in result.kept

    def losses(path):
        output = execute(JOB_PYTHON, path, "--layers", 1, "--steps", 8).stdout
        return [float(line.split()[-1]) for line in output.splitlines() if "result" in line]

    assert losses(tmp_path / script.name) == pytest.approx(losses(script), abs=1e-5)
