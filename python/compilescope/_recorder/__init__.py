"""The part of compilescope that runs inside the job. It observes; the program decides.

`compilescope run` writes a copy of this package into the run folder, and
boot/sitecustomize.py loads that copy as `_compilescope_recorder`, so that it never
clashes with an installed release. Hence: relative imports only, nothing but the
standard library and the job's torch, and syntax that Python 3.9 can run.

To add behaviour, see extension.py.
"""

from __future__ import annotations

import os
import sys
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from collections.abc import Callable

    from .recorder import Recorder

_INJECTED = "_compilescope_recorder"

# One for each running recorder. An installed copy shares the injected copy's list.
step_listeners: list[Callable[[], None]] = getattr(sys.modules.get(_INJECTED), "step_listeners", [])


def _never() -> bool:
    return False


# A recorder puts its torch_api.tracing_probe here.
is_traced: list[Callable[[], bool]] = getattr(sys.modules.get(_INJECTED), "is_traced", [_never])


def step() -> None:
    """Mark the end of a step, in place of the steps that compilescope finds by itself.

    Does nothing outside a recording, or where torch.compile traces the call.
    """
    if not is_traced[0]():
        for listener in step_listeners:
            listener()


def start(folder: str | os.PathLike[str]) -> Recorder:
    """Record this process into `folder` until the result's `stop()` is called.

    PyTorch may be imported, and functions compiled, already. Recordings may nest.
    """
    from .recorder import Recorder
    from .settings import Settings

    os.makedirs(folder, exist_ok=True)
    return Recorder(Settings(folder=os.path.abspath(folder)))
