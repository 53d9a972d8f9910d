"""Runs the small examples in this one process, and prints their losses and PyTorch's own counts."""

import runpy
import sys
from pathlib import Path

import torch
from torch._dynamo.utils import counters

OPTIONS = {
    "clean": [],
    "nan_when_compiled": [],
    "recompile_limit": ["--steps", "10"],
    "top_hooks": [],
    "moe_routing": ["--steps", "3"],
    "sharded_hooks": ["--stage", "3", "--steps", "2"],
    "subclass_overhead": ["--subclass", "--params", "4", "--steps", "3"],
    "varying_length": ["--steps", "3"],
}


class Plain(torch.optim.Optimizer):
    """Has none of the graph breaks of PyTorch's optimizers, so Dynamo inlines its hooks."""

    def step(self):
        for parameter in self.param_groups[0]["params"]:
            parameter.data.sub_(0.1 * parameter.grad)


def compiled_optimizer(make):
    torch.manual_seed(0)
    weight = torch.nn.Parameter(torch.randn(4))
    optimizer = make([weight])
    update = torch.compile(lambda: optimizer.step(), backend="eager")
    for _ in range(3):
        loss = weight.square().sum()
        loss.backward()
        update()
        print(f"loss {loss.item():.8f}")


def count(name):
    frames, graphs = counters["frames"]["total"], counters["stats"]["unique_graphs"]
    print(f"== {name}: {frames} frames, {graphs} graphs, {counters['graph_break'].total()} breaks")
    counters.clear()
    torch._dynamo.reset()


examples = Path(sys.argv[1])
for name, options in sorted(OPTIONS.items()):
    script = examples / f"{name}.py"
    sys.argv = [str(script), "--backend", "aot_eager", *options]
    runpy.run_path(str(script), run_name="__main__")
    count(name)

compiled_optimizer(lambda parameters: torch.optim.SGD(parameters, lr=0.1))
count("compiled SGD")
compiled_optimizer(lambda parameters: Plain(parameters, {}))
count("compiled custom optimizer")
