"""The extension that samples what a job computes: losses, gradients, parameters and the outputs of
compiled calls. src/experiment/samples.cpp reads its events.

Samples stay on their device until the process ends, so that no step waits for them, and whole
tensors are read in ever fewer steps, so that the median step is the job's own. `every_step` gives
up both, for a run that is not timed.
"""

from __future__ import annotations

import functools
import itertools
import threading
from typing import TYPE_CHECKING, Any

import torch

from .. import arithmetic, devices, torch_api
from ..compiles import is_module
from ..extension import Extension
from ..module_tree import ModuleTree, definition_of
from .other_shape import with_doubled_batch
from .samples import Sample, tensors_in
from .sizes import SizeCounts

if TYPE_CHECKING:
    from ..events import EventLog
    from ..recorder import Recorder

_TENSORS_PER_CALL = 8
_MOST_CALLS = 1000


class _Depth(threading.local):
    calls = 0


class ResultSampler(Extension):
    def __init__(self, host: Recorder, options: dict[str, Any], events: EventLog) -> None:
        super().__init__(host, options, events)
        self._is_timed = "numerics.modes" not in host.settings.extensions
        self._is_surveyed = "trial.survey" in host.settings.extensions
        self.is_sampling = options.get("sampled_steps") != 0
        self._depth = _Depth()
        self._arithmetic = arithmetic.Arithmetic()
        self._sizes = SizeCounts(events)
        self._formats: set[str] = set()
        self._has_graphs = False
        self._optimizers: list[Any] = []
        self._models: list[Any] = []
        self._waiting: list[tuple[str, list[Sample], dict[str, Any]]] = []
        self._step = self._backwards = self._calls = 0
        self._last_parameters: int | None = None
        self._wrappers: list[Any] = []
        self._doubles_batch = options.get("doubles_batch", False)
        self._doubled = host.shield.around(with_doubled_batch)
        self._note_output = host.shield.around(self._sample_output)

    def on_torch(self) -> None:
        self._watch_backward()
        torch_api.watch_optimizers(self._optimizers.append)
        self._watch_autocast()
        torch_api.replace(torch, "compile", self._watched_compile)
        if self.options["compiles_blocks"]:
            torch_api.replace(torch.compiler, "disable", self._watched_around_blocks)

    def on_dynamo(self) -> None:
        for wrapper in self._wrappers:
            torch_api.hide_from_dynamo(wrapper)
        torch_api.watch_graphs(self.host.shield.around(self._note_graph))

    def on_step(self, index: int, source: str) -> None:
        self._step = index + 1
        self.is_sampling = self._step != self.options.get("sampled_steps")
        is_due = _is_power_of_two(self._step) or not self.is_sampling
        if self._backwards and is_due and not devices.is_capturing():
            self._sample_parameters(self._step)

    def on_exit(self) -> None:
        self._sizes.write()
        if not self._backwards and not self._calls:
            return
        if self._backwards and self.is_sampling and not devices.is_capturing():
            self._sample_parameters(self._step)
        self._write_waiting()
        self.events.write("optimizers", keep_stepping=any(map(_keeps_stepping, self._optimizers)))
        self.events.write(
            "arithmetic",
            formats=sorted(self._formats | self._arithmetic.formats()),
            settings=arithmetic.settings(),
            has_graphs=self._has_graphs,
        )

    def _watch_backward(self) -> None:
        note_loss = self.host.shield.around(self._sample_loss)
        note_gradients = self.host.shield.around(self._sample_gradients)

        def wrap(backward: Any) -> Any:
            def backward_watched(tensors: Any, *args: Any, **kwargs: Any) -> Any:
                wants_gradients = self.is_sampling and note_loss(tensors)
                result = backward(tensors, *args, **kwargs)
                if wants_gradients:
                    note_gradients()
                return result

            self._wrappers.append(backward_watched)
            return backward_watched

        torch_api.replace(torch.autograd, "backward", wrap)

    def _watch_autocast(self) -> None:
        dtypes = self._arithmetic.dtypes

        def wrap(enter: Any) -> Any:
            def enter_watched(context: Any) -> Any:
                if context._enabled:
                    dtypes.add(context.fast_dtype)
                return enter(context)

            self._wrappers.append(enter_watched)
            return enter_watched

        torch_api.replace(torch.autocast, "__enter__", wrap)

    def _watched_compile(self, compile_model: Any) -> Any:
        def compile_watched(model: Any = None, **options: Any) -> Any:
            compiled = compile_model(model, **options)
            if model is None or (compiled is model and not torch_api.is_compiling_off()):
                return compiled
            return self._showing_outputs(compiled, model)

        return compile_watched

    def _watched_around_blocks(self, disable: Any) -> Any:
        """A model that is compiled block by block is compared by its own outputs, as before."""

        def disable_watched(fn: Any = None, *args: Any, **kwargs: Any) -> Any:
            disabled = disable(fn, *args, **kwargs)
            root = getattr(fn, "__self__", fn)
            parts = root.modules() if is_module(root) else ()
            if any(part._compiled_call_impl is not None for part in parts):
                return self._showing_outputs(disabled, fn)
            return disabled

        return disable_watched

    def _showing_outputs(self, compiled: Any, target: Any) -> Any:
        owner = getattr(target, "__self__", target)
        if is_module(owner) and not any(owner is model for model in self._models):
            self._models.append(owner)
        if isinstance(compiled, type):
            return compiled
        source = type(owner).forward if is_module(owner) else target
        name = getattr(source, "__qualname__", type(source).__qualname__)
        function = {"function": definition_of(source), "name": name}
        if not is_module(compiled):
            return self._watched_call(compiled, target, function)
        if compiled is target:  # Compiling is off. Unlike `forward`, this is not deep-copied.
            compiled._compiled_call_impl = self._watched_call(compiled._call_impl, target, function)
        else:
            compiled.forward = self._watched_call(compiled.forward, target, function)
        return compiled

    def _watched_call(self, compiled: Any, target: Any, function: dict[str, Any]) -> Any:
        count_sizes = self.host.shield.around(self._sizes.counter(target, function))

        # The attributes that this copies let Dynamo see through it, as it does through its own.
        @functools.wraps(compiled)
        def call_watched(*args: Any, **kwargs: Any) -> Any:
            if self.is_sampling or self._is_surveyed:
                count_sizes(args, kwargs)
            doubled = None
            if self._doubles_batch and self._depth.calls == 0:
                doubled = self._doubled((args, kwargs))
                args, kwargs = doubled or (args, kwargs)
            self._depth.calls += 1
            try:
                output = compiled(*args, **kwargs)
            finally:
                self._depth.calls -= 1
            if self._depth.calls == 0 and self.is_sampling:
                self._note_output(output, function)
            if doubled is not None:  # The rest of the job would not know what to do with it.
                self.events.write("doubled_batch")
                self.host.stop_job()
            return output

        if hasattr(compiled, "_torchdynamo_wrapper_id"):
            vars(call_watched)["_torchdynamo_wrapper_id"] = id(call_watched)
        torch_api.hide_from_dynamo(call_watched)
        return call_watched

    def _note_graph(self, graph: Any) -> None:
        self._has_graphs = True
        self._arithmetic.add_graph(graph)
        self._formats |= self._arithmetic.formats()

    def _may_sample(self, count: int) -> bool:
        is_real = not (torch._guards.TracingContext.try_get() or devices.is_capturing())
        is_wanted = count < _MOST_CALLS or not self._is_timed
        return is_real and is_wanted and not torch_api.is_in_backward()

    def _is_thorough(self, count: int) -> bool:
        return not self._is_timed or _is_power_of_two(count)

    def _sample_loss(self, roots: Any) -> bool:
        if not self._may_sample(self._backwards):
            return False
        losses = list(itertools.islice(tensors_in(roots), _TENSORS_PER_CALL))
        if not self._backwards:
            self._sample_parameters(0)
            self.events.write("parameter_names", names=self._parameter_names())
            for loss in losses:
                self._arithmetic.add_autograd_graph(loss)
        is_thorough = self._is_thorough(self._backwards)
        self._keep("loss", losses, is_thorough)
        self._backwards += 1
        return is_thorough

    def _sample_gradients(self) -> None:
        gradients = [parameter.grad for parameter in self._parameters()]
        self._keep("gradients", gradients, True, backward=self._backwards - 1)

    def _sample_output(self, output: Any, function: dict[str, Any]) -> None:
        tensors = list(itertools.islice(tensors_in(output), _TENSORS_PER_CALL))
        has_gradient = any(tensor.requires_grad for tensor in tensors)
        is_judged_by_loss = has_gradient and self._backwards > 0 and self._is_timed
        if is_judged_by_loss or not self._may_sample(self._calls):
            return
        for model in () if self._calls else self._models:
            self._arithmetic.add_layers(model)
        is_thorough = self._is_thorough(self._calls)
        self._keep("output", tensors, is_thorough, has_gradient=has_gradient, **function)
        self._calls += 1

    def _sample_parameters(self, step: int) -> None:
        if step != self._last_parameters:
            self._last_parameters = step
            self._keep("parameters", self._parameters(), False, step=step)

    def _parameters(self) -> list[Any]:
        groups = [g["params"] for optimizer in self._optimizers for g in optimizer.param_groups]
        groups = groups or [model.parameters() for model in self._models]
        return list({id(each): each for group in groups for each in group}.values())

    def _parameter_names(self) -> list[dict[str, Any]]:
        owners = ModuleTree().parameter_owners()
        numbered = enumerate(self._parameters())
        return [owners.get(id(each), {"name": f"parameter {n}"}) for n, each in numbered]

    def _keep(self, event: str, tensors: list[Any], with_size: bool, **fields: Any) -> None:
        samples = [Sample(tensor, with_size) for tensor in tensors]
        self._arithmetic.dtypes.update(each.dtype for each in samples if each.dtype is not None)
        self._waiting.append((event, samples, {"step": self._step, **fields}))
        if not self._is_timed:
            self._write_waiting(random=devices.random_checksum())

    def _write_waiting(self, **more: Any) -> None:
        waiting, self._waiting = self._waiting, []
        for event, samples, fields in waiting:
            tensors = [sample.as_json() for sample in samples]
            self.events.write(event, tensors=tensors, **fields, **more)


def _keeps_stepping(optimizer: Any) -> bool:
    """Whether it may change a parameter whose gradient is all zeros."""
    groups = optimizer.param_groups
    is_plain = not any(group.get("momentum") or group.get("weight_decay") for group in groups)
    return type(optimizer) is not torch.optim.SGD or not is_plain


def _is_power_of_two(number: int) -> bool:
    """Or zero."""
    return number & (number - 1) == 0


EXTENSION = ResultSampler
