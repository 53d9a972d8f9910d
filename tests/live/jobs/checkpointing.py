"""Trains for ever, four batches a step, and overwrites its checkpoint however it ends."""

import atexit
import sys
from pathlib import Path

import torch

model = torch.nn.Linear(4, 4)
optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
forward = torch.compile(lambda x: model(x).square().mean(), backend="eager")


def save():
    Path("checkpoint").write_text("overwritten")


atexit.register(save)
try:
    for step in range(10**9):
        for _ in range(4):
            forward(torch.randn(2, 4)).backward()
        optimizer.step()
        print("finished step", step, flush="--flush" in sys.argv)
finally:
    save()
