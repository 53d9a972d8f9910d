"""One call of a graph, kept so that it can be run again on copies of its inputs."""

from __future__ import annotations

import contextlib
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import torch

from . import graphs, internals
from .ambient import Ambient, FixedDraws, RandomState, reseed, switch_autocast_off
from .tensors import Copies, is_tensor, plain_parts

if TYPE_CHECKING:
    from collections.abc import Callable, Iterator

    from .compare import Tolerance

    Slot = tuple[str, int]  # A role and a position.

OUTPUT, INPUT, GRADIENT = "output", "input", "gradient"


@dataclass
class Results:
    values: dict[Slot, Any]
    drew_random_numbers: bool = False

    def parts(self) -> dict[tuple[str, int, int], Any]:
        return {
            (*slot, index): part
            for slot, value in self.values.items()
            for index, part in enumerate(plain_parts(value))
        }


def forward_values(inputs: list[Any], outputs: Any) -> dict[Slot, Any]:
    """All that a call can hand back: an input may have changed without anyone being told."""
    values = {(OUTPUT, index): value for index, value in enumerate(outputs)}
    values.update({(INPUT, i): value for i, value in enumerate(inputs) if is_tensor(value)})
    return values


def gradients(values: dict[Any, Any], cotangents: dict[Any, Any], leaves: list[Any]) -> list[Any]:
    """None where no gradient arrives."""
    keys = [key for key in cotangents if values[key].requires_grad]
    if not keys or not leaves:
        return [None] * len(leaves)
    # A compiled backward pass may reuse the memory of what it is given.
    given = Copies([cotangents[key] for key in keys]).values
    switch_autocast_off()
    return list(torch.autograd.grad([values[k] for k in keys], leaves, given, allow_unused=True))


@dataclass(frozen=True)
class Case:
    graph: Any
    inputs: list[Any]
    """As they were before the call. Never run on."""
    names: list[str]
    ambient: Ambient
    tolerance: Tolerance
    cotangents: dict[Slot, Any] | None = None
    """The gradients that came back to the call. With them, the results are the inputs' own."""
    has_fixed_draws: bool = False
    seed: int | None = None
    """In place of the random state that the call had."""

    @contextlib.contextmanager
    def surroundings(self) -> Iterator[None]:
        draws = FixedDraws() if self.has_fixed_draws else contextlib.nullcontext()
        with self.ambient.restored(), draws:
            if self.seed is not None:
                reseed(self.seed)
            yield

    def run(self, function: Any, change: Callable[[Any], Any] | None = None) -> Results:
        copies = Copies(self.inputs, change)
        with self.surroundings():
            random = RandomState()
            values = forward_values(copies.values, function(*copies.values))
            drew = self.has_fixed_draws or random.has_moved()
            if self.cotangents is None:
                return Results(values, drew)
            found = gradients(values, self.cotangents, list(copies.leaves.values()))
        pairs = zip(copies.leaves.items(), found)  # noqa: B905
        return Results(
            {(GRADIENT, i): torch.zeros_like(leaf) if g is None else g for (i, leaf), g in pairs},
            drew,
        )

    def compile(self, backend: Any) -> tuple[Any, Callable[[list[Any]], bool]]:
        """The graph compiled afresh, and a test of whether that serves other inputs too."""
        graph = graphs.duplicate(self.graph, for_backend=True)
        dynamic = [graphs.dynamic_parts(node) for node in graphs.placeholders(self.graph)]
        numbers = self._fold_numbers(graph)
        with self.ambient.restored():
            compiled, fits = internals.compile_graph(backend, graph, self.inputs, dynamic)

        def serves(inputs: list[Any]) -> bool:
            return all(inputs[i].item() == number for i, number in numbers.items()) and fits(inputs)

        return compiled, serves

    def _fold_numbers(self, module: Any) -> dict[int, Any]:
        """Dynamo passes a Python float as a tensor, in a way that only its own compiles follow."""
        numbers = {}
        for index, node in enumerate(graphs.placeholders(module)):
            for reader in [user for user in node.users if user.target == "item"]:
                if self.inputs[index].dtype == torch.float64:
                    numbers[index] = self.inputs[index].item()
                    reader.op, reader.target, reader.args = (
                        "call_function",
                        float,
                        (numbers[index],),
                    )
        module.recompile()
        return numbers
