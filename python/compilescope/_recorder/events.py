"""Writes JSON lines for the program to read: see src/read/recording/events.h."""

from __future__ import annotations

import json
import os
import threading
import time
from typing import TYPE_CHECKING, Any

from . import torch_api
from .faults import Shield
from .settings import RUN_FORMAT

if TYPE_CHECKING:
    from collections.abc import Callable

_EPOCH_OFFSET = time.time_ns() - time.perf_counter_ns()


def epoch_microseconds(counter_ns: int) -> int:
    return (counter_ns + _EPOCH_OFFSET) // 1000


def now() -> int:
    """Microseconds since the epoch, on a clock that never jumps."""
    return epoch_microseconds(time.perf_counter_ns())


class ProcessFile:
    """A file of this process alone, made at the first write. A forked child gets its own.

    When the disk refuses, it warns once and drops the rest.
    """

    def __init__(self, folder: str, stem: str, suffix: str) -> None:
        self._folder = folder
        self.stem = stem
        self._suffix = suffix
        self._descriptor: int | None = None
        self._is_broken = False

    @property
    def is_open(self) -> bool:
        return self._descriptor is not None

    def write(self, text: str) -> None:
        if self._is_broken:
            return
        try:
            if self._descriptor is None:
                path = unique_path(self._folder, self.stem, self._suffix)
                self._descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o666)
            rest = text.encode("utf-8", "backslashreplace")
            while rest:
                rest = rest[os.write(self._descriptor, rest) :]
        except OSError as error:
            self._is_broken = True
            Shield().warn(
                f"cannot write to {self._folder}, so the recording is incomplete: {error.strerror}"
            )

    def close(self) -> None:
        if self._descriptor is not None:
            descriptor, self._descriptor = self._descriptor, None
            os.close(descriptor)


def unique_path(folder: str, stem: str, suffix: str) -> str:
    # Nodes that srun starts share one folder, and may well share process ids.
    return os.path.join(folder, f"{stem}-{os.getpid()}-{os.urandom(3).hex()}{suffix}")


class EventLog:
    def __init__(self, folder: str, channel: str) -> None:
        self._file = ProcessFile(folder, channel, ".jsonl")
        self._channel = channel
        self._waiting: list[str] = []
        self._rank: int | None = None
        self.lock = threading.RLock()  # A server's threads all write here.
        self.before_event: Callable[[], None] | None = None

    @property
    def is_used(self) -> bool:
        return self._file.is_open or bool(self._waiting)

    def write(self, event: str, **fields: Any) -> None:
        """Write one event at once. What JSON cannot hold is written as its repr."""
        line = json.dumps({"event": event, **fields}, default=repr) + "\n"
        with self.lock:
            if self.before_event is not None:
                self.before_event()
            if self.is_used and (rank := torch_api.rank()) not in (None, self._rank):
                self._rank = rank
                self.add_line(json.dumps({"event": "rank", "rank": rank}) + "\n")
            self.add_line(line)
            self.flush()

    def add_line(self, line: str) -> None:
        """Queue a finished line until the next flush. Callers may hold any lock."""
        self._waiting.append(line)

    def flush(self) -> None:
        with self.lock:
            lines = self._waiting.copy()
            del self._waiting[: len(lines)]
            if lines:
                header = [] if self._file.is_open else [self._header()]
                self._file.write("".join(header + lines))

    def forget_parent(self) -> None:
        self.lock = threading.RLock()  # The thread that held it is not in the child.
        self._waiting = []
        self._file.close()

    def close(self) -> None:
        self.flush()
        self._file.close()

    def _header(self) -> str:
        self._rank = torch_api.rank()
        header = {
            "compilescope_events": RUN_FORMAT,
            "channel": self._channel,
            "pid": os.getpid(),
            "rank": self._rank,
        }
        return json.dumps(header) + "\n"
