"""What the recorder adds to a step: the same loops, recorded and not, in turns in one process.

Times are the thread's CPU time, which other work on the machine disturbs least.
"""

from __future__ import annotations

import argparse
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import torch

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "python"))
from compilescope._recorder import start

LAYERS = 8


class Idle(torch.optim.Optimizer):
    """Does no work, whose noise would hide the microseconds in question."""

    def step(self) -> None:
        pass


def loops() -> dict[str, Callable[[], object]]:
    weight = torch.ones(2, requires_grad=True)
    optimizer = Idle([weight], {})
    layers = [torch.compile(lambda x: x + 1, backend="eager") for _ in range(LAYERS)]

    def training() -> None:
        layers[0](weight)
        optimizer.step()

    return {
        "training": training,
        "inference": lambda: layers[0](weight),
        f"inference, {LAYERS} compiled layers": lambda: [layer(weight) for layer in layers],
    }


def microseconds_a_step(step: Callable[[], object], steps: int) -> float:
    begin = time.thread_time()
    for _ in range(steps):
        step()
    return (time.thread_time() - begin) / steps * 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=15)
    parser.add_argument("--steps", type=int, default=1000)
    args = parser.parse_args()

    print(f"{'median µs a step':32}{'plain':>8}{'recorded':>10}{'added':>8}")
    for name, step in loops().items():
        step()
        plain, recorded = [], []
        for _ in range(args.rounds):
            plain.append(microseconds_a_step(step, args.steps))
            with tempfile.TemporaryDirectory() as folder:
                recorder = start(folder)
                recorded.append(microseconds_a_step(step, args.steps))
                recorder.stop()
        added = statistics.median(b - a for a, b in zip(plain, recorded, strict=True))
        medians = f"{statistics.median(plain):8.1f}{statistics.median(recorded):10.1f}"
        print(f"{name:32}{medians}{added:8.1f}")


if __name__ == "__main__":
    main()
