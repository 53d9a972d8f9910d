"""Prints the findings of `pytest --compilescope`, each with the tests that have it."""

from __future__ import annotations

import os
from collections import defaultdict
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from _pytest.terminal import TerminalReporter

_TESTS_SHOWN = 5
_SEVERITIES = ("error", "warning", "note")


class Summary:
    def __init__(self) -> None:
        self._outcomes: dict[str, dict[str, Any]] = {}

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if outcome := getattr(report, "compilescope", None):
            self._outcomes[report.nodeid] = outcome

    def pytest_terminal_summary(self, terminalreporter: TerminalReporter) -> None:
        terminalreporter.section("compilescope")
        for line in self._lines(terminalreporter.config):
            terminalreporter.line(_printable(line))

    def _lines(self, config: pytest.Config) -> list[str]:
        findings: dict[str, dict[str, Any]] = {}
        tests = defaultdict(list)
        lines = []
        for test, outcome in sorted(self._outcomes.items()):
            if "error" in outcome:
                lines += [f"{test} could not be diagnosed:", *outcome["error"].splitlines(), ""]
            for finding in outcome["findings"]:
                findings.setdefault(finding["id"], finding)
                tests[finding["id"]].append(test)
        for finding in sorted(findings.values(), key=lambda f: _SEVERITIES.index(f["severity"])):
            lines += _describe(finding, tests[finding["id"]], config)
        return [*lines, f"Tests that compiled: {len(self._outcomes)}. Findings: {len(findings)}."]


def _describe(finding: dict[str, Any], tests: list[str], config: pytest.Config) -> list[str]:
    place = ""
    if (location := finding["location"]) and location["file"]:
        file = location["file"].removeprefix(f"{config.invocation_params.dir}{os.sep}")
        place = f"{file}:{location['line']}: "
    shown = tests if config.getoption("verbose") > 0 else tests[:_TESTS_SHOWN]
    lines = [f"{place}{finding['rule']}: {finding['title']}"]
    lines += [f"  Try: {remedy['summary']}" for remedy in finding["remedies"][:1]]
    lines += [f"  in {test}" for test in shown]
    if len(shown) < len(tests):
        lines.append(f"  and {len(tests) - len(shown)} more, which -v lists")
    return [*lines, ""]


def _printable(text: str) -> str:
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)
