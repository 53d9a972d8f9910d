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
    def __init__(self, finder: StepFinder, shield: Shield, is_awaited: bool) -> None:
        """`is_awaited` says that somebody acts on the end of a step, and so needs it at once."""
        self._finder = finder
        self._before_optimizer = shield.around(lambda own, *_: finder.before_optimizer(own))
        self._pre_hook: Any = None
        self._may_use_pre_hook = is_awaited
        self._mark = shield.around(finder.mark)
        self._call_hooks: weakref.WeakKeyDictionary[Any, Any] = weakref.WeakKeyDictionary()
        self._has_optimizer = False
        self.has_idle_optimizer = False
        self._script_marks_steps: bool | None = None
        self._post_hook = self._watch_optimizers(shield)
        finder.is_provisional = self.is_provisional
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
        if self.has_idle_optimizer:
            return False
        self._has_optimizer = self._has_optimizer or torch_api.has_optimizer()
        return self._has_optimizer

    def close(self) -> None:
        step_listeners.remove(self._mark)
        self._post_hook.remove()
        self._drop_pre_hook()
        for context, hook in list(self._call_hooks.items()):
            torch_api.call_hooks(context).remove(hook)

    def before_compile(self) -> None:
        self._drop_pre_hook()

    def _note_inlined_optimizer(self) -> None:
        self._may_use_pre_hook = False
        if (site := self._finder.current_site) is not None:
            site.holds_optimizer = True

    def _watch_optimizers(self, shield: Shield) -> Any:
        # Dynamo inlines this hook into a compiled optimizer step. Anything that it could not
        # trace, torch.compiler.disable included, would add a graph break there.
        is_inlined = torch_api.tracing_probe(shield.around(self._note_inlined_optimizer))
        after = shield.around(
            self._after_optimizer if self._may_use_pre_hook else self._finder.after_optimizer
        )

        def post_hook(optimizer: Any, args: Any, kwargs: Any) -> None:
            if not is_inlined():
                after(optimizer)

        torch_api.hide_from_dynamo(post_hook)
        return register_optimizer_step_post_hook(post_hook)

    def _after_optimizer(self, optimizer: object) -> None:
        """Where no compiled call begins a step, only a pre-hook sees that before parameters change.
        But any pre-hook changes how torch 2.14 compiles an optimizer, so it is never there while
        Dynamo traces, nor once an optimizer has run under torch.compile."""
        self._finder.after_optimizer(optimizer)
        if self._finder.current_site is not None:
            self._may_use_pre_hook = False
        if self._pre_hook is None and self._may_use_pre_hook:
            self._pre_hook = register_optimizer_step_pre_hook(self._before_optimizer)

    def _drop_pre_hook(self) -> None:
        if self._pre_hook is not None:
            self._pre_hook.remove()
        self._pre_hook = None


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
