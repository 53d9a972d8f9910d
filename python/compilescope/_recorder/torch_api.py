"""The recorder's uses of PyTorch's private interfaces, checked on 2.5 to 2.15.

Callers are shielded, so an interface that a later release drops costs one warning and the
evidence that needs it.
"""

from __future__ import annotations

import functools
import gc
import hashlib
import importlib
import inspect
import json
import logging
import os
import pickle
import sys
import types
import weakref
from typing import TYPE_CHECKING, Any

import torch

if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from types import CodeType

    Undo = Callable[[], None]

TRACE_LOGGER = "torch.__trace"
BREAK_LOGGERS = (
    "torch._dynamo.symbolic_convert.__graph_breaks",
    "torch._dynamo.convert_frame.__graph_breaks",
)
# These operators compile themselves, as the only way that they can run.
SELF_COMPILING = ("torch._higher_order_ops", "torch.nn.attention")


def version() -> tuple[int, int]:
    major, minor = str(torch.__version__).split(".")[:2]
    return int(major), int(minor)


def rank() -> int | None:
    distributed = sys.modules.get("torch.distributed")
    if distributed is not None and distributed.is_available() and distributed.is_initialized():
        return int(distributed.get_rank())
    text = os.environ.get("RANK", "")
    return int(text) if text.isdigit() else None


def replace(owner: Any, name: str, wrap: Callable[[Any], Any]) -> Undo:
    """Replace an attribute by `wrap(attribute)`."""
    original = getattr(owner, name)
    wrapper = functools.wraps(original)(wrap(original))
    setattr(owner, name, wrapper)

    def undo() -> None:
        if getattr(owner, name) is wrapper:  # Else a later wrapper calls ours, which must stay.
            setattr(owner, name, original)

    return undo


def eval_frame_switch() -> Callable[[object], object]:
    switch: Callable[[object], object] = torch._C._dynamo.eval_frame.set_eval_frame
    return switch


def hide_from_dynamo(function: Callable[..., Any]) -> None:
    """Dynamo will not compile `function` as a frame of its own, though it may inline it."""
    torch._dynamo.eval_frame.skip_code(function.__code__)


def tracing_probe(when_traced: Callable[[], None] | None = None) -> Callable[[], bool]:
    """A function that is true where Dynamo traces its call, and then also calls `when_traced`.

    torch.compiler.is_dynamo_compiling would make Dynamo keep a frame that it would have skipped.
    """
    thread = torch._guards._TLS

    def is_traced() -> bool:
        if vars(thread).get("compile_context") is None:
            return False
        if when_traced is not None:
            when_traced()
        return True

    hide_from_dynamo(is_traced)
    torch.compiler.assume_constant_result(is_traced)  # So Dynamo runs it instead of tracing it.
    return is_traced


def autograd_counters() -> tuple[Callable[[], int], Callable[[], int]]:
    """Readers of how many autograd nodes this thread has made, and of the running backward
    pass's number, which is -1 outside one."""
    return torch._C._autograd._get_sequence_nr, torch._C._current_graph_task_id


def module_call_code() -> CodeType:
    code: CodeType = torch.nn.Module._wrapped_call_impl.__code__
    return code


def has_optimizer() -> bool:
    """Whether one was ever constructed: that marks its class's `step`."""
    classes = [torch.optim.Optimizer]
    for optimizer_class in classes:
        if getattr(optimizer_class.step, "hooked", False):
            return True
        classes.extend(optimizer_class.__subclasses__())
    return False


def watch_optimizers(seen: Callable[[Any], None]) -> None:
    """Call `seen(optimizer)` for each one that is constructed."""

    def wrap(construct: Any) -> Any:
        def construct_seen(optimizer: Any, *args: Any, **kwargs: Any) -> None:
            construct(optimizer, *args, **kwargs)
            seen(optimizer)

        return construct_seen

    replace(torch.optim.Optimizer, "__init__", wrap)


def watch_compile_requests(seen: Callable[[Any, Any], None]) -> Undo:
    """Call `seen(context, target)` as torch.compile is applied. A context stands for one use."""
    context_class = torch._dynamo.eval_frame.OptimizeContext

    def wrap(apply: Any) -> Any:
        def apply_seen(context: Any, fn: Any) -> Any:
            seen(context, fn)
            return apply(context, fn)

        hide_from_dynamo(apply_seen)
        return apply_seen

    return replace(context_class, "__call__", wrap)


@functools.cache
def known_contexts() -> weakref.WeakSet[Any]:
    """Every use of torch.compile. Searching the heap is slow, so later ones are watched for."""
    context_class = torch._dynamo.eval_frame.OptimizeContext
    found = (item for item in gc.get_referrers(context_class) if type(item) is context_class)
    contexts = weakref.WeakSet(found)

    def add(context: Any, target: Any) -> None:
        contexts.add(context)

    hide_from_dynamo(add)
    watch_compile_requests(add)
    return contexts


def call_hooks(context: Any) -> list[Callable[[], Callable[[], None]]]:
    """Each is called before a call of the context's function, and its result after it. Unlike a
    wrapper, this adds no frame to the stacks that PyTorch logs, and survives pickling."""
    hooks: list[Callable[[], Callable[[], None]]] = context.enter_exit_hooks
    return hooks


def watch_frame_compiles(around: Callable[[dict[str, Any], Callable[[], Any]], Any]) -> Undo:
    """Run each of Dynamo's compiles as `around(arguments, compile)`. The arguments include
    code, locals, globals, compiler_fn and compile_id."""

    def wrap(compile_frame: Any) -> Any:
        names = list(inspect.signature(compile_frame).parameters)

        def compile_seen(*args: Any, **kwargs: Any) -> Any:
            arguments = {**dict(zip(names, args)), **kwargs}  # noqa: B905
            return around(arguments, functools.partial(compile_frame, *args, **kwargs))

        return compile_seen

    return replace(torch._dynamo.convert_frame, "_compile", wrap)


def watch_graphs(seen: Callable[[Any], None]) -> Undo:
    """Call `seen(graph_module)` for each graph that Dynamo hands to a backend."""

    def wrap(call_backend: Any) -> Any:
        def call_backend_seen(output: Any, gm: Any, *args: Any, **kwargs: Any) -> Any:
            seen(gm)
            return call_backend(output, gm, *args, **kwargs)

        return call_backend_seen

    return replace(torch._dynamo.output_graph.OutputGraph, "call_user_compiler", wrap)


def run_graphs_as_captured() -> None:
    """Leave out the backend, whichever the job names. Dynamo still sees the job's options."""

    def wrap(call_backend: Any) -> Any:
        def call_no_backend(output: Any, *args: Any, **kwargs: Any) -> Any:
            output.compiler_fn = lambda graph, inputs: graph.forward
            return call_backend(output, *args, **kwargs)

        return call_no_backend

    replace(torch._dynamo.output_graph.OutputGraph, "call_user_compiler", wrap)


def switch_off_remote_caches() -> None:
    for package in ("_dynamo", "_functorch", "_inductor"):
        config = sys.modules.get(f"torch.{package}.config")
        for name in getattr(config, "_config", ()):
            is_remote = "remote" in name and name.endswith(("_cache", "_pgo"))
            if is_remote and getattr(config, name) is True:
                setattr(config, name, False)


def inductor_cache_folder() -> str:
    """As Inductor's cache_dir() gives it, which would also make the folder and set the variable."""
    if folder := os.environ.get("TORCHINDUCTOR_CACHE_DIR"):
        return folder
    utilities = importlib.import_module("torch._inductor.runtime.runtime_utils")
    return str(utilities.default_cache_dir())


def cpp_toolchain() -> tuple[str | None, str | None]:
    """The CPU's instruction set and the compiler with PyTorch's headers, if C++ was loaded."""
    code_cache = sys.modules.get("torch._inductor.codecache")
    if code_cache is None or not code_cache.CppPythonBindingsCodeCache.cache:
        return None, None
    compiler = sys.modules["torch._inductor.cpp_builder"].get_cpp_compiler()
    headers = os.path.join(os.path.dirname(torch.__file__), "include")
    return torch.backends.cpu.get_cpu_capability(), f"{compiler} -I{headers}"


def autograd_key_lines(pickler: Any, details: Any) -> list[str]:
    """The components of AOTAutograd's key, with a line for each setting that it holds pickled."""
    settings = types.SimpleNamespace(autograd_config=pickle.loads(details.autograd_config))
    return [*pickler.debug_lines(details), *pickler.debug_lines(settings)]


def inlined_module_ids(graph_module: Any) -> set[int]:
    """The modules whose calls Dynamo traced into a graph."""
    stacks = (node.meta.get("nn_module_stack") or () for node in graph_module.graph.nodes)
    keys = {key.partition("@")[0] for stack in stacks for key in stack}
    return {int(key) for key in keys if key.isdigit()}


def backend_name(compiler: Any) -> str | None:
    wrapped = getattr(compiler, "_torchdynamo_orig_backend", None) or getattr(
        compiler, "_torchdynamo_orig_callable", compiler
    )
    splitter = getattr(wrapped, "__self__", None)  # DDPOptimizer, around the user's backend.
    compiler = getattr(splitter, "backend_compile_fn", compiler)
    for attribute in ("_compiler_name", "compiler_name", "__name__"):
        if isinstance(name := getattr(compiler, attribute, None), str):
            return name
    return None


def break_counter() -> int:
    return int(sum(torch._dynamo.utils.counters["graph_break"].values()))


def is_compiling_off() -> bool:
    return bool(torch._dynamo.config.disable) or os.environ.get("TORCHDYNAMO_DISABLE") == "1"


def has_dimension_sources() -> bool:
    """Whether dynamic_sources takes one dimension, as in L['x']:1."""
    return hasattr(torch._dynamo.variables.builder, "_parse_source_entry")


def compiled_versions() -> Iterator[tuple[Any, list[int]]]:
    """Each compiled code object with the ids of its versions, the one used last first."""
    for reference in torch._dynamo.convert_frame.input_codes.seen:
        if (code := reference()) is not None:
            entries = torch._C._dynamo.eval_frame._debug_get_cache_entry_list(code)
            yield code, [id(entry.code) for entry in entries]


def is_in_backward() -> bool:
    return bool(torch._C._current_graph_task_id() != -1)


def forward_hooks(module: Any) -> Iterator[tuple[str, int, Any]]:
    """The kind, id and callable of each of a module's own forward hooks."""
    for kind in ("forward_pre_hook", "forward_hook"):
        for hook_id, hook in vars(module).get(f"_{kind}s", {}).items():
            yield kind, hook_id, hook


def log_formatter(is_trace: bool) -> logging.Formatter:
    formatter: logging.Formatter = torch._logging._internal.TorchLogsFormatter(trace=is_trace)
    return formatter


def trace_file_stem() -> str:
    """As PyTorch names its own, since other tools look for that."""
    return "dedicated_log_torch_trace_" + ("pid" if rank() is None else f"rank_{rank()}_pid")


def opening_trace_records() -> list[logging.LogRecord]:
    """What a trace that begins now has missed: the version, and the file names interned so far."""
    interned = list(torch._logging.structured.INTERN_TABLE.items())
    records = [_trace_record({"str": entry}) for entry in interned]
    if hasattr(torch._logging._internal, "_log_torch_version"):
        payload = json.dumps({"pytorch_version": str(torch.__version__)})
        digest = hashlib.md5(payload.encode(), usedforsecurity=False).hexdigest()
        artifact = {"name": "torch_version", "encoding": "json"}
        records.append(_trace_record({"artifact": artifact, "has_payload": digest}, payload))
    return records


def _trace_record(metadata: dict[str, Any], payload: str | None = None) -> logging.LogRecord:
    origin = {"levelno": logging.DEBUG, "levelname": "DEBUG", "pathname": torch.__file__}
    return logging.makeLogRecord({**origin, "metadata": metadata, "payload": payload})
