"""Jobs whose steps are slow by construction, for `fix --for step`.

Each sleep stands for work whose length is known, so no test rests on the machine's speed.
"""

import argparse
import os
import socket
import time

import torch
import torch.nn.functional as F

parser = argparse.ArgumentParser()
parser.add_argument("--backend", choices=("none", "eager", "quick", "sleepy"), default="eager")
parser.add_argument("--steps", type=int, default=16)
parser.add_argument("--pause", type=float, default=0.0)
parser.add_argument("--warmup", type=float, default=0.0)
parser.add_argument("--serve", action="store_true")
parser.add_argument("--port", type=int)
parser.add_argument("--workers", type=int, default=0)
args = parser.parse_args()


class Net(torch.nn.Linear):
    def forward(self, x):
        if not torch.compiler.is_compiling() and args.backend in ("none", "quick"):
            time.sleep(0.03)
        return super().forward(x)


def decode(loss):
    if not torch.compiler.is_compiling():
        time.sleep(args.pause)
    return loss.sqrt()


def backend(graph, inputs):
    time.sleep(args.warmup)

    def run(*tensors):
        time.sleep(0.03 if args.backend == "sleepy" else 0)
        return graph(*tensors)

    return run


def main():
    if "RANK" in os.environ:
        torch.distributed.init_process_group("gloo")
    model = Net(3, 3)
    optimizer = torch.optim.SGD(model.parameters(), lr=1e-2)
    if args.backend != "none":
        model = torch.compile(model, backend=backend, dynamic=True)
    with socket.create_server(("127.0.0.1", args.port or 0)):
        for step in torch.utils.data.DataLoader(range(args.steps), None, num_workers=args.workers):
            x = torch.randn(2, (9, 10, 10, 40)[step % 4], 3)
            loss = F.mse_loss(model(x), x)
            time.sleep(args.pause)
            if not args.serve:
                loss.backward()
                optimizer.step()
                optimizer.zero_grad()
            else:
                print(decode(loss).item())
            print("step", time.monotonic(), flush=True)


main()
