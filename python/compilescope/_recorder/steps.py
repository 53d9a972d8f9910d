"""Finds where one step ends and the next begins.

There are three sources, and each overrules those before it from its first step on:

calls      A step ends when an outermost compiled function is called again, unless both calls
           lie within one call of an eager module, as with layers that share a compiled function.
optimizer  A step ends with the last optimizer step before the next forward pass. A forward pass
           shows in the count of autograd nodes, so it need not be compiled.
marks      A step ends at compilescope.step().

A server's calls lie in requests (serving.py), and the time between those is in no step. Where
threads overlap, their steps are counted in the order in which the calls return.

The replay of a graph that the job captured counts as a compiled call: see replays.py.

This is the recorder's hot path. It runs with cold caches, where each Python call costs about a
microsecond, so it makes few, and it keeps nothing for past steps.
"""

from __future__ import annotations

import collections
import sys
import threading
from time import perf_counter_ns
from typing import TYPE_CHECKING, Any

from torch.utils.hooks import RemovableHandle

from . import torch_api
from .events import epoch_microseconds
from .serving import BEGINS, place_in_request
from .step_log import EARLY_STEPS, StepLog

if TYPE_CHECKING:
    import weakref
    from collections.abc import Callable
    from types import FrameType

    from .device_clock import DeviceClock
    from .events import EventLog
    from .faults import Shield

CALLS, OPTIMIZER, MARKS = "calls", "optimizer", "marks"

# Past the early steps, events on the device would slow steps that are shorter than this.
_SHORTEST_MARKED_NANOSECONDS = 2_000_000
# How many calls of a site are examined for what it is, while there is no optimizer step.
_EXAMINED_CALLS = 4
# After a pause this long, a look for a request on the stack costs next to nothing.
_PAUSE_NANOSECONDS = 500_000


class Site:
    """What is known about one use of torch.compile."""

    def __init__(self, module: weakref.ref[Any] | None) -> None:
        self.module = module
        self.calls = 0
        self.last_step: int | None = None
        self.is_forward = False
        self.holds_optimizer = False  # In a graph, where its hooks do not run.
        # Kept here for late_hooks.py, to spare each call a look-up.
        self.hooks_searched = -1
        self.searches = 0
        self.last_search = 0.0


class _Thread:
    depth = 0
    site: Site | None = None  # Of the outermost call, unless it is made during a backward pass.
    nodes_at_call: int | None = None
    groups_at_call = 0
    nodes_at_optimizer: int | None = None
    nodes_made_by_compiles = 0

    def __init__(self) -> None:
        self.sites: set[Site] = set()  # Those that its current step of a request has called.


class _PerThread(threading.local):
    def __init__(self) -> None:
        self.state = _Thread()


class StepFinder:
    """`on_step(index, source)` is called once a step is known to be over. `after_call(site)` is
    called after an outermost call if a hook was registered or `wants_call_end` is set."""

    def __init__(
        self,
        events: EventLog,
        shield: Shield,
        clock: DeviceClock,
        on_step: Callable[[int, str], None] | None,
        after_call: Callable[[Site], None],
    ) -> None:
        self._events = events
        self._warn = shield.around(shield.warn)
        self._log = StepLog(events, shield, may_fold=not clock.waits)
        self._note_provisional = shield.around(self._write_provisional)
        self._captures = clock.captures
        self._wait = shield.around(clock.wait) if clock.waits else None
        self._mark_device = shield.around(clock.mark)
        self._close_clock = shield.around(clock.close)
        self._on_step = on_step and shield.around(on_step)
        self._after_call = shield.around(after_call)
        self._sequence_number, self._backward_pass = torch_api.autograd_counters()
        self._module_call = torch_api.module_call_code()
        self._per_thread = _PerThread()
        self._is_broken = False
        self.wants_call_end = False
        self.optimizer_steps = 0
        self.is_provisional: Callable[[str], bool] | None = None
        events.before_event = self._log.unfold
        # The shield is too slow for each call, so these methods guard and hide themselves.
        for method in (
            *vars(StepFinder).values(),
            _PerThread.__init__,
            _Thread.__init__,
            place_in_request,
        ):
            if hasattr(method, "__code__"):
                torch_api.hide_from_dynamo(method)
        self.restart()

    def restart(self) -> None:
        self.source = CALLS
        self.finished = 0
        self._origin = self._start = self._end = perf_counter_ns()
        self._log.restart()
        self._is_listed = False  # Whether the current step has reached an event that may end it.
        self._idle = 0  # Before the current step.
        self._place: str | None = None  # Of the current step in a request.
        self._serves = False
        self._sole_caller: _Thread | None = None  # A plain loop's thread, which needs no lock.
        self._callers: set[_Thread] = set()  # The threads that are in a request's compiled call.
        # The places of steps that began while the current one's call had not returned.
        self._queued: collections.deque[str | None] = collections.deque()
        self._first_site: Site | None = None
        self._has_shared_site = False  # One that is called repeatedly within a module's call.
        self._stepped: set[int] = set()  # The optimizers of the current step.
        self._groups = 0  # Counts steps that have reached their optimizer.
        self._stepped_in_pass = -1
        self._called_since_optimizer = False
        self._marks_device = self._wait is None

    @property
    def current_site(self) -> Site | None:
        thread = self._per_thread.state
        return thread.site if thread.depth else None

    def enter_call(self, site: Site) -> Callable[[], None]:
        """Returns what to call as the call ends."""
        try:
            thread = self._per_thread.state
            thread.depth += 1
            if thread.depth == 1:
                thread.site = None if self._backward_pass() != -1 else site
            if thread.depth > 1 or thread.site is None:
                return self._leave_call
            site.calls += 1
            if not site.is_forward and (self.source is OPTIMIZER or site.calls <= _EXAMINED_CALLS):
                thread.nodes_at_call, thread.groups_at_call = self._nodes(), self._groups
            if self.source is CALLS:
                if thread is self._sole_caller:
                    self._note_call(site, thread)
                else:
                    with self._events.lock:
                        self._sole_caller = thread if self._first_site is None else None
                        self._note_call(site, thread)
            elif self.source is OPTIMIZER:
                self._called_since_optimizer = True
                if site.is_forward and self._is_listed:
                    self._finish_step()
                elif site.holds_optimizer:
                    self.before_optimizer(site)
        except Exception as error:
            self._fail(error)
        return self._leave_call

    def _leave_call(self) -> None:
        try:
            thread = self._per_thread.state
            thread.depth -= 1
            site = thread.site
            if thread.depth > 0 or site is None:
                return
            if self.source is CALLS:
                if thread is self._sole_caller:
                    self._reach()
                else:
                    self._note_shared_return(thread)
            if thread.nodes_at_call is not None:
                self._examine_call(site, thread)
            if site.holds_optimizer:
                self.after_optimizer(site)
            if self.wants_call_end or site.hooks_searched != RemovableHandle.next_id:
                self.wants_call_end = False
                self._after_call(site)
        except Exception as error:
            self._fail(error)

    def before_optimizer(self, optimizer: object) -> None:
        if self.source is not OPTIMIZER or not self._is_listed:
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
        self.optimizer_steps += 1
        if self.source is MARKS:
            return
        thread = self._per_thread.state
        if thread.depth and thread.site is not None:
            thread.site.holds_optimizer = False  # Dynamo traced the hook, but left it to run.
        if self.source is CALLS:
            self._switch_to(OPTIMIZER)
        elif self._is_listed:
            self.before_optimizer(optimizer)  # It may not have been called, or before a closure.
        self._stepped_in_pass = backward_pass = self._backward_pass()
        thread.nodes_at_optimizer = self._nodes() if backward_pass == -1 else None
        self._called_since_optimizer = False
        self._groups += not self._is_listed
        self._stepped.add(id(optimizer))
        self._reach(may_end=backward_pass == -1)

    def note_captured_optimizer(self, site: Site) -> None:
        """Each replay of the site's graph, from the first on, is a step of its own."""
        site.holds_optimizer = True
        self._stepped.add(id(site))

    def mark(self) -> None:
        with self._events.lock:
            if self.source is not MARKS:
                self._switch_to(MARKS)
            self._reach(may_end=True)
            self._finish_step()

    def note_compile(self) -> None:
        """Puts a compile that has just begun into the current step, for those who watch the job."""
        with self._events.lock:
            if self.source is CALLS and self.current_site is not None:
                self._end = perf_counter_ns()
                self._log.open((self.source, self._start, self._idle, self._place), self._end)
                self._events.write("last_step_end", end=epoch_microseconds(self._end))

    def close(self) -> None:
        """The process ends, and with it a step that has reached its last event."""
        with self._events.lock:
            if self._is_listed:
                self._finish_step()
            self._close_clock()
            self._log.unfold()
            if self.finished:
                self._events.write("last_step_end", end=epoch_microseconds(self._end))

    def discounting_nodes(self, compile_frame: Callable[[], Any]) -> Any:
        """Tracing makes autograd nodes too, but is no forward pass."""
        before = self._sequence_number()
        try:
            return compile_frame()
        finally:
            self._per_thread.state.nodes_made_by_compiles += self._sequence_number() - before

    def _fail(self, error: Exception) -> None:
        if not self._is_broken:
            self._is_broken = True
            self._warn(f"the recorder's step finder failed, so steps may be wrong: {error!r}")

    def _nodes(self) -> int:
        return self._sequence_number() - self._per_thread.state.nodes_made_by_compiles

    def _has_run_forward(self) -> bool:
        return self._per_thread.state.nodes_at_optimizer not in (None, self._nodes())

    def _examine_call(self, site: Site, thread: _Thread) -> None:
        site.is_forward = self._nodes() != thread.nodes_at_call
        thread.nodes_at_call = None
        follows_optimizer = self._is_listed and thread.groups_at_call == self._groups
        if site.is_forward and self.source is OPTIMIZER and follows_optimizer:
            self._finish_step()

    def _note_call(self, site: Site, thread: _Thread) -> None:
        is_examined = site.calls <= _EXAMINED_CALLS
        ends_step = site.last_step == self.finished or (
            site is self._first_site and site.last_step is not None
        )
        may_serve = (
            self._serves
            or is_examined
            or (ends_step and perf_counter_ns() - self._end > _PAUSE_NANOSECONDS)
        )
        place = place_in_request() if may_serve else None
        was_idle = False
        if place is not None:
            self._serves, self._sole_caller = True, None
            was_idle = place is BEGINS and not self._callers
            self._callers.add(thread)
            ends_step = place is BEGINS or site in thread.sites
            if ends_step:
                thread.sites.clear()
            thread.sites.add(site)
        if self._first_site is None:
            self._first_site, self._place, ends_step = site, place, False
            self._origin = self._start = perf_counter_ns()
        if (self._has_shared_site or is_examined) and self._is_in_known_module_call():
            self._has_shared_site = self._has_shared_site or ends_step
        elif ends_step and not self._is_listed:
            self._queued.append(place)
        elif ends_step and not self._captures:
            if not was_idle:
                self._reach(may_end=True)
            self._finish_step()
            self._place = place
            if was_idle:
                self._start = perf_counter_ns()
                self._idle = self._start - self._end
                if self._marks_device:
                    self._mark_device(self._start)  # It is idle too, which ties the two clocks.
        site.last_step = self.finished

    def _note_shared_return(self, thread: _Thread) -> None:
        with self._events.lock:
            self._callers.discard(thread)
            if self._queued and self._is_listed:
                self._finish_step()
                self._place = self._queued.popleft()
            self._reach(may_end=self._serves)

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
        self._is_listed = False
        self._idle, self._place = 0, None
        with self._events.lock:
            self._log.restart()

    def _reach(self, may_end: bool = False) -> None:
        """The current step lasts at least until now. The next step's start corrects its end."""
        self._end = end = perf_counter_ns()
        if may_end and self._marks_device:
            self._mark_device(end)
        if not self._is_listed:
            self._is_listed = True
            with self._events.lock:
                self._log.open((self.source, self._start, self._idle, self._place), end)

    def _finish_step(self) -> None:
        if self._captures:
            return  # Nothing runs during a capture, and whoever acts on a step would spoil it.
        if self._wait is not None:
            self._end = self._wait(self._end) or self._end
        elif self._marks_device and self.source is OPTIMIZER:
            # If the job waits for the device at all, it has by now, which ties the two clocks.
            self._mark_device(perf_counter_ns())
        with self._events.lock:
            self._log.finish(self._end)
        if self._wait is None:
            is_long = self._end - self._start > _SHORTEST_MARKED_NANOSECONDS
            is_marked = is_long or self.finished < EARLY_STEPS
            self._marks_device = is_marked and not self._log.is_folding
        self._start, self._idle = self._end, 0
        self._is_listed = False
        self._stepped.clear()
        self.finished += 1
        if self.finished == 1:
            self._note_provisional()
        if self._on_step is not None:
            self._on_step(self.finished - 1, self.source)

    def _write_provisional(self) -> None:
        if self.is_provisional is not None and self.is_provisional(self.source):
            self._events.write("provisional_steps")
