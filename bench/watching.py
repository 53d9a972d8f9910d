"""What a long run costs to record and to watch. It needs Linux.

    watching.py [STEPS]

A job of a million steps runs under `run` and `watch`. An event's delay counts from the return of
the call that compiled. Then `watch` follows traces of two sizes, to which the same bytes are added.
"""

from __future__ import annotations

import json
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from pathlib import Path

from inputs import recorded, renumbered
from timing import job_python, program

JOB = Path(__file__).parent / "jobs" / "long_run.py"
RECOMPILES = 7  # One more would hit PyTorch's limit.
IDLE_SECONDS = 20
ADDED_COPIES = 10


def start_watch(path: Path) -> subprocess.Popen[bytes]:
    command: list[str | Path] = [program(), "watch", path, "--format", "json"]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)


def cpu_seconds(pid: int) -> float:
    return int(Path(f"/proc/{pid}/schedstat").read_text().split()[0]) / 1e9


def bytes_read(pid: int) -> int:
    return int(Path(f"/proc/{pid}/io").read_text().split()[1])


def late_arrivals(watch: subprocess.Popen[bytes]) -> list[float]:
    return [time.time() for line in watch.stdout or () if b'"late-compile"' in line]


def measure_job(folder: Path, steps: int) -> None:
    job = [job_python(), str(JOB), str(steps), str(RECOMPILES), str(IDLE_SECONDS)]
    command: list[str | Path] = [program(), "run", "-o", folder, "--", *job]
    with (
        start_watch(folder) as watch,
        subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as run,
        ThreadPoolExecutor() as pool,
    ):
        arrivals = pool.submit(late_arrivals, watch)
        compiled = []
        for facts in (json.loads(line) for line in run.stdout or () if line.startswith(b"{")):
            if "step" in facts:
                print(f"peak memory at step {facts['step']:,}: {facts['peak_kilobytes']:,} kB")
            elif "compiled_at" in facts:
                compiled.append(facts["compiled_at"])
            else:
                time.sleep(2)
                before = cpu_seconds(watch.pid)
                time.sleep(IDLE_SECONDS - 4)
                share = (cpu_seconds(watch.pid) - before) / (IDLE_SECONDS - 4)
                print(f"watching an idle job: {share:.2%} of a core")
    delays = [told - ended for told, ended in zip(arrivals.result(), compiled, strict=True)]
    print(f"delay of an event: median {statistics.median(delays):.2f} s, most {max(delays):.2f} s")
    for pattern in ("part-0/recorder-*", "part-0/dedicated_log*", "report.json"):
        size = sum(path.stat().st_size for path in folder.glob(pattern))
        print(f"{pattern}: {size / 1000:,.0f} kB")


def measure_growth(log: Path, copies: int) -> None:
    trace = recorded("varying_length_inductor_cold")
    compiles = trace.count(b'{"compilation_metrics"')
    pieces = renumbered(trace)
    with log.open("wb", buffering=0) as file:
        file.writelines(islice(pieces, copies))
        with start_watch(log) as watch:
            list(islice(watch.stdout or (), copies * compiles))
            size, cpu, read = file.tell(), cpu_seconds(watch.pid), bytes_read(watch.pid)
            for piece in islice(pieces, ADDED_COPIES):
                file.write(piece)
                list(islice(watch.stdout or (), compiles))
            cpu, read = cpu_seconds(watch.pid) - cpu, bytes_read(watch.pid) - read
            watch.kill()
        added = file.tell() - size
    print(
        f"after {size / 1e6:,.0f} MB and {copies * compiles:,} compiles, each "
        f"{added / ADDED_COPIES / 1e6:.1f} MB more: {cpu / ADDED_COPIES * 1000:.0f} ms of CPU, "
        f"{read / added:.2f} bytes read for each new one"
    )


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        measure_job(Path(folder) / "run", int(sys.argv[1]) if sys.argv[1:] else 1_000_000)
        for copies in (1, 250):
            measure_growth(Path(folder) / "dedicated_log.log", copies)


if __name__ == "__main__":
    main()
