"""What the installed PyTorch prints, read back without a trace."""

from pathlib import Path

import pytest

from support import JOB_PYTHON, execute, report_of

JOB = Path(__file__).with_name("console_job.py")


def marked_line(mark):
    lines = JOB.read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if line.endswith(f"# {mark}"))


@pytest.mark.parametrize(
    "logging",
    [
        {},
        pytest.param(
            {"TORCH_LOGS": "graph_breaks,recompiles_verbose,dynamo"}, marks=pytest.mark.slow
        ),
        pytest.param(
            {
                "TORCH_LOGS": "graph_breaks,recompiles",
                "TORCH_LOGS_FORMAT": "%(levelname)s: %(message)s",
            },
            marks=pytest.mark.slow,
        ),
    ],
    ids=["no logging", "verbose", "own format"],
)
def test_every_kind_of_message_is_found_once(logging):
    job = execute(JOB_PYTHON, JOB, status=1, env={"TORCH_LOGS": None, **logging})
    report = report_of("-", "--strict", input=job.stdout + job.stderr)
    found = {(f["rule"], f["location"]["function"]): f for f in report["findings"]}
    assert len(report["findings"]) == 4
    assert found["graph-break", "reads_scalar"]["location"]["line"] == marked_line("break")
    assert found["recompile-limit", "takes_tag"]["cause"] == "python_value"
    assert found["compile-error", "wrong_shapes"]["location"]["line"] == marked_line("fatal")
    assert "this backend is broken" in found["compile-error", "meets_broken_backend"]["title"]
    totals = report["totals"]
    assert (totals["break_events"], totals["limit_hits"]) == (1, 1)
    assert totals["recompiles"] == (2 if logging else 0)
