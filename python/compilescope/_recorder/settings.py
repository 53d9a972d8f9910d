"""Everything that can be set about a recording. src/job/recorded_job.cpp writes the file."""

from __future__ import annotations

import json
import os
from dataclasses import dataclass, field
from typing import Any

# kRunFormat in src/read/recording/manifest.h.
RUN_FORMAT = 1


@dataclass(frozen=True)
class Settings:
    folder: str
    """Where this process writes its evidence."""
    markers: str | None = None
    """Where processes tell the launcher that they have stopped. None without a launcher."""
    step_limit: int | None = None
    has_idle_optimizer: bool = False
    """An earlier run has shown that the job never steps the one that it makes."""
    extensions: dict[str, dict[str, Any]] = field(default_factory=dict)
    """Options, by the name of a module in this package."""

    @classmethod
    def from_kit(cls, kit: str) -> Settings:
        with open(os.path.join(kit, "settings.json"), encoding="utf-8") as file:
            values = json.load(file)
        return cls(folder=os.path.dirname(kit), markers=os.path.join(kit, "markers"), **values)
