"""`run --profile`: profiles a window of steady steps with PyTorch's own profiler.

Options: `steps`, the size of the window, and `first_step`, before which it may not open.
"""

from __future__ import annotations

import threading
from typing import TYPE_CHECKING, Any

from .. import torch_api
from ..events import now
from ..extension import Extension
from .hook_spans import HookSpans
from .session import Profiler
from .spans import Spans

if TYPE_CHECKING:
    from ..events import EventLog
    from ..recorder import Recorder

# Steps in a row without a compile, after which the job counts as steady.
_QUIET_STEPS = 2
# A window closes early after this long, as a profile grows with time, or after this many
# steps that compiled, or this many interruptions by the script's own profiler.
_LONGEST_MICROSECONDS = 20_000_000
_FEWEST_STEPS = 3
_MOST_CUT_STEPS = 20
_MOST_OPENINGS = 5


class Profiling(Extension):
    def __init__(self, host: Recorder, options: dict[str, Any], events: EventLog) -> None:
        super().__init__(host, options, events)
        self._spans = Spans(host.shield)
        self._hooks = HookSpans(self._spans)
        self._profiler = Profiler(host.settings.folder, host.shield.around(self._interrupt))
        self._steps_wanted: int = options["steps"]
        self._steps_done = 0
        self._steps_cut = 0
        self._microseconds_done = 0
        self._openings = 0
        self._quiet_steps = 0
        self._has_compiled = True  # The first step is never steady.
        self._opened_at: int | None = None
        self._thread = 0

    def on_torch(self) -> None:
        self._profiler.watch_script()

    def on_dynamo(self) -> None:
        self._spans.install()
        self._hooks.watch_guards()

    def on_compile_request(self, context: Any, target: Any) -> None:
        self._spans.watch_calls(context)

    def on_compile(self, compile_id: str) -> None:
        self._has_compiled = True
        self._spans.note_compile(compile_id)
        if self._opened_at is not None and self._is_owner():
            # Profiling a compile would slow it, and bury the steps in its events.
            self._spans.cut_step()
            self._profiler.mute(True)
        self._hooks.unwrap()

    def on_step(self, index: int, source: str) -> None:
        self._quiet_steps = 0 if self._has_compiled else self._quiet_steps + 1
        self._has_compiled = False
        if not self._may_act() or not self.host.is_running:
            return
        if self._opened_at is not None:
            self._profiler.mute(False)
            is_whole = self._spans.end_step()
            self._steps_done += is_whole
            self._steps_cut += not is_whole
        if self._is_done(index):
            self._close()
        elif self._opened_at is not None or self._open(index):
            self.host.list_steps()
            self._hooks.wrap()
            self._spans.begin_step(index + 1)

    def on_exit(self) -> None:
        self._interrupt()
        self._profiler.save_borrowed()

    def _is_owner(self) -> bool:
        return self._thread == threading.get_ident()

    def _may_act(self) -> bool:
        """The profiler is a thread's own, and a backward pass restores the thread's state."""
        _, backward_pass = torch_api.autograd_counters()
        return (self._opened_at is None or self._is_owner()) and backward_pass() == -1

    def _is_done(self, index: int) -> bool:
        spent = self._microseconds_done + now() - (self._opened_at or now())
        return (
            self._steps_done >= self._steps_wanted
            or self._steps_cut > _MOST_CUT_STEPS
            or index + 1 == self.host.settings.step_limit
            or (spent > _LONGEST_MICROSECONDS and self._steps_done >= _FEWEST_STEPS)
        )

    def _open(self, index: int) -> bool:
        first_step = self.options["first_step"]
        is_due = (
            self._quiet_steps >= _QUIET_STEPS if first_step is None else index + 1 >= first_step
        )
        opened_at = now()
        if not is_due or self._openings >= _MOST_OPENINGS or not self._profiler.start():
            return False
        self._openings += 1
        self._opened_at, self._thread = opened_at, threading.get_ident()
        self._spans.is_on = True
        return True

    def _interrupt(self) -> None:
        if self._opened_at is not None and self._may_act():
            self._spans.cut_step()
            self._close()

    def _close(self) -> None:
        if self._opened_at is None:
            return
        opened_at, self._opened_at = self._opened_at, None
        self._microseconds_done += now() - opened_at
        self._spans.is_on = False
        self._hooks.unwrap()
        self._profiler.mute(False)
        self._profiler.describe(graphs=self._spans.graph_modules)
        self._profiler.stop()
        self.host.note("profiled", start=opened_at, end=now())


EXTENSION = Profiling
