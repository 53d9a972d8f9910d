"""Runs clang-tidy on the files that changed since they last passed, a folder's as one unit."""

import argparse
import os
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from includes import ROOT
from stamps import Stamp

# readability-redundant-preprocessor sees these only in the main file.
NEEDS_TO_BE_MAIN = re.compile(r"^\s*#\s*if", re.MULTILINE)
USING = re.compile(r"^\s*using [\w:]+::(\w+);", re.MULTILINE)
# Its version is a definition on its own command line.
VERSION_SOURCE = ROOT / "src" / "base" / "version.cpp"


def configuration_of(path: Path) -> bytes:
    files = [folder / ".clang-tidy" for folder in path.parents if folder.is_relative_to(ROOT)]
    return b"".join(file.read_bytes() for file in files if file.exists())


def may_have_unused_using(text: str) -> bool:
    """misc-unused-using-decls, too, looks only at the main file."""
    code = re.sub(r"//.*", "", USING.sub("", text))
    return any(not re.search(rf"(?<![\w:]){name}\b", code) for name in USING.findall(text))


def units_of(paths: list[Path]) -> list[list[Path]]:
    """The largest first, so that the cores finish together."""
    units: dict[Path, list[Path]] = {}
    for path in sorted(paths):
        text = path.read_text("utf-8")
        is_alone = (
            path == VERSION_SOURCE or NEEDS_TO_BE_MAIN.search(text) or may_have_unused_using(text)
        )
        units.setdefault(path if is_alone else path.parent, []).append(path)
    return sorted(units.values(), key=len, reverse=True)


def passes(unit: list[Path], build: Path) -> bool:
    # The last file lends the unit its flags, and its folder's .clang-tidy.
    *included, last = unit
    with tempfile.NamedTemporaryFile("w", encoding="utf-8", suffix=".h") as header:
        header.writelines(f'#include "{path}"  // NOLINT(*-include)\n' for path in included)
        header.flush()
        options = ["--quiet", f"-p={build}", f"--extra-arg-before=--include={header.name}"]
        result = subprocess.run(
            ["clang-tidy", *options, last], capture_output=True, text=True, check=False
        )
    if result.returncode != 0:
        print(result.stdout or result.stderr, end="", flush=True)
    return result.returncode == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path)
    parser.add_argument("--build", type=Path, required=True, help="holds compile_commands.json")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    args = parser.parse_args()

    version = subprocess.check_output(["clang-tidy", "--version"])
    stamps = {
        path: Stamp(args.build / "tidy-passed", path, version + configuration_of(path))
        for path in map(Path.resolve, args.files)
    }
    units = units_of([path for path, stamp in stamps.items() if not stamp.exists()])

    def check(unit: list[Path]) -> bool:
        if has_passed := passes(unit, args.build):
            for path in unit:
                stamps[path].leave()
        return has_passed

    with ThreadPoolExecutor(args.jobs) as pool:
        failures = list(pool.map(check, units)).count(False)
    print(f"clang-tidy: {failures} of {len(units)} changed units have findings")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
