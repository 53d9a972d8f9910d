"""Runs `compilescope fix` in a folder of its own, and reads what it leaves."""

import shutil
from dataclasses import dataclass
from pathlib import Path

import pytest

from live.recordings import JOBS
from schemas import parse_as
from support import JOB_PYTHON, compilescope, job_torch_version

CASES = JOBS / "fix_cases.py"
recent = pytest.mark.skipif(
    job_torch_version() < (2, 13), reason="the outcome is that of torch 2.13"
)


@dataclass
class Fix:
    folder: Path
    text: str
    progress: str
    json: dict

    @property
    def compiles(self):
        return tuple(self.json[side]["totals"]["compiles"] for side in ("before", "after"))

    @property
    def kept(self):
        return [remedy["id"].partition(":")[0] for remedy in self.json["remedies"]]

    @property
    def verdicts(self):
        return {tuple(trial["remedies"]): trial["verdict"] for trial in self.json["trials"]}

    def output(self, run):
        return (self.folder / "out" / "runs" / str(run) / "output.txt").read_text()

    def assert_proved(self):
        assert self.json["results"]["agreement"] == "same", self.text
        assert self.json["patch"]["proof"] == "passed", self.text

    def assert_no_patch(self):
        assert (self.kept, self.json["patch"]) == ([], None), self.text
        assert self.json["after"] == self.json["before"]
        assert not (self.folder / "out" / "fix.patch").exists()


def fix_command(folder, *command, flags=(), **options):
    result = compilescope("fix", "-o", "out", *flags, "--", *command, cwd=folder, **options)
    saved = parse_as("fix", (folder / "out" / "fix.json").read_text())
    return Fix(folder, " ".join(result.stdout.split()), result.stderr, saved)


def fix(folder, script, *arguments, flags=(), launcher=(JOB_PYTHON,), name=None, **options):
    """On a copy of `script`."""
    shutil.copy(script, folder)
    result = fix_command(folder, *launcher, name or script.name, *arguments, flags=flags, **options)
    if "--apply" not in flags:
        assert (folder / script.name).read_bytes() == script.read_bytes()
    return result
