"""Diagnose small jobs on real projects, and check the totals against PyTorch's own counters.

    real_projects.py [--fix] [--backend NAME] [WORD...]

Runs the jobs whose name holds one of the words, and prints a Markdown table.
"""

# Measured with --fix and release 0.1, which joins fewer findings and has fewer fixes: torch 2.13,
# aot_eager, torchtune 0.6, two jobs at a time on two shared x86-64 cores. Messages are those about
# breaks and recompiles. A warm-up is the mean of two runs.
#
#   Job                         Compiles  Messages  Findings  Warm-up           Kept by fix
#   torchtune                   4         3         2         9.2 s → 5.0 s     D, G
#   torchtune --packed          2         1         1         3.3 s → 2.2 s     G
#   bert trainer                2         1         1         12.6 s → 10.0 s   D
#   gpt2 generate               4         3         2         9.1 s → 6.6 s     D
#   llama generate              4         3         2         10.1 s → 6.6 s    D
#   longformer loop             65        72        13        54.1 s            none
#   mixtral loop                45        50        7         33.6 s → 29.7 s   S, D, N
#   opt loop                    2         1         1         10.7 s → 6.7 s    D
#   t5 loop                     2         1         1         22.9 s → 14.4 s   D
#   vit trainer                 2         1         1         7.3 s             none
#   wav2vec2 loop               46        51        11        16.0 s → 11.0 s   C, S, D
#   whisper loop                2         1         1         13.8 s → 9.3 s    D
#   training checkpointing      2         1         1         2.3 s → 1.9 s     D
#   training compiled_autograd  6         3         2         8.0 s → 6.3 s     D
#   training compiled_optimizer 5         3         2         4.4 s             none
#   training ddp                14        12        2         2.9 s → 2.3 s     D
#   training fsdp2              8         6         2         3.0 s → 2.7 s     D
#   training lightning          2         1         1         2.8 s → 2.3 s     D
#
# D is dynamic-sizes, G input-requires-grad, S capture-shapes, C capture-scalars, N nested-breaks.
# ViT sets a field of its configuration in the first call. On Longformer each fix crashed, compiled
# less or compiled for longer. The optimizer needs tensor-rate. Mixtral stands in for the mixture of
# experts that torchtune lacks. Compiled autograd recompiles without a failed guard.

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
