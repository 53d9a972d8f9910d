"""ZeRO-2 and ZeRO-3 on two CPU ranks, against Dynamo's counters from the same run."""

import json
import re
import socket

import pytest

from support import EXAMPLES, JOB_PYTHON, compilescope, execute, report_of

pytestmark = pytest.mark.slow


def train(stage, folder):
    """Each rank's own counters."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    launcher = [JOB_PYTHON, "-m", "torch.distributed.run", "--nproc-per-node", 2]
    launcher += ["--master-addr", "127.0.0.1", "--master-port", port]
    job = [*launcher, EXAMPLES / "deepspeed_zero.py", "--stage", stage]
    env = {"DS_ACCELERATOR": "cpu", "GLOO_SOCKET_IFNAME": "lo"}
    output = compilescope("run", "-o", folder, "--", *job, env=env).stdout
    counters = map(json.loads, re.findall(r"Dynamo's counters: (.*)", output))
    return sorted(counters, key=lambda rank: rank["rank"])


def test_the_breakdown_agrees_with_dynamo(tmp_path):
    if execute(JOB_PYTHON, "-m", "pip", "show", "deepspeed", status=None).returncode != 0:
        pytest.skip("DeepSpeed is not installed")
    for stage in (2, 3):
        expected = train(stage, tmp_path / f"zero{stage}")
        assert [rank["graph_breaks"] > 0 for rank in expected] == [stage == 3] * 2
        report = report_of(tmp_path / f"zero{stage}")
        assert expected == [
            {"rank": r["rank"], "graph_breaks": t["break_counter"], "graphs": t["graphs"]}
            for r in report["ranks"]
            for t in [r["totals"]]
        ]
        assert len(report["steps"]) == 2 * 4

    runs = ["ZeRO-2=zero2", "ZeRO-3=zero3"]
    summary = compilescope("check", *runs, "--format", "markdown", cwd=tmp_path, status=1).stdout
    assert "**ZeRO-2:** No graph breaks." in summary
    counts = re.findall(r"\| 0 \| (\d+) on \d+ lines? \(\d+%\) \|", summary)
    assert sum(map(int, counts)) == report["totals"]["break_events"]
