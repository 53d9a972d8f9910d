"""Tells a wrong result from a differently rounded one, by the tolerances that the program gives.

Each step is taken only if the one before leaves a doubt:

1. The result is within tolerance of eager's.
2. It is about as close as eager's to a float64 run of the graph.
3. It is about as close as eager's results are when the inputs move in their last digit. This
   accounts for jumps, such as a ReLU whose input lies at zero.
"""

from __future__ import annotations

import contextlib
import functools
import math
from typing import TYPE_CHECKING, Any

import torch

from . import graphs
from .compare import Yardstick, describe_element, dtype_name, is_close, new_nonfinite
from .tensors import plain_parts

if TYPE_CHECKING:
    from .replay import Case, Results

    Key = tuple[str, int, int]

_SHAKES = 8
_SHAKEN_DIGITS = 4  # Units in the last place, for float32 and wider.
# A reference that eager misses by this much has computed something else, such as with bit tricks.
_CREDIBLE_ERROR = 0.25


def agree_outright(case: Case, actual: Results, expected: Results) -> bool:
    return not _Examination(case, actual, expected).suspects


def find_difference(case: Case, actual: Results, expected: Results) -> dict[str, Any] | None:
    with torch.no_grad():
        return _Examination(case, actual, expected).difference()


def describe_value(case: Case, key: Key, tensor: Any) -> dict[str, Any]:
    role, position, _ = key
    name = str(position) if role == "output" else case.names[position]
    shape = list(tensor.shape)
    return {"role": role, "name": name, "shape": shape, "dtype": dtype_name(tensor.dtype)}


class _Examination:
    def __init__(self, case: Case, actual: Results, expected: Results) -> None:
        self._case = case
        self._actual = actual.parts()
        self._expected = expected.parts()
        self._relative = case.tolerance.relative
        self._absolute = case.tolerance.absolute * _gradient_scale(case)
        self._shaken: list[dict[Key, Any]] = []
        self.suspects = self._beyond_tolerance(list(self._expected))

    def difference(self) -> dict[str, Any] | None:
        if self.suspects and any(map(graphs.is_allocation, graphs.all_nodes(self._case.graph))):
            self._blank_unwritten_memory()
        found = next(filter(None, map(self._nonfinite, self.suspects)), None)
        return found or next(filter(None, map(self._mismatch, self.suspects)), None)

    def _beyond_tolerance(self, keys: list[Key]) -> list[Key]:
        return [
            key
            for key in keys
            if not is_close(self._actual[key], self._expected[key], self._relative, self._absolute)
        ]

    def _blank_unwritten_memory(self) -> None:
        filled = (graphs.with_filled_allocations(self._case.graph, number) for number in (0, 1))
        zeros, ones = (self._case.run(graph).parts() for graph in filled)
        for key in self.suspects:
            if self._actual[key].shape == zeros[key].shape == ones[key].shape:
                unwritten = (zeros[key] != ones[key]) & (zeros[key] == zeros[key])
                self._actual[key] = self._actual[key].masked_fill(unwritten, 0)
                self._expected[key] = zeros[key].masked_fill(unwritten, 0)
        self.suspects = self._beyond_tolerance(self.suspects)

    @functools.cached_property
    def _both_have_nan(self) -> bool:
        """Then it means nothing that the NaNs have spread to different places."""
        sides = (self._actual, self._expected)
        return all(any(part.isnan().any() for part in side.values()) for side in sides)

    @functools.cached_property
    def _reference(self) -> dict[Key, Any]:
        try:
            return self._case.run(graphs.in_float64(self._case.graph), graphs.widen).parts()
        except Exception:
            return {}  # Some operator has no float64 kernel.

    def _nonfinite(self, key: Key) -> dict[str, Any] | None:
        found = new_nonfinite(self._actual[key], self._expected[key])
        if found is None or self._both_have_nan:
            return None
        kind, places = found
        return self._describe(key, kind, places, places)

    def _mismatch(self, key: Key) -> dict[str, Any] | None:
        actual, expected = self._actual[key], self._expected[key]
        if actual.shape != expected.shape or actual.dtype != expected.dtype:
            return self._other_form(key)
        nan_error = 0.0 if self._both_have_nan else math.inf
        allowed = self._relative if expected.is_floating_point() else 0.0
        stick = Yardstick(expected, expected.dtype, self._absolute)
        errors = stick.errors(actual, nan_error)
        if errors.max() <= allowed:
            return None
        worst = mean = 0.0
        reference = self._reference.get(key)
        if reference is not None and reference.shape == expected.shape:
            exact_stick = Yardstick(reference, expected.dtype, self._absolute)
            exact_errors = exact_stick.errors(actual, nan_error)
            if exact_errors.max() <= allowed:
                return None
            noise = exact_stick.errors(expected, 0)
            if noise.mean() < _CREDIBLE_ERROR:
                stick, errors = exact_stick, exact_errors
                worst, mean = float(noise.max()), float(noise.mean())
        factor = self._case.tolerance.noise_factor
        for shake in range(_SHAKES + 1):
            if (
                errors.max() <= allowed + factor * worst
                and errors.mean() <= allowed + factor * mean
            ):
                return None
            other = self._shake(shake).get(key) if shake < _SHAKES else None
            if other is not None and other.shape == expected.shape:
                noise = stick.errors(other, 0)
                worst, mean = max(worst, float(noise.max())), max(mean, float(noise.mean()))
        return self._describe(key, "mismatch", errors > allowed + factor * mean, errors)

    def _other_form(self, key: Key) -> dict[str, Any] | None:
        actual, expected = self._actual[key], self._expected[key]
        others = (self._shake(shake).get(key, expected) for shake in range(_SHAKES))
        if actual.dtype == expected.dtype and any(o.shape != expected.shape for o in others):
            return None  # The shape depends on values that lie at a threshold.
        return {
            "kind": "mismatch",
            **describe_value(self._case, key, expected),
            "compiled_shape": list(actual.shape),
            "compiled_dtype": dtype_name(actual.dtype),
        }

    def _shake(self, number: int) -> dict[Key, Any]:
        if number == len(self._shaken):
            parts = {}
            with contextlib.suppress(Exception):
                parts = self._case.run(self._case.graph, _shaker(self._case, number)).parts()
            self._shaken.append({key: parts[key] for key in self.suspects if key in parts})
        return self._shaken[number]

    def _describe(self, key: Key, kind: str, places: Any, ranking: Any) -> dict[str, Any]:
        tensors = {"compiled": self._actual[key], "eager": self._expected[key]}
        return {
            "kind": kind,
            **describe_value(self._case, key, self._expected[key]),
            **describe_element(places, ranking, **tensors, float64=self._reference.get(key)),
            "tolerance": self._case.tolerance.dtype,
        }


def _gradient_scale(case: Case) -> float:
    """Gradients are linear in those that came in, so the absolute tolerance must be too."""
    if case.cotangents is None:
        return 1.0
    parts = [part for part in plain_parts(list(case.cotangents.values())) if part.numel()]
    return max((float(part.nan_to_num(0, 0, 0).abs().max()) for part in parts), default=1.0)


def _shaker(case: Case, seed: int) -> Any:
    generator = torch.Generator().manual_seed(seed)
    autocast = [torch.finfo(dtype).eps for dtype in case.ambient.autocast_dtypes().values()]

    def shake(block: Any) -> Any:
        if not block.is_floating_point() or block.element_size() == 1:
            return block
        digits = _SHAKEN_DIGITS if block.element_size() >= 4 else 1
        size = max([torch.finfo(block.dtype).eps * digits, *autocast])
        draws = torch.rand(block.shape, generator=generator, dtype=torch.float64, device="cpu")
        shaken = (block * (1 + size * (2 * draws.to(block.device) - 1))).to(block.dtype)
        # Whole numbers are masks, counts and indices, which no rounding has touched.
        return torch.where(block == block.round(), block, shaken)

    return shake
