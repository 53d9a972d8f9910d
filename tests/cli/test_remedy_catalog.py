"""A remedy is one file and one test."""

import ast
import re

from live.pasting import CASES
from support import ROOT

CATALOG = [
    path for name in ("catalog", "tunings") for path in (ROOT / "src/remedies" / name).glob("*.cpp")
]


def named_by_quick_jobs():
    quick = [case for case in CASES if case.says("run") is None]
    return {name.partition("/")[0] for case in quick for name in case.says("pastes") or []}


def named_by_unit_tests():
    sources = (path.read_text() for path in (ROOT / "tests" / "unit" / "remedies").glob("*.cpp"))
    return {name for source in sources for name in re.findall(r'"([a-z0-9-]+)[":]', source)}


def named_by_quick_python_tests():
    for path in (ROOT / "tests").glob("*/test_*.py"):
        for test in ast.parse(path.read_text()).body:
            is_test = isinstance(test, ast.FunctionDef) and test.name.startswith("test_")
            if is_test and "pytest.mark.slow" not in map(ast.unparse, test.decorator_list):
                constants = (node for node in ast.walk(test) if isinstance(node, ast.Constant))
                yield from (constant.value for constant in constants)


def test_every_remedy_is_named_by_a_test_that_ci_runs():
    remedies = {path.stem.replace("_", "-") for path in CATALOG}
    named = {*named_by_quick_jobs(), *named_by_unit_tests(), *named_by_quick_python_tests()}
    assert remedies - named == set(), "see Adding a remedy in CONTRIBUTING.md"


def test_each_file_has_the_name_of_its_remedy():
    for path in CATALOG:
        assert f'"{path.stem.replace("_", "-")}"' in path.read_text(), path


def test_the_worked_example_shows_the_real_files():
    guide = (ROOT / "CONTRIBUTING.md").read_text()
    shown = re.findall(r"`(\S+)`:\n\n```\w+\n(.*?)```", guide, re.DOTALL)
    assert len(shown) == 2
    for path, text in shown:
        assert (ROOT / path).read_text() == text
