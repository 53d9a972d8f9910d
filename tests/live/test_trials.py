"""Reruns of real jobs leave no trace, and the user's own runs keep their files."""

import json
import os
import py_compile
import re
import shlex
import shutil

import pytest

from live.recordings import JOBS, torchrun
from sites import KINDS, open_site
from support import JOB_PYTHON, compilescope

ACCOUNT = "root" if os.geteuid() == 0 else "user"
SIZES = [2, 3, 4] * 4
INPUT = "".join(f"{size}\n" for size in SIZES)


def kinds(quick):
    marked = [pytest.param(k, marks=[] if k == quick else [pytest.mark.slow]) for k in KINDS]
    return pytest.mark.parametrize("site", marked, indirect=True)


@pytest.fixture
def site(request, monkeypatch):
    monkeypatch.delenv("TORCHINDUCTOR_CACHE_DIR")  # It may be closed to the account.
    with open_site(request.param) as site:
        for name in ("writes_files.py", "resumes.py", "loader_ranks.py"):
            shutil.copy(JOBS / name, site.work)
        site.hand_over()
        if site.run(JOB_PYTHON, "-c", "import numpy", status=None).returncode != 0:
            pytest.skip("this account cannot run the job's Python")
        yield site


def steps_in(output):
    return [(int(step), int(size)) for step, size in re.findall(r"step (\d+) size (\d+)", output)]


def checkpoints(site):
    return sorted(int(path.stem[5:]) for path in site.work.glob("ckpt/*"))


@kinds(quick=f"{ACCOUNT} in a container")
def test_fix_cures_a_job_that_logs_saves_and_prunes(site):
    if site.run(JOB_PYTHON, "-c", "import safetensors", status=None).returncode != 0:
        pytest.skip("the job needs safetensors")
    site.run(JOB_PYTHON, "writes_files.py", "--prepare", "../outside")
    before = site.files()
    site.compilescope("fix", "--", JOB_PYTHON, "writes_files.py", "../outside")
    result = site.fix_json()

    assert site.files() == before
    assert not list(site.root.glob("tmp/compilescope-*"))
    assert result["protection"] == site.protection
    assert (result["patch"]["proof"], result["results"]["agreement"]) == ("passed", "same")
    assert {re.search(r"step (\d+) loss", output)[1] for output in site.outputs()} == {"101"}


@kinds(quick=ACCOUNT)
def test_each_trial_resumes_at_the_same_step_and_reads_the_same_piped_input(site):
    site.run(JOB_PYTHON, "resumes.py", input=INPUT)
    before = site.files()
    site.compilescope("fix", "--", JOB_PYTHON, "resumes.py", input=INPUT)

    assert site.files() == before
    assert checkpoints(site) == [5, 10]
    assert len(site.outputs()) > 1
    assert all(steps_in(output) == list(enumerate(SIZES, 10)) for output in site.outputs())
    assert site.fix_json()["results"]["agreement"] == "same"


@pytest.mark.slow
@pytest.mark.parametrize("site", [ACCOUNT, f"{ACCOUNT} in a container"], indirect=True)
def test_only_the_users_own_runs_keep_their_files(site):
    (site.root / "input").write_text(INPUT)

    def run(*arguments):
        with (site.root / "input").open() as file:
            return site.compilescope(*arguments, "--", JOB_PYTHON, "resumes.py", stdin=file)

    compared = run("run", "--compare-eager")
    assert "speed-up" in compared.stdout
    assert checkpoints(site) == [5, 10]
    before = site.files()
    assert f"protection: {site.protection}" in run("numerics").stderr
    assert all(steps_in(output) == list(enumerate(SIZES, 10)) for output in site.outputs())
    assert site.files() == before
    run("numerics", "--watch")
    assert checkpoints(site) == [15, 20]


@kinds(quick=None)
def test_torchrun_and_data_loader_workers_work(site):
    before = site.files()
    site.compilescope("fix", "--", *torchrun(2), "loader_ranks.py")

    assert f"the other rank saved {2.0 * sum(range(20))}" in site.outputs()[0]
    assert site.files() == before


INDUCTOR = """
import torch
print("sum", torch.compile(lambda x: (x * 2).sum())(torch.ones(8)).item())
"""


@pytest.mark.slow
@pytest.mark.parametrize("site", [f"{ACCOUNT} in a container"], indirect=True)
def test_inductor_builds_and_loads_its_kernels(site):
    workers = {"TORCHINDUCTOR_COMPILE_THREADS": 2}
    site.compilescope("fix", "--", JOB_PYTHON, "-c", INDUCTOR, env=workers)

    assert "sum 16.0" in site.outputs()[0]
    assert site.scratch() == []


LATE = """
import torch
double = torch.compile(lambda x: x * 2, backend="eager")
for step in range(80):
    double(torch.ones(2 if step < 40 else 3))
"""


@pytest.mark.slow
def test_the_fix_that_run_suggests_reaches_a_late_recompile(tmp_path):
    (tmp_path / "late.py").write_text(LATE)
    run = compilescope("run", "-o", "my run", "--", JOB_PYTHON, "late.py", cwd=tmp_path)
    suggested = shlex.split(re.search(r"Test the fixes: compilescope (.*)", run.stdout)[1])
    compilescope(*suggested, cwd=tmp_path)
    result = json.loads(next(tmp_path.glob(".compilescope/*/fix.json")).read_text())

    assert suggested[:5] == ["fix", "--from", "my run", "--steps", "51"]
    assert [result[side]["totals"]["compiles"] for side in ("before", "after")] == [2, 1]


FILLS_THE_DISK = """
import contextlib, torch
def backend(graph, inputs):
    with contextlib.suppress(OSError), open("../out/filler", "wb", buffering=0) as file:
        while True:
            file.write(bytes(4096))
    return graph
for size in (1, 2):
    print(torch.compile(lambda x: x.sum(), backend=backend)(torch.ones(size)).item())
"""


@pytest.mark.slow
@pytest.mark.parametrize("site", [ACCOUNT], indirect=True)
def test_a_disk_that_fills_during_a_compile_is_no_hang(site):
    arguments = site.arguments("run", "--", JOB_PYTHON, "-c", FILLS_THE_DISK)
    result = site.run(*site.small_disk(), *arguments)
    said = " ".join((result.stdout + result.stderr).split())

    assert result.stdout.startswith("1.0\n2.0\n")
    assert "The disk was full" in said
    assert "still compiling" not in said
    assert "Nothing was compiled" not in said


CHANGE = """\
--- a/model.py
+++ b/model.py
@@ -1 +1 @@
-NAME = "old"
+NAME = "new"
--- /dev/null
+++ b/added.py
@@ -0,0 +1 @@
+pass
--- a/removed.py
+++ /dev/null
@@ -1 +0,0 @@
-pass
"""
IMPORTS = """
import importlib.util, torch, model
print(model.NAME, [name for name in ("added", "removed") if importlib.util.find_spec(name)])
torch.compile(lambda x: x + 1, backend="eager")(torch.ones(1))
"""


@pytest.mark.slow
@pytest.mark.parametrize("site", [ACCOUNT, f"{ACCOUNT} in a container"], indirect=True)
def test_a_trial_imports_the_changed_files_whatever_bytecode_there_is(site):
    files = {"model.py": 'NAME = "old"\n', "removed.py": "pass\n", "my.patch": CHANGE}
    for name, text in files.items():
        (site.work / name).write_text(text)
    unchecked = py_compile.PycInvalidationMode.UNCHECKED_HASH
    py_compile.compile(site.work / "model.py", invalidation_mode=unchecked)
    site.hand_over()
    before = site.files()
    site.compilescope("fix", "--try", "my.patch", "--", JOB_PYTHON, "-c", IMPORTS)

    printed = {re.search(r"\w+ \[.*\]", output)[0] for output in site.outputs()}
    assert printed == {"old ['removed']", "new ['added']"}
    assert site.files() == before
