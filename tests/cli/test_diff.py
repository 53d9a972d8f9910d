"""`diff` on recorded runs. What changes between two cases follows from examples/."""

import re
import shutil

import pytest

from schemas import parse_as
from support import archive, compilescope, recorded_cases, report_of, truths, unpacked

TRENDS = ("new", "worse", "better", "gone", "no_longer_compiled")


def case(name, version="2.13"):
    return archive(version, name)


def diff(old, new):
    return parse_as("diff", compilescope("diff", old, new, "--format", "json").stdout)


def changes(result):
    return {trend: result[trend] for trend in TRENDS if result[trend]}


@pytest.mark.parametrize(("version", "name"), recorded_cases())
def test_a_run_equals_its_saved_report(version, name, tmp_path):
    saved = tmp_path / "report.json"
    compilescope("report", archive(version, name), "--format", "json", "-o", saved)
    result = diff(archive(version, name), saved)
    assert changes(result) == {}
    assert result["settings"] == result["variable_findings"] == []
    assert not any(total["significant"] for total in result["totals"].values())


def test_a_cure_is_gone_and_its_reverse_is_new():
    cured = diff(case("varying_length"), case("varying_length_fixed"))
    assert list(changes(cured)) == ["gone"]
    assert sorted(change["kind"] for change in cured["gone"]) == ["requires_grad", "shape"]
    assert cured["totals"]["recompiles"] == {"old": 3, "new": 0, "change": -3, "significant": True}

    spoilt = diff(case("varying_length_fixed"), case("varying_length"))
    assert [change["id"] for change in spoilt["new"]] == [change["id"] for change in cured["gone"]]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("moe_routing", "moe_routing_fixed"),
        ("moe_routing", "moe_routing_both"),
        ("sharded_hooks_stage3", "sharded_hooks_stage2"),
        ("top_hooks", "top_hooks_wrapped"),
    ],
)
def test_functions_that_merge_into_one_graph_are_not_lost(old, new):
    assert list(changes(diff(case(old), case(new)))) == ["gone"]


def test_a_lower_break_counter_can_hide_a_fallback():
    result = diff(case("moe_routing_skip_empty"), case("moe_routing_skip_empty_both"))
    assert (result["totals"]["break_counter"]["old"], result["totals"]["break_counter"]["new"]) == (
        7,
        0,
    )
    (lost,) = result["no_longer_compiled"]
    assert lost["function"].endswith("forward")
    assert lost["runs_eagerly"]


def test_a_change_on_one_rank_names_it():
    result = diff(case("sharded_hooks_stage3"), case("sharded_hooks_stage3_skew"))
    assert result["worse"]
    assert {change["rank"] for change in result["worse"]} == {1}
    assert not result["better"] + result["gone"]


@pytest.mark.parametrize(
    "name", ["sharded_hooks_stage3", "varying_length", "recompile_limit", "top_hooks"]
)
@pytest.mark.parametrize(("old", "new"), [("2.8", "2.13"), ("2.13", "2.14"), ("2.8", "2.14")])
def test_findings_match_across_a_pytorch_upgrade(name, old, new):
    result = diff(case(name, old), case(name, new))
    assert changes(result) == {}
    assert result["unchanged"] == len(report_of(case(name, new))["findings"]) > 0
    assert result["torch_version"]["new"].startswith(new)
    assert any(note.startswith("PyTorch:") for note in result["notes"])


@pytest.mark.parametrize("name", ["moe_routing", "sharded_hooks_stage3", "recompile_limit"])
def test_findings_match_in_another_checkout_with_other_frame_ids(name, tmp_path):
    moved = shutil.copytree(unpacked("2.13", name), tmp_path / name)
    for path in moved.iterdir():
        text = path.read_text().replace("/srv/project", "/home/ci/build")
        text = re.sub(r'"frame_id": (\d+)', lambda m: f'"frame_id": {int(m[1]) + 20}', text)
        text = re.sub(r'([\t"]|- |\[)(\d+)(/\d+)', lambda m: f"{m[1]}{int(m[2]) + 20}{m[3]}", text)
        path.write_text(re.sub(r"0x7f[0-9a-f]{10}", "0x7f0123456789", text))
    result = diff(case(name), moved)
    assert changes(result) == {}
    assert result["unchanged"] > 0


def test_two_recordings_of_one_job_differ_only_in_times_and_caches():
    result = diff(case("varying_length_inductor_cold"), case("varying_length_inductor_warm"))
    assert changes(result) == {}
    assert result["settings"] == []
    assert [key for key, total in result["totals"].items() if total["change"]] == [
        "compile_seconds"
    ]
    (warm,) = truths("2.13", "varying_length_inductor_warm")
    assert (
        result["cache"]["fx_graph_hits"]["new"] == warm["counters"]["inductor"]["fxgraph_cache_hit"]
    )
    assert result["phases"]["inductor"]["significant"]
    assert any("cache served" in note for note in result["notes"])


def test_settings_that_differ_are_named():
    settings = diff(case("moe_routing"), case("moe_routing_both"))["settings"]
    assert {s["name"]: s["new"] for s in settings} == {
        "dynamo.capture_dynamic_output_shape_ops": "true",
        "dynamo.capture_scalar_outputs": "true",
    }


@pytest.mark.parametrize("output_format", ["text", "markdown"])
def test_people_are_told_what_one_run_cannot_show(output_format):
    same = compilescope(
        "diff", case("moe_routing"), case("moe_routing"), "-f", output_format
    ).stdout
    assert "No change in findings" in same
    assert "within noise" in same
    assert "one run each" in same


def test_an_input_is_never_overwritten(tmp_path):
    old = shutil.copy(case("clean"), tmp_path)
    compilescope("diff", old, case("clean"), "-o", old, status=2)
    assert report_of(old)["findings"] == []


def test_a_missing_input_is_named(tmp_path):
    assert "nowhere" in compilescope("diff", case("clean"), tmp_path / "nowhere", status=2).stderr
