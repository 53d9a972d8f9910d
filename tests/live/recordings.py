"""Helpers for the tests of `compilescope run`."""

import json
import socket
from dataclasses import dataclass
from pathlib import Path

from support import JOB_PYTHON, compilescope

JOBS = Path(__file__).parent / "jobs"


@dataclass
class Recording:
    folder: Path
    stdout: str
    stderr: str
    report: dict


def record(folder, *command, flags=(), **options):
    """Runs a command under `compilescope run`. Takes the options of `execute`."""
    result = compilescope("run", "-o", folder, *flags, "--", *command, **options)
    report = json.loads((folder / "report.json").read_text())
    return Recording(folder, result.stdout, result.stderr, report)


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def torchrun(ranks):
    address = ["--master-addr", "127.0.0.1", "--master-port", str(free_port())]
    return [JOB_PYTHON, "-m", "torch.distributed.run", "--nproc-per-node", str(ranks), *address]
