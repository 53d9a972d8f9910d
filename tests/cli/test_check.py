"""The gate's verdicts. The counts come from PyTorch's counters and from examples/."""

import json
import re
import shutil

import pytest

from support import archive, compilescope, recorded_cases, report_of, unpacked


@pytest.fixture(autouse=True)
def in_empty_repository(tmp_path, monkeypatch):
    (tmp_path / ".git").mkdir()
    monkeypatch.chdir(tmp_path)


def case(name):
    return archive("2.13", name)


def check(name, *options, status):
    result = compilescope("check", case(name), *options, status=status)
    return " ".join((result.stdout + result.stderr).split())


def against(old, new, status):
    check(old, "--baseline", "base.json", "--update-baseline", status=0)
    return check(new, "--baseline", "base.json", status=status)


@pytest.mark.parametrize(
    ("name", "status"),
    [
        ("clean", 0),
        ("varying_length", 0),  # Recompiles alone need a budget or a baseline.
        ("top_hooks", 0),
        ("moe_routing", 1),
        ("moe_routing_skip_empty_both", 1),  # With a break counter of 0.
        ("recompile_limit", 1),
        ("failures", 1),
    ],
)
def test_without_baseline_or_budget(name, status):
    assert ("Check passed", "Check failed")[status] in check(name, status=status)


@pytest.mark.parametrize(("version", "name"), recorded_cases())
def test_a_run_passes_its_own_baseline(version, name, tmp_path):
    run = archive(version, name)
    compilescope("check", run, "--baseline", "base.json", "--update-baseline")
    assert "tighten" not in compilescope("check", run, "--baseline", "base.json").stdout
    text = (tmp_path / "base.json").read_text()
    assert not re.search(r'"/|seconds|0x[0-9a-f]{6}|"line"', text)


def test_code_that_is_no_longer_compiled_fails():
    output = against("moe_routing_skip_empty", "moe_routing_skip_empty_both", status=1)
    assert "forward in moe_routing.py is no longer compiled" in output


def test_new_and_worse_findings_fail():
    assert "new recompile (shape)" in against("varying_length_packed", "varying_length", status=1)
    assert "on rank 1" in against("sharded_hooks_stage3", "sharded_hooks_stage3_skew", status=1)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("varying_length", "varying_length_packed"),
        ("moe_routing", "moe_routing_fixed"),
        ("sharded_hooks_stage3_skew", "sharded_hooks_stage3"),
        ("sharded_hooks_stage3", "sharded_hooks_stage2"),
    ],
)
def test_improvements_pass_with_a_hint(old, new):
    assert "tighten the baseline" in against(old, new, status=0)


def test_caches_and_timings_do_not_enter_a_baseline(tmp_path):
    for state in ("cold", "warm"):
        check(
            f"varying_length_inductor_{state}", "--baseline", state, "--update-baseline", status=0
        )
    assert (tmp_path / "cold").read_text() == (tmp_path / "warm").read_text()


def test_ranks_that_differ_in_their_cache_hits_do_not_enter_a_baseline(tmp_path):
    (tmp_path / "logs").mkdir()
    for rank, state in enumerate(["cold", "warm"]):
        (log,) = unpacked("2.13", f"varying_length_inductor_{state}").glob("*.log")
        text = log.read_text().replace('"frame_id": ', f'"rank": {rank}, "frame_id": ')
        text = re.sub(r"^V\d+ [\d:.]+", "V0101 00:00:00.000000", text, flags=re.MULTILINE)
        (tmp_path / "logs" / f"dedicated_log_torch_trace_rank_{rank}_x.log").write_text(text)
    assert "rank-divergence" in {finding["rule"] for finding in report_of("logs")["findings"]}
    compilescope("check", "logs", "--baseline", "base.json", "--update-baseline")
    assert "rank-divergence" not in (tmp_path / "base.json").read_text()


def test_labelled_runs_share_a_baseline():
    two, three = (f"ZeRO-{n}={case(f'sharded_hooks_stage{n}')}" for n in (2, 3))
    for run in (two, three):  # The second update must keep the first.
        compilescope("check", run, "--baseline", "ci/base.json", "--update-baseline")
    compilescope("check", two, three, "--baseline", "ci/base.json")

    swapped = f"ZeRO-2={case('sharded_hooks_stage3')}"
    output = compilescope("check", swapped, three, "--baseline", "ci/base.json", status=1).stdout
    assert "ZeRO-2: failed" in output
    assert "ZeRO-3: passed" in output
    assert "'ZeRO-2'" in check("clean", "--baseline", "ci/base.json", status=2)
    assert "has no label" in check("clean", two, status=2)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("notes of mine", "not valid JSON"),
        ('{"schema": 1, "findings": []}', "not a compilescope baseline"),
        ('{"format": "compilescope baseline", "schema": 2}', "Upgrade compilescope"),
        ('{"format": "compilescope baseline", "schema": 1}', '"runs" is missing'),
        ("<<<<<<< HEAD\n{}", "merge conflict"),
    ],
)
def test_a_bad_baseline_is_an_error_and_is_kept(content, message, tmp_path):
    (tmp_path / "base.json").write_text(content)
    assert message in check("clean", "--baseline", "base.json", status=2)
    assert message in check("clean", "--baseline", "base.json", "--update-baseline", status=2)
    assert (tmp_path / "base.json").read_text() == content


def test_a_baseline_must_exist_and_is_no_place_for_output():
    assert "--update-baseline" in check("clean", "--baseline", "base.json", status=2)
    assert "--baseline FILE" in check("clean", "--update-baseline", status=2)
    against("clean", "clean", status=0)
    check("clean", "--baseline", "base.json", "-o", "base.json", status=2)
    check("clean", "--baseline", "base.json", status=0)


@pytest.mark.parametrize(
    ("name", "flag", "used"),
    [
        ("moe_routing", "--max-break-sites", 3),
        ("moe_routing", "--max-recompiles", 5),
        ("sharded_hooks_stage3", "--max-break-sites", 4),
        (
            "sharded_hooks_stage3_skew",
            "--max-recompiles",
            8,
        ),  # On rank 1; with rank 0, there are nine.
        ("recompile_limit", "--max-eager-functions", 1),
    ],
)
def test_a_budget_is_the_most_that_passes(name, flag, used):
    check(name, flag, used, status=0)
    assert f"with a budget of {used - 1}" in check(name, flag, used - 1, status=1)


def test_the_budget_for_compile_time():
    seconds = report_of(case("clean"))["totals"]["compile_seconds"]
    check("clean", "--max-compile-seconds", seconds + 0.01, status=0)
    check("clean", "--max-compile-seconds", seconds - 0.01, status=1)


def test_no_budget_allows_a_compile_error():
    assert "compile-error" in check("failures", "--max-recompiles", 100, status=1)


@pytest.mark.parametrize(
    ("name", "prefix"), [("compilescope.toml", ""), ("pyproject.toml", "tool.compilescope.")]
)
def test_settings_are_found_from_a_subfolder_and_flags_override_them(
    name, prefix, tmp_path, monkeypatch
):
    (tmp_path / name).write_text(f"[{prefix}budget]\nbreak_sites = 3\nrecompiles = 4\n")
    (tmp_path / "tests").mkdir()
    monkeypatch.chdir(tmp_path / "tests")
    assert "over recompiles: 5" in check("moe_routing", status=1)
    assert "within break sites: 3" in check("moe_routing", "--max-recompiles", 5, status=0)
    assert "no baseline and no budget" in check("moe_routing", "--no-config", status=1)


def test_a_mistake_in_the_settings_has_its_line(tmp_path):
    (tmp_path / "compilescope.toml").write_text("[budget]\n\nrecompile = 1\n")
    output = check("clean", status=2)
    assert "compilescope.toml:3: unknown key 'recompile'" in output
    assert "Did you mean 'recompiles'?" in output


@pytest.mark.parametrize(
    ("entry", "status"),
    [
        ('rule = "graph-break"', 0),
        ('path = "moe_routing.py"', 0),
        ('path = "**/moe_*.py"', 0),
        ('path = "routing.py"', 1),
        ('rule = "recompile"\npath = "moe_routing.py"', 1),
    ],
)
def test_ignores(entry, status, tmp_path):
    (tmp_path / "compilescope.toml").write_text(f'[[ignore]]\n{entry}\nreason = "upstream"\n')
    output = check("moe_routing", status=status)
    assert ("matches nothing" if "routing.py" in entry.split('"') else ": upstream") in output


def test_what_is_ignored_uses_no_budget():
    findings = report_of(case("moe_routing"))["findings"]
    one_break = next(finding["id"] for finding in findings if finding["rule"] == "graph-break")
    check("moe_routing", "--ignore-id", one_break, "--max-break-sites", 2, status=0)
    check("moe_routing", "--ignore-id", one_break, "--max-break-sites", 1, status=1)
    check("moe_routing", "--ignore-rule", "recompile", "--max-recompiles", 0, status=0)
    check("moe_routing", "--ignore-rule", "graph-break", "--max-recompiles", 4, status=1)
    check(
        "recompile_limit", "--ignore-rule", "recompile-limit", "--max-eager-functions", 0, status=0
    )
    assert "'graph-break'" in check("moe_routing", "--ignore-rule", "graph_breaks", status=2)
    check("moe_routing", "--ignore-path", "", status=2)


def test_an_ignored_fallback_does_not_fail_a_baseline():
    against("moe_routing_skip_empty", "moe_routing_skip_empty_both", status=1)
    options = ["--baseline", "base.json", "--ignore-rule", "eager-fallback"]
    check("moe_routing_skip_empty_both", *options, status=0)


@pytest.mark.parametrize("options", [[], ["--baseline", "base.json", "--update-baseline"]])
@pytest.mark.parametrize("ending", ["before any compile", "inside a compile", "inside a record"])
def test_a_log_that_is_cut_short_never_passes(ending, options, tmp_path):
    (log,) = unpacked("2.13", "clean").glob("*.log")
    text = log.read_bytes()
    end = {
        "before any compile": text.rindex(b"\n", 0, text.index(b'{"dynamo_start"')) + 1,
        "inside a compile": text.rindex(b"\n", 0, text.index(b'{"compilation_metrics"')) + 1,
        "inside a record": text.rindex(b'{"') + 5,
    }[ending]
    (tmp_path / "cut.log").write_bytes(text[:end])
    compilescope("check", "cut.log", *options, status=2)
    assert not (tmp_path / "base.json").exists()


def test_a_missing_rank_never_passes(tmp_path):
    against("sharded_hooks_stage3_skew", "sharded_hooks_stage3_skew", status=0)
    (log,) = unpacked("2.13", "sharded_hooks_stage3_skew").glob("*rank_1*.log")
    compilescope("check", shutil.copy(log, tmp_path), "--baseline", "base.json", status=2)


def test_a_budget_that_the_evidence_cannot_judge_is_an_error():
    assert "compilescope run" in check("clean", "--late-after-step", 3, status=2)
    assert "late_after_step" in check("clean", "--max-late-recompiles", 0, status=2)
    console = unpacked("2.13", "varying_length") / "console.txt"
    compilescope("check", console, "--max-recompiles", 2, status=1)
    for options in ([], ["--max-compile-seconds", 1000], ["--max-break-sites", 0]):
        compilescope("check", console, *options, status=2)


def test_the_verdict_as_json():
    result = compilescope(
        "check", case("moe_routing"), "--max-break-sites=2", "-f", "json", status=1
    )
    verdict = json.loads(result.stdout)
    (run,) = verdict["runs"]
    (budget,) = run["budgets"]
    assert not verdict["passed"]
    assert (budget["name"], budget["used"], budget["exceeded"]) == ("break_sites", 3, True)
    assert [finding["id"] for finding in run["failing"]] == budget["findings"]
