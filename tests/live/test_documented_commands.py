"""Runs each page's `sh` blocks as they stand, on a small job and its logs.

A block that cannot run here follows a comment `<!-- not run: WHY -->`; its flags are still checked.
"""

import functools
import gzip
import os
import re
import shutil
from pathlib import Path

import pytest

from live.recordings import JOBS, free_port
from support import FIXTURES, JOB_PYTHON, ROOT, compilescope, execute, program, unpacked

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"(<!-- not run: .+ -->\n+)?```sh\n((?:.*\n)+?)```")
CONSOLE_LOG = FIXTURES / "console" / "requires-grad.log"


def script_of(page):
    return "".join(block for excuse, block in BLOCK.findall(page.read_text()) if not excuse)


def save_report(path, rank):
    (log,) = unpacked("2.13", "sharded_hooks_stage3").rglob(f"*rank_{rank}*.log")
    compilescope("report", log, "--format", "json", "-o", path)


def save_profile(path):
    plain = path.with_suffix("")
    environment = {"PROFILE": plain, "TORCH_TRACE": path.parent / "logs"}
    execute(JOB_PYTHON, JOBS / "documented.py", env=environment)
    path.write_bytes(gzip.compress(plain.read_bytes()))


# The files that the pages take for granted, by the words that show that a page needs one.
GIVEN = {
    "train.py": lambda folder: shutil.copy(JOBS / "documented.py", folder / "train.py"),
    "slurm-81234.out": lambda folder: shutil.copy(CONSOLE_LOG, folder / "slurm-81234.out"),
    "ci-artifact.zip": lambda folder: shutil.make_archive(
        folder / "ci-artifact", "zip", unpacked("2.13", "moe_routing")
    ),
    "node0.json": lambda folder: save_report(folder / "node0.json", 0),
    "node1.json": lambda folder: save_report(folder / "node1.json", 1),
    "profile.json.gz": lambda folder: save_profile(folder / "profile.json.gz"),
    "show logs": lambda folder: shutil.copytree(
        unpacked("2.13", "varying_length_inductor_cold"), folder / "logs"
    ),
}


@pytest.mark.parametrize("page", [*filter(script_of, PAGES)], ids=lambda page: page.stem)
def test_a_pages_commands_succeed(page, tmp_path):
    script = script_of(page)
    for words, provide in GIVEN.items():
        if words in script:
            provide(tmp_path)
    environment = {
        "PATH": f"{program().parent}:{Path(JOB_PYTHON).parent}:{os.environ['PATH']}",
        "BROWSER": "true",
        "PET_MASTER_ADDR": "127.0.0.1",
        "PET_MASTER_PORT": free_port(),
    }

    result = execute("bash", "-euo", "pipefail", "-c", script, cwd=tmp_path, env=environment)

    assert "Traceback" not in result.stderr


@functools.cache
def flags_of(command):
    return set(re.findall(r"--[a-z-]+", compilescope(command, "--help").stdout))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_every_flag_that_a_page_shows_exists(page):
    commands = re.findall(r"^  ([a-z]+)  ", compilescope("--help").stdout, re.MULTILINE)
    assert {"run", "report", "fix"} <= set(commands)
    uses = re.findall(rf"compilescope ({'|'.join(commands)})( [^`|#\n]*)", page.read_text())
    for command, arguments in uses:
        own_arguments = arguments.partition(" -- ")[0]
        assert set(re.findall(r"--[a-z][a-z-]+", own_arguments)) <= flags_of(command)
