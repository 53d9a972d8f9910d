"""Copies PyTorch's logs into the run folder, beside whatever logging the user has set up."""

from __future__ import annotations

import logging
from typing import TYPE_CHECKING

from . import torch_api
from .events import ProcessFile

if TYPE_CHECKING:
    from .faults import Shield

# From this release on, the trace holds every break with its place.
_FIRST_WITH_ALL_BREAKS = (2, 13)


class _Copy(logging.Handler):
    def __init__(self, file: ProcessFile, is_trace: bool, shield: Shield) -> None:
        super().__init__()
        self.file = file
        self._is_trace = is_trace
        self._write = shield.around(self._write_record)
        self.setFormatter(torch_api.log_formatter(is_trace))

    def emit(self, record: logging.LogRecord) -> None:
        self._write(record)

    def _write_record(self, record: logging.LogRecord) -> None:
        records = [record]
        if self._is_trace and not self.file.is_open:
            self.file.stem = torch_api.trace_file_stem()
            records[:0] = torch_api.opening_trace_records()
        self.file.write("".join(self.format(each) + "\n" for each in records))


class LogCopies:
    def __init__(self, folder: str, shield: Shield) -> None:
        self._copies: list[tuple[logging.Logger, _Copy]] = []
        self._silenced: set[logging.Logger] = set()
        trace = ProcessFile(folder, "trace", ".log")
        self._add(torch_api.TRACE_LOGGER, _Copy(trace, True, shield))
        if torch_api.version() < _FIRST_WITH_ALL_BREAKS:
            breaks = _Copy(ProcessFile(folder, "graph-breaks", ".log"), False, shield)
            for name in torch_api.BREAK_LOGGERS:
                self._add(name, breaks)
        self.switch_on()

    def _add(self, name: str, copy: _Copy) -> None:
        self._copies.append((logging.getLogger(name), copy))

    def switch_on(self) -> None:
        """To be repeated before each compile, as set_logs and logging.config undo it."""
        for logger, copy in self._copies:
            if copy not in logger.handlers:
                # First, since PyTorch's own handler removes itself while the list is being walked.
                logger.handlers.insert(0, copy)
            if not logger.isEnabledFor(logging.DEBUG):
                logger.setLevel(logging.DEBUG)
                logger.disabled = False
                if logger.propagate:
                    logger.propagate = False  # The user has not asked to see these.
                    self._silenced.add(logger)

    def forget_parent(self) -> None:
        for _, copy in self._copies:
            copy.file.close()

    def close(self) -> None:
        for logger, copy in self._copies:
            logger.removeHandler(copy)
            copy.file.close()
        for logger in self._silenced:
            logger.setLevel(logging.NOTSET)
            logger.propagate = True
