"""Finds and calls the native program, which makes every decision."""

from __future__ import annotations

import os
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path

CHECK_FAILED = 1


class CompilescopeError(Exception):
    """The logs are missing or unusable. The message says why, and what to do."""


def find_program() -> str:
    """Prefers the program that was installed with this package, as the two share a version."""
    found = os.environ.get("COMPILESCOPE_PROGRAM") or _installed_program()
    if found := shutil.which(found or "compilescope"):
        return str(Path(found).absolute())
    raise CompilescopeError(
        "The compilescope program was not found. "
        "Install the package again, or set COMPILESCOPE_PROGRAM to the program's path."
    )


def _installed_program() -> str | None:
    from importlib import metadata  # Slow to import, and most importers never need it.

    packages = Path(__file__).parent.parent
    candidates = [packages / "bin" / "compilescope"]  # As laid out by `pip install --target`.
    for distribution in metadata.distributions(name="compilescope", path=[str(packages)]):
        candidates += [
            packages / file for file in distribution.files or () if file.name == "compilescope"
        ]
    return next((str(path) for path in candidates if path.is_file()), None)


def call(
    arguments: Sequence[str], *, stdin: str = "", cwd: Path | None = None
) -> subprocess.CompletedProcess[str]:
    """Runs the program. Raises unless it gives a result, which a failed check also is."""
    result = subprocess.run(
        [find_program(), *arguments],
        input=stdin,
        cwd=cwd,
        # A library call must not write to the job summary, or annotate the build.
        env={name: value for name, value in os.environ.items() if name != "GITHUB_ACTIONS"},
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        check=False,
    )
    if result.returncode not in (0, CHECK_FAILED):
        raise CompilescopeError(
            result.stderr.strip() or f"compilescope ended with status {result.returncode}"
        )
    return result
