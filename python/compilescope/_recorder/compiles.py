"""Notes what a trace cannot tell about a compile: whose method it is, which functions are hooks,
and whether a failure was raised into the job."""

from __future__ import annotations

import functools
import sys
import weakref
from typing import TYPE_CHECKING, Any

import torch

from . import torch_api
from .events import now

if TYPE_CHECKING:
    from collections.abc import Iterable
    from types import CodeType

    from .events import EventLog


def is_module(value: object) -> bool:
    return issubclass(type(value), torch.nn.Module)  # isinstance could run a proxy's own code.


def code_of(function: Any) -> CodeType | None:
    function = getattr(function, "_compilescope_hook", function)  # See profiling/hook_spans.py.
    while isinstance(function, functools.partial):
        function = function.func
    if not hasattr(function, "__code__") and callable(function):
        function = type(function).__call__
    code: CodeType | None = getattr(function, "__code__", None)
    return code


def describe(code: CodeType) -> dict[str, Any]:
    return {
        "file": code.co_filename,
        "line": code.co_firstlineno,
        "name": code.co_name,
        "qualified_name": getattr(code, "co_qualname", None),  # From Python 3.11.
    }


def owner_of(code: CodeType, variables: dict[str, Any]) -> object:
    """The object that a frame was called on, or None."""
    if "self" in variables:
        return variables["self"]
    if code.co_name == "inner" and code.co_filename.endswith("external_utils.py"):
        wrapped = variables.get("fn")
        owner = wrapped if is_module(wrapped) else getattr(wrapped, "__self__", None)
        return None if type(owner) is type(sys) else owner
    arguments = variables.get("args")  # A decorator's wrapper(*args, **kwargs).
    if code.co_argcount == 0 and type(arguments) is tuple and arguments and is_module(arguments[0]):
        return arguments[0]
    return None


def module_of(target: object) -> Any:
    """The module whose calls are compiled, hooks and all, when torch.compile is given `target`."""
    if getattr(target, "__name__", None) in ("_call_impl", "_wrapped_call_impl"):
        target = getattr(target, "__self__", None)  # Module.compile()
    return target if is_module(target) else None


def frame_modules(arguments: dict[str, Any]) -> list[Any]:
    """The modules that a frame names."""
    code, variables = arguments["code"], arguments["locals"]
    named = [arguments["globals"].get(name) for name in code.co_names]
    return list(filter(is_module, [owner_of(code, variables), *variables.values(), *named]))


def modules_below(roots: Iterable[Any]) -> list[tuple[str, Any]]:
    """Each module once, with a path such as `Model.encoder.norm`. Runs none of their code."""
    found: dict[int, tuple[str, Any]] = {}
    waiting = [(type(root).__name__, root) for root in roots][::-1]
    while waiting:
        path, module = waiting.pop()
        if module is not None and id(module) not in found:
            found[id(module)] = path, module
            children = vars(module).get("_modules", {}).items()
            waiting.extend((f"{path}.{name}", child) for name, child in children)
    return list(found.values())


class CompileNotes:
    def __init__(self, events: EventLog) -> None:
        self._events = events
        # By id, as a module may define equality.
        self._compiled_modules: weakref.WeakValueDictionary[int, Any] = (
            weakref.WeakValueDictionary()
        )
        self._known_hooks: set[tuple[CodeType, str, str, bool]] = set()
        self._failure: int | None = None  # The id of the exception that ended the last compile.

    def note_compiled_module(self, module: Any) -> None:
        self._compiled_modules[id(module)] = module

    def note_start(self, arguments: dict[str, Any]) -> None:
        code, variables = arguments["code"], arguments["locals"]
        owner = owner_of(code, variables)
        self._failure = None
        self._events.write(
            "compile",
            id=str(arguments["compile_id"]),
            time=now(),
            torch=str(torch.__version__),
            backend=torch_api.backend_name(arguments["compiler_fn"]),
            owner_type=None if owner is None else type(owner).__name__,
            function=describe(code),
        )

    def note_hooks(self, arguments: dict[str, Any]) -> None:
        for _, module in modules_below(frame_modules(arguments)):
            self._note_hooks_of(module)

    def note_failure(self, error: BaseException) -> None:
        self._failure = id(error)

    def note_call_end(self) -> None:
        """Dynamo swallows most failures. The others are in flight when the call ends."""
        if self._failure is None:
            return
        failure, self._failure = self._failure, None
        error = sys.exc_info()[1]
        if error is not None and failure in map(id, (error, error.__cause__, error.__context__)):
            self._events.write("raised")

    def _note_hooks_of(self, module: Any) -> None:
        for kind, _, hook in torch_api.forward_hooks(module):
            code = code_of(hook)
            if code is None:
                continue
            module_type = type(module).__name__
            is_compiled = id(module) in self._compiled_modules
            if (key := (code, kind, module_type, is_compiled)) not in self._known_hooks:
                self._known_hooks.add(key)
                self._events.write(
                    "hook",
                    function=describe(code),
                    kind=kind,
                    module_type=module_type,
                    is_on_compiled_module=is_compiled,
                )
