"""What the cases of the GPU check share.

A case is a test in this folder, whose name is its row, with a job in jobs/. Mark it `cuda` or
`cuda(devices=2)` if a CPU cannot run it, `timed` to put it into part 2, and `slow` to keep it out
of CI, which runs the other cases on a CPU.
"""

import functools
import os

import pytest

from support import JOB_PYTHON, execute

DEVICE = os.environ.get("COMPILESCOPE_DEVICE", "cpu")


@functools.cache
def gpu_count():
    return int(execute(JOB_PYTHON, "-c", "import torch; print(torch.cuda.device_count())").stdout)


def pytest_runtest_setup(item):
    for mark in item.iter_markers("cuda"):
        needed = mark.kwargs.get("devices", 1)
        if DEVICE != "cuda" or (needed > 1 and gpu_count() < needed):
            pytest.skip("needs CUDA" if needed == 1 else f"needs {needed} GPUs")


@pytest.fixture(scope="session", autouse=True)
def own_compile_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        if "TORCHINDUCTOR_CACHE_DIR" not in os.environ:
            patch.setenv("TORCHINDUCTOR_CACHE_DIR", str(tmp_path_factory.mktemp("inductor")))
        yield


@pytest.fixture(scope="session")
def device():
    return DEVICE


@pytest.fixture(scope="session")
def on_device():
    """A job's arguments. On a CPU, Inductor is left to the cases that are about it."""
    return ("--device", DEVICE, "--backend", "inductor" if DEVICE == "cuda" else "aot_eager")


@pytest.fixture
def figure(record_property):
    """Puts a measurement into the case's row of the table."""
    return functools.partial(record_property, "figure")
