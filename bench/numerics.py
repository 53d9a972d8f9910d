"""What `compilescope numerics` costs in time and memory, beside a plain run of the same job."""

import argparse
import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

JOB = Path(__file__).resolve().parent.parent / "tests" / "live" / "jobs" / "language_model.py"
MODES = {"plain": None, "numerics --watch": ["--watch"], "numerics": ["--steps", "1000"]}


def measure(job: list[str], flags: list[str] | None) -> tuple[float, float, float]:
    """The whole command's seconds, and the job's median CPU seconds a step and peak memory."""
    with tempfile.TemporaryDirectory() as folder:
        command = job
        if flags is not None:
            program = os.environ["COMPILESCOPE_PROGRAM"]
            command = [program, "numerics", "-o", folder, *flags, "--", *job]
        start = time.perf_counter()
        output = subprocess.run(command, check=True, capture_output=True, text=True).stdout
        seconds = time.perf_counter() - start
        if flags is not None:
            output = Path(folder, "runs", "compiled", "output.txt").read_text()
    step, peak = re.findall(r"^cost (\S+) (\S+)$", output, re.MULTILINE)[0]
    return seconds, float(step), float(peak) / (2**20 if sys.platform == "darwin" else 2**10)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--backend", default="aot_eager")
    args = parser.parse_args()
    sizes = ["--width", "256", "--layers", "2", "--tokens", "128", "--steps", "12"]
    job = [sys.executable, str(JOB), "gpt2", "float32", *sizes, "--backend", args.backend]

    measure(job, None)  # Warms the caches.
    results = {mode: measure(job, flags) for mode, flags in MODES.items()}
    print("| Mode | Whole command | Step, CPU time | Peak memory |\n|---|---|---|---|")
    for mode, figures in results.items():
        whole, step, peak = (a / b for a, b in zip(figures, results["plain"], strict=True))
        print(
            f"| {mode} | {figures[0]:.0f} s ({whole:.1f}×)"
            f" | {figures[1] * 1e3:.0f} ms ({step:.1f}×)"
            f" | {figures[2]:.0f} MB ({peak:.2f}×) |"
        )


if __name__ == "__main__":
    main()
