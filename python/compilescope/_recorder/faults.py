"""Keeps the recorder's faults, and its frames, away from the job."""

from __future__ import annotations

import contextlib
import sys
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from collections.abc import Callable


def _no_dynamo(callback: object) -> object:
    return None


class Shield:
    """Wraps the functions through which PyTorch calls into the recorder."""

    def __init__(self, report: Callable[[str], None] | None = None) -> None:
        self._report = report
        # Dynamo's own switch, once there is a Dynamo that could compile our frames.
        self.set_eval_frame: Callable[[object], object] = _no_dynamo

    def around(self, function: Callable[..., Any], fallback: Any = None) -> Callable[..., Any]:
        """`function`, unseen by Dynamo. After its first exception it only returns `fallback`."""
        has_failed = False

        def shielded(*args: Any) -> Any:
            nonlocal has_failed
            if has_failed:
                return fallback
            set_eval_frame = self.set_eval_frame
            prior = set_eval_frame(None)
            try:
                return function(*args)
            except Exception as error:
                has_failed = True
                name = getattr(function, "__qualname__", "a hook")
                self.warn(f"the recorder's {name} failed and is now off: {error!r}")
                return fallback
            finally:
                set_eval_frame(prior)

        return shielded

    def warn(self, message: str) -> None:
        # Not through `warnings`, which the job may have turned into errors.
        with contextlib.suppress(Exception):
            sys.stderr.write(f"compilescope: warning: {message}\n")
        with contextlib.suppress(Exception):
            if self._report is not None:
                self._report(message)
