"""The extension that finds the models of a job that does not use torch.compile.

It steps aside at the first torch.compile, before Dynamo could see its hooks.
"""

from __future__ import annotations

import threading
import time
from typing import TYPE_CHECKING, Any

from torch.nn.modules import module as hooks

from ..extension import Extension
from .frames import job_frames, names_in, place_of
from .scripts import running_files

if TYPE_CHECKING:
    from ..events import EventLog
    from ..recorder import Recorder

# Such a job has no steps unless it trains, so nothing else would stop a server.
_PATIENCE_SECONDS = 60


class _Call(threading.local):
    module: Any = None
    start = 0.0


class EagerModels(Extension):
    def __init__(self, host: Recorder, options: dict[str, Any], events: EventLog) -> None:
        super().__init__(host, options, events)
        self._handles: list[Any] = []
        self._outermost = _Call()
        self._models: dict[int, dict[str, Any]] = {}
        self._scripts: list[dict[str, Any]] = []
        self._first_call = 0.0

    def on_torch(self) -> None:
        shielded = self.host.shield.around
        self._handles = [
            hooks.register_module_forward_pre_hook(shielded(self._before_call)),
            hooks.register_module_forward_hook(shielded(self._after_call), always_call=True),
        ]

    def on_compile_request(self, context: Any, target: Any) -> None:
        self._models.clear()
        while self._handles:
            self._handles.pop().remove()

    def on_exit(self) -> None:
        if self._models:
            self.events.write("scripts", files=self._scripts)
            self.events.write("eager_models", models=list(self._models.values()))

    def _before_call(self, module: Any, arguments: Any) -> None:
        if self._outermost.module is not None or next(module.parameters(), None) is None:
            return
        if not self._models:
            self._scripts, self._first_call = running_files(), time.perf_counter()
        if id(module) not in self._models:
            self._models[id(module)] = _describe(module)
        self._outermost.module, self._outermost.start = module, time.perf_counter()

    def _after_call(self, module: Any, arguments: Any, output: Any) -> None:
        if self._outermost.module is not module or id(module) not in self._models:
            return
        self._outermost.module, now = None, time.perf_counter()
        model = self._models[id(module)]
        model["calls"] += 1
        model["seconds"] += now - self._outermost.start
        is_late = now - self._first_call > _PATIENCE_SECONDS
        if is_late and model["calls"] >= (self.host.settings.step_limit or 0):
            self.host.stop_job()


def _describe(module: Any) -> dict[str, Any]:
    holders = [
        {"name": name, "place": place_of(frame)}
        for frame, _ in reversed(list(job_frames()))
        for name in names_in(frame, lambda value: value is module)[:1]
    ]
    return {"name": type(module).__name__, "holders": holders, "calls": 0, "seconds": 0.0}


EXTENSION = EagerModels
