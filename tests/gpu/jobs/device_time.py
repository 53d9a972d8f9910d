"""A training loop that the device limits, or with --tiny the host. It times itself.

The last line printed has its own mean of a steady step, and what it saw of the device.
"""

import argparse
import json
import statistics
import sys
import time

import torch

parser = argparse.ArgumentParser()
parser.add_argument("--device")
parser.add_argument("--backend")
parser.add_argument("--tiny", action="store_true")
parser.add_argument("--reads-loss", action="store_true")
parser.add_argument("--captures", action="store_true", help="and then replays without end")
parser.add_argument("--serves", action="store_true", help="requests, with pauses between them")
args = parser.parse_args()

WARM_UP, STEPS = 4, 20
is_cuda = args.device.startswith("cuda")
width = 4096 if is_cuda and not args.tiny else 32
layers = [layer for _ in range(3) for layer in (torch.nn.Linear(width, width), torch.nn.Tanh())]
model = torch.nn.Sequential(*layers).to(args.device)
compiled = torch.compile(model, backend=args.backend)
optimizer = torch.optim.SGD(model.parameters(), lr=1e-3)
batch = torch.randn(2 * width, width, device=args.device)


def step():
    optimizer.zero_grad()
    loss = compiled(batch).mean()
    loss.backward()
    optimizer.step()
    if args.reads_loss:
        loss.item()


def finished_at():
    if is_cuda:
        torch.cuda.synchronize(args.device)
    return time.perf_counter()


def replay_for_ever():
    with torch.cuda.stream(torch.cuda.Stream()):
        for _ in range(WARM_UP):
            step()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        step()
    while True:
        graph.replay()


@torch.no_grad()
def generate():
    begin = finished_at()
    compiled(batch)
    return finished_at() - begin


if args.serves:
    seconds = [time.sleep(0.05) or generate() for _ in range(STEPS)]
    print(json.dumps({"step": statistics.median(seconds)}))
    sys.exit()
if args.captures:
    finished_at()
    replay_for_ever()
for _ in range(WARM_UP):
    step()
start = finished_at()
for _ in range(STEPS):
    step()
launched = time.perf_counter()
seen = {"launch": (launched - start) / STEPS, "step": (finished_at() - start) / STEPS}
if is_cuda:
    seen["opened_first_gpu"] = torch._C._cuda_hasPrimaryContext(0)
print(json.dumps(seen))
