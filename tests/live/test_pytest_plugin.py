"""The pytest plugin, on a small suite that compiles for real."""

import sys
from xml.etree import ElementTree

import pytest

from support import JOB_PYTHON, ROOT, execute

pytestmark = pytest.mark.skipif(sys.executable != JOB_PYTHON, reason="the job must have pytest")

SUITE = """
import pytest, torch

budget = pytest.mark.compile_budget
x = torch.ones(2)

@torch.compile(backend="eager")
def noisy(x):
    x = x + 1
    print("noise")
    return x * 2

@torch.compile(backend="eager")
def quiet(x):
    return x * 2

@torch.compile(backend="eager")
def tolerated(x):
    from vendored import helper
    return helper(x + 1)

@pytest.fixture
def warmed():
    noisy(x)

def test_unmarked():
    torch._dynamo.reset()
    noisy(x)

def test_without_compiles():
    assert x.sum() == 2

@budget(break_sites=0, recompiles=0)
def test_within():
    quiet(x)

@budget(break_sites=0)
def test_break_compiled_earlier():
    noisy(x)

@budget(break_sites=0)
def test_break_in_fixture(warmed):
    pass

@budget(break_sites=1)
def test_allowed_break():
    noisy(x)

@budget(recompiles=0)
def test_recompile():
    quiet(x), quiet(x.double())

@budget(recompiles=0)
def test_reset_is_no_recompile():
    quiet(x)
    torch._dynamo.reset()
    quiet(x.double())

@budget
def test_bare_marker():
    noisy(x)

@budget(break_sites=0)
def test_ignored_by_settings():
    tolerated(x)

@budget(break_sites=0)
def test_nothing_compiled():
    pass

@budget(brake_sites=0)
def test_misspelt():
    quiet(x)

@budget(break_sites=0)
def test_own_failure():
    noisy(x)
    raise KeyError("mine")

@budget(break_sites=0)
def test_skipped():
    pytest.skip()
"""
BREAK_LINE = SUITE.splitlines().index('    print("noise")') + 1
BREAK_PLACE = f"test_suite.py:{BREAK_LINE}"
SETTINGS = """
[tool.compilescope]
baseline = "for-the-whole-job.json"
budget = { compile_seconds = 0 }
ignore = [{ path = "vendored.py", reason = "not ours" }]
"""


def run_pytest(folder, *options, status):
    command = [JOB_PYTHON, "-m", "pytest", "-p", "compilescope.pytest_plugin", *options]
    return execute(*command, cwd=folder, env={"PYTHONPATH": ROOT / "python"}, status=status)


def run_suite(folder, *options):
    """The output, and each test's failure message or None."""
    (folder / "test_suite.py").write_text(SUITE)
    (folder / "vendored.py").write_text("def helper(x):\n    print(x)\n    return x * 2\n")
    (folder / "pyproject.toml").write_text(SETTINGS)
    output = run_pytest(folder, "--strict-markers", "--junitxml=out.xml", *options, status=1).stdout
    cases = ElementTree.parse(folder / "out.xml").iter("testcase")
    return output, {case.get("name"): case.findtext("failure") for case in cases}


@pytest.fixture(scope="module")
def markers_alone(tmp_path_factory):
    return run_suite(tmp_path_factory.mktemp("markers"))


@pytest.fixture(scope="module")
def distributed(tmp_path_factory):
    return run_suite(tmp_path_factory.mktemp("xdist"), "--compilescope", "-n", "2")


@pytest.fixture(params=["markers_alone", "distributed"])
def failures(request):
    return request.getfixturevalue(request.param)[1]


def test_the_right_tests_fail(failures):
    assert {name for name, failure in failures.items() if failure} == {
        "test_break_compiled_earlier",
        "test_break_in_fixture",
        "test_recompile",
        "test_bare_marker",
        "test_nothing_compiled",
        "test_misspelt",
        "test_own_failure",
    }


def test_the_message_is_the_diagnosis(failures):
    assert "break sites: 1, with a budget of 0" in failures["test_break_compiled_earlier"]
    assert BREAK_PLACE in failures["test_break_compiled_earlier"]
    assert "float64" in failures["test_recompile"]
    assert "compiled nothing" in failures["test_nothing_compiled"]
    assert "break_sites" in failures["test_misspelt"]
    assert "KeyError: 'mine'" in failures["test_own_failure"]


def test_the_trace_does_not_bury_the_diagnosis(markers_alone):
    assert "torch.__trace" not in markers_alone[0]


def test_the_summary_attributes_findings_to_tests(distributed, markers_alone):
    summary = distributed[0].split("= compilescope =")[1].split("\n==")[0]
    (recompile,) = [block for block in summary.split("\n\n") if ": recompile: " in block]
    (noise,) = [block for block in summary.split("\n\n") if BREAK_PLACE in block]
    assert recompile.count("  in ") == 1
    assert "in test_suite.py::test_recompile" in recompile
    assert "in test_suite.py::test_allowed_break" in noise
    assert "and 1 more" in noise  # Six tests call noisy.
    assert "test_within" not in summary
    assert "= compilescope =" not in markers_alone[0]


def test_unused_it_loads_neither_torch_nor_its_hooks(tmp_path):
    (tmp_path / "test_plain.py").write_text(
        "import sys\n"
        "def test_modules():\n"
        "    assert 'compilescope.pytest_plugin' in sys.modules\n"
        "    assert not {'torch', 'compilescope._pytest_recording'} & set(sys.modules)\n"
    )
    assert "1 passed" in run_pytest(tmp_path, status=0).stdout
