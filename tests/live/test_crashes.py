"""Errors that real PyTorch raises: as tracebacks alone, and in the recording of their job."""

import re

import pytest

from live.recordings import JOBS, record
from support import JOB_PYTHON, compilescope, job_torch_version, report_of

JOB = JOBS / "raising.py"
LINES = {
    found[1]: number
    for number, line in enumerate(JOB.read_text().splitlines(), 1)
    if (found := re.search(r"# expect: (\w+)$", line))
}
# The rule, and words of the explanation or the first cure.
ANSWERS = {
    "marked_dimension": ("compile-error", "dimension 0 of x"),
    "checkpoint_mismatch": ("crash", "recompiled in between"),
    "data_dependent_guard": ("compile-error", "torch._check"),
    "graph_break": ("compile-error", "fullgraph=True"),
    "operator_error": ("compile-error", "without torch.compile"),
    "device_mismatch": ("compile-error", "one device"),
    "no_fake_kernel": ("compile-error", "register_fake"),
    "higher_order_op": ("compile-error", "no side effect"),
    "double_backward": ("crash", "differentiated twice"),
    "donated_buffer": ("crash", "donated_buffer to False"),
    "no_derivative": ("compile-error", "torch.no_grad()"),
    "forbidden_recompile": ("compile-error", "size mismatch"),
    "invalid_request": ("compile-error", "list_backends"),
    "traced_again": ("crash", "_orig_mod"),
    "wrapped_keys": ("crash", "model.compile()"),
    "wrapped_module": ("crash", "model.compile()"),
    "second_backward": ("crash", "call backward once"),
    "changed_in_place": ("compile-error", "out of place"),
    "forbidden_call": ("compile-error", "before the compiled function"),
    "export": ("compile-error", "does not diagnose"),
    "no_cxx_compiler": ("compile-error", "CXX"),
}
NEEDS_NO_COMPILE = {"invalid_request", "export"}

pytestmark = pytest.mark.skipif(
    job_torch_version() < (2, 11), reason="older releases raise some of these errors elsewhere"
)


@pytest.fixture(scope="module")
def job(tmp_path_factory):
    logs = tmp_path_factory.mktemp("tracebacks")
    return logs, record(tmp_path_factory.mktemp("crashes") / "run", JOB_PYTHON, JOB, logs, status=1)


def words_of(finding):
    return " ".join(
        [finding["title"], finding["detail"], *(r["summary"] for r in finding["remedies"])]
    )


def of_rule(report, rule):
    return [finding for finding in report["findings"] if finding["rule"] == rule]


@pytest.mark.parametrize("kind", ANSWERS)
@pytest.mark.parametrize(
    "lead",
    ["", "(Worker_TP0 pid=85) ERROR 04-22 21:41:28 [executor.py:843] "],
    ids=["plain", "vllm"],
)
def test_a_traceback_alone_gives_the_line_and_the_cure(job, tmp_path, kind, lead):
    lines = (job[0] / f"{kind}.log").read_text().splitlines()
    (tmp_path / "job.log").write_text("\n".join(lead + line for line in lines))
    (finding,) = report_of(tmp_path / "job.log")["findings"]
    assert finding["rule"] == ANSWERS[kind][0]
    assert finding["location"]["line"] == LINES[kind]
    assert ANSWERS[kind][1] in words_of(finding)


def test_the_recording_gives_the_same_answers(job):
    found = [words_of(finding) for finding in of_rule(job[1].report, "compile-error")]
    for kind, (rule, words) in ANSWERS.items():
        if rule == "compile-error" and kind not in NEEDS_NO_COMPILE:
            assert any(words in text for text in found), kind
    assert any("dimension 0 of weight had the same size" in text for text in found)


def test_a_crash_is_tied_to_the_recompile_behind_it_with_or_without_the_console(job, tmp_path):
    (tmp_path / "stderr.txt").write_text(job[1].stderr)
    for report in (job[1].report, report_of(job[1].folder, tmp_path / "stderr.txt")):
        (crash,) = of_rule(report, "crash")
        (cause,) = [f for f in report["findings"] if f["id"] == crash["caused_by"]]
        assert (cause["cause"], cause["location"]["function"]) == ("shape", "pool")
        assert crash["location"]["line"] == LINES["checkpoint_mismatch"]


def test_unfused_attention_follows_from_the_limit(job, tmp_path):
    (tmp_path / "stderr.txt").write_text(job[1].stderr)
    for report in (job[1].report, report_of(tmp_path / "stderr.txt")):
        (unfused,) = of_rule(report, "unfused-attention")
        assert [unfused["caused_by"]] == [f["id"] for f in of_rule(report, "recompile-limit")]


def test_repeated_compiles_without_a_failed_guard(job):
    repeated = of_rule(job[1].report, "repeated-compile")
    # Older releases compile generated code inside a wrapper, whose guard fails.
    expected = {"Compiled": 2, "made": 2} if job_torch_version() >= (2, 13) else {"Compiled": 2}
    assert {finding["title"].split()[0]: finding["count"] for finding in repeated} == expected


def test_a_missing_library_is_one_finding_for_all_that_it_leaves_eager(job):
    (finding,) = [f for f in job[1].report["findings"] if "kernel_builder" in f["title"]]
    assert "2 functions fall back to eager" in finding["detail"]


def test_the_time_of_a_backend_that_fails_is_the_backends(job):
    (function,) = [f for f in job[1].report["functions"] if f["function"] == "refused"]
    assert function["phases"]["aot_autograd"] >= 0.3


def test_export_in_a_trace_is_said_to_be_out_of_scope(job, tmp_path):
    report = job[1].report
    if job_torch_version() >= (2, 15):  # Among compiles, an export leaves no mark.
        export = "import torch; torch.export.export(torch.nn.ReLU(), (torch.ones(4),))"
        report = record(tmp_path / "run", JOB_PYTHON, "-c", export).report
    assert any("does not diagnose" in one["message"] for one in report["warnings"])


@pytest.mark.parametrize("flags", [[], ["--redact"]], ids=["saved", "redacted"])
def test_errors_and_their_causes_survive_a_saved_report(job, tmp_path, flags):
    def links(report):
        rules = {finding["id"]: finding["rule"] for finding in report["findings"]}
        return sorted((f["rule"], rules.get(f["caused_by"], "")) for f in report["findings"])

    compilescope("report", job[1].folder, *flags, "-o", tmp_path / "saved.json")
    assert links(report_of(tmp_path / "saved.json")) == links(job[1].report)


def test_every_exception_class_of_the_compiler_is_read(job, tmp_path):
    """With its module, as Python prints it, and without, as IPython does."""
    classes = (job[0] / "classes.txt").read_text().split()
    assert len(classes) > 100
    shorts = [name.rpartition(".")[2] for name in classes]
    (tmp_path / "python.log").write_text(
        "".join(
            f'Traceback (most recent call last):\n  File "/srv/a.py", line {line}, in f\n'
            f"{name}: reason {line}\n"
            for line, name in enumerate(classes, 1)
        )
    )
    (tmp_path / "ipython.log").write_text(
        "".join(
            f"{short}     Traceback (most recent call last)\nCell In[1], line {line}\n"
            f"----> {line} f(x)\n\nFile /opt/site-packages/torch/_dynamo/convert_frame.py:9, in g()"
            f"\n\n{short}: reason {line}\n"
            for line, short in enumerate(shorts, 1)
        )
    )
    for log in ("python.log", "ipython.log"):
        findings = report_of(tmp_path / log)["findings"]
        read = {(finding["location"] or {}).get("line") for finding in findings}
        unread = [short for line, short in enumerate(shorts, 1) if line not in read]
        # The first is a recompile limit, and the second never leaves the function that raises it.
        merged = {"TritonMissing"} if "TritonUnavailableError" in shorts else set()  # One cause.
        assert set(unread) <= {"FailOnRecompileLimitHit", "Yield", *merged}, log
