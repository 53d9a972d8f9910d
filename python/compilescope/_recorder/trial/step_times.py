"""When each step ends, on a clock that stands still while the trial does its own work."""

from __future__ import annotations

import resource
import time
from typing import TYPE_CHECKING

import torch

if TYPE_CHECKING:
    from ..events import EventLog


class StepTimes:
    def __init__(self) -> None:
        self._origin: float | None = None
        self._ends: list[float] = []

    @property
    def has_started(self) -> bool:
        return self._origin is not None

    def start(self) -> None:
        if self._origin is None:
            self._origin = time.perf_counter()

    def end_step(self) -> None:
        if self._origin is not None:
            self._ends.append(time.perf_counter() - self._origin)

    def resume(self) -> None:
        if self._ends:
            self._origin = time.perf_counter() - self._ends[-1]

    def write(self, events: EventLog) -> None:
        if not self._ends:
            return
        events.write("step_ends", seconds=self._ends)
        on_device = None
        if torch.cuda.is_initialized():
            device = max(range(torch.cuda.device_count()), key=torch.cuda.max_memory_reserved)
            if reserved := torch.cuda.max_memory_reserved(device):
                free, _ = torch.cuda.mem_get_info(device)
                capacity = free + torch.cuda.memory_reserved(device)
                on_device = {"bytes": reserved, "capacity": capacity}
        kibibytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        events.write("peak_memory", host_bytes=kibibytes * 1024, device=on_device)
