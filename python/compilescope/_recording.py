"""Records a region of the running process."""

from __future__ import annotations

import contextlib
import os
import shutil
import tempfile
import weakref
from collections.abc import Iterator
from pathlib import Path

from ._program import CompilescopeError
from ._recorder import start
from ._report import Report, load


class Run:
    """The recording of one `record()` block."""

    path: Path
    """The folder that holds it, which every command of the program takes."""

    def __init__(self, output: str | os.PathLike[str] | None) -> None:
        self._is_recording = False
        if output is None:
            self.path = Path(tempfile.mkdtemp(prefix="compilescope-"))
            weakref.finalize(self, _remove, self.path, os.getpid())
        else:
            self.path = Path(output).expanduser().absolute()
            _refuse_used(self.path)

    def report(self) -> Report:
        """The diagnosis. Raises CompilescopeError if no compiled code ran in the block."""
        if self._is_recording:
            raise CompilescopeError("The recording is still going on: leave the with block first.")
        if not any(self.path.iterdir()):
            raise CompilescopeError("No compiled code ran in the block, so nothing was recorded.")
        return load(self.path)

    def __repr__(self) -> str:
        return f"<Run in {self.path}>"


@contextlib.contextmanager
def record(output: str | os.PathLike[str] | None = None) -> Iterator[Run]:
    """Record what torch.compile does in this process during a `with` block.

    PyTorch may be imported already. What was compiled before the block is not compiled again, so
    call `torch._dynamo.reset()` first to see a whole warm-up.

    `output` is a new or empty folder to keep the recording in. Without it, the recording lasts as
    long as the Run.
    """
    run = Run(output)
    recorder = start(run.path)
    run._is_recording = True
    try:
        yield run
    finally:
        run._is_recording = False
        recorder.stop()


def _refuse_used(folder: Path) -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise CompilescopeError(
            f"{folder} is not an empty folder. Name a new one, and one for each rank."
        )


def _remove(folder: Path, owner: int) -> None:
    if os.getpid() == owner:  # A forked child exits with a copy of its parent's objects.
        shutil.rmtree(folder, ignore_errors=True)
