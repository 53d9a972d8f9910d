"""Findings across ranks, runs that share a folder, and merged reports."""

import json
import re
import shutil

import pytest

from support import archive, compilescope, execute, program, public, report_of, unpacked


def divergences(report):
    return [finding for finding in report["findings"] if finding["rule"] == "rank-divergence"]


def log_of(case, rank=None, version="2.13"):
    return next(unpacked(version, case).glob("*.log" if rank is None else f"*_rank_{rank}_*.log"))


def assemble(folder, logs):
    """Copies logs under the names of the given ranks."""
    folder.mkdir(exist_ok=True)
    for rank, log in logs.items():
        shutil.copy(log, folder / f"dedicated_log_torch_trace_rank_{rank}_x.log")
    return folder


@pytest.mark.parametrize("stage", [2, 3])
def test_the_rank_with_the_short_batch_diverges(stage):
    report = report_of(archive("2.13", f"sharded_hooks_stage{stage}_skew"))
    (finding,) = divergences(report)
    assert finding["ranks"] == [1]
    assert "from 8 to 5" in finding["title"]
    assert sum(f["seconds"] or 0 for f in report["findings"]) <= report["totals"]["compile_seconds"]


@pytest.mark.parametrize("version", ["2.5", "2.8", "2.13", "2.14"])
def test_identical_ranks_do_not_diverge(version):
    folder = unpacked(version, "sharded_hooks_stage3")
    for evidence in (folder, folder / "console.txt"):
        report = report_of(evidence)
        assert not divergences(report)
        assert all(finding["ranks"] == [0, 1] for finding in report["findings"])


def test_functions_are_matched_by_place_and_not_by_frame_id(tmp_path):
    log = log_of("sharded_hooks_stage3", 1)
    assemble(tmp_path, {0: log_of("sharded_hooks_stage3", 0)})
    renumbered = re.sub(r'"frame_id": (\d+)', r'"frame_id": 7\1', log.read_text())
    (tmp_path / log.name).write_text(renumbered)
    assert not divergences(report_of(tmp_path))


def test_a_break_is_one_site_although_nodes_keep_the_code_at_other_paths(tmp_path):
    log = log_of("moe_routing")
    moved = tmp_path / "moved"
    moved.write_bytes(log.read_bytes().replace(b"/srv/project/", b"/srv/nodetwo/"))
    assert moved.read_bytes() != log.read_bytes()
    both = report_of(assemble(tmp_path / "logs", {0: log, 1: moved}))
    assert both["totals"]["break_sites"] == 3
    assert {one["id"] for one in both["findings"]} == {
        one["id"] for one in report_of(log)["findings"]
    }


def test_ranks_are_named_compactly_and_missing_ones_are_noted(tmp_path):
    skewed = log_of("sharded_hooks_stage2_skew", 1)
    assemble(tmp_path, dict.fromkeys([*range(7), 9], skewed))
    assert "ranks 0-6, 9" in compilescope("report", tmp_path).stdout
    report = report_of(tmp_path)
    assert [finding["ranks"] for finding in divergences(report)] == [[7, 8]]
    assert any("name says rank 9" in warning["message"] for warning in report["warnings"])


def test_a_cut_log_does_not_make_the_other_ranks_diverge(tmp_path):
    log = log_of("varying_length")
    assemble(tmp_path, {0: log, 1: log})
    (tmp_path / "trace_rank_2.log").write_bytes(log.read_bytes()[: log.stat().st_size // 2])
    assert not divergences(report_of(tmp_path))


def test_one_rank_with_a_cold_cache(tmp_path):
    warm, cold = log_of("varying_length_inductor_warm"), log_of("varying_length_inductor_cold")
    (finding,) = divergences(report_of(assemble(tmp_path, {0: warm, 1: warm, 2: cold})))
    assert (finding["ranks"], "missed on rank 2" in finding["title"]) == ([2], True)


def test_one_rank_with_other_input_shapes(tmp_path):
    log = log_of("sharded_hooks_stage2", 0)
    assemble(tmp_path, {0: log, 1: log})
    (tmp_path / "trace_rank_2.log").write_text(
        log.read_text().replace('"size": [8, ', '"size": [6, ')
    )
    (finding,) = divergences(report_of(tmp_path))
    assert finding["ranks"] == [2]
    assert re.search(r"\[8, \d+\] on ranks 0-1; float32\[6, \d+\] on rank 2", finding["title"])


@pytest.mark.parametrize(
    ("folder", "ranks", "words"),
    [
        ("multi_rank_schedule", [1], "reduce_scatter_tensor"),
        ("multi_rank_runtime", [0, 1, 2, 3, 4], "recompiled"),
        ("multi_rank_logs", [1, 3], "cache"),
    ],
)
def test_public_ranks_that_differ(folder, ranks, words):
    finding = divergences(report_of(public(f"tlparse/{folder}")))[0]
    assert finding["ranks"] == ranks
    assert words in finding["title"] + finding["detail"]


def test_public_ranks_that_are_copies():
    report = report_of(public("tlparse/multi_rank_messy_input"))
    assert ([entry["rank"] for entry in report["ranks"]], divergences(report)) == ([0, 1], [])


def test_of_two_runs_in_one_folder_the_latest_is_read(tmp_path):
    cases = ("sharded_hooks_stage2", "sharded_hooks_stage2_skew")
    runs = sorted(cases, key=lambda case: log_of(case, 0).read_text()[:20])
    for case in runs:
        for file in unpacked("2.13", case).iterdir():
            shutil.copy(file, tmp_path / f"{case}-{file.name}")
    alone = [report_of(archive("2.13", case))["totals"] for case in runs]
    latest = compilescope("report", tmp_path, "--format", "json")
    assert json.loads(latest.stdout)["totals"] == alone[1]
    assert "2 runs" in latest.stderr
    assert report_of(tmp_path, "--run", "1")["totals"] == alone[0]
    both = report_of(tmp_path, "--run", "all")["totals"]
    assert both["compiles"] == alone[0]["compiles"] + alone[1]["compiles"]
    assert "no run 3" in compilescope("report", tmp_path, "--run", "3", status=2).stderr


def test_merged_reports_equal_one_reading_of_all_logs(tmp_path):
    case = "sharded_hooks_stage3_skew"
    even, skewed = log_of(case, 0), log_of(case, 1)
    nodes = [
        assemble(tmp_path / "node0", {0: even, 1: even}),
        assemble(tmp_path / "node1", {2: skewed, 3: even}),
        assemble(tmp_path / "node2", {4: skewed}),
    ]
    saved = [node.with_suffix(".json") for node in nodes]
    for node, report in zip(nodes, saved, strict=True):
        compilescope("report", node, "--format", "json", "-o", report)
    whole = report_of(*nodes)
    assert divergences(whole)[0]["ranks"] == [2, 4]
    compilescope("report", *saved[:2], "--format", "json", "-o", tmp_path / "first.json")
    for inputs in (saved[::-1], [tmp_path / "first.json", *saved[1:]], [nodes[0], *saved]):
        merged = report_of(*inputs)
        for key in ("totals", "ranks", "findings", "compiles"):
            assert merged[key] == whole[key], key


def test_many_ranks_with_few_open_files(tmp_path):
    log = log_of("sharded_hooks_stage2", 0, version="2.5")
    for rank in range(256):
        (tmp_path / f"trace_rank_{rank}.log").symlink_to(log)
    command = [program(), "report", tmp_path, "--format", "json", "--threads", "4"]
    result = execute("sh", "-c", 'ulimit -n 16; exec "$@"', "sh", *command)
    report = json.loads(result.stdout)
    assert report["totals"]["compiles"] == 256 * report_of(log)["totals"]["compiles"]
    assert len(result.stderr.splitlines()) < 20
