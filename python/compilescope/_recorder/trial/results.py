"""Samples what a job computes: its losses, its parameters and its compiled outputs.

Samples stay on their device until the process ends, so that no step waits for them.
"""

from __future__ import annotations

import dataclasses
import functools
import itertools
import math
import threading
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

import torch

from .. import torch_api
from ..compiles import is_module

if TYPE_CHECKING:
    from collections.abc import Iterator

    from ..events import EventLog
    from ..faults import Shield

_VALUES_PER_TENSOR = 64
_TENSORS_PER_CALL = 8
_MOST_CALLS = 1000
# Runs of different lengths meet here: by default, no trial is shorter unless the job is.
_COMMON_STEPS = 10


class _Sample(NamedTuple):
    shape: str
    elements: int
    values: Any


class _Depth(threading.local):
    calls = 0


class ResultSamples:
    def __init__(self, events: EventLog, shield: Shield) -> None:
        self._events = events
        self._shield = shield
        self._depth = _Depth()
        self._optimizers: list[Any] = []
        self._losses: list[list[_Sample]] = []
        self._outputs: list[list[_Sample]] = []
        self._parameters: dict[int, list[_Sample]] = {}
        self._steps = 0
        self._backward: Any = None
        self._is_low_precision = False
        self._note_output = shield.around(self._sample_output)

    def watch_training(self) -> None:
        note_loss = self._shield.around(self._sample_loss)

        def wrap_backward(backward: Any) -> Any:
            def backward_watched(tensors: Any, *args: Any, **kwargs: Any) -> Any:
                note_loss(tensors)
                return backward(tensors, *args, **kwargs)

            return backward_watched

        def wrap_constructor(construct: Any) -> Any:
            def construct_watched(optimizer: Any, *args: Any, **kwargs: Any) -> None:
                construct(optimizer, *args, **kwargs)
                self._optimizers.append(optimizer)

            return construct_watched

        torch_api.replace(torch.autograd, "backward", wrap_backward)
        torch_api.replace(torch.optim.Optimizer, "__init__", wrap_constructor)
        self._backward = torch.autograd.backward

    def hide_from_dynamo(self) -> None:
        if self._backward is not None:
            torch_api.hide_from_dynamo(self._backward)

    def watching_outputs(self, compiled: Any) -> Any:
        """What torch.compile returned, made to show its outputs."""
        if is_module(compiled):
            compiled.forward = self.watching_outputs(compiled.forward)
            return compiled
        if isinstance(compiled, type):
            return compiled

        # The attributes that this copies let Dynamo see through it, as it does through its own.
        @functools.wraps(compiled)
        def call_watched(*args: Any, **kwargs: Any) -> Any:
            self._depth.calls += 1
            try:
                output = compiled(*args, **kwargs)
            finally:
                self._depth.calls -= 1
            if self._depth.calls == 0:
                self._note_output(output)
            return output

        if hasattr(compiled, "_torchdynamo_wrapper_id"):
            vars(call_watched)["_torchdynamo_wrapper_id"] = id(call_watched)
        torch_api.hide_from_dynamo(call_watched)
        return call_watched

    def note_precision(self) -> None:
        self._is_low_precision |= torch.is_autocast_enabled() or torch.is_autocast_enabled("cpu")

    def note_step(self, index: int) -> None:
        self._steps = index + 1
        if self._steps == _COMMON_STEPS:
            self._sample_parameters()

    def write(self) -> None:
        if not self._losses and not self._outputs:
            return
        self._sample_parameters()
        for event, calls in (("loss", self._losses), ("output", self._outputs)):
            for samples in calls:
                self._events.write(event, tensors=_as_json(samples))
        for steps, samples in self._parameters.items():
            self._events.write("parameters", steps=steps, tensors=_as_json(samples))
        if self._is_low_precision:
            self._events.write("low_precision")

    def _sample_loss(self, roots: Any) -> None:
        is_nested = torch_api.is_in_backward()
        if is_nested or torch._guards.TracingContext.try_get() or len(self._losses) >= _MOST_CALLS:
            return
        if not self._losses:
            self._sample_parameters()
        self._losses.append(self._sample_call(roots))

    def _sample_output(self, output: Any) -> None:
        is_training = self._losses and torch.is_grad_enabled()
        if not is_training and len(self._outputs) < _MOST_CALLS:
            self._outputs.append(self._sample_call(output))

    def _sample_parameters(self) -> None:
        groups = [group for optimizer in self._optimizers for group in optimizer.param_groups]
        parameters = {id(p): p for group in groups for p in group["params"]}
        samples = [self._sample(parameter) for parameter in parameters.values()]
        self._parameters.setdefault(self._steps if self._losses else 0, samples)

    def _sample_call(self, value: Any) -> list[_Sample]:
        tensors = itertools.islice(_tensors_in(value), _TENSORS_PER_CALL)
        return [self._sample(tensor, with_mean=True) for tensor in tensors]

    def _sample(self, tensor: Any, with_mean: bool = False) -> _Sample:
        shape = str(list(tensor.shape)) if not tensor.is_nested else "nested"
        tensor = _plain(tensor.detach())
        if tensor is None:
            return _Sample(shape, 0, None)
        self._is_low_precision |= tensor.is_floating_point() and _has_few_digits(tensor)
        flat = tensor.reshape(-1)
        # An odd stride does not keep to one column of a matrix whose width is a power of two.
        stride = math.ceil(flat.numel() / _VALUES_PER_TENSOR) | 1
        values = flat[::stride].to(torch.float32, copy=True)
        if with_mean and stride > 1:  # So that no element goes unseen.
            values = torch.cat([values, flat.float().abs().mean().reshape(1)])
        return _Sample(shape, flat.numel(), values)


def _has_few_digits(tensor: Any) -> bool:
    if tensor.element_size() < 4 or not tensor.is_cuda:
        return bool(tensor.element_size() < 4)
    try:
        may_convolve = tensor.dim() > 3 and torch.backends.cudnn.allow_tf32
        return bool(may_convolve or torch.backends.cuda.matmul.allow_tf32)
    except RuntimeError:  # The job has set TF32 through the newer interface.
        return True


def _plain(tensor: Any) -> Any:
    """An ordinary tensor with this rank's values, or None."""
    if hasattr(tensor, "to_local"):
        tensor = tensor.to_local()
    while hasattr(tensor, "__tensor_flatten__"):
        tensor = getattr(tensor, tensor.__tensor_flatten__()[0][0]).detach()
    if tensor.layout is not torch.strided or tensor.is_meta or tensor.is_nested:
        return None
    return torch.view_as_real(tensor.resolve_conj()) if tensor.is_complex() else tensor


def _tensors_in(value: Any) -> Iterator[Any]:
    if isinstance(value, torch.Tensor):
        yield value
    elif isinstance(value, (int, float)):
        yield torch.tensor(float(value), device="cpu")
    elif isinstance(value, Mapping):
        yield from _tensors_in(list(value.values()))
    elif isinstance(value, (list, tuple)):
        for item in value:
            yield from _tensors_in(item)
    elif dataclasses.is_dataclass(value) and not isinstance(value, type):
        yield from _tensors_in([getattr(value, f.name, None) for f in dataclasses.fields(value)])


def _as_json(samples: list[_Sample]) -> list[dict[str, Any]]:
    return [
        {
            "shape": sample.shape,
            "elements": sample.elements,
            "values": [
                value if math.isfinite(value) else str(value)
                for value in ([] if sample.values is None else sample.values.tolist())
            ],
        }
        for sample in samples
    ]
