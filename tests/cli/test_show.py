"""`compilescope show` lists compiles, and prints and extracts their artifacts."""

import json

import pytest

from cli.pages import logged_records
from cli.traces import trace_files
from support import archive, compilescope, line_of, recorded_cases, unpacked

INDUCTOR = archive("2.13", "varying_length_inductor_cold")
SKEWED = archive("2.13", "sharded_hooks_stage3_skew")


def show(*arguments, **options):
    return compilescope("show", *arguments, **options)


def logged(kind, number):
    log = trace_files("2.13", "varying_length_inductor_cold")[0].read_text()
    records = logged_records(log)
    return [pair for pair in records if kind in pair[0] and pair[0]["frame_compile_id"] == number]


def test_the_list_has_each_compile_with_its_reason():
    rows = {line.split()[0]: line for line in show(INDUCTOR).stdout.splitlines() if "/" in line[:3]}
    assert list(rows) == ["0/0", "0/1", "0/2", "0/3"]
    assert "DecoderLayer.forward" in rows["0/0"]
    assert "False → True" in rows["0/1"]


def test_a_compile_has_its_reasons_inputs_and_artifacts():
    text = show(INDUCTOR, "0/2").stdout
    for fact in ("12 → 20", "float32[4, 20*, 32]", "aot_backward_graph", "symbolic_shapes"):
        assert fact in text


def test_an_artifact_is_printed_as_pytorch_wrote_it():
    forward, backward = (text.rstrip("\n") for _, text in logged("inductor_output_code", 1))
    assert show(INDUCTOR, "0/1", "inductor_output_code").stdout.rstrip("\n") == forward
    assert show(INDUCTOR, "0/1", "output_code.2").stdout.rstrip("\n") == backward


def test_metrics_and_settings_lose_nothing():
    ((record, _),) = logged("compilation_metrics", 1)
    metrics = json.loads(show(INDUCTOR, "0/1", "compilation_metrics").stdout)
    settings = json.loads(show(INDUCTOR, "0/1", "compiler_config").stdout)
    assert "recompile_limit" in settings["dynamo_config"]
    assert metrics | settings == {
        key: json.loads(value) if key in settings else value
        for key, value in record["compilation_metrics"].items()
    }


def test_a_symbol_says_where_it_arose():
    symbol, place = show(INDUCTOR, "0/2", "symbolic_shapes").stdout.splitlines()[:2]
    assert "= 20" in symbol
    assert "L['x'].size()[1]" in symbol
    assert f"varying_length.py:{line_of('varying_length.py', '= x.shape')} in forward" in place


def test_ranks_are_told_apart():
    assert "rank 1" in show(SKEWED).stdout
    assert "rank 0" not in show(SKEWED, "--rank", "1").stdout
    assert "rank 0" in show(SKEWED, "0/0").stdout
    assert "rank 1" in show(SKEWED, "0/1").stdout


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ([INDUCTOR, "7/0"], "no compile '7/0'"),
        ([INDUCTOR, "0/0", "nothing"], "dynamo_output_graph"),
        ([INDUCTOR, "0/0", "graph"], "several artifacts"),
        ([SKEWED, "--rank", "5"], "no such rank"),
    ],
)
def test_a_wrong_name_says_what_there_is(arguments, words):
    result = show(*arguments, status=2)
    assert words in result.stderr
    assert result.stdout == ""


def test_a_console_log_has_nothing_to_extract(tmp_path):
    console = unpacked("2.13", "moe_routing") / "console.txt"
    assert "TORCH_TRACE" in show(console, "--extract", tmp_path / "out", status=2).stderr


@pytest.mark.parametrize("version", sorted({version for version, _ in recorded_cases()}))
def test_extracted_json_is_json(version, tmp_path):
    show(archive(version, "moe_routing"), "--extract", tmp_path)
    assert all(json.loads(path.read_text()) is not None for path in tmp_path.rglob("*.json"))
    assert (tmp_path / "0_0" / "compilation_metrics.json").is_file()
    assert any("torch.ops.aten" in path.read_text() for path in tmp_path.rglob("*.py"))


def test_extracting_keeps_ranks_apart_and_overwrites_nothing(tmp_path):
    show(SKEWED, "--extract", tmp_path)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["rank_0", "rank_1"]
    assert "not an empty folder" in show(SKEWED, "--extract", tmp_path, status=2).stderr


def test_names_from_a_log_stay_inside_the_folder(tmp_path):
    names = ["../../up", str(tmp_path / "absolute"), "..", "a\\..\\b", "-rf", "\0", "x" * 999]
    names += ["a/b", "a_b", "A_B", "a_b", "a_b.2"]
    log = trace_files("2.13", "clean")[0].read_text()
    prefix = log[: log.index("] {") + 2]
    ids = {"frame_id": 0, "frame_compile_id": 0, "attempt": 0, "has_payload": "0"}
    for number, name in enumerate(names):
        log += f"{prefix}{json.dumps({'artifact': {'name': name}} | ids)}\n\tplanted {number}\n"
    log += f"{prefix}{json.dumps({'kind_of_tomorrow': {'size': 3}} | ids)}\n\tits payload\n"
    folder = tmp_path / "deep" / "out"
    show("-", "--extract", folder, input=log)
    files = [path for path in tmp_path.rglob("*") if path.is_file()]
    assert {path.parent for path in files} <= {folder / "0_0", folder / "outside"}
    texts = [path.read_text() for path in files]
    assert all(f"planted {number}\n" in texts for number in range(len(names)))
    assert (folder / "0_0" / "kind_of_tomorrow.txt").read_text() == "its payload\n"
    assert json.loads((folder / "0_0" / "kind_of_tomorrow_metadata.json").read_text())["size"] == 3
