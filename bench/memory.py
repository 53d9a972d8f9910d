"""What `fix` and `numerics` add to a job's peak memory: the process's on a CPU, else the GPU's."""

# Measured with --backend aot_eager, on an x86-64 CPU with torch 2.13; runs vary by some 20 MiB.
#
#   Job         A plain run  Inputs and outputs  fix    numerics --watch  numerics
#   parameters  880 MiB      256 MiB             1.04×  +20 MiB           +264 MiB (1.30×)
#   output      611 MiB      272 MiB             1.02×                    +266 MiB (1.44×)
#
# A result beyond the tolerance needs more, since its float64 run has larger operands.

from __future__ import annotations

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from timing import job_python, program

JOB = Path(__file__).resolve().parent / "jobs" / "large_tensors.py"
MIB = 2**20
COMMANDS = {
    "fix": ["fix"],
    "numerics --watch": ["numerics", "--watch"],
    "numerics": ["numerics"],
    # Each difference is then examined, with the replays that need most memory.
    "numerics --tolerance float32=0,0": ["numerics", "--tolerance", "float32=0,0", "--no-cures"],
}


@dataclass(frozen=True)
class Usage:
    peak: int
    inputs_and_outputs: int

    @staticmethod
    def printed_in(text: str) -> Usage:
        rows = re.findall(r"^memory (\d+) (\d+)$", text, re.MULTILINE)
        return Usage(*(max(map(int, column)) for column in zip(*rows, strict=True)))

    def beside(self, plain: Usage) -> str:
        return f"{(self.peak - plain.peak) / MIB:+.0f} MiB ({self.peak / plain.peak:.2f}×)"


def job_command(arguments: Sequence[str]) -> list[str]:
    return [job_python(), str(JOB), *arguments]


def plain_run(arguments: Sequence[str]) -> Usage:
    """With an empty cache, as a trial has: compiling takes memory too."""
    with tempfile.TemporaryDirectory() as cache:
        environment = {**os.environ, "TORCHINDUCTOR_CACHE_DIR": cache}
        output = subprocess.check_output(job_command(arguments), text=True, env=environment)
    return Usage.printed_in(output)


def runs_of(name: str, arguments: Sequence[str]) -> tuple[dict[str, Usage], Any]:
    """The usage of each of a command's runs, by its folder's name, and the command's JSON."""
    command, *flags = COMMANDS[name]
    with tempfile.TemporaryDirectory() as folder:
        words = [program(), command, "-o", folder, *flags, "--", *job_command(arguments)]
        subprocess.run(words, check=True, stdout=sys.stderr)
        outputs = sorted(Path(folder).glob("runs/*/output.txt"))
        runs = {path.parent.name: Usage.printed_in(path.read_text()) for path in outputs}
        return runs, json.loads(Path(folder, f"{command}.json").read_text())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kind", nargs="?", default="parameters", help="or output, or activations")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--backend", default="inductor")
    parser.add_argument("--commands", nargs="+", choices=COMMANDS, default=COMMANDS)
    args = parser.parse_args()

    arguments = [args.kind, "--device", args.device, "--backend", args.backend]
    plain = plain_run(arguments)
    print(
        f"A plain run peaks at {plain.peak / MIB:.0f} MiB."
        f" Its graph's inputs and outputs take {plain.inputs_and_outputs / MIB:.0f} MiB."
    )
    for name in args.commands:
        runs, _ = runs_of(name, arguments)
        figures = ", ".join(f"run {run} {usage.beside(plain)}" for run, usage in runs.items())
        print(f"{name}: {figures}", flush=True)


if __name__ == "__main__":
    main()
