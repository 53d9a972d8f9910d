"""How `diff` and `check --baseline` grow from 4,000 findings to 40,000, as a ratio.

    growth.py [FINDINGS]

Half of the functions have another name in the second run, so that nothing of theirs matches.
"""

# Measured on two shared x86-64 cores: `diff` takes 10.6 times as long for ten times the findings.

from __future__ import annotations

import subprocess
import sys
import tempfile
from pathlib import Path

from inputs import write_broken_functions
from timing import Command, interleaved, program


def commands(folder: Path, findings: int) -> dict[str, tuple[Command, int]]:
    """Each with its exit status."""
    old = write_broken_functions(folder / f"old{findings}.log", findings, renamed=0)
    new = write_broken_functions(folder / f"new{findings}.log", findings, renamed=findings // 2)
    baseline = ["--no-config", "--baseline", folder / f"{findings}.json"]
    subprocess.run([program(), "check", old, *baseline, "--update-baseline"], check=True)
    check = [program(), "check", new, *baseline]
    return {
        "diff": ([program(), "diff", old, new], 0),
        "check": (check, 1),
        **{f"check, {form}": ([*check, "-f", form], 1) for form in ("markdown", "json", "sarif")},
        "check, with a budget": ([*check, "--max-break-sites", "1"], 1),
        "check, with an ignore": ([*check, "--ignore-rule", "graph-break"], 0),
    }


def main() -> None:
    size = int(sys.argv[1]) if sys.argv[1:] else 4_000
    with tempfile.TemporaryDirectory() as folder:
        small, large = commands(Path(folder), size), commands(Path(folder), 10 * size)
        for name, (command, status) in small.items():
            times = interleaved({"small": command, "large": large[name][0]}, 3, status)
            ratio = times["large"].seconds / times["small"].seconds
            print(
                f"{name}: {ratio:.1f}x as long ({times['small']} to {times['large']})", flush=True
            )


if __name__ == "__main__":
    main()
