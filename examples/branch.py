"""Train a block that rescales its activations when they grow too large.

The test reads a tensor's value in Python, so it breaks the graph.
"""

import argparse

import torch
from torch import nn


class Block(nn.Module):
    def __init__(self):
        super().__init__()
        self.up = nn.Linear(16, 64)
        self.down = nn.Linear(64, 16)

    def forward(self, x):
        h = self.up(x).relu()
        if h.max() > 4:
            h = h * 0.5
        return x + self.down(h)


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--backend", default="aot_eager")
args = parser.parse_args()

torch.manual_seed(0)
model = torch.compile(Block(), backend=args.backend)
optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
for step in range(6):
    loss = model(torch.randn(8, 16) * (1 + step % 2 * 3)).square().mean()
    loss.backward()
    optimizer.step()
    optimizer.zero_grad()
print(f"loss {loss.item():.4f}")
