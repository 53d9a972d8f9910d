"""Stands in for a compiled graph: makes the real call, then compares it with eager's."""

from __future__ import annotations

import dataclasses
import functools
from typing import TYPE_CHECKING, Any

import torch

from .. import torch_api
from . import graphs, internals
from .ambient import Ambient
from .compare import loosest_tolerance
from .examine import agree_outright, find_difference
from .origins import find_origin
from .places import Places, running_module
from .replay import Case, Results, forward_values
from .tensors import Copies, are_identical, is_finite, is_tensor, nonfinite_kind

if TYPE_CHECKING:
    from collections.abc import Callable

    from .checking import Checker
    from .replay import Slot

FORWARD, BACKWARD = "forward", "backward"
_OTHER_SEEDS = 8
_PLAIN_TYPES = (bool, int, float, str, type(None), torch.dtype, torch.device)


@dataclasses.dataclass
class Call:
    graph: CheckedGraph
    case: Case
    step: int
    module: int | None
    collectives: int
    earlier_nodes: set[Any]
    """The inputs' autograd nodes, where this call's backward pass ends."""
    borrowed: dict[int, int]
    """Watch mode copies only the inputs that change. These are the others' write counts."""
    cotangents: dict[Slot, Any] = dataclasses.field(default_factory=dict)
    has_nonfinite_gradient: bool = False
    has_collective_in_backward: bool = False

    @property
    def pass_name(self) -> str:
        return FORWARD if self.case.cotangents is None else BACKWARD

    def places(self) -> Places:
        return Places(self.graph.traced_in, self.module)


class CheckedGraph:
    def __init__(self, checker: Checker, number: int, captured: Any, backend: Any) -> None:
        self._checker = checker
        self.number = number
        self.backend = backend
        self.compiled: Any = None
        self.traced_in = running_module()
        self._graph = graphs.duplicate(captured)
        self._names = [graphs.input_name(node) for node in graphs.placeholders(captured)]
        self._tolerance = loosest_tolerance(checker.options, graphs.float_dtypes(self._graph))
        self._obstacle = graphs.obstacle(self._graph)
        self._changed_inputs: set[int] | None = None  # Learned from the first call.
        self._twin: tuple[Any, Callable[[list[Any]], bool]] | None = None
        self._has_meant_infinities = False

    def __call__(self, *inputs: Any) -> Any:
        call = self._guarded(FORWARD, self._begin, list(inputs))
        outputs = self.compiled(*inputs)
        if call is not None:
            self._guarded(FORWARD, self._end, call, list(inputs), outputs)
        return outputs

    def _guarded(self, pass_name: str, function: Callable[..., Any], *args: Any) -> Any:
        switch = torch_api.eval_frame_switch()
        prior = switch(None)
        try:
            return function(*args)
        except Exception as error:
            self._checker.note_skip(self, pass_name, "error", f"{type(error).__name__}: {error}")
            return None
        finally:
            switch(prior)

    def _begin(self, inputs: list[Any]) -> Call | None:
        if not self._checker.is_active():
            return None
        if reason := self._obstacle or _obstacle_in_call(inputs):
            self._checker.note_skip(self, FORWARD, reason)
            return None
        tensors = {index: value for index, value in enumerate(inputs) if is_tensor(value)}
        borrowed = {}
        if self._checker.is_watching and self._changed_inputs is not None:
            unchanged = tensors.keys() - self._changed_inputs
            borrowed = {index: internals.write_count(tensors[index]) for index in unchanged}
        copies = Copies([None if i in borrowed else value for i, value in enumerate(inputs)])
        kept = [inputs[i] if i in borrowed else copy for i, copy in enumerate(copies.values)]
        return Call(
            graph=self,
            case=Case(self._graph, kept, self._names, Ambient(), self._tolerance),
            step=self._checker.step,
            module=running_module(),
            collectives=internals.collectives_so_far(),
            earlier_nodes={tensor.grad_fn for tensor in tensors.values()},
            borrowed=borrowed,
        )

    def _end(self, call: Call, inputs: list[Any], outputs: Any) -> None:
        if internals.collectives_so_far() != call.collectives:
            self._obstacle = "collective"
            self._checker.note_skip(self, FORWARD, self._obstacle)
            return
        values = forward_values(inputs, outputs)
        self._follow_backward(call, values)
        if self._checker.is_watching:
            changed = self._learn_changes(call, inputs)
            results = [*outputs, *(inputs[index] for index in changed)]
            if is_finite(results) or (
                self._has_meant_infinities and nonfinite_kind(results) != "nan"
            ):
                self._checker.note_pass(self, FORWARD)
                return
        self._compare(call, Results(values), is_nonfinite=not is_finite(values.values()))

    def _learn_changes(self, call: Call, inputs: list[Any]) -> set[int]:
        if self._changed_inputs is None:
            traced = map(internals.traced_value, graphs.placeholders(self._graph))
            self._changed_inputs = {
                index
                for index, value in enumerate(traced)
                if is_tensor(value)
                and (
                    internals.write_count(value)
                    or not are_identical(inputs[index], call.case.inputs[index])
                )
            }
        return self._changed_inputs

    def _follow_backward(self, call: Call, values: dict[Slot, Any]) -> None:
        """Note the gradients that come back, and check the call once the backward pass is over."""
        results = {
            id(value): (slot, value)
            for slot, value in values.items()
            if is_tensor(value) and value.grad_fn is not None
            if value.grad_fn not in call.earlier_nodes
        }
        if not results:
            return
        pending = [call]  # Emptied once checked, as the job may hold on to the hooks.

        def finish() -> None:
            self._guarded(BACKWARD, self._check_backward, pending.pop())

        def note_cotangent(slot: Slot, gradient: Any) -> None:
            if not pending:
                self._checker.note_skip(self, BACKWARD, "repeated-backward")
            elif gradient is not None:
                if not pending[0].cotangents:
                    internals.after_backward(finish)
                pending[0].cotangents[slot] = gradient.detach().clone()

        def note_start(_: Any) -> None:
            if pending:
                pending[0].collectives = internals.collectives_so_far()

        def note_gradients(gradients: Any, _: Any) -> None:
            if pending and not is_finite(gradients):
                pending[0].has_nonfinite_gradient = True
            if pending and internals.collectives_so_far() != pending[0].collectives:
                pending[0].has_collective_in_backward = True

        for hook in (finish, note_cotangent, note_start, note_gradients):
            torch_api.hide_from_dynamo(hook)
        for slot, value in results.values():
            value.register_hook(functools.partial(note_cotangent, slot))
        tensors = [value for _, value in results.values()]
        for node in internals.autograd_nodes_between(tensors, call.earlier_nodes):
            node.register_prehook(note_start)
            node.register_hook(note_gradients)
        call.earlier_nodes = set()

    def _check_backward(self, call: Call) -> None:
        if not self._checker.is_active():
            return
        if self._checker.is_watching and not call.has_nonfinite_gradient:
            self._checker.note_pass(self, BACKWARD)
            return
        if call.has_collective_in_backward:
            self._checker.note_skip(self, BACKWARD, "collective")
            return
        inputs = call.case.inputs
        if any(internals.write_count(inputs[i]) != count for i, count in call.borrowed.items()):
            self._checker.note_skip(self, BACKWARD, "overwritten")
            return
        call.case = dataclasses.replace(call.case, cotangents=call.cotangents)
        needs_twin = self._twin is not None or internals.uses_cuda_graphs(self.backend)
        actual = None if needs_twin else call.case.run(self.compiled)
        self._compare(call, actual, call.has_nonfinite_gradient)

    def _compare(self, call: Call, actual: Results | None, is_nonfinite: bool) -> None:
        case = call.case
        expected = case.run(case.graph)
        is_random = expected.drew_random_numbers
        if actual is None or (is_random and not agree_outright(case, actual, expected)):
            # Inductor draws other numbers than eager, so a twin that draws eager's stands in.
            case = dataclasses.replace(case, has_fixed_draws=is_random)
            twin = case.run(self._twin_for(case))
            difference = find_difference(
                case, twin, case.run(case.graph) if is_random else expected
            )
        else:
            case = dataclasses.replace(case, has_fixed_draws=is_random)
            difference = find_difference(case, actual, expected)
        if difference is not None:
            self._checker.note_divergence(dataclasses.replace(call, case=case), difference)
            return
        if is_nonfinite:
            self._explain_nonfinite(call, actual, expected)
        self._checker.note_pass(self, call.pass_name, is_by_twin=self._twin is not None)

    def _twin_for(self, case: Case) -> Any:
        if self._twin is None or not self._twin[1](case.inputs):
            self._twin = case.compile(self.backend)
        return self._twin[0]

    def _explain_nonfinite(self, call: Call, actual: Results | None, expected: Results) -> None:
        """The real call was not finite, yet the graph computes what eager does."""
        kind = nonfinite_kind(list(expected.values.values()))
        if self._checker.knows_nonfinite(call.pass_name, kind):
            return
        seeds = [None, *range(_OTHER_SEEDS)] if expected.drew_random_numbers else [None]
        for seed in seeds:
            case = dataclasses.replace(call.case, seed=seed)
            results = expected if seed is None else case.run(case.graph)
            if not is_finite(results.values.values()):
                if found := find_origin(case):
                    self._checker.note_nonfinite(call, *found)
                self._has_meant_infinities = found is None
                return
        if self._twin is None:
            self._checker.note_skip(self, call.pass_name, "unrepeatable")
            return
        # Only Inductor's own random numbers, or its own kernels for them, give it.
        actual = actual or call.case.run(self.compiled)
        difference = find_difference(call.case, actual, expected)
        if difference is not None and difference["kind"] != "mismatch":
            self._checker.note_divergence(call, difference)


def _obstacle_in_call(inputs: list[Any]) -> str | None:
    if torch_api.is_in_backward():
        return "in-backward"
    if internals.is_in_transform():
        return "transform"
    is_copyable = all(is_tensor(value) or isinstance(value, _PLAIN_TYPES) for value in inputs)
    return None if is_copyable else "object"
