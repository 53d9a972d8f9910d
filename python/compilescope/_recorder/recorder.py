"""Puts the recorder's parts together, and follows the life of the process."""

from __future__ import annotations

import atexit
import contextlib
import importlib
import os
import sys
import traceback
from typing import TYPE_CHECKING, Any, NoReturn

import torch

from . import torch_api
from .caches import CacheNotes
from .compiles import CompileNotes, frame_modules, module_of
from .cudagraphs import CudagraphWatch
from .device_clock import DeviceClock
from .events import EventLog
from .faults import Shield
from .imports import when_imported
from .late_hooks import LateHooks
from .logs import LogCopies
from .replays import Replays
from .step_hooks import StepHooks
from .steps import StepFinder
from .stopping import Stopper

if TYPE_CHECKING:
    from collections.abc import Callable

    from .settings import Settings
    from .steps import Site

_MOMENTS = ("on_torch", "on_dynamo", "on_compile_request", "on_compile", "on_step", "on_exit")
_LONGEST_MESSAGE = 2000
_LONGEST_TRACEBACK = 200_000


class Recorder:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self._events = EventLog(settings.folder, "recorder")
        self.shield = Shield(lambda message: self.note("fault", message=message))
        self._channels = {"recorder": self._events}
        self._listeners: dict[str, list[Callable[..., None]]] = {name: [] for name in _MOMENTS}
        self._notes = CompileNotes(self._events)
        self._late_hooks = LateHooks(self._events)
        self._search_hooks = self.shield.around(self._late_hooks.note_call_end)
        self._frame: dict[str, Any] | None = None  # The arguments of the compile in progress.
        self._stopper = Stopper(settings.markers)
        self._logs: LogCopies | None = None
        self._clock: DeviceClock | None = None
        self._caches: CacheNotes | None = None
        self._cudagraphs: CudagraphWatch | None = None
        self._finder: StepFinder | None = None
        self._hooks: StepHooks | None = None
        self._undo: list[Callable[[], None]] = []
        self.is_running = True
        self._requests = 0
        self._breaks_before = 0

        for name, options in settings.extensions.items():
            self.shield.around(self._load_extension)(name, options)
        self._tell("on_torch")
        atexit.register(self.stop)
        _running.append(self)
        had_dynamo = "torch._dynamo" in sys.modules
        self._undo.append(when_imported("torch._dynamo", lambda: self._attach(had_dynamo)))

    def stop(self) -> None:
        """Write the remaining evidence, and leave PyTorch as it was found."""
        if not self.is_running:
            return
        self._write_ending()
        atexit.unregister(self.stop)
        _running.remove(self)
        self._stopper.withdraw()
        for undo in [*reversed(self._undo), *(log.close for log in self._channels.values())]:
            self.shield.around(undo)()

    def stop_job(self) -> NoReturn:
        """Write the remaining evidence, then end the whole job as `--steps` does."""
        self._write_ending()
        self._stopper.stop()

    def note(self, event: str, **fields: Any) -> None:
        """Add an event to the recorder's own channel: see src/read/recording/process_events.cpp."""
        self._events.write(event, **fields)

    def list_steps(self) -> None:
        """Keep the next steps out of folds: see step_log.py."""
        if self._events.before_event is not None:
            with self._events.lock:
                self._events.before_event()

    def _load_extension(self, name: str, options: dict[str, Any]) -> None:
        channel = name.partition(".")[0]
        events = self._channels.setdefault(channel, EventLog(self.settings.folder, channel))
        module = importlib.import_module(f".{name}", __package__)
        extension = module.EXTENSION(self, options, events)
        for moment, listeners in self._listeners.items():
            listeners.append(self.shield.around(getattr(extension, moment)))

    def _tell(self, moment: str, *args: Any) -> None:
        for listener in self._listeners[moment]:
            listener(*args)

    def _attach(self, had_dynamo: bool) -> None:
        catch_up = [self._catch_up] if had_dynamo else []
        for part in (
            self._hide,
            self._copy_logs,
            self._watch_steps,
            self._watch_cudagraphs,
            self._watch_caches,
            *catch_up,
            self._watch_compiles,
        ):
            self.shield.around(part)()
        self._tell("on_dynamo")

    def _hide(self) -> None:
        self.shield.set_eval_frame = torch_api.eval_frame_switch()
        torch_api.hide_from_dynamo(self.shield.around(print))  # All shielded calls share its code.

    def _copy_logs(self) -> None:
        self._logs = LogCopies(self.settings.folder, self.shield)
        self._undo.append(self._logs.close)

    def _watch_steps(self) -> None:
        is_awaited = self.settings.step_limit is not None or bool(self._listeners["on_step"])
        on_step = self._on_step if is_awaited else None
        self._clock = clock = DeviceClock(self._events)
        self._finder = StepFinder(self._events, self.shield, clock, on_step, self._after_call)
        self._hooks = StepHooks(self._finder, self.shield, is_awaited)
        self._hooks.has_idle_optimizer = self.settings.has_idle_optimizer
        self._undo.append(self._hooks.close)
        self._undo.append(Replays(self._finder, clock, self._events, self.shield).close)

    def _watch_cudagraphs(self) -> None:
        self._cudagraphs = CudagraphWatch(self._events, self.shield)
        self._undo.append(self._cudagraphs.close)

    def _watch_caches(self) -> None:
        self._caches = CacheNotes(self._events, self.shield)
        self._undo.append(self._caches.close)

    def _watch_compiles(self) -> None:
        self._undo.append(torch_api.watch_compile_requests(self.shield.around(self._on_request)))
        self._undo.append(torch_api.watch_graphs(self.shield.around(self._on_graph)))
        before = [self.shield.around(f) for f in (self._before_compile, self._notes.note_hooks)]

        def around(arguments: dict[str, Any], compile_frame: Callable[[], Any]) -> Any:
            for note in before if self.is_running else ():
                note(arguments)
            outer, self._frame = self._frame, arguments
            try:
                if self._finder is None:
                    return compile_frame()
                return self._finder.discounting_nodes(compile_frame)
            except Exception as error:
                self._notes.note_failure(error)
                if self._finder is not None:
                    self._finder.wants_call_end = True
                raise
            finally:
                self._frame = outer

        self._undo.append(torch_api.watch_frame_compiles(around))

    def _catch_up(self) -> None:
        self._breaks_before = torch_api.break_counter()
        for context in list(torch_api.known_contexts()):
            if self._hooks is not None:
                self._hooks.watch(context, None)

    def _on_request(self, context: Any, target: Any) -> None:
        if not self.is_running:
            return
        self._requests += 1
        if (module := module_of(target)) is not None:
            self._notes.note_compiled_module(module)
        if self._hooks is not None:
            self._hooks.watch(context, module)
        self._tell("on_compile_request", context, target)

    def _before_compile(self, arguments: dict[str, Any]) -> None:
        if self._logs is not None:
            self._logs.switch_on()
        if self._hooks is not None:
            self._hooks.before_compile()
        self._stopper.announce()
        self._notes.note_start(arguments)
        if self._finder is not None:
            self._finder.note_compile()
        if self._cudagraphs is not None:
            self._cudagraphs.announce()
        self._tell("on_compile", str(arguments["compile_id"]))
        if self._caches is not None:
            self._caches.note_site()  # After the extensions, which may move the cache.

    def _on_graph(self, graph_module: Any) -> None:
        site = None if self._finder is None else self._finder.current_site
        if site is not None and self._frame is not None:
            self._late_hooks.note_graph(site, graph_module, frame_modules(self._frame))

    def _after_call(self, site: Site) -> None:
        self._notes.note_call_end()
        self._search_hooks(site)

    def _on_step(self, index: int, source: str) -> None:
        limit = self.settings.step_limit
        if self._hooks is None or self._hooks.is_provisional(source):
            return
        self._tell("on_step", index, source)
        if limit is not None and self.is_running:
            self._stopper.announce()
            if index + 1 >= limit:
                self.stop_job()

    def _write_ending(self) -> None:
        if not self.is_running:
            return
        self.is_running = False
        if self._finder is not None:
            self.shield.around(self._finder.close)()
        if self._caches is not None:
            self.shield.around(self._caches.note_toolchain)()
        self._tell("on_exit")
        self.shield.around(self._write_exit)()
        for log in self._channels.values():
            log.flush()

    def _write_exit(self) -> None:
        if not self._events.is_used and not self._requests and not _is_compiling_off():
            return  # A launcher, a compile worker or a data loader.
        self._events.write(
            "exit",
            torch=str(torch.__version__),
            requested_compile=self._requests > 0,
            is_compiling_off=_is_compiling_off(),
            break_counter=self._breaks_since_start(),
            uncaught_exception=_uncaught_exception() if self.settings.markers else None,
            uncaught_traceback=_uncaught_traceback() if self.settings.markers else None,
        )

    def _breaks_since_start(self) -> int | None:
        if "torch._dynamo" not in sys.modules:
            return None
        count = torch_api.break_counter() - self._breaks_before
        return count if count >= 0 else None  # The job cleared the counters.

    def _forget_parent(self) -> None:
        self._requests = 0
        self._stopper.forget_parent()
        for log in self._channels.values():
            log.forget_parent()
        if self._logs is not None:
            self._logs.forget_parent()
        if self._caches is not None:
            self._caches.forget_parent()
        if self._clock is not None:
            self._clock.forget_parent()
        if self._finder is not None:
            self._finder.restart()


_running: list[Recorder] = []


def _after_fork() -> None:
    for recorder in _running:
        recorder.shield.around(recorder._forget_parent)()


os.register_at_fork(after_in_child=_after_fork)


def _is_compiling_off() -> bool:
    return "torch._dynamo" in sys.modules and torch_api.is_compiling_off()


def _uncaught_traceback() -> str | None:
    error = getattr(sys, "last_value", None)
    if error is not None:
        with contextlib.suppress(Exception):
            lines = traceback.format_exception(type(error), error, error.__traceback__)
            return "".join(lines)[:_LONGEST_TRACEBACK]
    return None


def _uncaught_exception() -> str | None:
    error = getattr(sys, "last_value", None)  # Set as the interpreter prints the traceback.
    if error is None:
        return None
    with contextlib.suppress(Exception):
        return "".join(traceback.format_exception_only(type(error), error))[
            :_LONGEST_MESSAGE
        ].strip()
    return type(error).__name__
