"""Runs a job as an experiment: seeded, with cures switched on, and with its results sampled.

The launcher's side is src/experiment/trial_run.cpp; observation.cpp there reads the events.
"""

from __future__ import annotations

import importlib
import os
import random
import sys
import traceback
from typing import TYPE_CHECKING, Any

import torch

from .. import torch_api
from ..extension import Extension
from ..imports import when_imported
from ..launchers import process_number
from .eager_calls import EagerCalls
from .facts import FactNotes, main_globals
from .results import ResultSampler
from .scripts import running_files
from .step_times import StepTimes
from .turns import Turns

if TYPE_CHECKING:
    from collections.abc import Callable

    from ..events import EventLog
    from ..recorder import Recorder

_MOST_PROCESSES = 100_000


class Trial(Extension):
    def __init__(self, host: Recorder, options: dict[str, Any], events: EventLog) -> None:
        super().__init__(host, options, events)
        self._facts = FactNotes(events)
        self._results = ResultSampler(host, options, events)
        self._eager_calls = EagerCalls(events)
        self._has_noted_scripts = False
        self._times = StepTimes()
        self._turns = options["turns"] and Turns(options["turns"])

    def on_torch(self) -> None:
        self._use_own_caches()
        if self.options["caches"]:
            when_imported("triton.knobs", self.host.shield.around(self._pin_triton_cache))
        if self.options["headers"]:
            when_imported("torch._inductor.codecache", self.host.shield.around(self._move_headers))
        if _is_pytorch_helper():
            return
        _seed(process_number() + _MOST_PROCESSES * self.options["seed"])
        self._results.on_torch()
        # Beneath the cures, which is where it lies when a patched script applies them itself.
        torch_api.replace(torch, "compile", self._watched)
        self._apply_cures()

    def on_dynamo(self) -> None:
        self._use_own_caches()
        self._results.on_dynamo()
        if self.options["skips_backend"]:
            torch_api.run_graphs_as_captured()

    def on_compile_request(self, context: Any, target: Any) -> None:
        self._times.start()
        self._eager_calls.watch(context)
        if not self._has_noted_scripts:
            self._has_noted_scripts = True
            self.events.write("scripts", files=running_files())

    def on_compile(self, compile_id: str) -> None:
        self._use_own_caches()
        if self.options["caches"]:
            torch_api.switch_off_remote_caches()
        if self.options["uses_eager_random"]:
            torch._inductor.config.fallback_random = True
        self._facts.note_compile()

    def on_step(self, index: int, source: str) -> None:
        self._times.end_step()
        if self._results.is_sampling:
            self._facts.note_step()
            self._eager_calls.note_step()
            self._results.on_step(index, source)
        if self._turns and self.host.is_running:
            self._turns.before_step(index + 1)
        self._times.resume()

    def on_exit(self) -> None:
        if self._turns:
            self._turns.leave()
        self._times.write(self.events)
        self._facts.note_modules()
        self._results.on_exit()
        self._facts.note_attributes()

    def _use_own_caches(self) -> None:
        """A launch script or the job itself may have named a warm cache since."""
        caches = self.options["caches"]
        for name, value in caches.items():
            # The patch of `--for restart` moves the others into this one.
            if not os.environ.get(name, "").startswith(caches["COMPILE_CACHE_DIR"] + os.sep):
                os.environ[name] = value

    def _triton_cache(self) -> str:
        self._use_own_caches()
        return os.environ["TRITON_CACHE_DIR"]

    def _move_headers(self) -> None:
        codecache = vars(sys.modules["torch._inductor.codecache"])
        codecache["_HEADER_DIR"] = self.options["headers"]
        codecache["_HEADER_LOCK_DIR"] = os.path.join(self.options["headers"], "locks")

    def _pin_triton_cache(self) -> None:
        """Since Triton 3.4, what a script sets in Python overrules the environment."""
        knobs = type(sys.modules["triton.knobs"].cache)
        knobs.dir = _pinned(self._triton_cache)
        knobs.manager_class = _pinned(lambda: None)  # Files in that folder.

    def _watched(self, compile_model: Any) -> Any:
        note_target = self.host.shield.around(self._facts.note_target)

        def compile_watched(model: Any = None, **options: Any) -> Any:
            if not self._times.has_started:
                # Off the clock, as a patch's lines import it sooner than the job might.
                importlib.import_module("torch._dynamo")
                self._times.start()
            compiled = compile_model(model, **options)
            if model is not None and compiled is not model:
                note_target(model)
            return compiled

        return compile_watched

    def _apply_cures(self) -> None:
        try:
            exec(compile(self.options["code"], "<fixes>", "exec"), main_globals())
        except Exception as error:
            # To go on would be to measure the job without the cure.
            traceback.print_exc()
            self.events.write("cure_failed", error=f"{type(error).__name__}: {error}")
            os._exit(1)


def _pinned(value: Callable[[], object]) -> property:
    """An attribute that may be set and deleted, to no effect."""
    return property(lambda _: value(), lambda _, other: None, lambda _: None)


def _is_pytorch_helper() -> bool:
    """Whether this process only starts ranks, or compiles kernels for them."""
    program = sys.argv[0] if sys.argv else ""
    words = getattr(sys, "orig_argv", [])[:3]
    return (
        os.path.basename(program) == "torchrun"
        or program.endswith(os.path.join("compile_worker", "__main__.py"))
        or any(word in ("torch.distributed.run", "torch.distributed.launch") for word in words)
    )


def _seed(seed: int) -> None:
    """A script that sets its own seeds does so later, and so has the last word."""
    random.seed(seed)
    torch.manual_seed(seed)
    when_imported("numpy.random", lambda: sys.modules["numpy.random"].seed(seed))


EXTENSION = Trial
