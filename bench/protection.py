"""What each protection costs a rerun. The job times itself, under each in turns."""

# Measured with --rounds 3, as root on Linux with torch 2.13. The two x86-64 cores were busy with
# other work, so times varied by up to twice. Neither protection takes part in computing.
#
#   Work                        none    overlay  redirect
#   All of fix on an empty job  0.13 s  0.22 s   0.18 s
#   Import torch and Dynamo     6.7 s   6.3 s    11.4 s
#   500 matrix products         0.61 s  0.31 s   0.69 s
#   Read 5,000 small files      0.18 s  0.24 s   0.82 s
#   Save 100 MB                 0.48 s  0.54 s   0.67 s

from __future__ import annotations

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from timing import program

WAYS = ("none", "overlay", "redirect")
JOB = """
import json, os, time
def timed(name, work):
    start = time.perf_counter()
    work()
    times[name] = time.perf_counter() - start
times = {}
timed("Import torch and Dynamo", lambda: __import__("torch._dynamo"))
import torch
x = torch.ones(256, 256)
timed("500 matrix products", lambda: [(x @ x).sum() for _ in range(500)])
timed("Read 5,000 small files", lambda: [open(f"data/{i}", "rb").read() for i in range(5000)])
weights = torch.ones(25_000_000)
timed("Save 100 MB", lambda: torch.save(weights, "weights.pt"))
print(json.dumps(times))
"""


def rerun(way: str, folder: Path, *command: str) -> str:
    """`fix` gives up after one run of a job that compiles nothing."""
    with tempfile.TemporaryDirectory() as out:
        result = subprocess.run(
            [program(), "fix", "-o", out, "--", *command],
            cwd=folder,
            env={**os.environ, "COMPILESCOPE_PROTECTION": way, "OMP_NUM_THREADS": "1"},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            check=False,
        )
        if "compiled nothing" not in result.stderr:
            sys.exit(result.stderr)
        return next(Path(out).rglob("output.txt")).read_text()


def measure(way: str, folder: Path) -> dict[str, float]:
    start = time.perf_counter()
    rerun(way, folder, "true")
    empty = time.perf_counter() - start
    times = json.loads(rerun(way, folder, sys.executable, "-c", JOB).splitlines()[-1])
    (folder / "weights.pt").unlink(missing_ok=True)
    return {"All of `fix` on an empty job": empty, **times}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    count = parser.parse_args().rounds
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "data").mkdir()
        for number in range(5000):
            (folder / "data" / str(number)).write_bytes(bytes(1000))
        rounds = [{way: measure(way, folder) for way in WAYS} for _ in range(count)]
    print("| |", " | ".join(WAYS), "|")
    for work in rounds[0]["none"]:
        medians = (statistics.median(one[way][work] for one in rounds) for way in WAYS)
        print(f"| {work} |", " | ".join(f"{seconds:.2f} s" for seconds in medians), "|")


if __name__ == "__main__":
    main()
