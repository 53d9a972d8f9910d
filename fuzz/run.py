"""Builds the fuzzer, seeds it from the test fixtures, and runs one or more targets.

    python fuzz/run.py trace console --seconds 600

It needs Clang, and the built program for the seeds of `saved`. An input that shows a fault is
written to fuzz/kept/<target>/, where the unit tests replay it: mend the fault and commit both.
"""

import argparse
import gzip
import io
import json
import os
import re
import subprocess
import sys
import tarfile
import zipfile
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
FIXTURES = ROOT / "tests" / "fixtures"
BUILD = ROOT / "build" / "fuzz"
SEED_BYTES = 6000
CASES = ("failures", "break_kinds", "guard_kinds", "sharded_hooks_stage3", "varying_length*cold")


def archives() -> list[Path]:
    return sorted(path for case in CASES for path in FIXTURES.glob(f"traces/*/{case}.tar.zst"))


def members(suffix: str) -> Iterator[bytes]:
    for path in archives():
        plain = subprocess.run(["zstd", "-dc", path], capture_output=True, check=True).stdout
        with tarfile.open(fileobj=io.BytesIO(plain)) as archive:
            for member in archive:
                if member.name.endswith(suffix) and (content := archive.extractfile(member)):
                    yield content.read()


def pieces(records: list[bytes], most: int = 12) -> Iterator[bytes]:
    """The first few runs of whole records that are each small enough to mutate quickly."""
    piece = b""
    for record in records:
        if len(piece) + len(record) > SEED_BYTES and piece:
            yield piece
            piece, most = b"", most - 1
            if most == 0:
                return
        piece += record[:SEED_BYTES]
    yield piece


def trace_records(log: bytes) -> list[bytes]:
    """Without the spans and configuration dumps that make up most of a trace."""
    log = re.sub(rb'"\w+_config": "(?:[^"\\]|\\.)*", |"\w+": null, ', b"", log)
    records = re.split(rb"(?m)^(?=V\d{4} )", log)
    return [record for record in records if b'] {"chromium_event"' not in record]


def trace_seeds() -> Iterator[bytes]:
    for log in members(".log"):
        yield from pieces(trace_records(log))


def pasted_logs() -> list[bytes]:
    return [path.read_bytes() for path in sorted(FIXTURES.glob("console/*.log"))]


def console_seeds() -> Iterator[bytes]:
    for log in members("console.txt"):
        yield from pieces(log.splitlines(keepends=True), most=4)
    trace = next(trace_seeds())
    for log in [*pasted_logs(), trace]:
        lines = log.decode(errors="replace").splitlines(keepends=True)
        yield log + b"\f" + trace
        yield "".join(json.dumps({"log": line}) + "\n" for line in lines).encode()
        for lead in ("2026-04-12T08:15:02.417Z stderr F ", " 7: \x1b[36m(Worker pid=4)\x1b[0m "):
            yield "".join(lead + line for line in lines).encode()


def saved_seeds() -> Iterator[bytes]:
    programs = filter(Path.is_file, ROOT.glob("build/*/compilescope"))
    built = max(programs, key=lambda path: path.stat().st_mtime)
    for log in [*pasted_logs(), *list(trace_seeds())[::6]]:
        command = [str(built), "report", "-", "--format", "json"]
        if report := subprocess.run(command, input=log, capture_output=True, check=False).stdout:
            evidence = json.loads(report)["saved_evidence"]
            yield json.dumps({"schema": 1, "saved_evidence": evidence}).encode()


def container_seeds() -> Iterator[bytes]:
    for log in pasted_logs()[:4]:
        tarred, zipped = io.BytesIO(), io.BytesIO()
        with tarfile.open(fileobj=tarred, mode="w") as tar:
            member = tarfile.TarInfo("日志/console.txt")
            member.size = len(log)
            tar.addfile(member, io.BytesIO(log))
        with zipfile.ZipFile(zipped, "w") as archive:
            archive.writestr("a.log", log, zipfile.ZIP_DEFLATED)
            archive.writestr("b.tar.gz", gzip.compress(tarred.getvalue()))
        for plain in (log, tarred.getvalue(), zipped.getvalue(), log.decode().encode("utf-16")):
            yield plain
            yield gzip.compress(plain)
            yield subprocess.run(
                ["zstd", "-c"], input=plain, capture_output=True, check=True
            ).stdout


SEEDS: dict[str, Callable[[], Iterable[bytes]]] = {
    "trace": trace_seeds,
    "console": console_seeds,
    "saved": saved_seeds,
    "containers": container_seeds,
    "recording": list,  # These three start from their kept inputs alone.
    "profile": list,
    "settings": list,
}


def build() -> None:
    compilers = ["-DCMAKE_CXX_COMPILER=clang++", "-DCMAKE_C_COMPILER=clang"]
    configure = ["cmake", "-S", str(ROOT / "fuzz"), "-B", str(BUILD), "-G", "Ninja", *compilers]
    subprocess.run([*configure, "-DCOMPILESCOPE_PCH=ON"], check=True)
    subprocess.run(["cmake", "--build", str(BUILD), "-j", str(os.cpu_count())], check=True)


def fuzz(target: str, seconds: int) -> int:
    corpus, kept = BUILD / "corpus" / target, ROOT / "fuzz" / "kept" / target
    kept.mkdir(parents=True, exist_ok=True)
    corpus.mkdir(parents=True, exist_ok=True)
    if not any(corpus.iterdir()):
        for number, seed in enumerate(SEEDS[target]()):
            (corpus / f"seed-{number}").write_bytes(seed)
    flags = [f"-max_total_time={seconds}", f"-max_len={2 * SEED_BYTES}", "-timeout=60"]
    flags += [f"-artifact_prefix={kept}/", "-print_final_stats=1"]
    command = [str(BUILD / "fuzzer"), *flags, str(corpus), str(kept)]
    return subprocess.run(
        command, env={**os.environ, "FUZZ_TARGET": target}, check=False
    ).returncode


def main() -> int:
    parser = argparse.ArgumentParser(description="Fuzz compilescope's parsers.")
    parser.add_argument("targets", nargs="+", choices=SEEDS)
    parser.add_argument("--seconds", type=int, default=600, help="for each target")
    parser.add_argument("--no-build", action="store_true", help="use the fuzzer as last built")
    args = parser.parse_args()
    if not args.no_build:
        build()
    failed = [target for target in args.targets if fuzz(target, args.seconds) != 0]
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
