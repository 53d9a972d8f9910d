"""The spans that PyTorch's profiler lacks. src/read/profile/event_kind.h reads their names.

    compilescope: step N          one step
    compilescope: cut             the step around it is incomplete
    compilescope: call F/C        a call of a compiled function, named by its first compile
    compilescope: wrappers F/C    what the backend returned: AOTAutograd's wrappers and the graph
    compilescope: graph [N]       the graph alone, forward or backward
    compilescope: hook NAME       a module's hook

They are put in place as the job compiles, so opening the window recompiles nothing. Outside the
window each costs one more Python call.
"""

from __future__ import annotations

import functools
import inspect
import re
import weakref
from typing import TYPE_CHECKING, Any

import torch

from .. import torch_api
from ..imports import when_imported

if TYPE_CHECKING:
    from collections.abc import Callable

    from ..faults import Shield

_FIRST_WITH_INDUCTOR_SPAN = (2, 13)
_COMPILERS = ("fw_compiler", "bw_compiler", "inference_compiler")


def _nothing() -> None:
    pass


class _CallSite:
    name = "compilescope: call"
    is_named = False


class Spans:
    def __init__(self, shield: Shield) -> None:
        self.is_on = False
        self.graph_modules: list[list[tuple[str, str]]] = []
        """For graph N, each operator in order, with the module that it came from."""
        self.span: Callable[[str], Any] = torch._C._profiler._RecordFunctionFast
        self._shield = shield
        self._step: Any = None
        self._watched: weakref.WeakSet[Any] = weakref.WeakSet()
        self._current_site = _CallSite()
        self._compile_id = ""

    def install(self) -> None:
        torch_api.hide_from_dynamo(_nothing)
        dynamo = torch._dynamo
        torch_api.replace(dynamo.output_graph.OutputGraph, "call_user_compiler", self._span_backend)
        when_imported("torch._dynamo.backends.common", self._shield.around(self._watch_aot))
        if torch_api.version() < _FIRST_WITH_INDUCTOR_SPAN:
            when_imported("torch._inductor.compile_fx", self._shield.around(self._watch_inductor))

    def begin_step(self, index: int) -> None:
        self._step = self.span(f"compilescope: step {index}")
        self._step.__enter__()

    def end_step(self) -> bool:
        """False if no step was open, as after a cut."""
        step, self._step = self._step, None
        if step is not None:
            step.__exit__(None, None, None)
        return step is not None

    def cut_step(self) -> None:
        with self.span("compilescope: cut"):
            pass
        self.end_step()

    def note_compile(self, compile_id: str) -> None:
        self._compile_id = compile_id
        if not self._current_site.is_named:
            self._current_site.is_named = True
            self._current_site.name = f"compilescope: call {compile_id}"

    def watch_calls(self, context: Any) -> None:
        if context in self._watched:
            return
        self._watched.add(context)
        site = _CallSite()

        def enter() -> Callable[[], Any]:
            self._current_site = site
            if not self.is_on:
                return _nothing
            span = self.span(site.name)
            span.__enter__()
            return functools.partial(span.__exit__, None, None, None)

        torch_api.hide_from_dynamo(enter)
        torch_api.call_hooks(context).append(enter)

    def _in_span(self, name: str, function: Any) -> Any:
        def spanned(*args: Any, **kwargs: Any) -> Any:
            if not self.is_on:
                return function(*args, **kwargs)
            with self.span(name):
                return function(*args, **kwargs)

        torch_api.hide_from_dynamo(spanned)
        if inspect.isfunction(function):
            vars(spanned).update(vars(function))
        elif hasattr(function, "_boxed_call"):
            vars(spanned)["_boxed_call"] = function._boxed_call
        return spanned

    def _span_backend(self, call_backend: Any) -> Any:
        def wrap(compiled: Any) -> Any:
            # Dynamo would strip the backend's own `disable` wrapper, and add one around ours.
            bare = torch._dynamo.eval_frame.innermost_fn(compiled)
            return self._in_span(f"compilescope: wrappers {self._compile_id}", bare)

        safely_wrap = self._shield.around(wrap)

        def call_backend_seen(*args: Any, **kwargs: Any) -> Any:
            compiled = call_backend(*args, **kwargs)
            return safely_wrap(compiled) or compiled

        return call_backend_seen

    def _watch_inductor(self) -> None:
        graph_class = torch._inductor.compile_fx.CompiledFxGraph
        torch_api.replace(
            graph_class, "__call__", lambda call: self._in_span("compilescope: graph", call)
        )

    def _watch_aot(self) -> None:
        prepare = self._shield.around(self._span_compilers)

        def wrap(call: Any) -> Any:
            def call_seen(backend: Any, *args: Any, **kwargs: Any) -> Any:
                prepare(backend)
                return call(backend, *args, **kwargs)

            return call_seen

        torch_api.replace(torch._dynamo.backends.common.AotAutograd, "__call__", wrap)

    def _span_compilers(self, backend: Any) -> None:
        forward = backend.kwargs["fw_compiler"]
        # Inductor's graphs have their own span, which also covers those from its cache.
        if vars(backend).get("_has_spans") or _is_inductors(forward):
            return
        backend._has_spans = True
        for key in _COMPILERS:
            backend.kwargs[key] = self._spanning(backend.kwargs.get(key) or forward)

    def _spanning(self, compiler: Any) -> Any:
        list_modules = self._shield.around(_operator_modules, fallback=[])

        def compile_graph(graph_module: Any, *args: Any, **kwargs: Any) -> Any:
            compiled = compiler(graph_module, *args, **kwargs)
            if hasattr(compiled, "post_compile"):
                return compiled  # AOTAutograd's cache will pickle it.
            self.graph_modules.append(list_modules(graph_module))
            return self._in_span(f"compilescope: graph {len(self.graph_modules) - 1}", compiled)

        return compile_graph


def _is_inductors(compiler: Any) -> bool:
    compiler = getattr(compiler, "compiler_fn", compiler)
    while isinstance(compiler, functools.partial):
        compiler = compiler.func
    return str(getattr(compiler, "__module__", "")).startswith("torch._inductor")


def _operator_modules(graph_module: Any) -> list[tuple[str, str]]:
    operators = []
    for node in graph_module.graph.nodes:
        if (schema := getattr(node.target, "_schema", None)) is not None:
            stack = node.meta.get("nn_module_stack") or node.meta.get("fwd_nn_module_stack")
            operators.append((schema.name, _module_label(*[*stack.values()][-1]) if stack else ""))
    return operators


def _module_label(source: str, module_class: Any) -> str:
    """L['self']._modules['layers'][3].mlp becomes layers.*.mlp (MLP)."""
    names = [name for name in re.findall(r"\w+", source)[2:] if name != "_modules"]
    path = ".".join("*" if name.isdigit() else name for name in names)
    class_name = getattr(module_class, "__name__", str(module_class))
    return f"{path} ({class_name})" if path else class_name
