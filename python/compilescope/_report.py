"""The JSON report as dataclasses. A field is None where the logs cannot tell."""

from __future__ import annotations

import dataclasses
import json
import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from ._program import CompilescopeError, call

_SCHEMA = 1
_Record = TypeVar("_Record")


@dataclass(frozen=True)
class Location:
    """A line of Python, with its file as the job spelled it."""

    file: str | None
    line: int | None
    function: str | None


@dataclass(frozen=True)
class Totals:
    """Counts and compile time. `break_counter` is what Dynamo's own counter would say."""

    compiles: int | None
    recompiles: int | None
    graphs: int | None
    break_sites: int | None
    break_events: int | None
    break_counter: int | None
    eager_frames: int | None
    limit_hits: int | None
    compile_seconds: float | None


@dataclass(frozen=True)
class RankTotals:
    """One rank's totals. A process outside any process group has no rank."""

    rank: int | None
    totals: Totals


@dataclass(frozen=True)
class Remedy:
    """Something to try, with Python code where there is some, and `where` that goes."""

    summary: str
    code: str | None
    where: str | None = None


@dataclass(frozen=True)
class Finding:
    """One root cause. `seconds` is time spent on it, not time that a fix would save."""

    id: str
    rule: str
    cause: str | None
    severity: str
    title: str
    detail: str | None
    location: Location | None
    count: int
    seconds: float | None
    ranks: list[int]
    compiles: list[str]
    evidence: list[str]
    remedies: list[Remedy]


@dataclass(frozen=True)
class Compile:
    """One forward compile. `phases` gives its seconds by phase."""

    id: str | None
    rank: int | None
    function: str | None
    location: Location | None
    seconds: float | None
    phases: dict[str, float] | None
    outcome: str
    step: int | None


@dataclass(frozen=True)
class Step:
    """One step on one rank, counted from 0, or `count` uneventful steps of a long run together."""

    index: int
    rank: int | None
    seconds: float
    compiles: int
    count: int = 1


@dataclass(frozen=True)
class EvidenceWarning:
    """Something in the logs that was damaged, skipped or missing."""

    message: str
    file: str | None


@dataclass(frozen=True, repr=False)
class Report:
    """The diagnosis of a run. It prints as in a terminal, and Jupyter shows it as Markdown."""

    torch_version: str | None
    totals: Totals
    ranks: list[RankTotals]
    findings: list[Finding]
    """Worst first."""
    compiles: list[Compile]
    steps: list[Step]
    runtime: dict[str, Any] | None
    warnings: list[EvidenceWarning]
    data: dict[str, Any] = field(compare=False)
    """The whole JSON report, which has more keys than these classes."""
    _source_flags: list[str] = field(compare=False, default_factory=list)

    def render(self, format: str = "text") -> str:
        """The report in one of the formats of `compilescope report`, such as "markdown"."""
        arguments = ["report", "--format", format, *self._source_flags, "-"]
        return call(arguments, stdin=json.dumps(self.data)).stdout

    def __str__(self) -> str:
        return self.render()

    def __repr__(self) -> str:
        return f"<Report: {self.totals.compiles} compiles, {len(self.findings)} findings>"

    def _repr_markdown_(self) -> str:
        return self.render("markdown")


def load(
    path: str | os.PathLike[str],
    *more_paths: str | os.PathLike[str],
    source: str | os.PathLike[str] | None = None,
) -> Report:
    """Diagnose anything that `compilescope report` takes. Several paths make one run.

    `source` is a folder with the job's Python files, for logs from another machine.
    Raises CompilescopeError if there are no usable logs.
    """
    source_flags = [] if source is None else ["--source", _argument(source)]
    arguments = ["report", "--format", "json", *source_flags]
    data = json.loads(call([*arguments, *map(_argument, (path, *more_paths))]).stdout)
    if data["schema"] > _SCHEMA:
        raise CompilescopeError(
            "The compilescope program is newer than this package. Install both from one wheel."
        )
    return _build(
        Report,
        data,
        totals=_build(Totals, data["totals"]),
        ranks=[_build(RankTotals, r, totals=_build(Totals, r["totals"])) for r in data["ranks"]],
        findings=[_finding(entry) for entry in data["findings"]],
        compiles=[_build(Compile, c, location=_location(c)) for c in data["compiles"]],
        steps=[_build(Step, entry, count=entry.get("count", 1)) for entry in data["steps"] or ()],
        warnings=[_build(EvidenceWarning, entry) for entry in data["warnings"]],
        data=data,
        _source_flags=source_flags,
    )


def _argument(path: str | os.PathLike[str]) -> str:
    """An absolute path cannot be mistaken for an option."""
    return str(Path(path).expanduser().absolute())


def _finding(entry: Mapping[str, Any]) -> Finding:
    remedies = [_build(Remedy, remedy) for remedy in entry["remedies"]]
    return _build(Finding, entry, location=_location(entry), remedies=remedies)


def _location(entry: Mapping[str, Any]) -> Location | None:
    return _build(Location, entry["location"]) if entry["location"] else None


def _build(kind: type[_Record], entry: Mapping[str, Any], /, **parts: Any) -> _Record:
    """Takes the keys that `kind` has fields for, so that a report may gain others."""
    names = [each.name for each in dataclasses.fields(kind)]  # type: ignore[arg-type]
    return kind(**{name: entry.get(name) for name in names} | parts)
