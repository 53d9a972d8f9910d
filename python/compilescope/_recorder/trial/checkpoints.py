"""Keeps a short trial's torch.save from overwriting the checkpoint of a long run."""

from __future__ import annotations

import hashlib
import os
from typing import TYPE_CHECKING, Any

import torch

from .. import torch_api

if TYPE_CHECKING:
    from ..events import EventLog


def spare_existing_files(scratch: str, events: EventLog) -> None:
    """Saves to a file that exists go to `scratch`, where torch.load finds them on any rank."""

    def substitute(file: Any) -> str | None:
        if not isinstance(file, (str, os.PathLike)) or not os.path.isfile(file):
            return None
        digest = hashlib.sha256(os.fsencode(os.path.realpath(file))).hexdigest()
        return os.path.join(scratch, f"saved-{digest}")

    def wrap_save(save: Any) -> Any:
        def save_aside(obj: Any, f: Any, *args: Any, **kwargs: Any) -> Any:
            aside = None if _is_in(f, own_files) else substitute(f)
            if aside is not None:
                events.write("spared", path=os.fspath(f))
            elif isinstance(f, (str, os.PathLike)):
                own_files.add(os.path.realpath(f))
            return save(obj, aside or f, *args, **kwargs)

        return save_aside

    def wrap_load(load: Any) -> Any:
        def load_aside(f: Any, *args: Any, **kwargs: Any) -> Any:
            aside = substitute(f)
            return load(aside if aside and os.path.exists(aside) else f, *args, **kwargs)

        return load_aside

    own_files: set[str] = set()
    torch_api.replace(torch, "save", wrap_save)
    torch_api.replace(torch, "load", wrap_load)


def _is_in(file: Any, paths: set[str]) -> bool:
    return isinstance(file, (str, os.PathLike)) and os.path.realpath(file) in paths
