"""The time and memory that it takes to refuse an input past each limit of `report --help`.

    limits.py [CASE...]

The inputs take up to 1.2 GB in the temporary folder, one case at a time.
"""

# Measured on two shared x86-64 cores: each input is refused within 3 s and 120 MB.

from __future__ import annotations

import gzip
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from itertools import islice, repeat
from pathlib import Path

from inputs import broken_functions, recorded
from timing import program, time_once

MEGABYTE = 1 << 20
PREFIX = b"V0412 08:15:02.%06d 4821 torch/_dynamo/guards.py:5152] [%d/1] [__recompiles] "
RECOMPILE = (
    b"Recompiling function forward in /srv/project/net.py:12\n",
    b"    triggered by the following guard failure(s):\n",
    b"    - 0/0: tensor 'x' size mismatch at index 0. expected 4, actual 8\n",
)


def messages() -> Iterator[bytes]:
    thousand = b"".join(PREFIX % (n, n) + line for n in range(1000) for line in RECOMPILE)
    return repeat(thousand, 2100)


def report() -> Iterator[bytes]:
    yield b'{"schema": 1, "totals": {}, "ranks": ['
    yield from repeat(b"".join(b'{"rank": %9d},\n' % n for n in range(50_000)), 1100)


def long_record() -> Iterator[bytes]:
    yield recorded("cascade")
    yield from repeat(b"\t" + b"x" * MEGABYTE + b"\n", 100)


def bomb() -> Iterator[bytes]:
    header, compile_ = islice(broken_functions(0), 2)
    yield header
    yield from repeat(compile_ * (MEGABYTE // len(compile_) + 1), 1200)


def nested() -> Iterator[bytes]:
    content = recorded("cascade")
    for _ in range(9):
        content = gzip.compress(content, 1)
    yield content


def write(path: Path, pieces: Iterable[bytes]) -> None:
    """Compressed, if the name says so."""
    command = ["zstd", "-q"] if path.suffix == ".zst" else ["cat"]
    with (
        path.open("wb") as file,
        subprocess.Popen(command, stdin=subprocess.PIPE, stdout=file) as writer,
    ):
        writer.stdin.writelines(pieces)


CASES: dict[str, Callable[[], Iterator[bytes]]] = {
    "messages.log": messages,
    "messages.log.zst": messages,
    "report.json": report,
    "report.json.zst": report,
    "record.log": long_record,
    "bomb.log.zst": bomb,
    "nested.gz": nested,
}


def main() -> None:
    for name in sys.argv[1:] or CASES:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / name
            write(path, CASES[name]())
            timing = time_once([program(), "report", path], status=2)
            print(f"{name}: refused after {timing}", flush=True)


if __name__ == "__main__":
    main()
