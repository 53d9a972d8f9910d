"""Runs each page's commands as they stand, and compares what they print with what it shows.

tests/manual.py describes the blocks.
"""

import gzip
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from live.recordings import JOBS, free_port
from manual import PAGES, blocks_of, is_shown_truly
from support import (
    EXAMPLES,
    FIXTURES,
    JOB_PYTHON,
    ROOT,
    compilescope,
    execute,
    job_torch_version,
    program,
    unpacked,
)

SHOWN_TORCH_VERSION = (2, 13)


def save_report(path, rank):
    (log,) = unpacked("2.13", "sharded_hooks_stage2_skew").rglob(f"*rank_{rank}*.log")
    compilescope("report", log, "--format", "json", "-o", path)


def save_profile(path):
    plain = path.with_suffix("")
    environment = {"PROFILE": plain, "TORCH_TRACE": path.parent / "logs"}
    execute(JOB_PYTHON, JOBS / "documented.py", env=environment)
    path.write_bytes(gzip.compress(plain.read_bytes()))


def copy_recording(case, path):
    shutil.copytree(unpacked("2.13", case), path)


def copy_starts(folder):
    execute(
        "tar",
        "--zstd",
        "-xf",
        FIXTURES / "restarts" / "2.13.tar.zst",
        "-C",
        folder,
        "./cold",
        "./threads",
    )
    (folder / "cold").rename(folder / "first")
    (folder / "threads").rename(folder / "second")


def copy_console_log(case, path):
    shutil.copy(FIXTURES / "console" / f"{case}.log", path)


# The files that the pages take for granted, by the words that show that a page needs one.
GIVEN = {
    "examples/": lambda folder: shutil.copytree(EXAMPLES, folder / "examples"),
    " train.py": lambda folder: shutil.copy(JOBS / "documented.py", folder / "train.py"),
    "train.log": lambda folder: copy_console_log("item-two-ranks", folder / "train.log"),
    "slurm-81234.out": lambda folder: copy_console_log("vllm-lcuda", folder / "slurm-81234.out"),
    "node0.json": lambda folder: save_report(folder / "node0.json", 0),
    "node1.json": lambda folder: save_report(folder / "node1.json", 1),
    "profile.json.gz": lambda folder: save_profile(folder / "profile.json.gz"),
    "report logs": lambda folder: copy_recording("varying_length_inductor_cold", folder / "logs"),
    "check before": lambda folder: copy_recording("varying_length_packed", folder / "before"),
    "check after": lambda folder: copy_recording("varying_length", folder / "after"),
    "=zero2": lambda folder: copy_recording("sharded_hooks_stage2", folder / "zero2"),
    "=zero3": lambda folder: copy_recording("sharded_hooks_stage3", folder / "zero3"),
    "diff first second": copy_starts,
}


def commands_of(page, marks):
    blocks = [block for block in blocks_of(page) if block.mark in marks]
    return [command for block in blocks for command in block.commands()]


def cases():
    for page in PAGES:
        quick, everything = commands_of(page, [""]), commands_of(page, ["", "slow"])
        if quick:
            yield pytest.param(page, quick, id=page.stem)
        if everything != quick:
            yield pytest.param(page, everything, id=f"{page.stem}-whole", marks=pytest.mark.slow)


def prepare(folder, page, commands):
    folder.mkdir()
    for words, provide in GIVEN.items():
        if any(words in command for command, _ in commands):
            provide(folder)
    for block in blocks_of(page):
        if block.mark.startswith("file: "):
            (folder / block.mark.removeprefix("file: ")).write_text(block.text)


@pytest.mark.parametrize(("page", "commands"), list(cases()))
def test_a_pages_commands_print_what_it_shows(page, commands, tmp_path):
    folder = tmp_path / "project"
    prepare(folder, page, commands)
    environment = {
        "PATH": f"{program().parent}:{Path(JOB_PYTHON).parent}:{os.environ['PATH']}",
        "BROWSER": "true",
        "PET_MASTER_ADDR": "127.0.0.1",
        "PET_MASTER_PORT": free_port(),
        "TORCHINDUCTOR_CACHE_DIR": tmp_path / "cache",
    }
    if any(command.startswith("pytest") for command, _ in commands):
        if job_torch_version() != SHOWN_TORCH_VERSION:
            pytest.skip("the environments of other PyTorch versions have no pytest")
        environment["PYTHONPATH"] = ROOT / "python"
        environment["PYTEST_ADDOPTS"] = "-p compilescope.pytest_plugin"
        environment["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = 1

    for command, shown in commands:
        status = re.search(r"# exits with (\d+)$", command)
        printed = execute(
            *("bash", "-euo", "pipefail", "-c", command),
            status=int(status[1]) if status else 0,
            cwd=folder,
            env=environment,
            capture_output=False,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        ).stdout
        print(f"$ {command}\n{printed}")

        assert "Traceback" not in printed
        if shown is not None and job_torch_version() == SHOWN_TORCH_VERSION:
            assert is_shown_truly(shown, printed), f"{page.name} shows:\n{shown}"
