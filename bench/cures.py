"""What `compilescope fix` achieves on several jobs, and what it costs."""

# `models`, measured on torch 2.13 and two shared x86-64 cores: two layers of width 32, the eager
# backend, unseeded, trained on eight lengths or generating from two prompts. Each kept only
# dynamic-sizes. A warm-up is the mean of two runs. docs/performance.md has the other cases.
#
#   Model  Task        Compiles  Warm-up
#   Llama  training    2 → 1     5.0 s → 3.1 s
#   BERT   training    2 → 1     4.4 s → 2.9 s
#   OPT    training    2 → 1     4.0 s → 2.9 s
#   GPT-2  generation  4 → 2     5.9 s → 4.2 s
#   Qwen2  generation  4 → 2     7.2 s → 4.9 s

from __future__ import annotations

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from timing import Command, cpu_seconds, program

HERE = Path(__file__).resolve().parent
VARYING_LENGTH = HERE.parent / "examples" / "varying_length.py"
MODEL_JOBS = ("llama:train", "gpt2:generate", "bert:train", "opt:train", "qwen2:generate")


def fix(folder: Path, *job: str | Path, repeat: int = 1) -> Any:
    options: Command = ["-o", folder, "--repeat", str(repeat)]
    command: Command = [program(), "fix", *options, "--", sys.executable, *job]
    subprocess.run(command, check=True, stdout=sys.stderr)
    return json.loads((folder / "fix.json").read_text())


def print_outcome(name: str, result: Any) -> None:
    def change(*keys: str) -> str:
        values = [result["before"], result["after"]]
        for key in keys:
            values = [value[key] for value in values]
        return " → ".join("unknown" if value is None else f"{value:.3g}" for value in values)

    kept = ", ".join(remedy["id"] for remedy in result["remedies"]) or "none"
    print(
        f"{name}: compiles {change('totals', 'compiles')}, warm-up {change('warmup_seconds')} s, "
        f"step {change('step_seconds')} s, {result['runs']} runs, kept {kept}",
        flush=True,
    )


def cold_run(folder: Path, *job: str | Path) -> tuple[float, float]:
    """The warm-up, and the whole job's CPU time."""
    environment = {**os.environ, "TORCHINDUCTOR_CACHE_DIR": f"{folder}-cache"}
    command: Command = [program(), "run", "-o", folder, "--", sys.executable, *job]
    start = cpu_seconds()
    subprocess.run(command, check=True, capture_output=True, env=environment)
    cpu = cpu_seconds() - start
    summary = json.loads((folder / "report.json").read_text())["step_summary"]
    return summary["warmup_seconds"], cpu


def compare_with_hand_cure(folder: Path, rounds: int, diff: Path | None) -> None:
    if diff is None:
        fix(folder / "fix", VARYING_LENGTH)
        diff = folder / "fix" / "fix.patch"
    patched = shutil.copy(VARYING_LENGTH, folder / "patched.py")
    subprocess.run(["patch", "--quiet", patched, diff], check=True)
    jobs: dict[str, Command] = {
        "as written": [VARYING_LENGTH],
        "patched": [patched],
        "--fixed": [VARYING_LENGTH, "--fixed"],
    }
    runs: dict[str, list[tuple[float, float]]] = {name: [] for name in jobs}
    for number in range(rounds):
        for index, (name, job) in enumerate(jobs.items()):
            runs[name].append(cold_run(folder / f"{number}-{index}", *job, "--backend", "inductor"))
            print(f"round {number}, {name}: {runs[name][-1]}", file=sys.stderr)
    for name, samples in runs.items():
        warmups, cpu = zip(*samples, strict=True)
        print(
            f"{name}: warm-up {statistics.median(warmups):.1f} s ({min(warmups):.1f} to "
            f"{max(warmups):.1f}), CPU time of the job {statistics.median(cpu):.1f} s"
        )


def compare_with_cold_run(folder: Path, rounds: int) -> None:
    job: Command = [VARYING_LENGTH, "--backend", "inductor"]
    ratios = []
    for number in range(rounds):
        environment = {**os.environ, "TORCHINDUCTOR_CACHE_DIR": str(folder / f"cache-{number}")}
        start = time.perf_counter()
        subprocess.run([sys.executable, *job], check=True, capture_output=True, env=environment)
        cold = time.perf_counter() - start
        result = fix(folder / f"fix-{number}", *job)
        whole = time.perf_counter() - start - cold
        print_outcome(f"cold run {cold:.1f} s, fix {whole:.1f} s", result)
        ratios.append(whole / cold)
    print(
        f"fix takes {statistics.median(ratios):.2f} times one cold run "
        f"({min(ratios):.2f} to {max(ratios):.2f})"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=("models", "deep", "inductor", "cost"))
    parser.add_argument("--jobs", nargs="+", default=MODEL_JOBS, metavar="MODEL:TASK")
    parser.add_argument("--layers", default="32")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--patch", type=Path, help="a fix.patch for varying_length.py to reuse")
    parser.add_argument("--keep", type=Path, help="a new folder in which to keep the recordings")
    args = parser.parse_args()

    with tempfile.TemporaryDirectory() as temporary:
        folder = args.keep or Path(temporary)
        folder.mkdir(exist_ok=True)
        if args.part == "inductor":
            compare_with_hand_cure(folder, args.rounds, args.patch)
        elif args.part == "cost":
            compare_with_cold_run(folder, args.rounds)
        elif args.part == "deep":
            result = fix(folder / "deep", HERE / "jobs" / "deep_model.py", "--layers", args.layers)
            print_outcome(f"{args.layers} layers", result)
        else:
            for job in args.jobs:
                model, task = job.split(":")
                script = HERE / "jobs" / "language_models.py"
                print_outcome(job, fix(folder / f"{model}-{task}", script, model, task, repeat=2))


if __name__ == "__main__":
    main()
