"""Finds out why torch.compile is slow, and what to do about it.

    with compilescope.record() as run:
        train()
    print(run.report())

Importing this package does not import PyTorch. docs/python.md is its manual.
"""

from ._program import CompilescopeError
from ._recorder import step
from ._recording import Run, record
from ._report import (
    Compile,
    EvidenceWarning,
    Finding,
    Location,
    RankTotals,
    Remedy,
    Report,
    Step,
    Totals,
    load,
)

__all__ = [
    "Compile",
    "CompilescopeError",
    "EvidenceWarning",
    "Finding",
    "Location",
    "RankTotals",
    "Remedy",
    "Report",
    "Run",
    "Step",
    "Totals",
    "load",
    "record",
    "step",
]
