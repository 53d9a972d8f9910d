"""What the HTML file holds, and how it is written and opened."""

import json
import time

import pytest

from cli.pages import everything_in, logged_records, packed_parts, stored_texts
from cli.traces import trace_files
from support import archive, compilescope

INDUCTOR = "varying_length_inductor_cold"


def html(*arguments, **options):
    return compilescope("report", "--format", "html", *arguments, **options).stdout


def canonical(text):
    """JSON is laid out anew, so it is compared as values."""
    try:
        return json.dumps(json.loads(text))
    except ValueError:
        return text.rstrip("\n")


@pytest.mark.parametrize(("version", "case"), [("2.13", INDUCTOR), ("2.5", "moe_routing")])
def test_every_payload_and_record_is_there(version, case):
    (log,) = trace_files(version, case)
    texts = {canonical(text) for text in stored_texts(html(log))}
    joined = "\n".join(texts)
    for record, payload in logged_records(log.read_text()):
        kind, body = next(iter(record.items()))
        if kind == "chromium_event":
            event = json.loads(payload)
            if components := (event["args"] or {}).get("components"):
                assert json.dumps(components) in joined
                event["args"]["components"] = "in the cache artifact"
            assert json.dumps(event) in joined
        elif "has_payload" in record:
            assert canonical(payload) in texts, record
        elif kind.startswith("describe_"):
            assert json.dumps(body) in joined


def test_what_ranks_share_is_stored_once(tmp_path):
    (log,) = trace_files("2.13", INDUCTOR)
    for rank in range(3):
        text = log.read_text().replace(', "frame_id": ', f', "rank": {rank}, "frame_id": ')
        (tmp_path / f"dedicated_log_torch_trace_rank_{rank}_x.log").write_text(text)
    page = html(tmp_path)
    assert len(json.loads(packed_parts(page)["artifacts"])["owners"]) == 3
    assert stored_texts(page) == stored_texts(html(log))


def test_threads_and_pipes_change_no_byte():
    logs = trace_files("2.13", "sharded_hooks_stage3_skew")
    assert html(*logs, "--threads", "1") == html(*logs, "--threads", "4")
    assert html("-", input=logs[0].read_text()) == html(logs[0])


def test_artifacts_stay_within_the_limit():
    page = html(archive("2.13", INDUCTOR), "--artifact-limit", "0.2")
    bare = html(archive("2.13", INDUCTOR), "--artifact-limit", "0")
    assert stored_texts(bare) == []
    assert 0 < len(page) - len(bare) < 202_000


def test_without_scripts_the_text_report_shows():
    evidence = archive("2.13", "varying_length")
    assert compilescope("report", evidence).stdout.replace("<", "&lt;") in html(evidence)


def test_damage_is_counted_and_located(tmp_path):
    content = trace_files("2.13", "clean")[0].read_bytes()
    record = content.rindex(b"\nV", 0, content.index(b'{"describe_tensor"')) + 1
    path = tmp_path / "damaged.log"
    path.write_bytes(content.replace(b'{"describe_tensor": {', b'{"describe_tensor": {{', 2))
    warnings = json.dumps(json.loads(packed_parts(html(path))["report"])["warnings"])
    for fact in ("damaged.log", "2 damaged records", str(record)):
        assert fact in warnings


def test_open_writes_a_page_and_hands_it_to_the_browser(tmp_path):
    browser = tmp_path / "browser"
    browser.write_text(
        f'#!/bin/sh\ncp "$1" {tmp_path}/part && mv {tmp_path}/part {tmp_path}/seen\n'
    )
    browser.chmod(0o755)
    evidence = archive("2.13", "clean")
    result = compilescope("report", evidence, "--open", env={"BROWSER": browser}, cwd=tmp_path)
    (page,) = tmp_path.glob(".compilescope/*/report.html")
    assert str(page.relative_to(tmp_path)) in result.stderr
    deadline = time.monotonic() + 60
    while not (tmp_path / "seen").exists() and time.monotonic() < deadline:
        time.sleep(0.02)
    assert "class GraphModule" in everything_in((tmp_path / "seen").read_text())


def test_open_without_a_browser_still_writes_the_page(tmp_path):
    arguments = ["report", archive("2.13", "clean"), "--open", "-o", tmp_path / "a.html"]
    assert "no browser" in compilescope(*arguments, env={"BROWSER": tmp_path / "none"}).stderr
    assert (tmp_path / "a.html").exists()
    assert "--open needs" in compilescope(*arguments, "--format", "json", status=2).stderr
