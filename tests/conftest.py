"""Keeps the surroundings from changing what tests see. The helpers are in support.py."""

import os

import pytest

pytest.register_assert_rewrite("support", "watching")

OUTSIDE_INFLUENCES = (
    "GITHUB_ACTIONS",
    "GITHUB_STEP_SUMMARY",
    "GITHUB_WORKSPACE",
    "NO_COLOR",
    "TORCH_LOGS",
    "TORCH_TRACE",
)


def pytest_configure():
    from support import ROOT, program

    for name in OUTSIDE_INFLUENCES:
        os.environ.pop(name, None)
    os.environ["COMPILESCOPE_PROGRAM"] = str(program())
    quick_exit, path = str(ROOT / "tests" / "quick_exit"), os.environ.get("PYTHONPATH", "")
    if quick_exit not in path:
        os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [path, quick_exit]))
    # Tests run side by side, so each job keeps to one core.
    os.environ.setdefault("OMP_NUM_THREADS", "1")
    os.environ.setdefault("TORCHINDUCTOR_COMPILE_THREADS", "1")


def pytest_collection_modifyitems(items):
    """The files without PyTorch go last, the smallest at the end, so workers finish together."""
    items.sort(key=lambda item: (1, -item.path.stat().st_size) if is_quick(item) else (0, 0))


def is_quick(item):
    return item.path.parent.name == "cli"
