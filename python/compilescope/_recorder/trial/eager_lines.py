"""Times the lines around the compiled calls, and notes what kind of work each does.

Only the functions that lead to a compiled call are followed line by line. Whatever else they call
counts for the line that calls it.
"""

from __future__ import annotations

import os
import sys
import threading
import time
from typing import TYPE_CHECKING, Any

import torch

from .. import devices, torch_api
from ..compiles import code_of
from .frames import job_frames, names_in, place_of

if TYPE_CHECKING:
    from collections.abc import Callable
    from types import CodeType, FrameType

    from ..faults import Shield

_DATA = os.path.join(os.path.dirname(torch.__file__), "utils", "data")
_MACHINERY = tuple(
    os.path.join(os.path.dirname(torch.__file__), name)
    for name in ("optim", "distributed", "amp/grad_scaler", "serialization")
)
_LEAVING_GRAPHS = frozenset(
    ("run_backward", "item", "tolist", "numpy", "cpu", "pin_memory", "print", "write", "sleep")
)
_MOVING = frozenset(("to", "cuda"))


class EagerLines:
    def __init__(self, shield: Shield) -> None:
        self.is_on = False
        self._lines: dict[tuple[CodeType, int], dict[str, Any]] = {}
        self._followed: set[CodeType] = set()
        self._line: dict[str, Any] | None = None
        self._marks = (0.0, 0, 0)
        self._depth = 0
        self._thread: int | None = None
        self._nodes, self._backward_pass = torch_api.autograd_counters()
        self._leave = shield.around(self._leave_compiled)

    def lines(self) -> list[dict[str, Any]]:
        return list(self._lines.values())

    def enter_compiled(self) -> Callable[[], object]:
        """Returns what to call as the call ends."""
        if not self.is_on or self._backward_pass() != -1 or not self._is_own_thread():
            return tuple
        self._depth += 1
        if self._depth == 1:
            self._pause()
            for frame, callee in job_frames():
                self._followed.add(frame.f_code)
                line = self._line_at(frame)
                if line["compiled_names"] is None:
                    line["compiled_names"] = _names_of_callee(frame, callee)
        return self._leave

    def stop(self) -> None:
        self.is_on = False
        if self._thread == threading.get_ident():
            self._pause()

    def _is_own_thread(self) -> bool:
        """A debugger's or a coverage tool's thread is left to that."""
        if self._thread is None and sys.gettrace() is None and sys.getprofile() is None:
            self._thread = threading.get_ident()
        return self._thread == threading.get_ident()

    def _pause(self) -> None:
        sys.settrace(None)
        sys.setprofile(None)
        self._move_to(None)

    def _leave_compiled(self) -> None:
        self._depth -= 1
        if self._depth > 0 or not self.is_on:
            return
        frames = [frame for frame, _ in job_frames()]
        for frame in frames:
            frame.f_trace = self._trace
        self._move_to(frames[0] if frames else None)
        sys.settrace(self._trace)
        sys.setprofile(self._note_call)

    def _trace(self, frame: FrameType, event: str, argument: Any) -> Any:
        if not self.is_on or frame.f_code not in self._followed:
            return None
        if event == "line":
            self._move_to(frame)
        elif event == "return":
            caller = frame.f_back
            while caller is not None and caller.f_code not in self._followed:
                caller = caller.f_back
            self._move_to(caller)
        return self._trace

    def _note_call(self, frame: FrameType, event: str, callee: Any) -> None:
        if (line := self._line) is None:
            return
        if event == "call":
            line["loads_data"] |= frame.f_code.co_filename.startswith(_DATA)
            line["is_traceable"] &= not frame.f_code.co_filename.startswith((_DATA, *_MACHINERY))
        elif event == "c_call" and callee.__name__ in _LEAVING_GRAPHS:
            line["is_traceable"] = False
        elif event == "c_call" and callee.__name__ not in _MOVING:
            line["computes"] |= issubclass(type(callee.__self__), torch.Tensor) or (
                callee.__module__ in ("torch", "torch._C._nn")
            )

    def _move_to(self, frame: FrameType | None) -> None:
        if devices.is_capturing():
            return
        for accelerator in devices.accelerators().values():
            accelerator.current_stream().synchronize()
        end, nodes, random = time.perf_counter(), self._nodes(), devices.random_checksum()
        if (line := self._line) is not None:
            start, nodes_before, random_before = self._marks
            line["seconds"] += end - start
            line["has_gradient"] |= nodes != nodes_before
            # Inductor would draw other numbers.
            line["is_traceable"] &= random == random_before
        self._line = None if frame is None else self._line_at(frame)
        self._marks = (time.perf_counter(), nodes, random)

    def _line_at(self, frame: FrameType) -> dict[str, Any]:
        key = (frame.f_code, frame.f_lineno)
        if key not in self._lines:
            self._lines[key] = {
                "place": place_of(frame),
                "seconds": 0.0,
                "computes": False,
                "has_gradient": False,
                "loads_data": False,
                "is_traceable": True,
                "compiled_names": None,
            }
        return self._lines[key]


def _names_of_callee(frame: FrameType, callee: FrameType) -> list[str]:
    owner = callee.f_locals.get("self")
    if owner is not None:
        return names_in(frame, lambda value: value is owner)
    return names_in(frame, lambda value: callable(value) and code_of(value) is callee.f_code)
