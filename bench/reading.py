"""How fast `report --format json` reads large logs, beside `wc -l` and tlparse.

    reading.py [CASE...]

The inputs take up to 4 GB in the temporary folder, one case at a time.
"""

from __future__ import annotations

import resource
import sys
import tempfile
from pathlib import Path

from inputs import write_console, write_ranks, write_tiny_compiles, write_trace
from timing import Command, Timing, interleaved, program

GIGABYTE = 10**9


def report(path: Path, *options: str) -> Command:
    return [program(), "report", "--format", "json", path, *options]


def tlparse(log: Path) -> Command:
    return ["tlparse", "--plain-text", "--no-browser", "--overwrite", "-o", log.parent / "tl", log]


def show(what: str, ours: Timing, other: str, theirs: Timing) -> None:
    ratio = ours.seconds / theirs.seconds
    relation = f"{ratio:.1f}x as long as" if ratio >= 1 else f"{1 / ratio:.1f}x faster than"
    print(f"{what}: {ours}; {relation} {other} ({theirs})", flush=True)


def trace(folder: Path) -> None:
    log = write_trace(folder / "trace.log", GIGABYTE)
    times = interleaved(
        {"ours": report(log), "wc": ["wc", "-l", log], "one": report(log, "--threads", "1")}
    )
    show("1 GB trace", times["ours"], "wc -l", times["wc"])
    show("1 GB trace", times["ours"], "one thread", times["one"])


def peer(folder: Path) -> None:
    for label, size, rounds in (("1 GB", GIGABYTE, 1), ("1 MB", 10**6, 9)):
        case = "varying_length_inductor_cold" if size == GIGABYTE else "recompile_limit"
        log = write_trace(folder / "trace.log", size, case)
        times = interleaved({"ours": report(log), "tlparse": tlparse(log)}, rounds)
        show(f"{label} trace", times["ours"], "tlparse --plain-text", times["tlparse"])


def dense(folder: Path) -> None:
    many = write_tiny_compiles(folder / "many.log", 10_000)
    few = write_tiny_compiles(folder / "few.log", 1_000)
    times = interleaved({"many": report(many), "few": report(few), "wc": ["wc", "-l", many]})
    show("10,000 tiny compiles", times["many"], "wc -l", times["wc"])
    show("10,000 tiny compiles", times["many"], "1,000", times["few"])


def ranks(folder: Path) -> None:
    logs = write_ranks(folder / "ranks", 1024)
    resource.setrlimit(resource.RLIMIT_NOFILE, (64, resource.getrlimit(resource.RLIMIT_NOFILE)[1]))
    times = interleaved({"ours": report(folder / "ranks"), "wc": ["wc", "-l", *logs]}, 3)
    show("1,024 ranks, 64 open files", times["ours"], "wc -l", times["wc"])


def console(folder: Path) -> None:
    log = write_console(folder / "console.log", GIGABYTE)
    times = interleaved({"ours": report(log), "wc": ["wc", "-l", log]})
    show("1 GB console log", times["ours"], "wc -l", times["wc"])


def main() -> None:
    cases = {case.__name__: case for case in (trace, peer, dense, console, ranks)}
    for name in sys.argv[1:] or cases:
        if name not in cases:
            sys.exit(f"There is no case '{name}'. The cases are: {', '.join(cases)}.")
        with tempfile.TemporaryDirectory() as folder:
            cases[name](Path(folder))


if __name__ == "__main__":
    main()
