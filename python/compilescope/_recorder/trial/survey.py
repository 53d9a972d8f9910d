"""The extension that notes what could make a steady step faster, and a profile does not tell.

Options: `first_step` and `steps`, the window in which it follows the job's lines.
src/experiment/step_survey.cpp reads its event.
"""

from __future__ import annotations

import contextlib
import inspect
import multiprocessing
import resource
import sys
import threading
from pathlib import Path
from typing import TYPE_CHECKING, Any

import torch

from .. import torch_api
from ..compiles import is_module
from ..extension import Extension
from .eager_lines import EagerLines
from .frames import job_frames, place_of

if TYPE_CHECKING:
    from collections.abc import Callable

    from ..events import EventLog
    from ..recorder import Recorder

_FIRST_WITH_TF32 = (8, 0)


class Survey(Extension):
    def __init__(self, host: Recorder, options: dict[str, Any], events: EventLog) -> None:
        super().__init__(host, options, events)
        self._lines = EagerLines(host.shield)
        self._optimizers: list[tuple[Any, dict[str, Any] | None]] = []
        self._models: list[Any] = []
        self._backends: set[str] = set()
        self._named_options: set[str] = set()
        self._callees: list[str] = []
        self._needs_gradients = False
        self._window_start: resource.struct_rusage | None = None
        self._switches: dict[int, list[str]] = {}

    def on_torch(self) -> None:
        note_request = self.host.shield.around(self._note_request)

        def watch_requests(compile_model: Any) -> Any:
            def compile_watched(model: Any = None, **options: Any) -> Any:
                note_request(model, options)
                return compile_model(model, **options)

            return compile_watched

        torch_api.watch_optimizers(self.host.shield.around(self._note_optimizer))
        torch_api.replace(torch, "compile", watch_requests)

    def on_compile_request(self, context: Any, target: Any) -> None:
        hooks = torch_api.call_hooks(context)
        if not any(hasattr(hook, "is_surveys") for hook in hooks):
            owner = getattr(target, "__self__", target)
            name = getattr(owner, "__name__", type(owner).__name__)
            hooks.append(self.host.shield.around(lambda: self._enter_call(name), fallback=tuple))
            vars(hooks[-1])["is_surveys"] = True

    def on_step(self, index: int, source: str) -> None:
        steps_done = index + 1 - self.options["first_step"]
        if steps_done == 0:
            self._window_start = resource.getrusage(resource.RUSAGE_SELF)
            self._switches = _thread_switches()
            self._lines.is_on = True
        elif steps_done == self.options["steps"] and self._window_start is not None:
            self._lines.stop()
            self._write(self._window_start)

    def _enter_call(self, name: str) -> Callable[[], object]:
        if self._lines.is_on:
            self._callees.append(name)
        self._needs_gradients |= torch.is_grad_enabled()
        return self._lines.enter_compiled()

    def _note_optimizer(self, optimizer: Any) -> None:
        if self.host.settings.has_idle_optimizer:
            return
        callers = (
            frame for frame, _ in job_frames() if frame.f_locals.get("self") is not optimizer
        )
        self._optimizers.append((optimizer, next(map(place_of, callers), None)))

    def _note_request(self, model: Any, options: dict[str, Any]) -> None:
        if str(getattr(model, "__module__", "")).startswith(torch_api.SELF_COMPILING):
            return
        if is_module(owner := getattr(model, "__self__", model)):
            self._models.append(owner)
        backend = options.get("backend") or "inductor"
        self._backends.add(backend if isinstance(backend, str) else "")
        self._named_options.update(options.get("options") or ())
        if backend == "inductor" and options.get("mode"):
            self._named_options.update(torch._inductor.list_mode_options(options["mode"]))
            if options["mode"].endswith("no-cudagraphs"):
                self._named_options.add("triton.cudagraphs")

    def _write(self, before: resource.struct_rusage) -> None:
        usage = resource.getrusage(resource.RUSAGE_SELF)
        is_on_cuda = torch.cuda.is_initialized() and torch.cuda.memory_allocated() > 0
        have_threads_run = _thread_switches() != self._switches
        self.events.write(
            "survey",
            steps=self.options["steps"],
            user_seconds=usage.ru_utime - before.ru_utime,
            system_seconds=usage.ru_stime - before.ru_stime,
            page_faults=usage.ru_minflt - before.ru_minflt,
            works_in_background=have_threads_run or bool(multiprocessing.active_children()),
            lines=self._lines.lines(),
            callees=self._callees,
            optimizers=[_describe_optimizer(*each) for each in self._optimizers],
            backends=sorted(self._backends),
            named_options=sorted(self._named_options),
            needs_gradients=self._needs_gradients,
            has_row_major_convolutions=any(map(_has_row_major_convolution, self._models)),
            is_on_cuda=is_on_cuda,
            could_use_tf32=is_on_cuda and _could_use_tf32(),
        )


def _thread_switches() -> dict[int, list[str]]:
    """How often each other Python thread has run. Those that compute for an operator are none."""
    switches = {}
    for number, thread in enumerate(threading.enumerate()):
        if thread is not threading.current_thread():
            with contextlib.suppress(OSError):  # It has just ended.
                status = Path(f"/proc/self/task/{thread.native_id}/status").read_text()
                switches[number] = [line for line in status.splitlines() if "_switches" in line]
    return switches


def _describe_optimizer(optimizer: Any, place: dict[str, Any] | None) -> dict[str, Any]:
    kind = type(optimizer)
    is_torchs = getattr(torch.optim, kind.__name__, None) is kind
    is_importable = getattr(sys.modules.get(kind.__module__), kind.__name__, None) is kind
    accepted = inspect.signature(kind.__init__).parameters
    return {
        "name": kind.__name__,
        "module": "torch.optim" if is_torchs else kind.__module__ if is_importable else "",
        "place": place,
        "settings": {
            name: next((group[name] for group in optimizer.param_groups if name in group), None)
            for name in ("fused", "foreach")
            if name in accepted
        },
    }


def _has_row_major_convolution(model: Any) -> bool:
    return any(
        isinstance(layer, torch.nn.Conv2d)
        and not layer.weight.is_contiguous(memory_format=torch.channels_last)
        for layer in model.modules()
    )


def _could_use_tf32() -> bool:
    matmul = torch.backends.cuda.matmul
    # Once the newer setting is used, reading the older one raises.
    is_allowed = getattr(matmul, "fp32_precision", None) == "tf32" or matmul.allow_tf32
    return not is_allowed and torch.cuda.get_device_capability() >= _FIRST_WITH_TF32


EXTENSION = Survey
