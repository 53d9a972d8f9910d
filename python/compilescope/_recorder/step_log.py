"""Writes steps down: the early ones one by one, and the many that follow in folds.

A fold stands for a row of steps in which nothing happened. The step of any other event is listed,
as is an unusually slow one, in which this rank may have waited for another's compile.
src/read/recording/process_events.cpp reads both.
"""

from __future__ import annotations

from time import perf_counter_ns
from typing import TYPE_CHECKING

from . import torch_api
from .events import epoch_microseconds
from .serving import BEGINS, CONTINUES

if TYPE_CHECKING:
    from .events import EventLog
    from .faults import Shield

    # The source, the start, how long the process was idle before it, and the place in a request.
    StepStart = tuple[str, int, int, str | None]

# Early steps are written at once, so that a killed job loses none; later ones in batches.
EARLY_STEPS = 100
_BATCH_NANOSECONDS = 20_000_000
_LISTED_AT_FIRST = 2000
_LISTED_AFTER_EVENT = 100
# A fold ends after a hundredth of the steps so far, or a minute. A killed job loses no more.
_FOLD_DIVISOR = 100
_FOLD_NANOSECONDS = 60_000_000_000
_SLOW_MARGIN_NANOSECONDS = 10_000_000


class StepLog:
    """Callers hold the lock of `events`."""

    def __init__(self, events: EventLog, shield: Shield, may_fold: bool) -> None:
        self._events = events
        self._may_fold = may_fold
        self._write = shield.around(self._write_lines)
        for method in vars(StepLog).values():
            if hasattr(method, "__code__"):
                torch_api.hide_from_dynamo(method)
        self.restart()

    def restart(self) -> None:
        self.is_folding = False
        self._finished = 0
        self._listed_until = _LISTED_AT_FIRST
        self._current: StepStart | None = None
        self._current_end = 0
        # Each has a start, an end or a duration, and the counts of a fold.
        self._unwritten: list[tuple[StepStart, int, tuple[int, int, int] | None]] = []
        self._last_write = 0
        self._first_folded: StepStart | None = None
        self._folded = self._busy = self._requests = self._continuations = 0
        self._fold_until = self._fold_deadline = 0
        self._slow = _SLOW_MARGIN_NANOSECONDS

    def open(self, step: StepStart, end: int) -> None:
        """The current step lasts at least until `end`. The next one's start corrects that."""
        if self._current is not None:
            return
        self._current, self._current_end = step, end
        if not self.is_folding:
            self._unwritten.append((step, end, None))
            if self._finished < EARLY_STEPS or end - self._last_write > _BATCH_NANOSECONDS:
                self._write()

    def finish(self, end: int) -> None:
        step, self._current = self._current, None
        self._finished += 1
        if step is None:
            return
        if not self.is_folding:
            self.is_folding = self._may_fold and self._finished >= self._listed_until
            return
        duration = end - step[1]
        if duration > self._slow:
            self._end_fold()
            self._slow = 2 * duration  # So a job with many slow steps lists few of them.
            self._unwritten.append((step, end, None))
            self._write()
            return
        if not self._folded:
            self._first_folded = step
        self._folded += 1
        self._busy += duration
        self._requests += step[3] is BEGINS
        self._continuations += step[3] is CONTINUES
        if self._finished >= self._fold_until or end > self._fold_deadline:
            self._slow = 2 * self._busy // self._folded + _SLOW_MARGIN_NANOSECONDS
            self._fold_until = self._finished + self._finished // _FOLD_DIVISOR
            self._fold_deadline = end + _FOLD_NANOSECONDS
            self._end_fold()
            self._write()

    def unfold(self) -> None:
        """Write all that is known, and list the current step and the next ones."""
        self._listed_until = max(self._listed_until, self._finished + _LISTED_AFTER_EVENT)
        if self.is_folding:
            self.is_folding = False
            self._end_fold()
            if self._current is not None:
                self._unwritten.append((self._current, self._current_end, None))
        self._write()

    def _end_fold(self) -> None:
        if self._folded and self._first_folded is not None:
            counts = self._folded, self._requests, self._continuations
            self._unwritten.append((self._first_folded, self._busy, counts))
        self._folded = self._busy = self._requests = self._continuations = 0

    def _write_lines(self) -> None:
        entries, self._unwritten = self._unwritten, []
        self._last_write = perf_counter_ns()
        for (source, start, idle, place), time, counts in entries:
            fields = f'"source":"{source}","start":{epoch_microseconds(start)}'
            if idle:
                fields += f',"idle":{idle // 1000}'
            if counts is None:
                fields += f',"end":{epoch_microseconds(time)}'
                fields += "" if place is None else f',"request":"{place}"'
            else:
                fields += f',"busy":{time // 1000},"count":{counts[0]}'
                fields += f',"requests":{counts[1]},"continuations":{counts[2]}'
            kind = "step" if counts is None else "fold"
            self._events.add_line(f'{{"event":"{kind}",{fields}}}\n')
        self._events.flush()
