"""Connects the step finder to PyTorch, without changing what Dynamo compiles."""

from __future__ import annotations

import functools
import sys
import weakref
from typing import TYPE_CHECKING, Any

from torch.optim.optimizer import (
    register_optimizer_step_post_hook,
    register_optimizer_step_pre_hook,
)

from . import is_traced, step, step_listeners, torch_api
from .steps import CALLS, MARKS, Site

if TYPE_CHECKING:
    from types import FrameType

    from .faults import Shield
    from .steps import StepFinder


class StepHooks:
    def __init__(self, finder: StepFinder, shield: Shield) -> None:
        self._finder = finder
        self._mark = shield.around(finder.mark)
        self._call_hooks: weakref.WeakKeyDictionary[Any, Any] = weakref.WeakKeyDictionary()
        self._has_optimizer = False
        self._script_marks_steps: bool | None = None
        self._handles = self._watch_optimizers(shield)
        step_listeners.append(self._mark)
        is_traced[0] = torch_api.tracing_probe()
        torch_api.hide_from_dynamo(step)

    def watch(self, context: Any, module: Any) -> None:
        if context not in self._call_hooks:
            site = Site(None if module is None else weakref.ref(module))
            self._call_hooks[context] = hook = functools.partial(self._finder.enter_call, site)
            torch_api.call_hooks(context).append(hook)

    def is_provisional(self, source: str) -> bool:
        """Whether steps from a better source are to be expected, such as the optimizer's after
        many accumulated batches."""
        if source is MARKS:
            return False
        if self._script_marks_steps is None:
            self._script_marks_steps = _running_code_marks_steps()
        if self._script_marks_steps or source is not CALLS:
            return self._script_marks_steps
        self._has_optimizer = self._has_optimizer or torch_api.has_optimizer()
        return self._has_optimizer

    def close(self) -> None:
        step_listeners.remove(self._mark)
        for handle in self._handles:
            handle.remove()
        for context, hook in list(self._call_hooks.items()):
            torch_api.call_hooks(context).remove(hook)

    def _note_inlined_optimizer(self) -> None:
        if (site := self._finder.current_site) is not None:
            site.holds_optimizer = True

    def _watch_optimizers(self, shield: Shield) -> list[Any]:
        # Dynamo inlines these hooks into a compiled optimizer step. Anything that it could not
        # trace, torch.compiler.disable included, would add a graph break there.
        is_inlined = torch_api.tracing_probe()
        is_inlined_and_noted = torch_api.tracing_probe(shield.around(self._note_inlined_optimizer))
        before = shield.around(self._finder.before_optimizer)
        after = shield.around(self._finder.after_optimizer)

        def pre_hook(optimizer: Any, args: Any, kwargs: Any) -> None:
            if not is_inlined():
                before(optimizer)

        def post_hook(optimizer: Any, args: Any, kwargs: Any) -> None:
            if not is_inlined_and_noted():
                after(optimizer)

        torch_api.hide_from_dynamo(pre_hook)
        torch_api.hide_from_dynamo(post_hook)
        return [
            register_optimizer_step_pre_hook(pre_hook),
            register_optimizer_step_post_hook(post_hook),
        ]


def _running_code_marks_steps() -> bool:
    package = sys.modules.get("compilescope")
    marker = getattr(package, "step", None)
    if marker is None:
        return False
    frame: FrameType | None = sys._getframe(1)
    while frame is not None:
        names = frame.f_code.co_names
        values = [frame.f_globals.get(name) for name in names]
        if any(value is marker or (value is package and "step" in names) for value in values):
            return True
        frame = frame.f_back
    return False
