"""What the Python tests share: the program, the fixtures and the job's interpreter."""

import atexit
import functools
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
EXAMPLES = ROOT / "examples"
FIXTURES = ROOT / "tests" / "fixtures"
TRACES = FIXTURES / "traces"

# The interpreter of the jobs that live tests start, which may hold another PyTorch than ours.
JOB_PYTHON = os.environ.get("COMPILESCOPE_JOB_PYTHON", sys.executable)


@functools.cache
def program():
    """The program under test: $COMPILESCOPE_PROGRAM, else the one built last."""
    if chosen := os.environ.get("COMPILESCOPE_PROGRAM"):
        return Path(chosen).resolve()
    built = list(ROOT.glob("build/*/compilescope"))
    if not built:
        pytest.exit("The program is not built: run ./dev build.", returncode=2)
    return max(built, key=lambda path: path.stat().st_mtime)


def execute(*command, status=0, env=None, **options):
    """Runs a command, and fails the test unless it exits with `status` (None takes any).

    `env` is laid over our environment; a value of None unsets. Other options go to subprocess.run.
    """
    merged = {**os.environ, **(env or {})}
    defaults = {"encoding": "utf-8", "errors": "replace", "timeout": 900, "capture_output": True}
    if "input" not in options:
        defaults["stdin"] = subprocess.DEVNULL
    result = subprocess.run(
        [str(word) for word in command],
        env={name: str(value) for name, value in merged.items() if value is not None},
        check=False,
        **(defaults | options),
    )
    if status is not None and result.returncode != status:
        pytest.fail(
            f"{result.args} exited with {result.returncode}, not {status}\n"
            f"--- stdout\n{result.stdout}\n--- stderr\n{result.stderr}"
        )
    return result


def compilescope(*args, **options):
    """Runs the program. Takes the options of `execute`."""
    return execute(program(), *args, **options)


def report_of(*args, **options):
    """The parsed JSON report of some paths, which flags may follow."""
    return json.loads(compilescope("report", "--format", "json", *args, **options).stdout)


def wait_until(holds):
    deadline = time.monotonic() + 60
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def line_of(script, text):
    """The number of the one line that holds `text`. A bare name is that of an example."""
    lines = (EXAMPLES / script).read_text().splitlines()
    (number,) = (number for number, line in enumerate(lines, 1) if text in line)
    return number


def line_marked(script, mark):
    """The number of the first line that ends in the comment `# MARK`."""
    lines = script.read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if line.endswith(f"# {mark}"))


def archive(version, case):
    """A recorded run, as an archive that the program reads directly."""
    path = TRACES / version / f"{case}.tar.zst"
    assert path.is_file(), f"no such fixture: {path}"
    return path


def recorded_cases():
    """Every (torch version, case) that has an archive."""
    return sorted(
        (path.parent.name, path.name.removesuffix(".tar.zst"))
        for path in TRACES.glob("*/*.tar.zst")
    )


@functools.cache
def unpacked(version, case):
    """A folder with the files of a recorded run. Tests share it: copy it before changing it."""
    parent = Path(tempfile.mkdtemp(prefix="compilescope-fixture-"))
    atexit.register(shutil.rmtree, parent, ignore_errors=True)
    folder = parent / case
    folder.mkdir()
    execute("tar", "--zstd", "-xf", archive(version, case), "-C", folder)
    return folder / case if (folder / case).is_dir() else folder


def truths(version, case):
    """PyTorch's own counters for a recorded run, one entry for each rank."""
    paths = sorted(unpacked(version, case).rglob("truth*.json"))
    return [json.loads(path.read_text()) for path in paths]


def public(relative=""):
    """A path among other projects' test files. Skips the test where they are absent."""
    base = Path(os.environ.get("COMPILESCOPE_PUBLIC_LOGS", ROOT.parent / "shared" / "public"))
    if not (base / relative).exists():
        pytest.skip(f"other projects' logs are not at {base}")
    return base / relative


@functools.cache
def job_torch_version():
    """The (major, minor) version of the PyTorch that jobs run under."""
    code = "from importlib.metadata import version; print(version('torch'))"
    major, minor = execute(JOB_PYTHON, "-c", code).stdout.split(".")[:2]
    return int(major), int(minor)
