"""Two torchrun agents on loopback, each under its own `compilescope run`."""

import socket
from concurrent.futures import ThreadPoolExecutor

import pytest

from support import EXAMPLES, JOB_PYTHON, compilescope, report_of

SHORT_BATCH_STEP = 3  # See --skew in the example.


def run_two_nodes(folders):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]

    def run_node(node):
        torchrun = ["-m", "torch.distributed.run", "--nnodes=2", f"--node-rank={node}"]
        torchrun += ["--master-addr=127.0.0.1", "--local-addr=127.0.0.1", f"--master-port={port}"]
        job = [JOB_PYTHON, *torchrun, EXAMPLES / "sharded_hooks.py", "--stage", "2", "--skew"]
        env = {"GLOO_SOCKET_IFNAME": "lo", "OMP_NUM_THREADS": 1}
        compilescope("run", "-o", folders[node], "--", *job, env=env, timeout=300)

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(run_node, range(2)))


def check_that_rank_1_diverged(report):
    assert [entry["rank"] for entry in report["ranks"]] == [0, 1]
    assert [entry["totals"]["compiles"] for entry in report["ranks"]] == [1, 2]
    (finding,) = (f for f in report["findings"] if f["rule"] == "rank-divergence")
    assert (finding["ranks"], finding["steps"]) == ([1], [SHORT_BATCH_STEP])
    assert f"step {SHORT_BATCH_STEP}" in finding["title"]
    assert "the others waited" in finding["title"]


def check_that_merging_equals_reading(saved, folders):
    merged, whole = report_of(*saved), report_of(*folders)
    check_that_rank_1_diverged(whole)
    for key in ("totals", "findings", "steps"):
        assert merged[key] == whole[key], key


def test_with_a_shared_folder(tmp_path):
    shared = tmp_path / "run"
    run_two_nodes([shared, shared])
    saved = [tmp_path / f"node{node}.json" for node in range(2)]
    for node, report in enumerate(saved):
        compilescope("report", shared / f"part-{node}", "--format", "json", "-o", report)
    check_that_merging_equals_reading(saved, [shared])


@pytest.mark.slow
def test_without_a_shared_folder(tmp_path):
    folders = [tmp_path / "node0", tmp_path / "node1"]
    run_two_nodes(folders)
    check_that_merging_equals_reading([folder / "report.json" for folder in folders], folders)
