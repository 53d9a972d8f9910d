"""Reads a large profile, made by repeating a real one, beside `wc -l` and Python's `json.load`."""

# Measured on two shared x86-64 cores: a 1 GB profile takes 3.1 s and 55 MB. `json.load` takes 12
# times as long, and 5 GB.

from __future__ import annotations

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

from timing import interleaved, program

SCRIPT = Path(__file__).resolve().parent.parent / "examples" / "subclass_overhead.py"
# It leaves without freeing what it loaded, which would take seconds more.
LOAD = "import json, os, sys; trace = json.load(open(sys.argv[1])); os._exit(0)"


def repeat(profile: Path, target: Path, size: float) -> None:
    events = [e for e in json.loads(profile.read_text())["traceEvents"] if e["ph"] == "X"]
    times = [event.pop("ts") for event in events]
    period = max(times) - min(times) + 1e5
    rests = [json.dumps(event)[1:] for event in events]
    with target.open("w") as file:
        file.write('{"schemaVersion": 1, "traceEvents": [\n')
        shift = 0.0
        while file.tell() < size:
            lines = zip(times, rests, strict=True)
            file.write("".join(f'{{"ts": {time + shift:.3f}, {rest},\n' for time, rest in lines))
            shift += period
        file.write("{}]}\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gigabytes", type=float, default=1)
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()

    with tempfile.TemporaryDirectory() as folder:
        small, large = Path(folder) / "small.json", Path(folder) / "large.json"
        subprocess.run(
            [sys.executable, SCRIPT, "--profile", small], check=True, capture_output=True
        )
        repeat(small, large, args.gigabytes * 1e9)
        commands = {
            "compilescope": [program(), "report", large],
            "wc -l": ["wc", "-l", large],
            "json.load": [sys.executable, "-c", LOAD, large],
        }
        timings = interleaved(commands, args.rounds)
        for name, timing in timings.items():
            print(f"{name:14}{timing}; {timing.seconds / timings['compilescope'].seconds:.1f}x")


if __name__ == "__main__":
    main()
