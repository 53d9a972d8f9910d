"""Runs the cases of this folder on a GPU, and prints each one's result, seconds and figures.

    COMPILESCOPE_JOB_PYTHON=/path/to/python-with-cuda ./dev gpu
    ./dev gpu --device cpu    # CUDA-only cases are shown as skipped

It exits with 1 if a case failed or had no time left, and with 2 if it could not start. Part 1 runs
its cases side by side. Part 2 times things, one case at a time.

For a machine that cannot build, run `./dev gpu bundle` first. That machine needs Linux with the
builder's processor, a C library that is no older, Python 3.10 with PyTorch and transformers, and
Triton's C compiler, but no network. There, run `./dev gpu` in a checkout that has build/gpu-check
and no build, or else `python3 gpu-check/tests/gpu/check.py`. If the parts ran on different
machines, put their part-N.jsonl files in one folder, and give --table.
"""

import argparse
import contextlib
import os
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import table

ROOT = Path(__file__).resolve().parents[2]
# Cases that time something get the device to themselves; the others run side by side.
PARTS = {1: "not timed", 2: "timed"}
MINUTES_A_PART = {"cuda": 9, "cpu": 60}
MOST_WORKERS = 12
SECONDS_TO_STOP = 15
DESCRIBE_MACHINE = """
import sys, torch
name = "CPU" if sys.argv[1] == "cpu" else torch.cuda.get_device_name()
print(f"{name}, torch {torch.__version__}, Python {sys.version.split()[0]}")
"""


def parse_arguments():
    parser = argparse.ArgumentParser(
        prog="./dev gpu", description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("--device", choices=("cuda", "cpu"), default="cuda")
    add("--part", type=int, choices=PARTS, help="run only this part, and keep the other's rows")
    add("--quick", action="store_true", help="only the cases that CI runs")
    add("-k", default="", metavar="WORDS", help="only the cases that match, as in pytest")
    add("--results", type=Path, default=ROOT.parent / "gpu-results", metavar="DIR")
    add("--table", action="store_true", help="run nothing, and print the results so far")
    add("--minutes", type=float, help="the time for each part: 9, or 60 on a CPU")
    add("--workers", type=int, default=min(MOST_WORKERS, max(1, os.cpu_count() * 3 // 4)))
    return parser.parse_args()


def fail(problem):
    print(f"gpu check: {problem}", file=sys.stderr)
    sys.exit(2)


def output_of(command, problem, statuses=(0,)):
    try:
        result = subprocess.run(command, capture_output=True, text=True, cwd=ROOT, check=False)
    except OSError as error:
        fail(f"{problem}\n{error}")
    if result.returncode not in statuses:
        fail("\n".join([problem, *(result.stdout + result.stderr).strip().splitlines()[-10:]]))
    return result.stdout.strip()


def describe_machine(device):
    version = output_of(
        [os.environ["COMPILESCOPE_PROGRAM"], "--version"],
        "the program does not start. Run ./dev gpu bundle on a system no newer than this one.",
    )
    torch = output_of(
        [os.environ.get("COMPILESCOPE_JOB_PYTHON", sys.executable), "-c", DESCRIBE_MACHINE, device],
        f"this Python has no PyTorch that computes on {device}. Name one that has in "
        "COMPILESCOPE_JOB_PYTHON" + (", or give --device cpu." if device == "cuda" else "."),
    )
    return f"{torch}, {version}"


def run_for(command, seconds, log):
    with log.open("w") as output:
        process = subprocess.Popen(
            command, cwd=ROOT, stdout=output, stderr=subprocess.STDOUT, start_new_session=True
        )
    try:
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.wait(seconds)
    finally:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGINT)
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(SECONDS_TO_STOP)
            os.killpg(process.pid, signal.SIGKILL)


def run_part(part, machine, args):
    marks = PARTS[part] + (" and not slow" if args.quick else "")
    pytest = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", "-p", "xdist.plugin"]
    pytest += ["tests/gpu", "-m", marks, "-k", args.k]
    listing = output_of([*pytest, "--collect-only"], "the cases cannot be loaded.", (0, 5))
    cases = [line for line in listing.splitlines() if ".py::test_" in line]
    rows, log = (args.results / f"part-{part}.{ending}" for ending in ("jsonl", "log"))
    table.begin_part(rows, machine, cases)
    if not cases:
        return
    workers = args.workers if part == 1 else 1
    os.environ[table.ROWS_VARIABLE] = str(rows)
    if args.device == "cuda":
        os.environ["TORCHINDUCTOR_COMPILE_THREADS"] = str(max(1, os.cpu_count() // workers))
    if workers > 1:
        pytest += ["--numprocesses", str(workers), "--dist", "worksteal"]
    print(f"Part {part}: {len(cases)} cases. Their output goes to {log}", file=sys.stderr)
    run_for([*pytest, "-p", "gpu.table"], (args.minutes or MINUTES_A_PART[args.device]) * 60, log)


def run_parts(args):
    os.environ.setdefault("COMPILESCOPE_PROGRAM", str(ROOT / "bin" / "compilescope"))
    os.environ["COMPILESCOPE_DEVICE"] = args.device
    os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    os.environ.pop("PYTEST_XDIST_WORKER", None)
    folders = [ROOT / "packages", ROOT / "tests", *filter(None, [os.environ.get("PYTHONPATH")])]
    os.environ["PYTHONPATH"] = os.pathsep.join(map(str, folders))
    machine = describe_machine(args.device)
    args.results.mkdir(parents=True, exist_ok=True)
    parts = [args.part] if args.part else PARTS
    for part in parts:
        (args.results / f"part-{part}.jsonl").unlink(missing_ok=True)
    with (
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as cache,
        contextlib.suppress(KeyboardInterrupt),
    ):
        os.environ.setdefault("TORCHINDUCTOR_CACHE_DIR", cache)  # One for all workers.
        for part in parts:
            run_part(part, machine, args)


def main():
    args = parse_arguments()
    args.results = args.results.resolve()
    if not args.table:
        run_parts(args)
    heading, rows = "", []
    for part in PARTS:
        path = args.results / f"part-{part}.jsonl"
        machine, own_rows = table.read_part(path) if path.exists() else (table.NOT_RUN, [])
        heading += f"- Part {part}: {machine}\n"
        rows += own_rows
    if not rows:
        fail(f"{args.results} holds no case. Check -k, or name another folder with --results.")
    text = f"{heading}\n{table.markdown(rows)}"
    (args.results / "table.md").write_text(text)
    print(text, end="")
    sys.exit(0 if all(row.result in ("passed", "skipped") for row in rows) else 1)


if __name__ == "__main__":
    main()
