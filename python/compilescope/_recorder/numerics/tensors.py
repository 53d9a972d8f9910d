"""Copies a call's arguments so that nothing done to the copies can reach the job."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

import torch

from . import internals

if TYPE_CHECKING:
    from collections.abc import Callable, Iterable

_ALIGNMENT_BYTES = 64  # Compiled kernels are specialised on alignment.
_ALWAYS_COPIED_BYTES = 1 << 20


def is_tensor(value: Any) -> bool:
    return isinstance(value, torch.Tensor)


def plain_parts(value: Any) -> list[Any]:
    """The dense, real, ordinary tensors that hold the numbers of `value`."""
    if isinstance(value, (list, tuple)):
        return [part for item in value for part in plain_parts(item)]
    if isinstance(value, (bool, int, float)):
        return [torch.tensor(value, dtype=torch.float64 if type(value) is float else None)]
    if not is_tensor(value):
        return []
    if names := internals.inner_names(value):
        return plain_parts([getattr(value, name) for name in names])
    with internals.without_subclass_functions():
        part = value.detach()
    if part.is_meta:
        return []
    if part.layout != torch.strided:
        part = part.to_dense()
    if part.is_quantized:
        return [part.dequantize()]
    if part.is_complex():
        return [torch.view_as_real(part.resolve_conj())]
    return [part.float() if part.is_floating_point() and part.element_size() == 1 else part]


def is_finite(values: Iterable[Any]) -> bool:
    """One pass and no copy. A sum that overflows is only a reason to look more closely."""
    sums = [
        part.sum(dtype=torch.float32 if part.dtype == torch.float16 else None)
        for part in plain_parts(list(values))
        if part.is_floating_point()
    ]
    return all(math.isfinite(total.item()) for total in sums)


def nonfinite_kind(value: Any) -> str | None:
    parts = [] if is_finite([value]) else plain_parts(value)
    if any(part.isnan().any() for part in parts):
        return "nan"
    return "inf" if any(part.isinf().any() for part in parts) else None


def are_identical(first: Any, second: Any) -> bool:
    pairs = zip(plain_parts(first), plain_parts(second))  # noqa: B905
    return all(
        torch.equal(a, b) or (a.shape == b.shape and bool(((a == b) | (a != a) & (b != b)).all()))
        for a, b in pairs
    )


class _Attach(torch.autograd.Function):  # type: ignore[misc]
    """Makes a non-leaf of the very same memory, which a graph may then change in place."""

    @staticmethod
    def forward(context: Any, leaf: Any) -> Any:
        return leaf.data

    @staticmethod
    def backward(context: Any, gradient: Any) -> Any:
        return gradient


class Copies:
    """Copies with the strides, aliasing, subclass and autograd status of the originals."""

    def __init__(self, values: list[Any], change: Callable[[Any], Any] | None = None) -> None:
        """`change` is given each copied block of memory, and may return another dtype."""
        self._change = change or (lambda block: block)
        self._spans: dict[Any, tuple[int, int]] = {}
        self._blocks: dict[Any, Any] = {}
        self.leaves: dict[int, Any] = {}
        """By position: where the gradient of each differentiable value arrives."""
        with internals.without_subclass_functions(), torch.enable_grad():
            for value in filter(is_tensor, values):
                self._measure(value)
            self.values = [self._argument(index, value) for index, value in enumerate(values)]

    def _argument(self, index: int, value: Any) -> Any:
        if not is_tensor(value):
            return value
        with torch.no_grad():
            copy = self._copy(value)
        if not value.requires_grad:
            return copy
        self.leaves[index] = copy.requires_grad_()
        return copy if value.is_leaf or torch.is_inference_mode_enabled() else _Attach.apply(copy)

    def _measure(self, tensor: Any) -> None:
        for name in internals.inner_names(tensor):
            self._measure(getattr(tensor, name))
        if not _is_a_block(tensor):
            return
        steps = zip(tensor.shape, tensor.stride())  # noqa: B905
        start = tensor.storage_offset()
        end = start + 1 + sum((size - 1) * stride for size, stride in steps)
        known = self._spans.get(_block_key(tensor), (start, end))
        self._spans[_block_key(tensor)] = (min(start, known[0]), max(end, known[1]))

    def _copy(self, tensor: Any) -> Any:
        if internals.inner_names(tensor):
            return internals.rewrap(tensor, self._copy)
        if not _is_a_block(tensor):
            return self._change(tensor.detach().clone())
        key = _block_key(tensor)
        start, end = self._spans[key]
        # A batch may be a slice of a whole data set, which is not worth copying.
        is_far = start * tensor.element_size() > _ALWAYS_COPIED_BYTES
        start = start - start % _ALIGNMENT_BYTES if is_far else 0
        if key not in self._blocks:
            block = tensor.detach().as_strided((end - start,), (1,), start)
            self._blocks[key] = self._change(block.clone())
        block = self._blocks[key]
        offset = tensor.storage_offset() - start
        copy = block.new_empty(0).set_(
            block.untyped_storage(), offset, tensor.shape, tensor.stride()
        )
        if type(tensor) not in (torch.Tensor, torch.nn.Parameter):
            copy = copy.as_subclass(type(tensor))
            vars(copy).update(vars(tensor))
        return copy


def _is_a_block(tensor: Any) -> bool:
    """Whether sizes, strides and a storage say all there is to say."""
    is_special = tensor.is_nested or tensor.is_quantized or tensor.is_conj() or tensor.is_neg()
    dispatches = type(tensor).__torch_dispatch__ is not torch.Tensor.__torch_dispatch__
    return tensor.layout == torch.strided and not (is_special or dispatches) and tensor.numel() > 0


def _block_key(tensor: Any) -> tuple[int, Any]:
    return internals.storage_id(tensor), tensor.dtype
