"""Names the module, operator and line of a graph node."""

from __future__ import annotations

import gc
import inspect
import sys
from typing import TYPE_CHECKING, Any

import torch

from ..compiles import is_module
from . import graphs, internals

if TYPE_CHECKING:
    from collections.abc import Callable
    from types import FrameType


def running_module() -> int | None:
    """The id of the innermost module whose call is under way."""
    call = torch.nn.Module.__call__.__code__
    frame: FrameType | None = sys._getframe(1)
    while frame is not None:
        if frame.f_code is call:
            return id(frame.f_locals["self"])
        frame = frame.f_back
    return None


class ModuleTree:
    """Every module of the process. After a graph break, Dynamo knows only a path from the frame's
    own `self`; and a function may be compiled where the model is not."""

    def __init__(self) -> None:
        self._modules = {id(item): item for item in gc.get_objects() if is_module(item)}
        self._parents: dict[int, list[tuple[Any, str]]] = {}
        for parent in self._modules.values():
            for name, child in internals.children_of(parent).items():
                self._parents.setdefault(id(child), []).append((parent, name))

    def find(self, module_id: int | None) -> Any:
        return self._modules.get(module_id or 0)

    def path(self, module: Any, below: tuple[int, ...] = ()) -> list[str]:
        """From the outermost module that holds it."""
        paths = [
            self.path(parent, (*below, id(module)))
            + [name] * (not internals.is_wrapper_module(parent))
            for parent, name in self._parents.get(id(module), [])
            if id(parent) not in below and not isinstance(parent, torch.fx.GraphModule)
        ]
        return max(paths, key=len, default=[])

    def parameter_owners(self) -> dict[int, dict[str, Any]]:
        """By the parameter's id."""
        return {
            id(parameter): {
                "name": ".".join([*self.path(module), name]),
                "module": ".".join(self.path(module)),
                "module_type": type(module).__name__,
            }
            for module in self._modules.values()
            for name, parameter in internals.parameters_of(module).items()
        }


class Places:
    def __init__(
        self,
        traced_in: int | None,
        called_in: int | None,
        tree: Callable[[], ModuleTree] = ModuleTree,
    ) -> None:
        """Layers of one class share a graph, so the running module may not be the traced one."""
        self._traced_in = traced_in
        self._called_in = called_in
        self._tree = tree()

    def describe(self, node: Any) -> dict[str, Any]:
        place = {"op": graphs.operator_of(node), "stack": graphs.stack_of(node)}
        return {**place, **self.describe_module(internals.module_ids(node))}

    def describe_module(self, traced_ids: list[int]) -> dict[str, Any]:
        module = self._module(traced_ids)
        if module is None:
            return {}
        while internals.is_wrapper_module(module):
            module = next(iter(internals.children_of(module).values()))
        return {
            "module": ".".join(self._tree.path(module)),
            "module_type": type(module).__name__,
            "forward": definition_of(type(module).forward),
            "forward_name": getattr(type(module).forward, "__qualname__", None),
        }

    def _module(self, traced_ids: list[int]) -> Any:
        found = [m for m in map(self._tree.find, traced_ids) if m is not None]
        traced, called = self._tree.find(self._traced_in), self._tree.find(self._called_in)
        if not found:
            return called
        if traced is not called and traced is not None and called is not None:
            names = {id(module): name for name, module in traced.named_modules()}
            return dict(called.named_modules()).get(names.get(id(found[-1])), found[-1])
        return found[-1]


def definition_of(function: Any) -> dict[str, Any] | None:
    code = getattr(inspect.unwrap(function), "__code__", None)
    return code and graphs.frame(code.co_filename, code.co_firstlineno, code.co_name)
