"""Breaks in decorated and library code. Their code is pasted by test_pasted_advice.py."""

import json
import shutil

import pytest

from live.pasting import HERE, Case
from support import JOB_PYTHON, compilescope, job_torch_version, report_of

pytestmark = pytest.mark.skipif(job_torch_version() < (2, 13), reason="the outcome of torch 2.13")

DECORATED = """
import functools
import torch

def decorated(method):
    @functools.wraps(method)
    def wrapper(self, *args):
        return method(self, *args)
    return wrapper

class Net(torch.nn.Linear):
    @decorated
    def forward(self, x):
        x = super().forward(x)
        print("halfway")
        return x.sum()

net = Net(4, 4)
optimizer = torch.optim.AdamW(net.parameters())
torch.compile(net, backend="eager")(torch.ones(4)).backward()
result = torch.compile(optimizer.step, backend="eager")()
"""


def test_a_wrapper_shares_the_row_of_the_method_that_it_wraps(runner, tmp_path):
    (tmp_path / "job.py").write_text(DECORATED)
    runner.run(Case(tmp_path / "job.py"))
    functions = report_of(runner.last_run)["functions"]
    names = [function["location"]["function"] for function in functions]
    assert sorted(name for name in names if "." in name) == ["Adam.step", "Net.forward"]


SUBCLASS = """
import torch

class Traced(torch.Tensor):
    @classmethod
    def __torch_function__(cls, func, types, args=(), kwargs=None):
        torch._dynamo.graph_break()
        return super().__torch_function__(func, types, args, kwargs or {})

@torch.compile(backend="eager")
def model(x):
    if x.dim() == 1:
        x = x.sin()
    return x.cos()

x = torch.ones(4).as_subclass(Traced)
result = model(INPUT).tolist()
"""
EARLY_RETURN = """
import torch

@torch.compile(backend="eager")
def initialise(weight, is_done):
    if is_done:
        return
    weight.zero_()

result = initialise(torch.ones(4), torch.tensor(False))
"""


def findings_of(source, runner, tmp_path):
    (tmp_path / "job.py").write_text(source)
    runner.run(Case(tmp_path / "job.py"))
    return report_of(runner.last_run)["findings"]


def test_a_break_in_a_tensor_subclass_goes_with_plain_tensors(runner, tmp_path):
    first = findings_of(SUBCLASS.replace("INPUT", "x"), runner, tmp_path)[0]
    assert "__torch_function__ at job.py:7" in first["detail"]
    assert any("as_subclass" in advice["summary"] for advice in first["remedies"][:2])

    plain = SUBCLASS.replace("INPUT", "x.as_subclass(torch.Tensor)")
    assert findings_of(plain, runner, tmp_path) == []


def test_an_early_return_is_named_as_what_prevents_a_rewrite(runner, tmp_path):
    (finding,) = findings_of(EARLY_RETURN, runner, tmp_path)
    assert "`return` skips the rest of the function" in finding["remedies"][0]["summary"]


@pytest.mark.slow
def test_fix_silences_a_librarys_warning_once(tmp_path):
    shutil.copytree(HERE / "advice" / "site-packages", tmp_path / "site-packages")
    shutil.copy(HERE / "advice" / "library_warns_once.py", tmp_path / "job.py")
    with (tmp_path / "job.py").open("a") as job:
        job.write("result.backward()\n")
    path = {"PYTHONPATH": tmp_path / "site-packages"}
    compilescope("fix", "-o", "out", "--", JOB_PYTHON, "job.py", env=path, cwd=tmp_path)
    fixed = json.loads((tmp_path / "out" / "fix.json").read_text())
    kept = {remedy["id"].partition(":")[0] for remedy in fixed["remedies"]}
    assert kept == {"skip-when-compiling", "defer-logging"}
    totals = fixed["after"]["totals"]
    assert (totals["compiles"], totals["break_sites"]) == (1, 0)
