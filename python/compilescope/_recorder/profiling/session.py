"""Starts and stops PyTorch's profiler, of which a process can run only one at a time.

The script's own profiler always has the right of way. Ours stops before that one starts, and
while that one records, our spans go into its trace, of which the run folder gets a copy.
"""

from __future__ import annotations

import json
import shutil
import time
import warnings
from typing import TYPE_CHECKING, Any

import torch

from .. import torch_api
from ..events import unique_path
from ..faults import Shield

if TYPE_CHECKING:
    from collections.abc import Callable

_CALIBRATION_ROUNDS = 7
_CALIBRATION_CALLS = 30


class Profiler:
    def __init__(self, folder: str, interrupt: Callable[[], None]) -> None:
        self._folder = folder
        self._interrupt = interrupt
        self._own: Any = None
        self._is_switching = False  # Then the calls that are seen are our own.
        self._script_has_prepared = False
        self._script_is_recording = False
        self._is_borrowing = False
        self._unsaved: list[Any] = []  # The script's results that hold spans of ours.

    def watch_script(self) -> None:
        module = torch.autograd.profiler
        torch_api.replace(module, "_prepare_profiler", self._around_prepare)
        torch_api.replace(module, "_enable_profiler", self._around_enable)
        torch_api.replace(module, "_disable_profiler", self._around_disable)
        torch_api.replace(module.profile, "export_chrome_trace", self._around_export)

    def start(self) -> bool:
        """False if spans cannot be recorded just now."""
        if self._script_is_recording:
            self._is_borrowing = True
            return True
        if self._script_has_prepared or torch.autograd._profiler_enabled():
            return False
        activities = [torch.profiler.ProfilerActivity.CPU]
        if torch.cuda.is_initialized():
            activities.append(torch.profiler.ProfilerActivity.CUDA)
        profiler = torch.profiler.profile(activities=activities)
        self._switch(profiler.start)
        self._own = profiler
        return True

    def mute(self, is_muted: bool) -> None:
        if self._own is not None:
            torch.autograd._enable_record_function(not is_muted)

    def describe(self, **facts: Any) -> None:
        """Put facts into the trace, with what it costs to record one event."""
        facts["event_cost_ns"] = _event_cost_ns()
        torch.autograd._add_metadata_json("compilescope", json.dumps(facts))

    def stop(self) -> None:
        if self._own is not None:
            profiler, self._own = self._own, None
            self._switch(profiler.stop)
            profiler.export_chrome_trace(self._new_path())

    def save_borrowed(self) -> None:
        """At exit, since a result can be saved only once, and until then the script may."""
        if self._is_borrowing:
            torch.autograd.profiler._disable_profiler()
        while self._unsaved:
            self._unsaved.pop().save(self._new_path())

    def _new_path(self) -> str:
        return unique_path(self._folder, "profile", ".json")

    def _switch(self, action: Callable[[], None]) -> None:
        self._is_switching = True
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                action()
        finally:
            self._is_switching = False

    def _around_prepare(self, prepare: Any) -> Any:
        def prepare_seen(*args: Any, **kwargs: Any) -> Any:
            if not self._is_switching:
                self._interrupt()
                self._script_has_prepared = True
            return prepare(*args, **kwargs)

        return prepare_seen

    def _around_enable(self, enable: Any) -> Any:
        def enable_seen(*args: Any, **kwargs: Any) -> Any:
            if not self._is_switching:
                self._interrupt()
                # Without a prepared trace it only emits NVTX or ITT ranges.
                self._script_is_recording = self._script_has_prepared
            return enable(*args, **kwargs)

        return enable_seen

    def _around_disable(self, disable: Any) -> Any:
        def disable_seen() -> Any:
            if self._is_switching:
                return disable()
            self._interrupt()
            was_borrowing, self._is_borrowing = self._is_borrowing, False
            self._script_has_prepared = self._script_is_recording = False
            result = disable()
            if was_borrowing:
                self._unsaved.append(result)
            return result

        return disable_seen

    def _around_export(self, export: Any) -> Any:
        copy = Shield().around(self._copy_export)

        def export_seen(profile: Any, path: Any, *args: Any, **kwargs: Any) -> Any:
            result = export(profile, path, *args, **kwargs)
            copy(profile, path)
            return result

        return export_seen

    def _copy_export(self, profile: Any, path: str) -> None:
        if profile.kineto_results in self._unsaved:
            self._unsaved.remove(profile.kineto_results)
            shutil.copyfile(path, self._new_path())


def _event_cost_ns() -> int:
    """Times an operator that makes one event, with the running profiler and without."""

    def time_calls(is_recorded: bool) -> float:
        torch.autograd._enable_record_function(is_recorded)
        try:
            start = time.perf_counter_ns()
            for _ in range(_CALIBRATION_CALLS):
                torch.empty(0, device="cpu")
            return (time.perf_counter_ns() - start) / _CALIBRATION_CALLS
        finally:
            torch.autograd._enable_record_function(True)

    costs = sorted(time_calls(True) - time_calls(False) for _ in range(_CALIBRATION_ROUNDS))
    return max(0, round(costs[len(costs) // 2]))
