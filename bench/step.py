"""What `compilescope fix --for step` gains. Every ratio is before/after: 2 is twice as fast.

tuned   examples/slow_step.py with the patch, beside the same script tuned by hand
jobs    the ten jobs of examples/real_jobs
null    how often a diff that does nothing is taken for a gain
"""

from __future__ import annotations

import argparse
import difflib
import json
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from timing import Command, job_python, program

EXAMPLES = Path(__file__).resolve().parent.parent / "examples"
SLOW_STEP = EXAMPLES / "slow_step.py"
JOBS = {path.stem: path for path in sorted((EXAMPLES / "real_jobs").glob("*.py"))}
TUNINGS = {
    "training": ("loss fused", "loss optimizer", "loss fused cpp-wrapper", "loss fused guards"),
    "serving": ("cpp-wrapper", "cpp-wrapper guards", "cpp-wrapper guards freezing"),
}
UNSAFE_TUNINGS = {"guards", "freezing"}
SEARCHES = {"fix": (), "fix --unsafe": ("--unsafe",)}


def fix(folder: Path, script: Path, arguments: Sequence[str], flags: Sequence[str]) -> Any:
    """fix.json for a copy of `script`, or None. A result that is there already is used again."""
    result = folder / "fix" / "fix.json"
    if not result.exists():
        shutil.rmtree(result.parent, ignore_errors=True)
        folder.mkdir(parents=True, exist_ok=True)
        shutil.copy(script, folder)
        search = [program(), "fix", "--for", "step", "-o", "fix", *flags]
        job = [job_python(), script.name, *arguments]
        with (folder / "fix.txt").open("w") as output:
            subprocess.run([*search, "--", *job], cwd=folder, stdout=output, stderr=output)
    if not result.exists():
        print(*(folder / "fix.txt").read_text().splitlines()[-10:], sep="\n", file=sys.stderr)
        return None
    return json.loads(result.read_text())


def kept_by(result: Any) -> str:
    kept = dict.fromkeys(remedy["id"].partition(":")[0] for remedy in result["remedies"])
    ending = "" if result["ending"] == "complete" else f" ({result['ending']})"
    return (", ".join(kept) or "nothing") + ending


def shown(value: float | None, digits: str, scale: float = 1) -> str:
    return "unknown" if value is None else format(value * scale, digits)


def print_row(*cells: str) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def print_heading(*cells: str) -> None:
    print_row(*cells)
    print("|" + "---|" * len(cells), flush=True)


def patched_copy(folder: Path, script: Path) -> Path:
    """`script` as the fix.patch that was found in `folder` leaves it."""
    copy, patch = folder / "patched", folder / "fix" / "fix.patch"
    shutil.rmtree(copy, ignore_errors=True)
    copy.mkdir()
    shutil.copy(script, copy)
    if patch.exists():
        # Inside a repository, git would pass over the paths of the diff.
        environment = {**os.environ, "GIT_CEILING_DIRECTORIES": str(folder)}
        subprocess.run(["git", "apply", patch], cwd=copy, env=environment, check=True)
    return copy / script.name


def run_slow_step(command: Command, cache: Path) -> tuple[float, list[float]]:
    """The steady step in µs and the first results, both as the script prints them."""
    environment = {**os.environ, "TORCHINDUCTOR_CACHE_DIR": str(cache)}
    run = subprocess.run([job_python(), *command], env=environment, capture_output=True, text=True)
    steady = re.search(r"steady step (\d+) us", run.stdout)
    if run.returncode != 0 or steady is None:
        sys.exit(f"{command} failed:\n{run.stderr}")
    return float(steady[1]), [float(x) for x in re.findall(r"result (\S+)", run.stdout)]


def require_same_results(side: str, expected: list[float], found: list[float]) -> None:
    pairs = list(zip(expected, found, strict=True))
    if not pairs or not all(abs(a - b) <= 1e-5 * max(1, abs(a)) for a, b in pairs):
        sys.exit(f"{side} printed {found} instead of {expected}")


def time_sides(sides: dict[str, Command], rounds: int, cache: Path) -> dict[str, list[float]]:
    """The steady step of each side in each round. The first side's results are the right ones."""
    steps: dict[str, list[float]] = {side: [] for side in sides}
    expected = None
    for number in range(rounds):
        # Every other round goes backwards, so that a drift in the machine's speed favours no side.
        for side in reversed(sides) if number % 2 else sides:
            step, results = run_slow_step(sides[side], cache)
            expected = expected or results
            require_same_results(side, expected, results)
            steps[side].append(step)
    return steps


def ratios_by_round(numerators: list[float], denominators: list[float]) -> str:
    ratios = [a / b for a, b in zip(numerators, denominators, strict=True)]
    return f"{statistics.median(ratios):.2f} ({min(ratios):.2f} to {max(ratios):.2f})"


def compare_with_tuning(folder: Path, task: str, args: argparse.Namespace) -> None:
    arguments = ["--steps", str(args.steps), *(["--serve"] if task == "serving" else [])]
    sides: dict[str, Command] = {"as written": [SLOW_STEP, *arguments]}
    for tuning in TUNINGS[task]:
        sides[tuning] = [SLOW_STEP, *arguments, "--tune", *tuning.split()]
    kept = {}
    for search, flags in SEARCHES.items():
        own = folder / search.replace(" ", "")
        result = fix(own, SLOW_STEP, arguments, [*flags, *budget_flags(args)])
        if result is None:
            sys.exit(f"{search} failed on {SLOW_STEP.name}")
        kept[search] = kept_by(result)
        sides[search] = [patched_copy(own, SLOW_STEP), *arguments]

    steps = time_sides(sides, args.rounds, folder / "cache")
    print_heading(task.capitalize(), "Step, µs", "Ratio, with the range of the rounds")
    for side, times in steps.items():
        name = f"--tune {side}" if side in TUNINGS[task] else side
        ratio = ratios_by_round(steps["as written"], times)
        print_row(name, f"{statistics.median(times):,.0f}", ratio)
    print("\nAll printed the same results.")
    for search, flags in SEARCHES.items():
        allowed = [t for t in TUNINGS[task] if flags or UNSAFE_TUNINGS.isdisjoint(t.split())]
        best = min(allowed, key=lambda tuning: statistics.median(steps[tuning]))
        print(
            f"{search} kept {kept[search]}. Its step takes "
            f"{ratios_by_round(steps[search], steps[best])} times that of --tune {best}; "
            "the goal is at most 1.10."
        )
    print(flush=True)


def budget_flags(args: argparse.Namespace) -> list[str]:
    return ["--budget", str(args.budget)] if args.budget else []


def measure_tuned(folder: Path, args: argparse.Namespace) -> None:
    for task in args.tasks:
        compare_with_tuning(folder / task, task, args)


def shares_text(shares: list[Any]) -> str:
    known = {share["part"]: share["seconds"] for share in shares if share["seconds"]}
    total = sum(known.values())
    parts = sorted(known, key=known.__getitem__, reverse=True)
    return ", ".join(f"{part} {known[part] / total:.0%}" for part in parts) or "unknown"


def gain_cells(step: Any) -> list[str]:
    return [
        f"{shown(step['ratio'], '.2f')} "
        f"({shown(step['low'], '.2f')} to {shown(step['high'], '.2f')})",
        shown(step["added_warmup_seconds"], ".1f"),
        shown(step["break_even_step"], ",.0f"),
    ]


def measure_jobs(folder: Path, args: argparse.Namespace) -> None:
    size = args.size or ("small" if args.device == "cpu" else "full")
    flags = [*(["--unsafe"] if args.unsafe else []), *budget_flags(args)]
    folder /= f"{args.device}-{size}{'-unsafe' * args.unsafe}"
    gain_columns = ("Ratio", "Added warm-up, s", "Break-even step")
    print_heading("Job", "Step, ms", "Kept", *gain_columns, "Where the step went")
    ratios = []
    for job in args.jobs:
        result = fix(folder / job, JOBS[job], ["--size", size, "--device", args.device], flags)
        step = result and result["step"]
        if not step:
            print_row(job, "", "the job fails", "", "", "", "")
            continue
        gain = gain_cells(step) if result["remedies"] else ["1", "", ""]
        before = shown(step["before_seconds"], ".1f", 1000)
        print_row(job, before, kept_by(result), *gain, shares_text(step["shares"]))
        if (ratio := step["ratio"] if result["remedies"] else 1) is not None:
            ratios.append(ratio)
    mean = statistics.geometric_mean(ratios) if ratios else None
    print(f"\nGeometric mean of {len(ratios)} of {len(args.jobs)} jobs: {shown(mean, '.2f')}")


def write_idle_diff(script: Path, diff: Path) -> None:
    before = script.read_text()
    after = before.replace("\n\ndef main():\n", "\n\ndef main():\n    _unused = 0\n")
    lines = (text.splitlines(keepends=True) for text in (before, after))
    diff.write_text("".join(difflib.unified_diff(*lines, f"a/{script.name}", f"b/{script.name}")))


def claims_gain(result: Any) -> bool:
    is_kept = any(trial["verdict"] == "kept" for trial in result["trials"])
    return is_kept or result["payoff"]["step"] == "faster"


def measure_null(folder: Path, args: argparse.Namespace) -> None:
    script, diff = EXAMPLES / "clean.py", folder / "idle.patch"
    write_idle_diff(script, diff)
    arguments = ["--backend", "eager", "--steps", "100000"]
    print_heading("Run", "Verdict", "Reason")
    claims = 0
    for number in range(1, args.runs + 1):
        result = fix(folder / str(number), script, arguments, ["--try", str(diff)])
        # A diff that was never timed would pass this test for the wrong reason.
        if result is None or not result["trials"] or result["trials"][-1]["verdict"] == "crashed":
            sys.exit(f"Run {number} did not judge the diff.")
        claims += claims_gain(result)
        print_row(str(number), result["trials"][-1]["verdict"], result["trials"][-1]["reason"])
    print(f"\n{claims} of {args.runs} runs claimed a gain; the goal is at most 1 in 20.")


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("part", nargs="?", choices=PARTS, help="by default, all")
    parser.add_argument("--keep", type=Path, help="a folder for the searches, which may be reused")
    parser.add_argument("--budget", type=int, help="seconds for each search")
    tuned = parser.add_argument_group("tuned")
    tuned.add_argument("--tasks", nargs="+", choices=TUNINGS, default=list(TUNINGS))
    tuned.add_argument("--rounds", type=int, default=5)
    tuned.add_argument("--steps", type=int, default=1000)
    jobs = parser.add_argument_group("jobs")
    jobs.add_argument("--jobs", nargs="+", choices=JOBS, default=list(JOBS))
    jobs.add_argument("--device", default="cpu")
    jobs.add_argument("--size", choices=("small", "full"), help="by default, small on a CPU")
    jobs.add_argument("--unsafe", action="store_true")
    parser.add_argument_group("null").add_argument("--runs", type=int, default=20)
    return parser.parse_args()


PARTS = {"tuned": measure_tuned, "jobs": measure_jobs, "null": measure_null}


def main() -> None:
    args = parse_arguments()
    if args.device == "cpu":  # The small jobs are sized for one core.
        os.environ.setdefault("OMP_NUM_THREADS", "1")
    with tempfile.TemporaryDirectory() as temporary:
        for part in [args.part] if args.part else PARTS:
            folder = (args.keep or Path(temporary)).resolve() / part
            folder.mkdir(parents=True, exist_ok=True)
            PARTS[part](folder, args)


if __name__ == "__main__":
    main()
