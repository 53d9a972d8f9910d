"""The package that `fix --for restart` adds, on its own: it needs no compilescope."""

import json
import shutil
import stat
import zipfile

import pytest

from live.fixes import recent
from live.recordings import JOBS
from support import JOB_PYTHON, ROOT, execute, report_of

pytestmark = recent

ALL = ("lasting_cache", "quick_inductor", "portable_cache", "keyed_passes", "precompile")
CACHED = ALL[:-1]
LOADED = {"right": True, "traced": 0, "hits": 2, "misses": 0}


class Job:
    def __init__(self, folder):
        self.folder = folder
        self.script = folder / "restarted.py"
        self.root = folder / "root"
        self.portable = self.root / "restarted" / "portable.zip"
        self.warnings = []

    def start(self, *arguments, **env):
        temporary = self.folder / "tmp"
        shutil.rmtree(temporary, ignore_errors=True)
        temporary.mkdir()
        env = {
            "COMPILE_CACHE_DIR": self.root,
            "TMPDIR": temporary,
            "TORCHINDUCTOR_CACHE_DIR": None,
            "TORCHINDUCTOR_VEC_ISA_OK": 1,  # The probe would take longer than all the rest.
            **env,
        }
        result = execute(JOB_PYTHON, self.script, *arguments, env=env)
        self.warnings = [x for x in result.stderr.splitlines() if x.startswith("fast_restart: ")]
        return json.loads(result.stdout.splitlines()[-1])

    def warned(self, words):
        return any(words in warning for warning in self.warnings)


@pytest.fixture(scope="module")
def first_start(tmp_path_factory):
    job = Job(tmp_path_factory.mktemp("first"))
    shutil.copy(JOBS / "restarted.py", job.script)
    shutil.copytree(ROOT / "src/remedies/python/fast_restart", job.folder / "fast_restart")
    facts = job.start(*ALL)
    assert (facts["right"], facts["traced"]) == (True, 2)
    assert len(job.warnings) == 1 and job.warned("nothing is cached")
    return job


@pytest.fixture
def job(first_start, tmp_path):
    """After its first start, and moved to another folder."""
    return Job(shutil.copytree(first_start.folder, tmp_path / "job"))


def test_the_portable_file_alone_saves_tracing_and_compiling(job):
    (machine,) = job.portable.parent.glob("torch-*")
    shutil.rmtree(machine)
    assert job.start(*ALL, TORCH_TRACE=job.folder / "trace") == LOADED
    assert job.warnings == []
    assert not report_of(job.folder / "trace")["totals"]["compiles"]
    assert stat.S_IMODE(job.portable.parent.stat().st_mode) == 0o700


def test_an_edit_is_noticed(job):
    job.script.write_text(job.script.read_text().replace("return mix(x)", "return mix(mix(x))"))
    facts = job.start(*ALL)
    assert (facts["right"], facts["traced"]) == (True, 2)
    assert job.warned("restarted.py has changed")


@pytest.mark.parametrize(
    "difference",
    [
        ["--repeats", 2],  # PyTorch's own precompilation drops the guards on globals,
        pytest.param(["--patch-method"], marks=pytest.mark.slow),  # and those on identity.
        pytest.param(["--rows", 3], marks=pytest.mark.slow),
        pytest.param(["--train"], marks=pytest.mark.slow),
    ],
)
def test_what_differs_with_the_same_source_is_noticed(job, difference):
    facts = job.start(*ALL, *difference)
    assert facts["right"] and facts["traced"] > 0


@pytest.mark.slow
def test_gradients_are_right_without_tracing(job):
    job.start(*ALL, "--train")
    facts = job.start(*ALL, "--train")
    assert (facts["right"], facts["traced"], facts["misses"]) == (True, 0, 0)


def test_damaged_files_mean_a_warning_and_a_compile(job):
    for path in job.root.rglob("*"):
        if path.is_file() and path.name != "checksums.json":
            path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    facts = job.start(*ALL)
    assert facts["right"] and facts["misses"] > 0
    assert job.warned("are missing, damaged") and job.warned("portable.zip is not used")


@pytest.mark.slow
@pytest.mark.parametrize("fault", ["missing", "foreign", "open to others"])
def test_a_portable_file_that_cannot_be_trusted_is_written_again(job, fault):
    job.portable.unlink() if fault != "open to others" else job.portable.chmod(0o666)
    if fault == "foreign":
        with zipfile.ZipFile(job.portable, "w") as archive:
            archive.writestr("artifacts-2.4.0.bin", b"of another PyTorch")
    if fault != "missing":
        shutil.rmtree(next(job.portable.parent.glob("torch-*")))
    facts = job.start(*CACHED)
    assert facts["right"] and (facts["misses"] > 0) == (fault != "missing")
    assert job.warned("portable.zip is")
    job.start(*CACHED)
    assert job.warnings == []


def test_a_folder_that_others_can_write_to_is_refused(job):
    job.root.chmod(0o777)
    before = sorted(job.root.rglob("*"))
    facts = job.start(*ALL)
    assert (facts["right"], facts["traced"]) == (True, 2)
    assert job.warned(f"another user can write to {job.root}")
    assert sorted(job.root.rglob("*")) == before


@pytest.mark.slow
def test_a_pass_is_keyed_by_what_it_holds(job):
    assert job.start(*ALL, "--custom-pass", 0)["misses"] > 0
    assert job.start(*CACHED, "--custom-pass", 0) == {**LOADED, "traced": 2}
    facts = job.start(*ALL, "--custom-pass", 1)
    assert facts["right"] and facts["misses"] > 0


PASSES = """
import os, torch
from fast_restart.fingerprints import describe_pass

LIMIT = 1
def helper(): return LIMIT
def reads_global(graph): return helper() + len(graph.find_nodes(target=torch.ops.aten.mm.default))
def reads_variable(graph): return os.getenv("FUSE")
def reads_file(graph): return open("rules").read()
def imports_late(graph): import rules

before = describe_pass(reads_global)
assert before is not None and before == describe_pass(reads_global)
LIMIT = 2
assert before != describe_pass(reads_global)
assert [describe_pass(each) for each in (reads_variable, reads_file, imports_late)] == [None] * 3
"""


def test_a_pass_has_a_key_only_if_all_that_it_reads_is_known(job):
    job.script.write_text(PASSES)
    execute(JOB_PYTHON, job.script)
