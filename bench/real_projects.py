"""Diagnose small jobs on real projects, and check the totals against PyTorch's own counters.

    real_projects.py [--fix] [--backend NAME] [WORD...]

Runs the jobs whose name holds one of the words, and prints a Markdown table.
"""

from __future__ import annotations

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from timing import program

HERE = Path(__file__).resolve().parent
WITH_COUNTERS = HERE.parent / "tests" / "fixtures" / "with_counters.py"
TWO_RANKS = (
    "-m torch.distributed.run --nproc-per-node 2 --master-addr 127.0.0.1 --local-addr 127.0.0.1"
)
LOOPED = ("longformer", "mixtral", "opt", "t5", "wav2vec2", "whisper")
WAYS = ("checkpointing", "compiled_optimizer", "compiled_autograd", "ddp", "fsdp2", "lightning")
JOBS = (
    "torchtune",
    "torchtune --packed",
    *(f"transformers {name} trainer" for name in ("bert", "vit")),
    *(f"transformers {name} generate" for name in ("gpt2", "llama")),
    *(f"transformers {name} loop" for name in LOOPED),
    *(f"training {way}" for way in WAYS),
)


def compilescope(verb: str, job: str, backend: str, folder: Path) -> dict[str, Any]:
    script, *arguments = job.split()
    launcher = TWO_RANKS.split() if job.endswith(("ddp", "fsdp2")) else []
    counters = [WITH_COUNTERS] if verb == "run" else []
    path = HERE / "projects" / f"{script}_job.py"
    command = [sys.executable, *launcher, *counters, path, *arguments, "--backend", backend]
    environment = {**os.environ, "GLOO_SOCKET_IFNAME": "lo"}
    subprocess.run(
        [program(), verb, "-o", verb, "--", *command],
        cwd=folder,
        env=environment,
        check=True,
        capture_output=True,
    )
    result = folder / verb / ("report.json" if verb == "run" else "fix.json")
    return dict(json.loads(result.read_text()))


def agrees_with_pytorch(totals: dict[str, Any], folder: Path) -> bool:
    counters = [json.loads(path.read_text())["counters"] for path in folder.glob("truth*.json")]
    graphs = sum(one["stats"].get("unique_graphs", 0) for one in counters)
    breaks = sum(sum(one["graph_break"].values()) for one in counters)
    return (totals["graphs"], totals["break_counter"]) == (graphs, breaks)


def row(job: str, backend: str, with_fix: bool, folder: Path) -> list[object]:
    report = compilescope("run", job, backend, folder)
    totals = report["totals"]
    messages = totals["break_events"] + totals["recompiles"]
    agrees = "yes" if agrees_with_pytorch(totals, folder) else "NO"
    cells = [f"`{job}`", totals["compiles"], messages, len(report["findings"]), agrees]
    if with_fix:
        fix = compilescope("fix", job, backend, folder)
        warmups = (fix[side]["warmup_seconds"] for side in ("before", "after"))
        times = ["unknown" if one is None else f"{one:.1f} s" for one in warmups]
        kept = [f"`{remedy['id'].partition(':')[0]}`" for remedy in fix["remedies"]]
        cells += [" → ".join(times) if kept else times[0], ", ".join(kept) or "none"]
    return cells


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", default=[""])
    parser.add_argument("--backend", default="aot_eager")
    parser.add_argument("--fix", action="store_true", help="also run `compilescope fix` on each")
    parser.add_argument("--keep", type=Path, help="a folder in which to keep the recordings")
    args = parser.parse_args()
    headings = ["Job", "Compiles", "Messages", "Findings", "Counters agree"]
    headings += ["Warm-up", "Kept by `fix`"] if args.fix else []
    print(f"| {' | '.join(headings)} |\n|{'---|' * len(headings)}")
    for job in JOBS:
        if any(word in job for word in args.words):
            with tempfile.TemporaryDirectory() as temporary:
                folder = (args.keep or Path(temporary)) / job.replace(" ", "_")
                folder.mkdir(parents=True)
                cells = row(job, args.backend, args.fix, folder)
            print(f"| {' | '.join(map(str, cells))} |", flush=True)


if __name__ == "__main__":
    main()
