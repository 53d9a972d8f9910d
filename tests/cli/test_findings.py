"""Findings against what each script was built to do."""

import pytest

from cli.traces import (
    SCRIPTS,
    VERSIONS,
    expectations,
    findings,
    trace_files,
    trace_report,
)
from support import line_of, public, report_of

every_version = pytest.mark.parametrize("version", VERSIONS)
versions_that_log_breaks = pytest.mark.parametrize("version", VERSIONS[1:])
newest_versions = pytest.mark.parametrize("version", VERSIONS[2:])


def lines(found):
    return sorted(finding["location"]["line"] for finding in found)


@every_version
@pytest.mark.parametrize(
    "case", ["clean", "varying_length_fixed", "moe_routing_fixed", "sharded_hooks_stage2"]
)
def test_healthy_jobs_have_no_finding(version, case):
    assert trace_report(version, case)["findings"] == []


@every_version
def test_a_length_hidden_behind_requires_grad_is_its_own_cause(version):
    shape, grad = sorted(
        trace_report(version, "varying_length")["findings"], key=lambda one: -one["count"]
    )
    assert (shape["cause"], shape["count"]) == ("shape", 2)
    assert (grad["cause"], grad["count"]) == ("requires_grad", 1)
    (change,) = shape["changes"]
    assert (change["name"], change["dimension"], change["values"]) == ("x", 1, ["12", "20"])
    assert shape["location"]["function"] == "DecoderLayer.forward"
    assert shape["remedies"][0]["code"] == "torch._dynamo.mark_dynamic(h, 1)"


@newest_versions
def test_classes_are_named_without_the_source(version):
    report = report_of(*trace_files(version, "varying_length"))
    assert {one["function"] for one in report["compiles"]} == {"DecoderLayer.forward"}


@newest_versions
def test_each_data_dependent_line_is_one_finding_followed_by_its_recompiles(version):
    report = trace_report(version, "moe_routing")
    breaks = findings(report, "graph-break")
    calls = (".nonzero()", ".tolist()", "load.max().item()")
    assert lines(breaks) == [line_of("moe_routing.py", call) for call in calls]
    assert sum(finding["count"] for finding in breaks) == report["totals"]["break_events"]
    recompiles = findings(report, "recompile")
    assert sum(finding["count"] for finding in recompiles) == report["totals"]["recompiles"]
    for finding in recompiles:
        cause = report["findings"][report["findings"].index(finding) - 1]
        assert finding["caused_by"] == cause["id"]
        assert finding["location"] == cause["location"]


def test_breaks_stay_apart_where_their_text_is_unknown(tmp_path):
    (log,) = trace_files("2.13", "moe_routing")
    kept = [line for line in log.read_text().splitlines() if not line.startswith("\t    ")]
    (tmp_path / "trace.log").write_text("\n".join(kept) + "\n")
    report = report_of(tmp_path)
    causes = {finding["caused_by"] for finding in findings(report, "recompile")}
    assert causes == {finding["id"] for finding in findings(report, "graph-break")}
    assert len(causes) == 3


def test_a_fallback_is_found_although_the_break_counter_is_zero():
    report = trace_report("2.13", "moe_routing_skip_empty_both")
    (finding,) = report["findings"]
    assert (report["totals"]["break_counter"], report["totals"]["eager_frames"]) == (0, 1)
    assert finding["rule"] == "eager-fallback"
    assert finding["location"]["line"] == line_of("moe_routing.py", "chunk.shape[0] == 0")
    assert [one["function"] for one in finding["eager_functions"]] == ["MoE.forward"]
    assert "loop" in finding["detail"]


@pytest.mark.parametrize("version", ["2.5", "2.8"])
def test_fallbacks_come_first(version):
    assert trace_report(version, "moe_routing")["findings"][0]["rule"] == "eager-fallback"


@every_version
def test_a_limit_hit_names_the_value_and_the_limit(version):
    (finding,) = trace_report(version, "recompile_limit_str")["findings"]
    assert (finding["rule"], finding["cause"]) == ("recompile-limit", "python_value")
    (change,) = finding["changes"]
    assert change["name"] == "self.phase"
    assert change["values"] == [f"'train-{step}'" for step in range(8)]
    assert ("cache_size_limit (8)" if version == "2.5" else "recompile_limit (8)") in finding[
        "title"
    ]
    assert "now run eagerly" in finding["detail"]


@every_version
def test_a_modules_own_hooks_are_one_finding(version):
    (finding,) = trace_report(version, "top_hooks")["findings"]
    assert (finding["rule"], finding["count"]) == ("hook-frames", 2)
    assert "standardize_input and soft_cap_output of Regressor" in finding["title"]


@every_version
def test_breaks_inside_hooks_are_located_in_the_users_code(version):
    report = trace_report(version, "sharded_hooks_stage3")
    breaks = findings(report, "graph-break")
    calls = ("dist.barrier()", "    fetch(module)", "torch.isfinite(", ".max().item()")
    assert lines(breaks) == [line_of("sharded_hooks.py", call) for call in calls]
    assert all(finding["ranks"] == [0, 1] for finding in breaks)
    assert report["totals"]["break_sites"] == len(calls)
    assert findings(report, "hook-frames") == []
    if version != "2.5":
        assert sorted("pre-hook" in finding["title"] for finding in breaks) == [False] + [True] * 3


def test_ids_and_reasons_survive_a_pytorch_upgrade():
    def identity(version):
        report = trace_report(version, "sharded_hooks_stage3")
        return sorted((finding["id"], finding["title"]) for finding in report["findings"])

    assert identity("2.8") == identity("2.13") == identity("2.14")


@every_version
def test_every_common_kind_of_break(version):
    found = {
        finding["location"]["line"]: (finding["rule"], finding["break_kind"])
        for finding in trace_report(version, "break_kinds")["findings"]
    }
    expected = expectations("break_kinds.py")
    if version == "2.5":  # Its trace shows nothing of a loop, and no reason for a `with`.
        expected = {line: words for line, words in expected.items() if words[0] == "graph-break"}
    assert {line: found.get(line) for line in expected} == expected


@versions_that_log_breaks
def test_a_break_two_calls_deep_is_one_finding_for_three_messages(version):
    report = trace_report(version, "break_kinds")
    (finding,) = (one for one in report["findings"] if one["location"]["function"] == "innermost")
    assert finding["count"] == 3


@every_version
def test_every_kind_of_guard(version):
    source = (SCRIPTS / "guard_kinds.py").read_text().splitlines()
    expected = {
        source[line - 1].split("def ")[1].split("(")[0]: cause
        for line, (cause,) in expectations("guard_kinds.py").items()
    }
    if version == "2.5":  # It guards True by its address, like any object.
        expected["flag"] = "object_identity"
    found = [
        (finding["location"]["function"].removeprefix("Noisy."), finding["cause"])
        for finding in trace_report(version, "guard_kinds")["findings"]
    ]
    assert sorted(found) == sorted(expected.items())


@versions_that_log_breaks
def test_new_values_are_read_from_the_next_compile(version):
    values = {
        change["name"]: change["values"]
        for finding in trace_report(version, "guard_kinds")["findings"]
        for change in finding["changes"]
    }
    assert values["count"] == ["2", "30"]
    assert values["mode"] == ["'a # b'", "'c'"]
    assert values["parts"] == ["1", "2"]
    assert values["values"] == ["float32", "float64"]


@every_version
def test_a_cascade_is_one_finding_and_a_reset_starts_new_compiles(version):
    report = trace_report(version, "cascade")
    found = {finding["location"]["function"]: finding for finding in report["findings"]}
    assert {name: finding["count"] for name, finding in found.items()} == {
        "embed": 3,
        "unrelated": 1,
    }
    assert ["48", "80"] in [change["values"] for change in found["embed"]["changes"]]
    assert [one["id"] for one in report["compiles"]].count("0/0") == 2


@every_version
def test_errors_point_at_the_users_line(version):
    report = trace_report(version, "failures")
    errors = {finding["location"]["line"]: finding for finding in findings(report, "compile-error")}
    wrong_shapes, broken_backend, _ = expectations("failures.py")
    assert "must have same reduction dim" in errors[wrong_shapes]["title"]
    assert "this backend is broken" in errors[broken_backend]["title"]
    assert any("fullgraph=True" in one["title"] for one in errors.values()) == (
        version in VERSIONS[2:]
    )
    (limit,) = findings(report, "recompile-limit")
    assert ("raised an error" in limit["detail"]) == (version != "2.5")


def test_a_cold_cache_is_a_statistic_and_a_warm_one_says_what_is_left():
    cold = trace_report("2.13", "varying_length_inductor_cold")
    warm = trace_report("2.13", "varying_length_inductor_warm")
    # Four compiles, each with a forward and a backward graph.
    assert cold["cache"]["fx_graph"] == {"hits": 0, "misses": 8, "bypasses": 0}
    assert warm["cache"]["fx_graph"] == {"hits": 8, "misses": 0, "bypasses": 0}
    assert (cold["cache"]["warm_compiles"], warm["cache"]["warm_compiles"]) == (0, 4)
    assert findings(cold, "cache-miss") == findings(warm, "cache-miss") == []


def test_a_miss_among_hits_is_a_finding(tmp_path):
    (log,) = trace_files("2.13", "varying_length_inductor_warm")
    before, _, after = log.read_text().rpartition("fx_graph_cache_hit")
    before, _, between = before.rpartition('"name": "fx_graph_cache_hit", "encoding"')
    edited = f'{before}"name": "fx_graph_cache_miss", "encoding"{between}fx_graph_cache_hit{after}'
    (tmp_path / "trace.log").write_text(edited)
    (finding,) = findings(report_of(tmp_path), "cache-miss")
    assert finding["compiles"] == ["0/3"]


def test_a_bypass_is_a_finding_with_pytorchs_reason():
    report = report_of(public("tlparse/cache_hit_miss.log"))
    assert any("flex_attention" in finding["title"] for finding in findings(report, "cache-miss"))
