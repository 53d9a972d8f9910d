"""`compilescope run` as a launcher, with jobs that need no PyTorch."""

import json
import os
import pty
import shlex
import signal
import subprocess
import sys
import time

import pytest

from support import compilescope, execute, program

PYTHON = sys.executable


def start(folder, script, **options):
    """Starts `run` on a shell script, and waits until that has printed a line."""
    launcher = subprocess.Popen(
        [program(), "run", "-o", folder, "--", "sh", "-c", script],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        **options,
    )
    return launcher, launcher.stdout.readline().strip()


def is_gone(pid):
    for _ in range(200):
        state = execute("ps", "-o", "stat=", "-p", pid, status=None).stdout.strip()
        if not state or state.startswith("Z"):
            return True
        time.sleep(0.05)
    return False


def said(result):
    return " ".join((result.stdout + result.stderr).split())


def test_streams_and_status_pass_through(tmp_path):
    script = "cat; echo trouble >&2; exit 7"
    result = compilescope("run", "--", "sh", "-c", script, input="fed\n", cwd=tmp_path, status=7)

    assert result.stdout.startswith("fed\n")
    assert result.stderr.startswith("trouble\n")


def test_a_job_killed_by_a_signal_gives_the_shells_status(tmp_path):
    compilescope("run", "--", "sh", "-c", "kill -KILL $$", cwd=tmp_path, status=137)
    (report,) = tmp_path.glob(".compilescope/*/report.json")

    assert json.loads(report.read_text())["job"]["exit_status"] == 137


def test_the_folder_holds_both_reports_and_reads_back_cleanly(tmp_path):
    compilescope("run", "-o", tmp_path, "--", "true")
    again = compilescope("report", "--format", "json", tmp_path)

    assert {path.name for path in tmp_path.iterdir()} == {"part-0", "report.json", "report.html"}
    assert again.stdout == (tmp_path / "report.json").read_text()


def test_the_default_folder_is_new_and_ignores_itself_in_git(tmp_path):
    execute("git", "init", "-q", cwd=tmp_path)
    for _ in range(2):
        compilescope("run", "--", "true", cwd=tmp_path)

    assert len(list(tmp_path.glob(".compilescope/run-*/report.json"))) == 2
    assert execute("git", "status", "--porcelain", cwd=tmp_path).stdout == ""


@pytest.mark.parametrize("holds", ["a file", "a finished run"])
def test_a_used_folder_is_refused_before_the_job_starts(tmp_path, holds):
    folder = tmp_path / "out"
    if holds == "a file":
        folder.mkdir()
        (folder / "notes.txt").write_text("mine")
    else:
        compilescope("run", "-o", folder, "--", "true")
    before = sorted(folder.rglob("*"))
    result = compilescope("run", "-o", folder, "--", "echo", "started", status=2)

    assert "is not empty" in result.stderr
    assert "started" not in result.stdout
    assert sorted(folder.rglob("*")) == before


def test_the_nodes_of_a_running_job_share_a_folder(tmp_path):
    first, _ = start(tmp_path, "echo ready; cat")
    compilescope("run", "-o", tmp_path, "--", "sh", "-c", "exit 3", status=3)
    first.communicate("")

    assert len(list(tmp_path.glob("part-*/job.json"))) == 2
    assert json.loads((tmp_path / "report.json").read_text())["job"]["exit_status"] == 3


WAITS = [PYTHON, "-c", "print('ready', flush=True); input()"]


@pytest.mark.parametrize(
    ("command", "env", "outcome"),
    [
        ([*WAITS, "--lr", "0.1"], {}, "refused"),
        (WAITS, {"SLURM_JOB_ID": "2"}, "refused"),
        ([*WAITS, "1"], {"NODE_RANK": "1"}, "joined"),
        ([*WAITS, "--node-rank=1"], {}, "named"),
    ],
)
def test_another_job_is_not_merged_in_silence(tmp_path, monkeypatch, command, env, outcome):
    for name in ("RANK", "NODE_RANK", "WORLD_SIZE", "SLURM_JOB_ID", "SLURM_NTASKS"):
        monkeypatch.delenv(name, raising=False)
    owner = [program(), "run", "-o", tmp_path, "--", *WAITS, *(["0"] if "NODE_RANK" in env else [])]
    with subprocess.Popen(owner, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as first:
        first.stdout.readline()
        second = compilescope(
            "run", "-o", tmp_path, "--", *command, env=env, input="\n", status=None
        )
        first.communicate(b"\n")

    assert second.returncode == (2 if outcome == "refused" else 0)
    assert ("is in use by another job" in second.stderr) == (outcome == "refused")
    assert ("includes another command" in second.stderr) == (outcome == "named")
    assert len(list(tmp_path.glob("part-*"))) == (1 if outcome == "refused" else 2)


def test_a_job_that_deletes_the_folder_keeps_its_status_and_is_told(tmp_path):
    script = "rm -r out; mkdir out; exit 3"
    result = compilescope("run", "-o", "out", "--", "sh", "-c", script, cwd=tmp_path, status=3)

    assert "out was deleted while the job ran" in result.stderr
    assert "recording is" not in result.stderr


def test_a_killed_launcher_takes_along_the_workers_of_a_shell_script(tmp_path):
    code = "import os, time; os.setsid(); print(os.getpid(), flush=True); time.sleep(600)"
    launcher, pid = start(tmp_path, f"{PYTHON} -c '{code}' & wait")
    launcher.kill()
    launcher.communicate(timeout=30)

    assert is_gone(pid)


COUNTS_SIGNALS = """
import signal, sys, time
count = []
signal.signal(signal.SIGTERM, lambda *_: count.append(1))
print("ready", flush=True)
while not count:
    time.sleep(0.02)
time.sleep(0.6)
sys.exit(40 + len(count))
"""


def family_of(pid):
    children = execute("pgrep", "-P", pid, status=None).stdout.split()
    return [int(pid), *(member for child in children for member in family_of(child))]


def test_a_signal_to_every_process_reaches_the_job_once(tmp_path):
    launcher, _ = start(tmp_path, f"exec {PYTHON} -c {shlex.quote(COUNTS_SIGNALS)}")
    for pid in reversed(family_of(launcher.pid)):
        os.kill(pid, signal.SIGTERM)
        time.sleep(0.03)  # Or two signals would become one.
    launcher.communicate(timeout=30)

    assert launcher.returncode == 41


def test_a_killed_launcher_takes_its_job_along_and_its_folder_stays_its_own(tmp_path):
    launcher, pid = start(tmp_path, "echo $$; exec sleep 600")
    launcher.kill()
    launcher.communicate()

    assert is_gone(pid)
    compilescope("run", "-o", tmp_path, "--", "true", status=2)


@pytest.mark.parametrize("name", ["TERM", "HUP", "USR1"])
def test_signals_reach_the_job(tmp_path, name):
    script = f"trap 'exit 9' {name}; echo ready; while :; do sleep 0.05; done"
    number = signal.Signals[f"SIG{name}"]
    launcher, _ = start(tmp_path, script, preexec_fn=lambda: signal.signal(number, signal.SIG_DFL))
    launcher.send_signal(number)
    launcher.communicate(timeout=30)

    assert launcher.returncode == 9
    assert (tmp_path / "report.json").exists()


def test_a_terminated_job_leaves_no_worker_in_another_session(tmp_path):
    code = "import os, time; os.setsid(); print(os.getpid(), flush=True); time.sleep(600)"
    launcher, pid = start(tmp_path, f"{PYTHON} -c '{code}' & wait")
    launcher.terminate()
    launcher.communicate(timeout=30)

    assert launcher.returncode == 128 + signal.SIGTERM
    assert is_gone(pid)


def test_a_worker_that_is_slow_to_save_is_not_killed(tmp_path):
    saved = tmp_path / "saved"
    worker = f"trap 'sleep 6; touch {saved}; exit' TERM; echo $$; while :; do sleep 0.1; done"
    launcher, pid = start(tmp_path / "out", f"sh -c {shlex.quote(worker)} & wait")
    launcher.terminate()
    launcher.communicate(timeout=60)

    assert is_gone(pid)
    assert saved.exists()


def test_what_a_finished_job_left_in_the_background_stays(tmp_path):
    launcher, pid = start(tmp_path, "sleep 600 >/dev/null 2>&1 & echo $!")
    launcher.communicate(timeout=30)

    os.kill(int(pid), signal.SIGKILL)  # Raises if it is gone.
    assert launcher.returncode == 0


ON_A_TERMINAL = """
import signal, sys, time
count = []
signal.signal(signal.SIGINT, lambda *_: count.append(1))
print("read", input(), flush=True)
while not count:
    time.sleep(0.02)
time.sleep(0.3)
sys.exit(40 + len(count))
"""


@pytest.mark.filterwarnings("ignore:.*forkpty:DeprecationWarning")
def test_on_a_terminal_the_job_reads_the_keyboard_and_gets_ctrl_c_once(tmp_path):
    pid, terminal = pty.fork()
    if pid == 0:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        command = ["compilescope", "run", "-o", tmp_path, "--", PYTHON, "-c", ON_A_TERMINAL]
        os.execv(program(), command)
    os.write(terminal, b"typed\n")
    shown = b""
    while b"read typed" not in shown:
        shown += os.read(terminal, 1024)
    os.write(terminal, b"\x03")
    _, status = os.waitpid(pid, 0)
    os.close(terminal)

    assert os.waitstatus_to_exitcode(status) == 41


def test_the_job_sees_its_own_sitecustomize_and_nothing_of_ours(tmp_path):
    (tmp_path / "sitecustomize.py").write_text("MINE = True")
    script = (
        "import os, sys, sitecustomize;"
        "print(sitecustomize.MINE, os.environ.get('TORCH_TRACE'), sys.path)"
    )
    env = {"PYTHONPATH": tmp_path, "TORCH_TRACE": None}
    plain = execute(PYTHON, "-c", script, env=env)
    recorded = compilescope("run", "-o", tmp_path / "out", "--", PYTHON, "-c", script, env=env)

    assert plain.stdout.startswith("True None")
    assert recorded.stdout.startswith(plain.stdout)


@pytest.mark.parametrize(
    ("command", "reason"),
    [
        ([PYTHON, "-c", "pass"], "No process of the job imported torch"),
        ([PYTHON, "-I", "-c", "pass"], "No Python process loaded the recorder"),
        ([PYTHON, "-c", "raise SystemExit(1)"], "The job failed"),
    ],
)
def test_no_compile_comes_with_a_likely_reason(tmp_path, command, reason):
    result = compilescope("run", "-o", tmp_path, "--", *command, status=None)

    assert f"No compile was seen. {reason}" in said(result)


@pytest.mark.parametrize(
    ("command", "advice"),
    [("train.py", "-- python train.py"), ("A=1", "-- env A=1"), ("python x", "separate words")],
)
def test_a_command_that_cannot_start_gets_advice_and_leaves_the_folder_usable(
    tmp_path, command, advice
):
    result = compilescope("run", "-o", tmp_path, "--", command, status=2)

    assert f"cannot start {command}" in result.stderr
    assert advice in result.stderr
    assert list(tmp_path.iterdir()) == []


def test_a_newer_run_format_is_refused(tmp_path):
    (tmp_path / "job.json").write_text('{"compilescope_run": 999}')
    result = compilescope("report", tmp_path, status=2)

    assert "run format 999" in result.stderr
    assert "Upgrade" in result.stderr
