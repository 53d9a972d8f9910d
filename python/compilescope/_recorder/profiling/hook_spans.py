"""Puts modules' forward hooks into spans while the window is open.

That is safe only if no guard looks at any module's hooks, or replacing one would recompile. Where
one does, Dynamo has traced hooks into its graphs, and those that it left are told by their frames.
"""

from __future__ import annotations

import functools
import gc
import logging
import operator
import types
from typing import TYPE_CHECKING, Any

import torch

from .. import torch_api
from ..compiles import code_of, is_module

if TYPE_CHECKING:
    from .spans import Spans

# PyTorch finds its own hook objects, such as WeightNorm, by their class.
_PLAIN_CALLABLES = (types.FunctionType, types.MethodType, functools.partial)


class _SpannedHook:
    def __init__(self, hook: Any, name: str, spans: Spans) -> None:
        self._compilescope_hook = hook
        self._name = name
        self._spans = spans

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        with self._spans.span(self._name):
            return self._compilescope_hook(*args, **kwargs)

    def __reduce__(self) -> tuple[Any, ...]:
        """A saved or copied model gets the bare hook."""
        return operator.itemgetter(0), ((self._compilescope_hook,),)


class _GuardWatch(logging.Handler):
    saw_hooks = False

    def emit(self, record: logging.LogRecord) -> None:
        if "dynamo_cpp_guards_str" in getattr(record, "metadata", ()):
            guards = getattr(record, "payload", None) or ""
            self.saw_hooks |= "._forward_hooks" in guards or "._forward_pre_hooks" in guards


class HookSpans:
    def __init__(self, spans: Spans) -> None:
        self._spans = spans
        self._guards = _GuardWatch()
        self._is_wrapping = False
        self._wrapped: list[tuple[dict[int, Any], int, _SpannedHook]] = []

    def watch_guards(self) -> None:
        torch_api.hide_from_dynamo(_SpannedHook.__call__)
        logging.getLogger(torch_api.TRACE_LOGGER).handlers.insert(0, self._guards)

    def wrap(self) -> None:
        has_hooks = torch.utils.hooks.RemovableHandle.next_id > 0
        if self._is_wrapping or self._guards.saw_hooks or not has_hooks:
            return
        self._is_wrapping = True
        for module in filter(is_module, gc.get_objects()):
            for kind, hook_id, hook in list(torch_api.forward_hooks(module)):
                if type(hook) in _PLAIN_CALLABLES and (code := code_of(hook)) is not None:
                    hooks = vars(module)[f"_{kind}s"]
                    name = f"compilescope: hook {getattr(code, 'co_qualname', code.co_name)}"
                    hooks[hook_id] = spanned = _SpannedHook(hook, name, self._spans)
                    self._wrapped.append((hooks, hook_id, spanned))

    def unwrap(self) -> None:
        self._is_wrapping = False
        while self._wrapped:
            hooks, hook_id, spanned = self._wrapped.pop()
            if hooks.get(hook_id) is spanned:
                hooks[hook_id] = spanned._compilescope_hook
