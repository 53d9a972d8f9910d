"""Runs a million steps, then recompiles a few times, then idles. It prints what it measures."""

import json
import resource
import sys
import time

import torch

steps, recompiles, idle_seconds = map(int, sys.argv[1:])
add = torch.compile(lambda x: x + 1, backend="eager", dynamic=False)
usual = torch.ones(2)


def tell(**facts: float) -> None:
    print(json.dumps(facts), flush=True)


for step in range(1, steps + 1):
    add(usual)
    if step in (steps // 100, steps):
        tell(step=step, peak_kilobytes=resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)
for size in range(3, 3 + recompiles):
    time.sleep(0.33)
    add(torch.ones(size))
    tell(compiled_at=time.time())
tell(idle_seconds=idle_seconds)
time.sleep(idle_seconds)
