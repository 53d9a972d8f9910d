"""Train a small model with DeepSpeed's ZeRO, compiled, and print Dynamo's break counter.

    pip install deepspeed
    compilescope run -o zero3 -- torchrun --nproc-per-node 2 examples/deepspeed_zero.py --stage 3

Stage 3 gathers each module's parameters in hooks, and those break the graph. Stage 2 has none.
"""

import argparse
import json

import deepspeed
import torch
import torch.nn.functional as F
from torch import nn
from torch._dynamo.utils import counters

BATCH = 4
WIDTH = 32


class Regressor(nn.Module):
    def __init__(self):
        super().__init__()
        self.hidden = nn.Linear(WIDTH, WIDTH)
        self.head = nn.Linear(WIDTH, 1)

    def forward(self, x):
        return self.head(F.gelu(self.hidden(x)))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--backend", default="aot_eager")
    parser.add_argument("--stage", type=int, choices=[2, 3], default=3)
    parser.add_argument("--steps", type=int, default=4)
    args = parser.parse_args()

    torch.manual_seed(0)
    model = Regressor()
    engine, *_ = deepspeed.initialize(
        model=model,
        optimizer=torch.optim.AdamW(model.parameters(), lr=1e-2),
        config={
            "train_micro_batch_size_per_gpu": BATCH,
            "zero_optimization": {"stage": args.stage, "reduce_bucket_size": 10_000},
        },
    )
    engine.compile(backend=args.backend)

    torch.manual_seed(engine.global_rank)
    for step in range(args.steps):
        x = torch.randn(BATCH, WIDTH, device=engine.device)
        loss = F.mse_loss(engine(x), x.sum(dim=1, keepdim=True))
        engine.backward(loss)
        engine.step()
        if engine.global_rank == 0:
            print(f"step {step} loss {loss.item():.8f}")

    summary = {
        "rank": engine.global_rank,
        "graph_breaks": sum(counters["graph_break"].values()),
        "graphs": counters["stats"]["unique_graphs"],
    }
    print(f"Dynamo's counters: {json.dumps(summary)}\n", end="", flush=True)


if __name__ == "__main__":
    main()
