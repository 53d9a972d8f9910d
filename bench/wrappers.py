"""The wrapper times of `run --profile`, beside those of subclass_overhead.py's own timers."""

# Measured on two shared x86-64 cores with torch 2.13, as medians of five interleaved runs:
#
#   aot_eager, µs         --measure  --profile  Ratio
#   Plain, forward        94         115        1.22
#   Plain, backward       59         62         1.05
#   --subclass, forward   254        280        1.10
#   --subclass, backward  343        315        0.92

from __future__ import annotations

import argparse
import json
import re
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from timing import Command, program

SCRIPT = Path(__file__).resolve().parent.parent / "examples" / "subclass_overhead.py"
PASSES = ("forward", "backward")


def output_of(command: Command) -> str:
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def measured(job: Command) -> list[float]:
    text = output_of([*job, "--measure"])
    return [float(time) for time in re.findall(r"\+ wrappers (\d+)", text)]


def profiled(job: Command) -> list[float]:
    with tempfile.TemporaryDirectory() as folder:
        output_of([program(), "run", "--profile", "-o", folder, "--", *job])
        runtime = json.loads((Path(folder) / "report.json").read_text())["runtime"]
    return [runtime[name]["wrapper_us"] for name in PASSES]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--backend", default="aot_eager", choices=("aot_eager", "inductor"))
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--steps", default="100")
    args = parser.parse_args()

    print(f"{'median µs in wrappers':32}{'--measure':>10}{'--profile':>10}{'ratio':>7}")
    for kind, flags in (("plain", []), ("subclass", ["--subclass"])):
        job = [sys.executable, SCRIPT, "--backend", args.backend, "--steps", args.steps, *flags]
        runs = [(measured(job), profiled(job)) for _ in range(args.rounds)]
        for index, name in enumerate(PASSES):
            theirs, ours = (statistics.median(run[side][index] for run in runs) for side in (0, 1))
            label = f"{args.backend}, {kind}, {name}"
            print(f"{label:32}{theirs:10.0f}{ours:10.0f}{ours / theirs:7.2f}", flush=True)


if __name__ == "__main__":
    main()
