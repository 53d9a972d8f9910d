"""The `train.py` of the docs: it recompiles once, for a new length. $PROFILE names a trace."""

import os

import torch


def train(steps):
    for step in steps:
        model(torch.rand(3 + step % 2, 4)).square().mean().backward()
        optimizer.step()
        optimizer.zero_grad()


model = torch.compile(torch.nn.Sequential(torch.nn.Linear(4, 4)), backend="eager")
optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
train(range(30))
if "PROFILE" in os.environ:
    with torch.profiler.profile() as profiler:
        train(range(5))
    profiler.export_chrome_trace(os.environ["PROFILE"])
