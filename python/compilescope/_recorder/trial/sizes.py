"""Counts the sizes with which compiled functions are called, for src/experiment/sizes_seen.cpp."""

from __future__ import annotations

import inspect
import itertools
from collections import UserDict
from typing import TYPE_CHECKING, Any

import torch

from ..compiles import is_module

if TYPE_CHECKING:
    from collections.abc import Callable, Iterable

    from ..events import EventLog

    Path = tuple[Any, ...]  # An argument's position or name, and the keys that lead into it.
    Shapes = tuple[tuple[Path, tuple[int, ...]], ...]

# All counting ends at this many different calls, so the counts stay true of the job's beginning.
_MOST_COUNTS = 2048
_MOST_TENSORS = 16
_MOST_ITEMS = 16
_DEEPEST = 3


class _Callee:
    def __init__(self, target: Any, function: dict[str, Any]) -> None:
        self.function = function
        self.parameters = _positional_parameters(target)
        self.counts: dict[Shapes, list[int]] = {}  # Calls and visits.
        self.last: list[int] | None = None

    def input_name(self, path: Path) -> str:
        name, *keys = path
        if isinstance(name, int):
            name = self.parameters[name] if name < len(self.parameters) else f"argument {name}"
        return str(name) + "".join(f"[{key!r}]" for key in keys)


class SizeCounts:
    def __init__(self, events: EventLog) -> None:
        self._events = events
        self._callees: list[_Callee] = []
        self._room = _MOST_COUNTS

    def counter(self, target: Any, function: dict[str, Any]) -> Callable[[Any, Any], None]:
        """What to call with the positional and keyword arguments of each call of `target`."""
        callee = _Callee(target, function)

        def count_sizes(args: Any, kwargs: Any) -> None:
            if self._room > 0 and torch._guards.TracingContext.try_get() is None:
                found: list[Any] = []
                with torch._C.DisableTorchFunction():  # A subclass would see each look at a shape.
                    _add_shapes(found, (), enumerate(args))
                    _add_shapes(found, (), kwargs.items())
                self._count(callee, tuple(found))

        return count_sizes

    def write(self) -> None:
        for callee in self._callees:
            by_layout: dict[tuple[tuple[str, int], ...], list[dict[str, Any]]] = {}
            for shapes, (calls, visits) in list(callee.counts.items()):
                layout = tuple(
                    (callee.input_name(path), index)
                    for path, shape in shapes
                    for index in range(len(shape))
                )
                sizes = [size for _, shape in shapes for size in shape]
                count = {"sizes": sizes, "calls": calls, "visits": visits}
                by_layout.setdefault(layout, []).append(count)
            for layout, counts in by_layout.items():
                dimensions = [{"input": name, "index": index} for name, index in layout]
                self._events.write("sizes", dimensions=dimensions, counts=counts, **callee.function)

    def _count(self, callee: _Callee, shapes: Shapes) -> None:
        count = callee.counts.get(shapes)
        if count is None:
            if not callee.counts:
                self._callees.append(callee)
            count = callee.counts[shapes] = [0, 0]
            self._room -= 1
        count[0] += 1
        count[1] += count is not callee.last
        callee.last = count


def _add_shapes(found: list[Any], parent: Path, items: Iterable[tuple[Any, Any]]) -> None:
    for key, value in itertools.islice(items, _MOST_ITEMS):
        if len(found) == _MOST_TENSORS:
            return
        if type(key) not in (int, str):
            continue
        kind, path = type(value), (*parent, key)  # isinstance could run a proxy's own code.
        if issubclass(kind, torch.Tensor):
            if not value.is_nested:
                found.append((path, value.shape))
        elif len(path) < _DEEPEST:
            _add_shapes(found, path, _items_of(kind, value))


def _items_of(kind: type, value: Any) -> Iterable[tuple[Any, Any]]:
    if issubclass(kind, (list, tuple)):
        return enumerate(value)
    if issubclass(kind, dict):
        return dict.items(value)
    if issubclass(kind, UserDict):  # Such as a tokenizer's batch.
        return dict.items(value.data)
    return ()


def _positional_parameters(target: Any) -> list[str]:
    if getattr(target, "__name__", "") == "_call_impl":  # Module.compile()
        target = target.__self__
    try:
        signature = inspect.signature(target.forward if is_module(target) else target)
    except (TypeError, ValueError):
        return []
    positional = (inspect.Parameter.POSITIONAL_ONLY, inspect.Parameter.POSITIONAL_OR_KEYWORD)
    return [name for name, each in signature.parameters.items() if each.kind in positional]
