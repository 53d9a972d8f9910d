"""Finds where one step ends and the next begins.

There are three sources, and each overrules those before it from its first step on:

calls      A step ends when an outermost compiled function is called again, unless both calls
           lie within one call of an eager module, as with layers that share a compiled function.
optimizer  A step ends with the last optimizer step before the next forward pass. A forward pass
           shows in the count of autograd nodes, so it need not be compiled.
marks      A step ends at compilescope.step().

This is the recorder's hot path: it keeps nothing for past steps.
"""

from __future__ import annotations

import sys
import threading
from typing import TYPE_CHECKING, Any

from . import torch_api
from .events import now

if TYPE_CHECKING:
    import weakref
    from collections.abc import Callable
    from types import FrameType

    from .events import EventLog

CALLS, OPTIMIZER, MARKS = "calls", "optimizer", "marks"

# Early steps are written one by one, so that a killed job loses none; later ones in batches.
_UNBATCHED_STEPS = 100
_BATCH_MICROSECONDS = 20_000


class Site:
    """What is known about one use of torch.compile."""

    def __init__(self, module: weakref.ref[Any] | None) -> None:
        self.module = module
        self.is_forward = False
        self.holds_optimizer = False  # In a graph, where its hooks do not run.
        self.last_step: int | None = None
        self.repeats_in_module = False
        # Kept here for late_hooks.py, to spare each call a look-up.
        self.hooks_searched = -1
        self.searches = 0
        self.last_search = 0.0


class _PerThread(threading.local):
    depth = 0
    site: Site | None = None  # Of the outermost call, unless it is made during a backward pass.
    nodes_at_call = 0
    groups_at_call = 0
    nodes_at_optimizer: int | None = None
    nodes_made_by_compiles = 0


class StepFinder:
    """Calls `on_step(index, source)` once a step is known to be over."""

    def __init__(self, events: EventLog, on_step: Callable[[int, str], None]) -> None:
        self._events = events
        self._on_step = on_step
        self._sequence_number, self._backward_pass = torch_api.autograd_counters()
        self._module_call = torch_api.module_call_code()
        self._thread = _PerThread()
        self.restart()

    def restart(self) -> None:
        self.source = CALLS
        self.finished = 0
        self._origin = self._start = self._end = now()
        self._last_flush = 0
        self._first_site: Site | None = None
        self._is_written = False  # Whether the current step has had its line, with an early end.
        self._stepped: set[int] = set()  # The optimizers of the current step.
        self._groups = 0  # Counts steps that have reached their optimizer.
        self._stepped_in_pass = -1
        self._called_since_optimizer = False

    def enter_call(self, site: Site) -> None:
        thread = self._thread
        thread.depth += 1
        if thread.depth > 1:
            return
        if self._backward_pass() != -1:
            thread.site = None
            return
        thread.site = site
        if not site.is_forward:
            thread.nodes_at_call = self._nodes()
            thread.groups_at_call = self._groups
        if self.source is OPTIMIZER:
            self._called_since_optimizer = True
            if site.is_forward and self._is_written:
                self._finish_step()
            elif site.holds_optimizer:
                self.before_optimizer(site)
        elif self.source is CALLS:
            self._note_call(site)

    @property
    def current_site(self) -> Site | None:
        return self._thread.site if self._thread.depth else None

    def leave_call(self) -> Site | None:
        """Returns the call's site if it was an outermost one."""
        thread = self._thread
        thread.depth -= 1
        site = thread.site
        if thread.depth > 0 or site is None:
            return None
        if self.source is CALLS:
            self._reach(now())
        if not site.is_forward and self._nodes() != thread.nodes_at_call:
            site.is_forward = True
            follows_optimizer = self._is_written and thread.groups_at_call == self._groups
            if self.source is OPTIMIZER and follows_optimizer:
                self._finish_step()
        if site.holds_optimizer:
            self.after_optimizer(site)
        return site

    def before_optimizer(self, optimizer: object) -> None:
        if self.source is not OPTIMIZER or not self._is_written:
            return
        backward_pass = self._backward_pass()
        if backward_pass != -1:
            is_new = backward_pass != self._stepped_in_pass and id(optimizer) in self._stepped
        else:
            is_new = self._has_run_forward() or (
                self._called_since_optimizer and id(optimizer) in self._stepped
            )
        if is_new:
            self._finish_step()

    def after_optimizer(self, optimizer: object) -> None:
        if self.source is MARKS:
            return
        if self.source is CALLS:
            self._switch_to(OPTIMIZER)
        self._stepped_in_pass = backward_pass = self._backward_pass()
        if self._is_written and backward_pass == -1 and self._has_run_forward():
            self._finish_step()  # The forward pass ran in the optimizer's closure.
        self._thread.nodes_at_optimizer = self._nodes() if backward_pass == -1 else None
        self._called_since_optimizer = False
        self._groups += not self._is_written
        self._stepped.add(id(optimizer))
        self._reach(now())

    def mark(self) -> None:
        if self.source is not MARKS:
            self._switch_to(MARKS)
        self._reach(now())
        self._finish_step()

    def close(self) -> None:
        """The process ends, and with it a step that has reached its last event."""
        if self._is_written:
            self._finish_step()
        if self.finished:
            self._events.write("last_step_end", end=self._end)

    def discounting_nodes(self, compile_frame: Callable[[], Any]) -> Any:
        """Tracing makes autograd nodes too, but is no forward pass."""
        before = self._sequence_number()
        try:
            return compile_frame()
        finally:
            self._thread.nodes_made_by_compiles += self._sequence_number() - before

    def _nodes(self) -> int:
        return self._sequence_number() - self._thread.nodes_made_by_compiles

    def _has_run_forward(self) -> bool:
        return self._thread.nodes_at_optimizer not in (None, self._nodes())

    def _note_call(self, site: Site) -> None:
        if self._first_site is None:
            self._first_site = site
            self._origin = self._start = now()
        is_repeat = site.last_step == self.finished or (
            site is self._first_site and site.last_step is not None
        )
        if is_repeat or site.last_step is None or site.repeats_in_module:
            if self._is_in_known_module_call():
                site.repeats_in_module = site.repeats_in_module or is_repeat
            elif is_repeat and self._is_written:
                self._end = now()
                self._finish_step()
        site.last_step = self.finished

    def _is_in_known_module_call(self) -> bool:
        """Whether an earlier compiled call lay within a module call that is still running."""
        # Holding such a frame would keep its tensors alive, so it is tagged instead, in a flag that
        # only decides whether a debugger stops on the frame's remaining lines. It has none.
        frame: FrameType | None = sys._getframe(1)
        while frame is not None:
            if frame.f_code is self._module_call:
                if not frame.f_trace_lines:
                    return True
                frame.f_trace_lines = False
            frame = frame.f_back
        return False

    def _switch_to(self, source: str) -> None:
        self.source = source
        self.finished = 0
        self._start = self._origin
        self._is_written = False

    def _reach(self, time: int) -> None:
        """The current step lasts at least until `time`. The next step's start corrects its end."""
        self._end = time
        if self._is_written:
            return
        self._is_written = True
        self._events.add_line(
            f'{{"event":"step","source":"{self.source}","start":{self._start},"end":{time}}}\n'
        )
        if self.finished < _UNBATCHED_STEPS or time - self._last_flush > _BATCH_MICROSECONDS:
            self._last_flush = time
            self._events.flush()

    def _finish_step(self) -> None:
        self._start = self._end
        self._is_written = False
        self._stepped.clear()
        self.finished += 1
        self._on_step(self.finished - 1, self.source)
