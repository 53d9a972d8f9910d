"""Keeps a short run's torch.save from overwriting the checkpoint of a long one."""

from __future__ import annotations

import hashlib
import os
import shutil
from typing import TYPE_CHECKING, Any

import torch

from . import torch_api

if TYPE_CHECKING:
    from .events import EventLog


def spare_existing_files(scratch: str, events: EventLog) -> None:
    """Saves to a file that exists go to `scratch`, where torch.load finds them on any rank."""
    own_files: set[str | None] = set()

    def substitute(file: Any) -> str | None:
        path = _real_path(file)
        if path is None or path in own_files or not os.path.isfile(path):
            return None
        return os.path.join(scratch, "saved-" + hashlib.sha256(os.fsencode(path)).hexdigest())

    def claim(file: Any) -> str | None:
        """Where to write instead of `file`. None if nothing of the user's is there."""
        aside = substitute(file)
        if aside is not None:
            events.write("spared", path=os.fspath(file))
        elif path := _real_path(file) or _real_path(getattr(file, "name", None)):
            own_files.add(path)
        return aside

    def wrap_save(save: Any) -> Any:
        def save_aside(obj: Any, f: Any, *args: Any, **kwargs: Any) -> Any:
            return save(obj, claim(f) or f, *args, **kwargs)

        return save_aside

    def wrap_load(load: Any) -> Any:
        def load_aside(f: Any, *args: Any, **kwargs: Any) -> Any:
            aside = substitute(f)
            return load(aside if aside and os.path.exists(aside) else f, *args, **kwargs)

        return load_aside

    # Careful scripts save under another name first.
    def wrap_rename(rename: Any) -> Any:
        def rename_aside(src: Any, dst: Any, **options: Any) -> None:
            is_saved = not options and _real_path(src) in own_files
            if aside := is_saved and claim(dst):
                shutil.copyfile(src, aside)
                os.unlink(src)
            else:
                rename(src, dst, **options)

        return rename_aside

    torch_api.replace(torch, "save", wrap_save)
    torch_api.replace(torch, "load", wrap_load)
    torch_api.replace(os, "rename", wrap_rename)
    torch_api.replace(os, "replace", wrap_rename)


def _real_path(file: Any) -> str | None:
    return os.fsdecode(os.path.realpath(file)) if isinstance(file, (str, os.PathLike)) else None
