"""The status line of `run`, on an emulated terminal. The job replays a recorded trace."""

import fcntl
import os
import pty
import select
import signal
import struct
import sys
import termios
import time

import pyte
import pytest

from cli.traces import trace_files
from support import compilescope, program
from watching import PATIENCE

pytestmark = pytest.mark.filterwarnings("ignore:.*forkpty:DeprecationWarning")

ROWS, COLUMNS = 12, 100
JOB = r"""
import os, sys
trace = open(sys.argv[1], "rb").read()
cut = trace.index(b"\nV", trace.index(b'"name": "compile_file"')) + 1
log = open(os.environ["TORCH_TRACE"] + "/dedicated_log_0.log", "wb", buffering=0)

def show(text):
    os.write(1, text.encode())

show("".join(f"line {n}\n" for n in range(20)) + f"terminal {os.isatty(0)} {os.isatty(2)}\n")
show("outer 10%\ninner 50%\x1b[A")  # Nested bars, as tqdm leaves them.
log.write(trace[:cut])
input()
show("\x1b[A\router 20%\n\n" + "".join(f"more {n}\n" for n in range(5)) + "half a ")
log.write(trace[cut:])
input()
"""


class Terminal:
    def __init__(self, *command, term="xterm"):
        self.screen = pyte.Screen(COLUMNS, ROWS)
        self.stream = pyte.ByteStream(self.screen)
        self.bytes = b""
        self.pid, self.descriptor = pty.fork()
        if self.pid == 0:
            fcntl.ioctl(0, termios.TIOCSWINSZ, struct.pack("4H", ROWS, COLUMNS, 0, 0))
            for number in (signal.SIGINT, signal.SIGTSTP):
                signal.signal(number, signal.SIG_DFL)
            os.execvpe(command[0], command, {**os.environ, "TERM": term})

    def __enter__(self):
        return self

    def __exit__(self, *_):
        os.close(self.descriptor)
        os.waitpid(self.pid, 0)

    @property
    def lines(self):
        return [line.rstrip() for line in self.screen.display]

    def type(self, keys):
        os.write(self.descriptor, keys)

    def read(self, seconds):
        while select.select([self.descriptor], [], [], seconds)[0]:
            data = os.read(self.descriptor, 4096)
            self.bytes += data
            self.stream.feed(data)

    def wait_until(self, holds):
        deadline = time.monotonic() + PATIENCE
        while not holds():
            assert time.monotonic() < deadline, "\n".join(self.lines)
            self.read(0.02)

    def has_status(self):
        return self.lines[-1].startswith("Compiling")


def run_command(folder, *flags):
    (trace,) = trace_files("2.13", "varying_length_inductor_cold")
    return [program(), "run", "-o", folder, *flags, "--", sys.executable, "-I", "-c", JOB, trace]


def test_it_shows_the_compile_and_leaves_the_jobs_output_alone(tmp_path):
    with Terminal(*run_command(tmp_path)) as terminal:
        terminal.wait_until(terminal.has_status)
        assert " (C++ compiler): " in terminal.lines[-1]
        assert "forward (varying_length.py:" in terminal.lines[-1]
        shown = [line for line in terminal.lines[:-1] if line]
        assert shown[-4:] == ["line 19", "terminal True True", "outer 10%", "inner 50%"]

        terminal.type(b"\n")
        terminal.wait_until(lambda: "half a" in terminal.lines and not terminal.has_status())
        shown = [line for line in terminal.lines if line]
        more = [f"more {n}" for n in range(5)]
        assert shown[-9:] == ["terminal True True", "outer 20%", "inner 50%", *more, "half a"]
        cursor = terminal.screen.cursor
        assert (terminal.lines[cursor.y], cursor.x) == ("half a", len("half a "))
        assert terminal.screen.margins in (None, (0, ROWS - 1))


@pytest.mark.parametrize(("key", "answer"), [(b"\x03", "status 130"), (b"\x1a", "status 148")])
def test_ctrl_c_and_ctrl_z_leave_the_shell_a_whole_terminal(tmp_path, key, answer):
    script = 'trap "kill -9 %1" EXIT; "$@" >/dev/null; echo status $?; read line'
    with Terminal("bash", "-mc", script, "bash", *run_command(tmp_path)) as terminal:
        terminal.wait_until(terminal.has_status)
        terminal.type(key)
        terminal.wait_until(lambda: any(answer in line for line in terminal.lines))

        assert not any("Compiling" in line for line in terminal.lines)
        assert terminal.screen.margins in (None, (0, ROWS - 1))


def test_nothing_is_drawn_where_it_is_not_wanted(tmp_path):
    with (
        Terminal(*run_command(tmp_path / "flag", "--no-status")) as unwanted,
        Terminal(*run_command(tmp_path / "dumb"), term="dumb") as dumb,
    ):
        job = ["sh", "-c", 'head -c 40000 "$0" >"$TORCH_TRACE/dedicated_log_0.log"; sleep 1']
        (trace,) = trace_files("2.13", "varying_length_inductor_cold")
        piped = compilescope(
            "run", "-o", tmp_path / "pipe", "--", *job, trace, env={"TERM": "xterm"}
        )
        assert "\x1b" not in piped.stderr + piped.stdout
        for terminal in (unwanted, dumb):
            terminal.wait_until(lambda own=terminal: "inner 50%" in own.lines)
            terminal.read(0.1)
            assert terminal.bytes.endswith(b"inner 50%\x1b[A")
