"""Runs the lines that `fix --for step` puts at the top of a script, and checks their effect."""

import contextlib
import copy
import functools
import inspect
import resource
import sys
from pathlib import Path

import torch
from torch._dynamo.testing import CompileCounter
from torch._inductor.cudagraph_trees import MarkStepBox

TEMPLATES = Path(sys.argv[1])


@contextlib.contextmanager
def tuned(name, **placeholders):
    """Gives the backend that torch.compile has meanwhile, in Inductor's place."""
    code = (TEMPLATES / f"{name}.py").read_text()
    for placeholder, value in placeholders.items():
        code = code.replace(placeholder, value)
    backend, compile_model = CompileCounter(), torch.compile
    torch.compile = functools.partial(compile_model, backend=backend)
    exec(code, {"torch": torch})
    yield backend
    torch.compile = compile_model
    torch._dynamo.reset()


def train(optimizer_class, **options):
    torch.manual_seed(0)
    model = torch.nn.Linear(4, 4)
    optimizer = optimizer_class(model.parameters(), lr=0.01, **options)
    scheduler = torch.optim.lr_scheduler.ExponentialLR(optimizer, 0.9)
    for _ in range(12):
        model(torch.randn(2, 4)).square().mean().backward()
        optimizer.step()
        optimizer.zero_grad()
        scheduler.step()
    return model.weight, optimizer.param_groups[0]


expected, _ = train(torch.optim.AdamW)
with tuned("optimizer_setting", CLASS="torch.optim.AdamW", SETTING="fused"):
    weight, group = train(torch.optim.AdamW, foreach=True)
    assert group["fused"]
    assert "fused" in inspect.signature(torch.optim.AdamW).parameters
    torch.testing.assert_close(weight, expected)

expected, plain_group = train(torch.optim.RMSprop)
with tuned("compile_optimizer", CLASS="torch.optim.RMSprop") as backend:
    weight, group = train(torch.optim.RMSprop)
    assert 1 <= backend.frame_count <= 2  # For twelve rates.
    assert type(group["lr"]) is float
    assert group["lr"] == plain_group["lr"]
    torch.testing.assert_close(weight, expected)

images = torch.randn(2, 3, 8, 8)
with tuned("channels_last"):
    plain = torch.nn.Conv2d(3, 4, 3)
    model = copy.deepcopy(plain)
    weight = model.weight
    torch.testing.assert_close(torch.compile(model)(images), plain(images))
    assert model.weight is weight  # An optimizer may hold it.
    assert weight.is_contiguous(memory_format=torch.channels_last)

with tuned("cuda_graphs", FIRST='"in_place"'):
    buffer, first_mark = torch.zeros(2), MarkStepBox.mark_step_counter

    @torch.compile
    def in_place():
        return {"sum": buffer.add_(1)}

    outputs = [in_place(), torch.compile(lambda: {"sum": buffer + 0})(), in_place()]
    assert [output["sum"][0] for output in outputs] == [1, 1, 2]
    assert abs(MarkStepBox.mark_step_counter - first_mark) == 2

if hasattr(torch.compiler, "skip_guard_on_all_nn_modules_unsafe"):
    with tuned("skip_guards") as backend:
        model = torch.nn.Sequential(torch.nn.Dropout(0.5), torch.nn.LeakyReLU(0.5))
        compiled = torch.compile(model, mode="default")
        compiled(images)
        model[1].negative_slope = 0.25
        compiled(images)
        assert backend.frame_count == 1
        model[1].negative_slope = 0.5
        torch.testing.assert_close(compiled.eval()(images), model(images))


def page_faults():
    before = resource.getrusage(resource.RUSAGE_SELF).ru_minflt
    torch.ones(2**24)
    return resource.getrusage(resource.RUSAGE_SELF).ru_minflt - before


plain_faults = min(page_faults() for _ in range(3))
with tuned("keep_memory"):
    assert min(page_faults() for _ in range(6)) < plain_faults / 4

with tuned("tf32"):
    assert torch.backends.cuda.matmul.allow_tf32

if hasattr(torch.compiler, "set_stance"):
    with tuned("no_compile") as backend:
        compiled = torch.compile(plain)
        compiled(images)
        assert backend.frame_count == 0
        assert "_orig_mod.weight" in compiled.state_dict()
