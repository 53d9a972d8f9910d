"""Files that each release wrote, which every later one must open. Never rewrite them.

Each folder holds what `compilescope run -- python moe_routing.py` wrote on torch 2.13, with local
paths replaced, and a baseline and settings for that job.
"""

import json

import pytest

from support import FIXTURES, compilescope, execute, report_of

RELEASES = sorted((FIXTURES / "released").iterdir())


@pytest.fixture(params=["run folder", "JSON report"])
def evidence(request, release, tmp_path):
    if request.param == "JSON report":
        return release / "report.json"
    execute("tar", "--zstd", "-xf", release / "run.tar.zst", "-C", tmp_path)
    return tmp_path / "run"


@pytest.fixture(params=RELEASES, ids=lambda path: path.name)
def release(request):
    return request.param


def test_it_gives_what_it_gave_then(release, evidence):
    then = json.loads((release / "report.json").read_text())
    now = report_of(evidence, "--strict")
    assert (now["totals"]["compiles"], now["totals"]["break_counter"]) == (9, 7)
    assert [step["compiles"] for step in now["steps"]] == [s["compiles"] for s in then["steps"]]
    assert {f["id"] for f in now["findings"]} >= {f["id"] for f in then["findings"]}


def test_it_passes_its_baseline_and_settings(release, evidence):
    output = compilescope("check", evidence, "--config", release / "compilescope.toml").stdout
    assert "as in the baseline" in output
    assert "tighten" not in output
