"""The HTML report, driven in headless Chromium. Any console message or request fails a test."""

import json
import random
import re

import pytest
from playwright.sync_api import expect

from cli.pages import Reader, chromium, logged_records
from cli.traces import trace_files
from support import EXAMPLES, archive, compilescope, line_of, public, report_of, truths, unpacked

INDUCTOR = "varying_length_inductor_cold"
HOSTILE = "</script><img src=x onerror=alert(1)><!--'&amp;"


@pytest.fixture(scope="module")
def tab():
    with chromium() as browser:
        yield Reader(browser)


@pytest.fixture
def reader(tab):
    tab.problems.clear()
    tab.page.goto("about:blank")
    tab.page.set_viewport_size({"width": 1280, "height": 800})
    yield tab
    assert tab.problems == []


@pytest.fixture(scope="module")
def page_of(tmp_path_factory):
    made = {}

    def make(*arguments):
        if arguments not in made:
            made[arguments] = tmp_path_factory.mktemp("page") / "report.html"
            compilescope("report", *arguments, "--source", EXAMPLES, "-o", made[arguments])
        return made[arguments]

    return make


def visit_every_tab(reader):
    return {label: reader.follow(label, "nav") for label in reader.texts("nav a")}


def test_the_first_screen_has_the_answer(reader, page_of):
    evidence = archive("2.13", "moe_routing")
    report = report_of(evidence, "--source", EXAMPLES)
    reader.open(page_of(evidence))
    assert reader.texts("h1")[0].startswith(f"{report['totals']['compiles']} compiles took")
    assert reader.texts(".finding h2") == [finding["title"] for finding in report["findings"]]
    source = (EXAMPLES / "moe_routing.py").read_text().splitlines()
    line = source[report["findings"][0]["location"]["line"] - 1]
    assert reader.texts(".finding .current")[0].strip() == line.strip()
    for selector in (".finding .current", ".remedy", ".chart"):
        assert reader.page.locator(selector).first.bounding_box()["y"] < 800


def test_a_remedy_is_copied(reader, page_of):
    reader.page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    reader.open(page_of(archive("2.13", "moe_routing")))
    reader.page.locator(".copyable button").first.click()
    reader.page.get_by_text("Copied").wait_for()
    copied = reader.page.evaluate("navigator.clipboard.readText()")
    assert copied == reader.texts(".copyable pre")[0]


def test_findings_and_compiles_have_addresses(reader, page_of):
    evidence = archive("2.13", "moe_routing")
    last = report_of(evidence, "--source", EXAMPLES)["findings"][-1]
    reader.open(page_of(evidence), f"#finding?id={last['id']}")
    assert reader.texts(".target h2") == [last["title"]]
    assert last["title"] in reader.follow(last["compiles"][0], ".target")
    assert reader.page.url.endswith(f"#compile?id={last['compiles'][0]}")
    reader.page.go_back()
    assert "Not in this report" in reader.open(page_of(evidence), "#compile?id=99/0")


def test_the_views_show_the_run(reader, page_of):
    reader.open(page_of(archive("2.13", "sharded_hooks_stage3_skew")))
    views = visit_every_tab(reader)
    assert "gather_hook" in views["Functions"]
    assert "in main" in views["Call stacks"]
    assert "sharded_hooks.py:" in views["Breaks"]
    assert reader.texts(".heat thead th")[1:] == ["rank 0", "rank 1"]
    counts = [int(text) for text in reader.texts(".heat td")]
    ranks = report_of(archive("2.13", "sharded_hooks_stage3_skew"))["ranks"]
    assert [sum(counts[0::2]), sum(counts[1::2])] == [one["totals"]["compiles"] for one in ranks]


def test_what_changed_is_marked(reader, page_of):
    reader.open(page_of(archive("2.13", INDUCTOR)), "#functions")
    changes = list(zip(reader.texts(".change del"), reader.texts(".change ins"), strict=True))
    assert {("False", "True"), ("12", "20")} <= set(changes)
    assert "miss" in reader.follow("Cache")


def test_the_timeline_zooms_and_leads_to_compiles(reader, page_of):
    reader.open(page_of(archive("2.13", INDUCTOR)), "#timeline")
    canvas = reader.page.locator("canvas")
    whole = float(reader.texts("output")[0].split()[0])
    canvas.press("+")
    assert float(reader.texts("output")[0].split()[0]) == pytest.approx(whole / 2, abs=0.1)
    canvas.press("0")
    canvas.click(position={"x": 205, "y": 35})
    assert "What PyTorch timed" in reader.settled()
    assert reader.page.url.endswith("#compile?id=0/0")


def test_an_artifact_is_coloured_and_filtered(reader, page_of):
    evidence = archive("2.13", INDUCTOR)
    lines = compilescope("show", evidence, "0/2", "inductor_output_code").stdout.splitlines()
    reader.open(page_of(evidence), "#compile?id=0/2")
    reader.page.locator(".artifact-list a", has_text="inductor_output_code").first.click()
    reader.settled()
    assert reader.texts(".artifact code") == lines
    assert "import" in reader.texts(".is-keyword")
    reader.page.get_by_placeholder("Keep lines").fill("extern_kernels.")
    assert reader.texts(".artifact code") == [line for line in lines if "extern_kernels." in line]


def test_a_link_leads_far_into_a_long_artifact(reader, page_of, tmp_path):
    log = trace_files("2.13", "clean")[0].read_text()
    record = {
        "artifact": {"name": "long"},
        "frame_id": 0,
        "frame_compile_id": 0,
        "has_payload": "0",
    }
    lines = "".join(f"\tnode_{number} = add(1)\n" for number in range(1, 20_001))
    (tmp_path / "trace.log").write_text(
        f"{log}{log[: log.index('] {') + 2]}{json.dumps(record)}\n{lines}"
    )
    reader.open(page_of(tmp_path / "trace.log"), "#artifact?id=0/0&name=long&line=15000")
    assert reader.texts(".current") == ["node_15000 = add(1)"]
    expect(reader.page.locator(".current")).to_be_in_viewport()
    assert reader.page.locator(".line").count() < 2000


def test_search_by_keyboard_leads_to_the_line(reader, page_of):
    reader.open(page_of(archive("2.13", INDUCTOR)))
    reader.page.keyboard.press("/")
    reader.page.keyboard.type("tensor_match: check_tensor(L['x']\n")
    reader.page.get_by_text(re.compile("Found in")).wait_for()
    graphs = truths("2.13", INDUCTOR)[0]["counters"]["stats"]["unique_graphs"]
    assert reader.texts(".hit strong") == ["dynamo_cpp_guards_str"] * graphs
    reader.page.keyboard.press("Tab")
    reader.page.keyboard.press("Enter")
    reader.settled()
    assert reader.texts(".current mark") != []
    assert "TENSOR_MATCH: check_tensor(L['x']" in reader.texts(".current")[0]


def test_two_compiles_are_compared(reader, page_of):
    reader.open(page_of(archive("2.13", INDUCTOR)), "#compile?id=0/2")
    assert "lines differ" in reader.follow("Compare with 0/1")
    assert "12" in reader.texts(".changed > :first-child mark")
    assert any(re.fullmatch(r"s\d+", text) for text in reader.texts(".changed > :last-child mark"))
    reader.page.locator("select").first.select_option(label="0/2 DecoderLayer.forward")
    assert "No line differs" in reader.settled()


def test_an_alignment_keeps_every_line_in_order(reader, page_of):
    reader.open(page_of(archive("2.13", INDUCTOR)))
    chance = random.Random(8)
    pairs = [
        [chance.choices("abcdefghijkl"[: 2 + case % 11], k=chance.randrange(25)) for _ in "ab"]
        for case in range(150)
    ]
    script = """async (pairs) => {
        const { align } = await import("#js/diff.js");
        return JSON.stringify(JSON.parse(pairs).map(([a, b]) => align(a, b)));
    }"""
    results = json.loads(reader.page.evaluate(script, json.dumps(pairs)))
    for (left, right), rows in zip(pairs, results, strict=True):
        for side, items in (("left", left), ("right", right)):
            assert [row[side] for row in rows if row[side] is not None] == list(range(len(items)))
        same = [row for row in rows if row["isSame"]]
        assert all(left[row["left"]] == right[row["right"]] for row in same)
        assert bool(same) == bool(set(left) & set(right))


def kin_of(reader, source_text):
    reader.page.locator(".pane").first.locator(".linked", has_text=source_text).first.click()
    panes = reader.page.locator(".pane").all()
    return ["\n".join(pane.locator(".current").all_text_contents()) for pane in panes]


def test_a_source_line_leads_to_its_nodes_and_kernels(reader, page_of):
    reader.open(page_of(archive("2.13", INDUCTOR)), "#compile?id=0/0")
    reader.follow("From source to kernel")
    _, traced, lowered, code = kin_of(reader, "self.qkv(")
    assert "linear" in traced
    assert "aten.addmm" in lowered or "aten.mm" in lowered
    assert "extern_kernels." in code
    marked = reader.page.locator(".pane .current .gutter").first.get_attribute("data-number")
    assert int(marked) == line_of("varying_length.py", "self.qkv(")


@pytest.mark.parametrize("log", ["jit_debug_handle_log", "aot_debug_handle_log", "jit_cuda_log"])
def test_inductors_own_mappings_are_followed(reader, page_of, log):
    owner = "outside" if log.startswith("aot") else "0/0"
    reader.open(
        page_of(public(f"tlparse/inductor_provenance_{log}.txt")), f"#provenance?id={owner}"
    )
    _, _, lowered, code = kin_of(reader, "3.14")
    assert "aten.mul" in lowered
    assert set(re.findall(r"triton_poi_fused_[a-z_]+\d", code)) == {"triton_poi_fused_mul_1"}


@pytest.mark.parametrize(
    ("log", "facts"),
    [
        ("export.log", ["Eq((((-u0)//3)) + 5, 0)", "return z[:a]", "a = x.item()"]),
        ("export_guard_added.log", ["Eq(s0, 3)", "assert a.shape[0] == 3"]),
    ],
)
def test_export_failures_lead_the_page(reader, page_of, log, facts):
    text = reader.open(page_of(public(f"tlparse/{log}")))
    assert text.startswith("torch.export")
    assert [fact for fact in facts if fact not in text] == []


def test_text_from_logs_stays_text(reader, page_of, tmp_path):
    log = trace_files("2.13", "moe_routing")[0].read_text()
    for word in ("moe_routing", "nonzero", "peak_load"):
        log = log.replace(word, word + HOSTILE.replace("/", "" if word == "moe_routing" else "/"))
    ids = '"frame_id": 0, "frame_compile_id": 0, "attempt": 0'
    prefix = log[: log.index("] {") + 2]
    log += prefix + json.dumps({HOSTILE + '"': {"url": 1}})[:-1] + f", {ids}}}\n"
    log += f'{prefix}{{"link": {{"name": "x", "url": "javascript:alert(1)"}}, {ids}}}\n'
    (tmp_path / "trace.log").write_text(log)
    path = page_of(tmp_path / "trace.log")
    assert "<img" not in path.read_text()
    reader.open(path)
    assert "<img src=x" in reader.page.title()
    views = visit_every_tab(reader)
    assert HOSTILE in views["Breaks"]
    assert HOSTILE in reader.open(path, "#compile?id=0/0")
    assert HOSTILE in reader.open(path, "#artifact?id=0/0&name=dynamo_graph_break_reason")
    assert "javascript:" in reader.open(path, "#artifact?id=0/0&name=link")
    assert reader.page.locator("img, a[href^=javascript]").count() == 0


def test_one_rank_in_a_thousand_stands_out(reader, page_of, tmp_path):
    log = trace_files("2.13", "varying_length")[0].read_text()
    starts = [
        f"V1225 04:00:00.000000 PID a.py:1] {json.dumps(record | {'rank': -1})}\n"
        for record, _ in logged_records(log)
        if "dynamo_start" in record or "str" in record
    ]
    for rank in range(1024):
        kept = [line for line in starts if rank == 700 or '"frame_compile_id": 3' not in line]
        text = "".join(kept).replace('"rank": -1', f'"rank": {rank}')
        text = text.replace(" PID ", f" {1000 + rank} ")
        (tmp_path / f"dedicated_log_torch_trace_rank_{rank}_x.log").write_text(text)
    reader.open(page_of(tmp_path), "#ranks")
    assert reader.texts(".heat thead th")[1:] == ["1,023 ranks0-699, 701-1023", "rank 700"]
    assert reader.texts(".heat td") == ["3", "4"]


def test_what_was_left_out_is_said(reader, page_of):
    path = page_of(archive("2.13", INDUCTOR), "--artifact-limit", "0.2")
    assert "compilescope show PATH --extract DIR" in reader.open(path)
    assert "class GraphModule" in reader.open(path, "#artifact?id=0/0&name=dynamo_output_graph")
    assert "did not fit" in reader.open(path, "#artifact?id=0/3&name=compilation_metrics")


@pytest.mark.parametrize("kind", ["console", "old", "redacted"])
def test_thinner_evidence_opens_too(reader, page_of, kind):
    arguments = {
        "console": [unpacked("2.13", "moe_routing") / "console.txt"],
        "old": [archive("2.5", "failures")],
        "redacted": [archive("2.13", "failures"), "--redact"],
    }[kind]
    reader.open(page_of(*arguments))
    views = visit_every_tab(reader)
    assert not re.search(r"undefined|NaN|\bnull\b|\[object", "\n".join(views.values()))
    reader.follow("Compiles", "nav")
    reader.page.locator("td .chip").last.click()
    assert "Artifacts" in reader.settled()


def test_both_themes_and_a_narrow_screen(reader, page_of):
    path = page_of(archive("2.13", "sharded_hooks_stage3_skew"))
    reader.page.set_viewport_size({"width": 380, "height": 700})
    reader.open(path)
    background = "getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0]"
    assert int(reader.page.evaluate(background)) > 200
    reader.page.get_by_label("Switch between light and dark").click()
    assert int(reader.page.evaluate(background)) < 50
    tabs = [link.get_attribute("href") for link in reader.page.locator("nav a").all()]
    for address in [*tabs, "#compile?id=0/0", "#artifact?id=0/0&name=compilation_metrics"]:
        reader.open(path, address)
        assert reader.page.evaluate("document.documentElement.scrollWidth") <= 380, address
