"""Times whole commands side by side."""

from __future__ import annotations

import os
import resource
import statistics
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

Command = Sequence[str | Path]


@dataclass(frozen=True)
class Timing:
    seconds: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.seconds * 1000:,.0f} ms, {self.megabytes:,.0f} MB"


def program() -> str:
    return os.environ.get("COMPILESCOPE_PROGRAM", "compilescope")


def job_python() -> str:
    return os.environ.get("COMPILESCOPE_JOB_PYTHON", sys.executable)


def cpu_seconds() -> float:
    """Of all child processes that have ended. A busy machine disturbs it less than the clock."""
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def time_once(command: Command, status: int = 0) -> Timing:
    # GNU time stands between, as a child of ours would be charged with our own peak memory.
    start = time.perf_counter()
    result = subprocess.run(
        ["/usr/bin/time", "--format", "\n%M", *command],
        check=False,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
    )
    if result.returncode != status:
        raise RuntimeError(f"{command} exited with {result.returncode}: {result.stderr!r}")
    return Timing(time.perf_counter() - start, int(result.stderr.split()[-1]) * 1024 / 1e6)


def interleaved(
    commands: Mapping[str, Command], rounds: int = 5, status: int = 0
) -> dict[str, Timing]:
    """The median time and the highest memory of each command, run in turns."""
    runs = [
        {name: time_once(command, status) for name, command in commands.items()}
        for _ in range(rounds)
    ]
    return {
        name: Timing(
            statistics.median(run[name].seconds for run in runs),
            max(run[name].megabytes for run in runs),
        )
        for name in commands
    }
