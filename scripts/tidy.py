"""Runs clang-tidy on every core, leaving out the files that passed before and have not changed."""

import argparse
import hashlib
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from includes import ROOT, with_headers


def fingerprint(path: Path, version: bytes) -> str:
    digest = hashlib.sha256(version)
    for part in [ROOT / ".clang-tidy", *sorted(with_headers(path))]:
        digest.update(part.read_bytes())
    return digest.hexdigest()


def passes(path: Path, build: Path, stamp: Path) -> bool:
    if stamp.exists():
        return True
    result = subprocess.run(
        ["clang-tidy", "--quiet", "-p", build, path], capture_output=True, text=True, check=False
    )
    if result.returncode == 0:
        stamp.touch()
    else:
        print(result.stdout or result.stderr, end="", flush=True)
    return result.returncode == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path)
    parser.add_argument("--build", type=Path, required=True, help="holds compile_commands.json")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    args = parser.parse_args()

    version = subprocess.check_output(["clang-tidy", "--version"])
    stamps = args.build / "tidy-passed"
    stamps.mkdir(exist_ok=True)

    def check(path: Path) -> bool:
        return passes(path, args.build, stamps / fingerprint(path.resolve(), version))

    with ThreadPoolExecutor(args.jobs) as pool:
        failures = list(pool.map(check, args.files)).count(False)
    print(f"clang-tidy: {failures} of {len(args.files)} files have findings")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
