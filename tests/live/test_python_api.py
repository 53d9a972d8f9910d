"""compilescope.record() in a process that has imported PyTorch and compiled already."""

import json

import pytest

from support import JOB_PYTHON, ROOT, execute, report_of

SCRIPT = """
import gc, json, sys, torch, compilescope
from torch._dynamo.utils import counters

def compiled(function):
    return torch.compile(function, backend="eager")

@compiled
def before(x):
    x = x + 1
    print("outside")
    return x * 2

@compiled
def inside(x):
    x = x + 1
    print("inside")
    return x * 2

def error_of(action):
    try:
        action()
    except compilescope.CompilescopeError as error:
        return str(error)

x = torch.ones(2)
before(x)
counters.clear()
seen = {}
with compilescope.record("kept") as run:
    for _ in range(3):
        before(x), inside(x)
        compilescope.step()
    seen["too_early"] = error_of(run.report)
seen["counter"] = sum(counters["graph_break"].values())
compiled(lambda x: x.sin())(x)

report = run.report()
seen["totals"] = vars(report.totals)
seen["findings"] = [(f.rule, f.location.line) for f in report.findings]
seen["steps"] = [step.compiles for step in report.steps]
seen["text"] = str(report)
seen["markdown"] = report._repr_markdown_()
seen["used"] = error_of(compilescope.record("kept").__enter__)

with compilescope.record() as idle:
    inside(x)
seen["idle"] = idle.report().totals.compiles
with compilescope.record() as empty:
    pass
seen["empty"] = error_of(empty.report)

try:
    with compilescope.record() as crashed:
        inside(x.double())
        raise KeyError
except KeyError:
    seen["crashed"] = [f.cause for f in crashed.report().findings if f.rule == "recompile"]
folder = crashed.path
del crashed
gc.collect()
seen["is_left"] = folder.exists()
json.dump(seen, open("seen.json", "w"))
"""
BREAK_LINE = SCRIPT.splitlines().index('    print("inside")') + 1


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("api")
    (folder / "script.py").write_text(SCRIPT)
    execute(JOB_PYTHON, "script.py", cwd=folder, env={"PYTHONPATH": ROOT / "python"})
    return folder


@pytest.fixture(scope="module")
def seen(folder):
    return json.loads((folder / "seen.json").read_text())


def test_only_the_block_is_recorded(seen):
    assert seen["findings"] == [["graph-break", BREAK_LINE]]
    assert seen["totals"]["compiles"] == 2  # The function, and its rest after the break.
    assert seen["totals"]["break_counter"] == seen["counter"] == 1
    assert seen["steps"] == [2, 0, 0]


def test_the_report_shows_itself(seen):
    assert f"script.py:{BREAK_LINE}" in seen["text"]
    assert f"script.py:{BREAK_LINE}" in seen["markdown"]
    assert "| Reason |" in seen["markdown"]


def test_a_kept_folder_is_evidence_for_the_program(folder, seen):
    assert report_of(folder / "kept")["totals"]["compiles"] == 2


def test_code_that_was_compiled_earlier_counts_as_no_compile(seen):
    assert seen["idle"] == 0


def test_a_block_that_raises_keeps_its_evidence(seen):
    assert seen["crashed"] == ["dtype"]


def test_a_temporary_folder_goes_with_its_run(seen):
    assert not seen["is_left"]


def test_mistakes_are_explained(seen):
    assert "leave the with block" in seen["too_early"]
    assert "not an empty folder" in seen["used"]
    assert "No compiled code ran" in seen["empty"]
