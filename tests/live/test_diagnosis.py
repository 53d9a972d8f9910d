"""Cases that no recorded fixture holds, from one live job."""

import shutil

import pytest

from cli.traces import findings
from live.recordings import record
from support import JOB_PYTHON, job_torch_version, report_of

JOB = """
import torch

class Encoder(torch.nn.Module):
    def forward(self, x):
        return x + 1

class Decoder(torch.nn.Module):
    def forward(self, x):
        return x * 2

def refused(x):
    return x - 1

def graphed(x):
    return x @ x

def skip(graph, inputs):  # As Inductor does, but only on a GPU.
    from torch._inductor.cudagraph_utils import log_cudagraph_skip_and_bump_counter
    log_cudagraph_skip_and_bump_counter("skipping cudagraphs due to mutated inputs (1 instances)")
    return graph

def refuse(graph, inputs):
    raise RuntimeError("no")

encoder = torch.compile(Encoder(), backend="eager")
decoder = torch.compile(Decoder(), backend="eager")
optimizer = torch.optim.SGD([torch.ones(1)], lr=0.1)
for first, second in [(4, 7), (5, 7), (5, 9)]:
    encoder(torch.ones(first))
    decoder(torch.ones(second))
    optimizer.step()
torch.compile(graphed, backend=skip)(torch.ones(2, 2))
with torch._dynamo.config.patch(suppress_errors=True):
    torch.compile(refused, backend=refuse)(torch.ones(1))
"""


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("diagnosis")
    (folder / "job.py").write_text(JOB)
    return record(folder / "out", JOB_PYTHON, "job.py", cwd=folder)


def test_methods_of_one_name_in_one_file_are_separate_causes(run):
    found = findings(run.report, "recompile")
    values = {one["location"]["function"]: one["changes"][0]["values"] for one in found}
    assert values == {"Encoder.forward": ["4", "5"], "Decoder.forward": ["7", "9"]}
    assert len({one["id"] for one in found}) == 2


def test_a_suppressed_error_leaves_a_function_eager(run):
    assert run.report["totals"]["eager_frames"] == 1


@pytest.mark.skipif(job_torch_version() < (2, 13), reason="older traces lack the reason")
def test_a_cuda_graph_skip_is_read_from_the_trace(run):
    (skip,) = findings(run.report, "cudagraph-skip")
    assert skip["location"]["function"] == "graphed"
    assert "mutated inputs" in skip["title"]


def test_a_lost_trace_gives_unknown_totals_and_not_zeros(run, tmp_path):
    shutil.copytree(
        run.folder / "part-0", tmp_path / "part-0", ignore=shutil.ignore_patterns("*.log")
    )
    assert set(report_of(tmp_path)["totals"].values()) == {None}
