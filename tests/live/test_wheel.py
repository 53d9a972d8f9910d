"""The wheel, installed outside the checkout in an environment that has no PyTorch."""

import json
import shutil
import sys
import sysconfig
import tarfile
import venv
from pathlib import Path

import pytest

from support import EXAMPLES, JOB_PYTHON, ROOT, archive, execute

# Nothing may lead back to the checkout.
ISOLATED = {"COMPILESCOPE_PROGRAM": None, "PYTHONPATH": None}
BASE_LIBRARIES = ("libc.", "libm.", "libgcc_s.", "libstdc++.", "libpthread.", "libdl.", "librt.")


def install(requirement, folder):
    venv.create(folder, symlinks=True)
    python = folder / "bin" / "python"
    execute(sys.executable, "-m", "pip", "--python", python, "install", requirement, timeout=3000)
    return folder


def diagnose_a_job(program, folder):
    """`varying_length` has exactly two causes by construction."""
    shutil.copy(EXAMPLES / "varying_length.py", folder / "train.py")
    job = [JOB_PYTHON, "train.py", "--backend", "eager", "--steps", "3"]
    result = execute(program, "run", "-o", "out", "--", *job, cwd=folder, env=ISOLATED)
    report = json.loads((folder / "out" / "report.json").read_text())
    assert sorted(finding["cause"] for finding in report["findings"]) == ["requires_grad", "shape"]
    assert len(report["steps"]) == 3
    assert "train.py:" in result.stdout + result.stderr


def build(kind, folder, *options):
    command = [sys.executable, "-m", "build", kind, "--no-isolation", "-o", folder, *options]
    execute(*command, ROOT, timeout=3000)
    (built,) = folder.iterdir()
    return built


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    # With the release build's objects, this takes seconds.
    return build("--wheel", tmp_path_factory.mktemp("dist"), f"-Cbuild-dir={ROOT}/build/release")


@pytest.fixture(scope="module")
def environment(wheel, tmp_path_factory):
    return install(wheel, tmp_path_factory.mktemp("environment"))


def test_one_wheel_serves_every_python(wheel):
    assert "-py3-none-" in wheel.name
    assert not wheel.name.endswith("-any.whl")


def test_it_diagnoses_a_job_whose_torch_is_elsewhere(environment, tmp_path):
    execute(environment / "bin" / "python", "-c", "import torch", status=1, env=ISOLATED)
    link = tmp_path / "compilescope"  # As pipx makes one.
    link.symlink_to(environment / "bin" / "compilescope")
    diagnose_a_job(link, tmp_path)


def test_the_package_finds_its_program_without_the_path(environment, tmp_path):
    code = "import sys, compilescope; print(compilescope.load(sys.argv[1]).totals.break_counter)"
    python, env = environment / "bin" / "python", {**ISOLATED, "PATH": "/nowhere"}
    result = execute(python, "-c", code, archive("2.13", "moe_routing"), cwd=tmp_path, env=env)
    assert result.stdout == "7\n"

    code = "from importlib.metadata import version; print('compilescope', version('compilescope'))"
    versions = [
        execute(python, *words, cwd=tmp_path, env=env).stdout
        for words in (["-c", code], ["-m", "compilescope", "--version"])
    ]
    assert versions[0] == versions[1]


def test_pytest_discovers_the_plugin(environment, tmp_path):
    env = {**ISOLATED, "PYTHONPATH": sysconfig.get_path("purelib")}  # Lends our pytest.
    result = execute(environment / "bin" / "python", "-m", "pytest", "-h", cwd=tmp_path, env=env)
    assert "--compilescope" in result.stdout


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux wheels carry their libraries")
def test_it_needs_none_of_the_build_dependencies(environment):
    listing = execute("ldd", environment / "bin" / "compilescope").stdout
    libraries = [line.split() for line in listing.splitlines() if "=>" in line]
    assert libraries
    for name, _, path, *_ in libraries:
        assert name.startswith(BASE_LIBRARIES) or environment in Path(path).resolve().parents, name


@pytest.mark.slow
def test_the_source_archive_builds(tmp_path):
    source = build("--sdist", tmp_path / "dist")
    with tarfile.open(source) as content:
        assert not [name for name in content.getnames() if name.split("/")[1:2] == ["build"]]
    diagnose_a_job(install(source, tmp_path / "environment") / "bin" / "compilescope", tmp_path)


@pytest.mark.slow
def test_it_installs_from_git(tmp_path):
    environment = install(f"git+{ROOT.as_uri()}", tmp_path / "environment")
    diagnose_a_job(environment / "bin" / "compilescope", tmp_path)
