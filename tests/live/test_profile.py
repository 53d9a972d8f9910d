"""`run --profile` and `--compare-eager` on real jobs."""

import json
import re

import pytest

from live.recordings import JOBS, record, torchrun
from support import EXAMPLES, JOB_PYTHON, execute, job_torch_version, line_of, report_of
from timeline import end, tracks_of

KNOWN_COSTS = [JOB_PYTHON, JOBS / "known_costs.py"]
MILLISECONDS = {
    "hooks": 5,
    "forward_graphs": 10,
    "optimizer": 15,
    "eager": 20,
    "backward_graphs": 40,
}


def rules(report):
    return {finding["rule"] for finding in report["findings"]}


@pytest.fixture(scope="module")
def known(tmp_path_factory):
    """Our window is open when the script's own profiler starts, and goes on after it."""
    folder = tmp_path_factory.mktemp("known")
    command = [*KNOWN_COSTS, "--own-profile", folder / "own.json"]
    return record(folder / "run", *command, flags=["--profile"])


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    """The same job without compilescope: its output, and a folder with its log and profile."""
    folder = tmp_path_factory.mktemp("plain")
    command = [*KNOWN_COSTS, "--own-profile", folder / "own.json.gz"]
    return execute(*command, env={"TORCH_TRACE": folder}).stdout, folder


def test_each_part_holds_its_own_pause_and_no_other(known):
    runtime = known.report["runtime"]
    parts = runtime["parts_us"]

    for part, milliseconds in MILLISECONDS.items():
        assert parts[part] >= 950 * milliseconds, part
    assert sum(parts.values()) == pytest.approx(runtime["step_us"], abs=0.1)
    low, high = runtime["step_quartiles_us"]
    assert low <= runtime["step_us"] <= 1.1 * high  # Or something was counted twice.
    assert 0 < runtime["guards_us"] < 5000
    assert 0 < runtime["forward"]["wrapper_us"] < 5000
    assert 0 < runtime["backward"]["wrapper_us"] < 5000
    assert runtime["profiler_us"] > 0
    assert not rules(known.report) & {"guard-overhead", "wrapper-overhead"}


def test_times_are_given_in_the_users_terms(known):
    runtime = known.report["runtime"]
    resumed = runtime["functions"][0]

    assert (resumed["function"], resumed["resumed"], resumed["calls"]) == ("Model.forward", True, 1)
    assert resumed["guard_count"] > 0
    assert resumed["backward"]["graph_us"] >= 38_000
    assert runtime["gaps"][0]["location"]["line"] == line_of(
        JOBS / "known_costs.py", "x = log_slowly("
    )
    assert runtime["split_functions"][0]["fragments"] == 2
    assert runtime["operators_in_graphs"][0]["name"] == "known::slow"
    modules = {operator["module"] for operator in runtime["operators_in_graphs"]}
    assert {"first (Linear)", "second (Linear)"} <= modules
    assert ("aten::add", "Model") in {
        (o["name"], o["module"]) for o in runtime["operators_outside_graphs"]
    }


def test_profiling_changes_no_result_and_compiles_nothing(known, plain):
    assert known.stdout.startswith(plain[0])
    assert "a copy's hooks are function" in plain[0]
    assert "compilescope: warning" not in known.stderr


def test_the_scripts_own_profile_is_whole(known):
    events = json.loads((known.folder.parent / "own.json").read_text())["traceEvents"]

    assert sum(event.get("name") == "known::slow" for event in events) == 4 * 2
    assert known.report["runtime"]["steps"] >= 9  # 3 to 14, less those that a switch cut.


def test_a_saved_report_keeps_the_runtime(known):
    assert report_of(known.folder / "report.json")["runtime"] == known.report["runtime"]


def test_the_timeline_has_one_clock(known):
    tracks = {track: events for (_, track), events in tracks_of(known.folder).items()}
    steps = tracks["steps"]

    assert [step["name"] for step in steps] == [f"step {index}" for index in range(16)]
    for event in tracks["compiles"] + tracks["compile phases"] + tracks["graph breaks"]:
        assert steps[0]["ts"] <= event["ts"] <= end(event) <= end(steps[0])
    calls = [event for event in tracks["runtime"] if event["name"].startswith("call")]
    assert steps[3]["ts"] - 5000 <= calls[0]["ts"] <= end(steps[3])


def test_a_plain_profile_gives_bounds_and_is_named_by_its_log(plain):
    runtime = report_of(plain[1])["runtime"]

    assert runtime["steps"] == 4
    assert runtime["backward"]["wrapper_us"] is None
    assert runtime["backward"]["graph_bound"] == "at_most"
    assert runtime["backward"]["graph_us"] >= 40_000
    assert runtime["parts_us"]["optimizer"] >= 15_000
    assert runtime["profiler_us"] is None
    if job_torch_version() >= (2, 8):  # Before, regions have no compile id.
        assert runtime["functions"][0]["function"] == "Model.forward"


def test_subclasses_are_named_with_what_they_add(tmp_path):
    script = [EXAMPLES / "subclass_overhead.py", "--subclass", "--params", "16", "--steps", "30"]
    run = record(tmp_path / "run", JOB_PYTHON, *script, flags=["--profile-steps", "12"])
    runtime = run.report["runtime"]

    assert runtime["steps"] == 12
    assert (runtime["subclasses"]["names"], runtime["subclasses"]["tensors"]) == (["Wrapped"], 16)
    assert runtime["subclasses"]["gradient_accumulation_us"] > 0
    assert "wrapper-overhead" in rules(run.report)
    profiled = [step["index"] for step in run.report["steps"] if step.get("profiled")]
    assert profiled == list(range(3, 16))  # Closing the window slows one more.


def test_exactly_the_hooks_that_never_ran_are_reported(tmp_path):
    run = record(tmp_path / "run", JOB_PYTHON, JOBS / "late_hooks.py")
    ran = run.stdout.splitlines()[0].split()[1:]
    found = [f for f in run.report["findings"] if f["rule"] == "ignored-hook"]

    assert ran == ["on_compiled_module", "for_eager_use_only"]
    assert sorted(finding["location"]["function"] for finding in found) == [
        "on_layer_that_shares_graphs",
        "on_submodule",
    ]
    assert all("Block.norm" in finding["title"] for finding in found)


FASTER_WHEN_COMPILED = """
import os, time, torch

@torch.compile(backend="eager", fullgraph=True)
def predict(x):
    if not torch.compiler.is_compiling():
        time.sleep(0.04)
    return x + 1

for step in range(12):
    predict(torch.ones(2))
    time.sleep(0.02)
with open("saved", "a") as file:
    print(os.environ.get("COMPILESCOPE_TRIAL"), file=file)
"""


def test_compare_eager_gives_the_speed_up_and_when_it_pays(tmp_path):
    command = [JOB_PYTHON, "-c", FASTER_WHEN_COMPILED]
    run = record(tmp_path / "run", *command, flags=["--compare-eager"], cwd=tmp_path)
    answer = run.report["eager_comparison"]
    gain = answer["eager_step_seconds"] - answer["compiled_step_seconds"]

    assert answer["verdict"] == "faster"
    assert answer["eager_step_seconds"] >= 0.06 > answer["compiled_step_seconds"] >= 0.02
    assert answer["repaid_at_step"] == pytest.approx(
        1 + answer["compiling_seconds"] / gain, abs=1.5, rel=0.3
    )
    assert run.report["totals"]["compiles"] == 1
    assert len(run.report["steps"]) == 12
    assert (tmp_path / "saved").read_text() == "None\n"


SAVES_EVERY_STEP = """
import os, torch
double = torch.compile(lambda x: x * 2, backend="eager")
for step in range(12):
    double(torch.ones(1))
    torch.save(f"step {step}.", "direct.pt")
    with open("draft.pt", "wb") as file:
        torch.save(f"step {step}.", file)
    os.replace("draft.pt", "renamed.pt")
    assert torch.load("direct.pt") == torch.load("renamed.pt") == f"step {step}."
"""


def test_the_shorter_eager_run_overwrites_no_checkpoint(tmp_path):
    command = [JOB_PYTHON, "-c", SAVES_EVERY_STEP]
    run = record(tmp_path / "run", *command, flags=["--compare-eager"], cwd=tmp_path)

    assert run.report["eager_comparison"]["eager_step_seconds"] > 0
    assert b"step 11." in (tmp_path / "direct.pt").read_bytes()
    assert b"step 11." in (tmp_path / "renamed.pt").read_bytes()


INDUCTOR_INFERENCE = """
import torch
from torch._dynamo.utils import counters
x = torch.randn(8, 8)
for is_cached in (False, True):
    torch._dynamo.reset()
    product = torch.compile(lambda a: a @ a)
    for step in range(10 if is_cached else 1):
        product(x)
print("hits", counters["inductor"]["fxgraph_cache_hit"])
"""


def test_inductor_inference_from_the_cache(tmp_path):
    run = record(tmp_path / "run", JOB_PYTHON, "-c", INDUCTOR_INFERENCE, flags=["--profile"])
    runtime = run.report["runtime"]

    assert re.match(r"hits [12]\n", run.stdout)
    assert runtime["forward"]["calls"] == 1
    assert runtime["forward"]["graph_us"] > 0
    assert runtime["forward"]["wrapper_us"] > 0
    assert "wrapper_bound" not in runtime["forward"]
    assert runtime["backward"]["calls"] == 0
    assert "aten::mm" in {operator["name"] for operator in runtime["operators_in_graphs"]}


@pytest.mark.slow
def test_a_step_that_recompiles_is_left_out(tmp_path):
    if job_torch_version() < (2, 13):
        pytest.skip("older releases give up compiling the experts, so nothing recompiles")
    run = record(tmp_path / "run", JOB_PYTHON, EXAMPLES / "moe_routing.py", flags=["--profile"])
    runtime = run.report["runtime"]

    assert runtime["steps"] == 5  # 5, 6, 8, 9 and 10.
    assert runtime["split_functions"][0]["fragments"] == 4
    places = [line_of("moe_routing.py", text) for text in ("nonzero", "tolist", "max().item")]
    assert sorted(gap["location"]["line"] for gap in runtime["gaps"]) == places


@pytest.mark.slow
def test_each_rank_is_profiled_with_its_hooks(tmp_path):
    script = [EXAMPLES / "sharded_hooks.py", "--stage", "3", "--steps", "14"]
    run = record(tmp_path / "run", *torchrun(2), *script, flags=["--profile"])
    ranks = run.report["runtime"]["ranks"]

    assert sorted(rank["rank"] for rank in ranks) == [0, 1]
    for rank in ranks:
        assert rank["parts_us"]["hooks"] > 0
        assert {hook["name"]: hook["calls"] for hook in rank["hooks"]} == {
            "gather_hook": 3,
            "release_hook": 3,
        }
    assert all(step["compiles"] == 0 for step in run.report["steps"] if step.get("profiled"))


COMPILED_OPTIMIZER = """
import torch

net = torch.nn.Linear(512, 512)
optimizer = torch.optim.AdamW(net.parameters())
step = torch.compile(lambda: optimizer.step(), backend="aot_eager")
for _ in range(12):
    net(torch.ones(1, 512)).sum().backward()
    step()
    optimizer.zero_grad()
"""


def test_a_compiled_optimizers_time_is_the_optimizers(tmp_path):
    (tmp_path / "job.py").write_text(COMPILED_OPTIMIZER)
    run = record(tmp_path / "run", JOB_PYTHON, "job.py", flags=["--profile"], cwd=tmp_path)
    runtime = run.report["runtime"]

    assert runtime["parts_us"]["forward_graphs"] == 0  # The job compiles nothing else.
    assert runtime["parts_us"]["optimizer"] > runtime["forward"]["graph_us"] > 0
