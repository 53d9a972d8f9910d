"""A correct job with all that could raise a false alarm, or be disturbed by a second execution."""

import argparse

import torch
import torch.nn.functional as F
from torch import nn


class Model(nn.Module):
    def __init__(self):
        super().__init__()
        self.first = nn.Linear(8, 16)
        self.norm = nn.BatchNorm1d(16)
        self.last = nn.Linear(16, 8)

    def forward(self, x):
        hidden = self.norm(self.first(x))
        F.dropout(hidden, 0.5)  # Unused, so a compiler drops it and draws fewer numbers.
        hidden = F.dropout(hidden.t(), 0.3).t()
        scratch = torch.empty_like(hidden)
        scores = hidden.masked_fill(torch.arange(16) % 4 == 0, float("-inf"))
        torch._dynamo.graph_break()
        scratch.copy_(scores.softmax(-1))
        return self.last(scratch + hidden.relu_())


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--backend", default="aot_eager")
    args = parser.parse_args()
    torch.manual_seed(0)
    model = Model()
    compiled = torch.compile(model, backend=args.backend, dynamic=True)
    optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
    for step in range(4):
        x = torch.randn(5 + step % 2, 8)
        with torch.autocast("cpu", torch.bfloat16):
            loss = F.mse_loss(compiled(x).float(), x)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        state = sum(value.double().sum().item() for value in model.state_dict().values())
        print("step", step, loss.item(), state, torch.rand(()).item())


if __name__ == "__main__":
    main()
