"""Measures how far one tensor is from another."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import torch

if TYPE_CHECKING:
    from collections.abc import Iterable

_SAMPLE = 1 << 16
_TINY = 1e-300


@dataclass(frozen=True)
class Tolerance:
    dtype: str
    relative: float
    absolute: float
    noise_factor: float
    """How many times eager's own rounding error a compiled result may have."""


def dtype_name(dtype: Any) -> str:
    return str(dtype).removeprefix("torch.")


def loosest_tolerance(options: dict[str, Any], dtypes: Iterable[Any]) -> Tolerance:
    """A result is no more precise than the least precise value that went into it."""
    table = options["tolerances"]
    coarsest = max(dtypes, key=lambda dtype: torch.finfo(dtype).eps, default=torch.float32)
    name = dtype_name(coarsest) if dtype_name(coarsest) in table else "float8"
    return Tolerance(
        name, table[name]["relative"], table[name]["absolute"], options["noise_factor"]
    )


def is_close(actual: Any, expected: Any, relative: float, absolute: float) -> bool:
    """The quick test, which most results pass."""
    if actual.shape != expected.shape or actual.dtype != expected.dtype:
        return False
    if torch.equal(actual, expected):
        return True
    return bool(
        actual.is_floating_point()
        and torch.allclose(actual, expected, relative, absolute, equal_nan=True)
    )


def new_nonfinite(actual: Any, expected: Any) -> tuple[str, Any] | None:
    """The kind and the places of values that only `actual` lacks a number for."""
    if not (actual.is_floating_point() and expected.is_floating_point()):
        return None
    if actual.shape != expected.shape:
        return None
    if (places := actual.isnan() & ~expected.isnan()).any():
        return "nan", places
    # Adding two attention masks overflows or not, by the order of the operations.
    places = actual.isinf() & (expected * actual.sign() < _ceiling(expected.dtype))
    places &= expected.isfinite()
    return ("inf", places) if places.any() else None


def _ceiling(dtype: Any) -> float:
    return float(torch.finfo(dtype).max) / 2


class Yardstick:
    """Gives each element's error relative to a reference.

    The divisor is the element's size plus that of a typical element. Alone, the first would
    magnify values that happen to lie near zero; a norm would let a mask's -1e38 hide everything.
    """

    def __init__(self, reference: Any, dtype: Any, absolute: float) -> None:
        self._limit = _ceiling(dtype) if dtype.is_floating_point else None
        self._absolute = absolute
        self._reference = self._bounded(reference)
        if self._limit is not None:
            sizes = self._reference.abs()
            usual = sizes[(sizes > 0) & (sizes < self._limit)]
            typical = usual[:: 1 + usual.numel() // _SAMPLE].median() if usual.numel() else _TINY
            self._divisor = sizes + typical

    def errors(self, value: Any, nan_error: float) -> Any:
        """`nan_error` stands where only one side is NaN."""
        value = self._bounded(value)
        if self._limit is None:
            return (value != self._reference).double()
        errors = ((value - self._reference).abs() - self._absolute).clamp_min(0) / self._divisor
        errors = errors.nan_to_num(nan=nan_error)
        return errors.masked_fill(value.isnan() & self._reference.isnan(), 0)

    def _bounded(self, value: Any) -> Any:
        return value if self._limit is None else value.double().clamp(-self._limit, self._limit)


def describe_element(places: Any, ranking: Any, **tensors: Any) -> dict[str, Any]:
    """Where the highest `ranking` is, and what each tensor holds there."""
    flat = int(ranking.reshape(-1).double().argmax())
    index: list[int] = []
    for size in reversed(places.shape):
        flat, position = divmod(flat, size)
        index.insert(0, position)
    values = {
        name: repr(float(tensor[tuple(index)]))
        for name, tensor in tensors.items()
        if tensor is not None and tensor.shape == places.shape
    }
    return {"index": index, "wrong_elements": int(places.sum()), **values}
