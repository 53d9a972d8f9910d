"""Reports on the recorded TORCH_TRACE logs alone, without the console logs beside them."""

import functools
import re

from support import EXAMPLES, FIXTURES, report_of, unpacked

VERSIONS = ("2.5", "2.8", "2.13", "2.14")
SCRIPTS = FIXTURES / "scripts"


def trace_files(version, case):
    return sorted(unpacked(version, case).rglob("dedicated_log*"))


@functools.cache
def trace_report(version, case):
    return report_of(*trace_files(version, case), "--source", EXAMPLES, "--source", SCRIPTS)


def expectations(script):
    """The words of each `# expect:` comment of a fixture script, by line."""
    lines = (SCRIPTS / script).read_text().splitlines()
    marks = ((number, re.search(r"# expect: (.+)", line)) for number, line in enumerate(lines, 1))
    return {number: tuple(mark[1].split()) for number, mark in marks if mark}


def findings(report, rule):
    return [finding for finding in report["findings"] if finding["rule"] == rule]
