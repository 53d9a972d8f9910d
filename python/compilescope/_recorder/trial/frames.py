"""Finds the job's own code on the stack, and what it calls an object."""

from __future__ import annotations

import os
import sys
from typing import TYPE_CHECKING, Any

import torch

if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from types import FrameType

_NOT_THE_JOBS = (
    os.path.dirname(torch.__file__) + os.sep,
    os.path.dirname(os.path.dirname(__file__)) + os.sep,
    "<",
)


def job_frames() -> Iterator[tuple[FrameType, FrameType]]:
    """Those that are neither PyTorch's nor ours, innermost first, each with the one it called."""
    callee = sys._getframe(1)
    while (frame := callee.f_back) is not None:
        if not frame.f_code.co_filename.startswith(_NOT_THE_JOBS):
            yield frame, callee
        callee = frame


def place_of(frame: FrameType) -> dict[str, Any]:
    code = frame.f_code
    return {"file": code.co_filename, "line": frame.f_lineno, "function": code.co_name}


def names_in(frame: FrameType, is_wanted: Callable[[object], bool]) -> list[str]:
    """The variables that hold such a value, and then their attributes: "model", "self.net"."""
    used = {name: frame.f_globals.get(name) for name in frame.f_code.co_names}
    variables = {**used, **frame.f_locals}
    attributes = {
        f"{name}.{key}": held
        for name, value in variables.items()
        for key, held in _attributes(value).items()
    }
    return [name for name, value in {**variables, **attributes}.items() if is_wanted(value)]


def _attributes(value: object) -> dict[str, Any]:
    """Runs none of the object's code."""
    if issubclass(type(value), (type, type(sys))) or not type(value).__dictoffset__:
        return {}
    own = object.__getattribute__(value, "__dict__")
    return {**own, **(own["_modules"] if type(own.get("_modules")) is dict else {})}
