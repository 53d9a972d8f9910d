"""Takes turns with another run of the job, a few steps each, so that both meet the same load.

The launcher's side, which describes the folder, is src/experiment/turns.h.
"""

from __future__ import annotations

import contextlib
import os
from typing import Any


class Turns:
    def __init__(self, options: dict[str, Any]) -> None:
        self._folder = options["folder"]
        self._leads = options["leads"]
        self._first_step = options["first_step"]
        self._steps = options["steps"]
        self._pipes: dict[str, int] = {}

    def before_step(self, index: int) -> None:
        if index == self._first_step:
            self._meet()
        elif self._pipes and (index - self._first_step) % self._steps == 0:
            with contextlib.suppress(BrokenPipeError):
                os.write(self._pipes["to_follower" if self._leads else "to_leader"], b".")
            self._wait()

    def leave(self) -> None:
        """The other run goes on alone."""
        while self._pipes:
            os.close(self._pipes.popitem()[1])

    def _meet(self) -> None:
        if self._leads:
            os.mkdir(os.path.join(self._folder, "ready"))
        # Each open waits for the other run's.
        for name, is_read in (("to_leader", self._leads), ("to_follower", not self._leads)):
            path = os.path.join(self._folder, name)
            self._pipes[name] = os.open(path, os.O_RDONLY if is_read else os.O_WRONLY)
        if self._leads:
            self._wait()

    def _wait(self) -> None:
        if not os.read(self._pipes["to_leader" if self._leads else "to_follower"], 1):
            self.leave()
