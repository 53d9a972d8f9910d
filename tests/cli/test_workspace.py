"""A rerun leaves no trace. These jobs need no PyTorch, so `fix` runs each once and gives up."""

import os
import shutil
import signal
import socket
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from sites import KINDS, open_site
from support import execute, wait_until

PYTHON = os.path.realpath(sys.executable)


@pytest.fixture(params=KINDS)
def site(request):
    with open_site(request.param) as site:
        yield site


@pytest.fixture
def python(site):
    for candidate in (PYTHON, "/usr/bin/python3"):
        if site.run(candidate, "-c", "import sqlite3", status=None).returncode == 0:
            return candidate
    return pytest.skip("this account can run no Python")


def rerun(site, script, **options):
    return site.compilescope("fix", "--", "sh", "-ec", script, status=2, **options)


def processes_of(site):
    """The job's and compilescope's, which all work in the site."""
    found = []
    for path in Path("/proc").glob("[0-9]*/cwd"):
        try:
            if str(site.root) in str(path.readlink()):
                found.append(path.parent.name)
        except OSError:
            continue
    return found


def test_every_kind_of_write_acts_as_a_real_one_and_is_gone_afterwards(site, python):
    job = shutil.copy(Path(__file__).with_name("file_job.py"), site.root)
    site.run(python, job, "prepare")
    before = site.files()
    seed = KINDS.index(site.kind)
    result = site.compilescope("fix", "--", python, job, seed, status=2)

    assert site.files() == before
    assert site.scratch() == []
    assert f"protection: {site.protection}," in result.stderr
    assert "other network calls repeat" in result.stderr
    assert site.outputs() == [site.run(python, job, seed).stdout]
    assert site.files() != before


@pytest.mark.parametrize("name", ["INT", "KILL"])
def test_a_signal_to_compilescope_leaves_no_change_no_process_and_no_scratch(site, name):
    site.run("sh", "-c", "mkdir ckpt; echo mine > ckpt/old; echo mine > log")
    before = site.files()
    memory = Path("/dev/shm") / site.root.name
    worker = "echo ready; while :; do echo more >> log; sleep 0.01; done"
    script = f"rm -r ckpt; touch {memory}; setsid sh -c '{worker}' & wait"
    process, pid = site.start("fix", "--", "sh", "-ec", script)
    wait_until(lambda: site.outputs() == ["ready\n"])
    os.kill(pid, signal.Signals["SIG" + name])
    process.communicate(timeout=60)

    wait_until(lambda: not processes_of(site))
    assert site.files() == before
    assert site.scratch() == []
    assert not memory.exists()
    assert name == "KILL" or process.returncode == 130


def test_what_another_process_writes_meanwhile_stays(site):
    site.run("sh", "-c", "echo old | tee log deleted")
    script = "echo rerun >> log; rm deleted; echo rerun > new; echo ready; sleep 600"
    process, pid = site.start("fix", "--", "sh", "-ec", script)
    wait_until(lambda: site.outputs() == ["ready\n"])
    site.run("sh", "-c", "echo theirs | tee -a log deleted new")
    os.kill(pid, signal.SIGTERM)
    process.communicate(timeout=60)

    assert {path.name: path.read_text() for path in site.work.iterdir()} == {
        "log": "old\ntheirs\n",
        "deleted": "old\ntheirs\n",
        "new": "theirs\n",
    }


def test_big_files_are_read_replaced_and_deleted_without_a_copy(site):
    site.run("sh", "-c", "head -c 30000000 /dev/zero | tee input replaced > deleted")
    script = "cat input | wc -c; echo small > replaced; rm deleted; sleep 0.3; false"
    result = rerun(site, script, env={"COMPILESCOPE_SCRATCH_GB": "0.01"})

    assert site.outputs()[0].startswith("30000000\n")
    assert "scratch space" not in result.stderr
    assert {path.stat().st_size for path in site.work.iterdir()} == {30000000}


def test_a_rerun_is_stopped_at_its_limit_of_scratch_space(site):
    script = "head -c 30000000 /dev/zero > big; sleep 600"
    result = rerun(site, script, env={"COMPILESCOPE_SCRATCH_GB": "0.01"})

    assert "of scratch space" in result.stderr
    assert "COMPILESCOPE_SCRATCH_GB" in result.stderr
    assert site.scratch() == list(site.work.iterdir()) == []


def test_trackers_are_switched_off(site):
    mine = {"WANDB_MODE": "online", "MLFLOW_TRACKING_URI": "databricks", "MLFLOW_RUN_ID": "7"}
    rerun(site, "env", env=mine)
    seen = dict(line.split("=", 1) for line in site.outputs()[0].splitlines() if "=" in line)

    assert seen["WANDB_MODE"] == "disabled"
    assert seen["COMET_AUTO_LOG_DISABLE"] == "1"
    assert seen["MLFLOW_TRACKING_URI"].startswith(f"file://{site.root}/tmp/")
    assert "MLFLOW_RUN_ID" not in seen


def test_devices_stay_the_real_ones(site):
    listing = "find /dev -maxdepth 1 -type c | sort | xargs stat -c '%n %t %T %d %i'"
    rerun(site, listing)

    assert "/dev/null 1 3" in site.outputs()[0]
    assert site.outputs() == [site.run("sh", "-c", listing).stdout]


def test_a_file_that_the_shell_opened_is_not_written(site):
    arguments = site.arguments("fix", "--", "sh", "-c", "echo rerun >&5; echo done")
    site.run("sh", "-c", 'exec "$@" 5>>log', "sh", *arguments, status=2)

    assert site.outputs() == ["done\n"]
    assert (site.work / "log").read_text() == ""


def test_a_write_that_cannot_be_made_harmless_is_refused(site, python):
    site.run("touch", "mine")
    before = site.files()
    code = "import os; os.fchmod(os.open('mine', os.O_RDONLY), 0o400)"
    result = site.compilescope("fix", "--", python, "-c", code, status=2)

    assert site.files() == before
    if site.protection == "redirect":  # An overlay copies the file instead.
        assert "Read-only file system" in site.outputs()[0]
        assert str(site.work / "mine") in result.stderr


def test_a_process_that_a_daemon_starts_is_ended_before_it_writes(site, python):
    """As with srun, the job only asks for the process, and sends its environment along."""
    ask = (
        "import socket, os; s = socket.socket(socket.AF_UNIX); s.connect('../daemon');"
        "s.sendall(open('/proc/self/environ', 'rb').read()); s.shutdown(socket.SHUT_WR); s.recv(1)"
    )

    def serve():
        with daemon.accept()[0] as client:
            pairs = client.makefile().read().strip("\0").split("\0")
            environment = dict(pair.split("=", 1) for pair in pairs)
            subprocess.run([python, "-c", "open('real', 'w')"], env=environment, cwd=site.work)

    with socket.socket(socket.AF_UNIX) as daemon:
        daemon.bind(str(site.root / "daemon"))
        daemon.listen()
        site.hand_over()
        threading.Thread(target=serve, daemon=True).start()
        result = site.compilescope("fix", "--", python, "-c", ask, status=2)

    assert "srun compilescope fix" in result.stderr
    assert list(site.work.iterdir()) == []


def test_a_client_of_another_machine_is_not_started(site):
    client = site.root / "ssh"
    client.write_text("#!/bin/sh\necho started\n")
    client.chmod(0o755)
    result = site.compilescope("fix", "--", client, status=2)

    assert "ssh would start the job where your files cannot be protected" in result.stderr
    assert not any(site.outputs())


def test_a_job_that_clears_the_output_folder_is_told_so(site):
    result = rerun(site, f"rm -rf {site.root}/out || true")

    assert "the job deleted" in result.stderr
    assert "a folder that the job does not clear" in result.stderr


def test_without_a_protection_nothing_runs_until_the_user_waives_it():
    with open_site("user in a container") as site:
        refused = rerun(site, "touch real", env={"COMPILESCOPE_PROTECTION": "overlay"})
        assert list(site.work.iterdir()) == []
        waived = rerun(site, "touch real", env={"COMPILESCOPE_PROTECTION": "none"})

        assert "your files cannot be protected" in refused.stderr
        assert "COMPILESCOPE_PROTECTION=none" in refused.stderr
        assert "REALLY writes" in waived.stderr
        assert (site.work / "real").exists()


def test_another_owners_file_in_a_shared_folder_needs_the_redirection():
    with open_site("user") as site:
        if not site.changes_account:
            pytest.skip("it needs two accounts")
        execute("sh", "-c", "echo theirs > log; chmod 666 log", cwd=site.work)
        script = "echo mine | tee -a log; cat log"
        refused = rerun(site, script)
        rerun(site, script, env={"COMPILESCOPE_PROTECTION": "redirect"})

        assert "COMPILESCOPE_PROTECTION=redirect" in refused.stderr
        assert site.outputs() == ["mine\ntheirs\nmine\n"]
        assert (site.work / "log").read_text() == "theirs\n"


@pytest.mark.parametrize("command", ["run", "fix"])
def test_a_full_disk_is_named(command):
    with open_site("user") as site:
        arguments = site.arguments(command, "--", "sh", "-c", "cat /dev/zero > ${TORCH_TRACE}/fill")
        result = site.run(*site.small_disk(), *arguments, status=1 if command == "run" else 2)

    said = " ".join((result.stdout + result.stderr).split())
    assert ("The disk was full" if command == "run" else "is full, so the run cannot") in said
    assert "No compile was seen" not in said
