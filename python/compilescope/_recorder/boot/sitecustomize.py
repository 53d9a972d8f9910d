"""Loads the recorder into each Python process of a job, then the sitecustomize it shadows."""

import importlib
import importlib.util
import os
import sys

_BOOT = os.path.dirname(os.path.abspath(__file__))
_NAME = "_compilescope_recorder"


def _load_recorder() -> None:
    entry = os.path.join(os.path.dirname(_BOOT), "__init__.py")
    spec = importlib.util.spec_from_file_location(_NAME, entry)
    if spec is None or spec.loader is None:
        raise ImportError(entry)
    sys.modules[_NAME] = package = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(package)
    importlib.import_module(_NAME + ".injection").inject()


def _load_shadowed() -> None:
    ours = sys.modules.pop("sitecustomize")
    try:
        if importlib.util.find_spec("sitecustomize") is not None:
            importlib.import_module("sitecustomize")
    finally:
        sys.modules.setdefault("sitecustomize", ours)


sys.path[:] = [entry for entry in sys.path if os.path.abspath(entry) != _BOOT]
# Where one `compilescope run` wraps another, the inner one records.
if _NAME not in sys.modules and sys.version_info[:2] >= (3, 9):
    try:
        _load_recorder()
    except Exception as error:
        sys.stderr.write(f"compilescope: warning: this process is not recorded: {error!r}\n")
_load_shadowed()
