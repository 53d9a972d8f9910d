"""Shell completion, through the script that bash would source."""

import os
import shutil

import pytest

from support import compilescope, execute, program


def complete(*words):
    script = """
        eval "$(compilescope completion bash)"
        COMP_WORDS=(compilescope "$@") COMP_CWORD=$#
        _compilescope
        echo "${COMPREPLY[@]}"
    """
    env = {"PATH": f"{program().parent}{os.pathsep}{os.environ['PATH']}"}
    return execute("bash", "-c", script, "bash", *words, env=env).stdout.split()


def test_commands_options_and_choices():
    assert {"run", "report", "diff", "check"} <= set(complete(""))
    assert complete("ch") == ["check"]
    assert complete("check", "logs", "--up") == ["--update-baseline"]
    assert complete("diff", "-f", "") == ["text", "markdown", "json"]


def test_paths_and_the_job_are_left_to_the_shell():
    assert complete("check", "") == []
    assert complete("check", "--baseline", "") == []
    assert complete("run", "--", "python", "--") == []


def test_every_command_has_help_with_examples():
    for command in complete(""):
        if not command.startswith("-"):
            assert "Examples:" in compilescope(command, "--help").stdout, command


@pytest.mark.parametrize("shell", ["zsh", "fish"])
def test_the_other_scripts_parse(shell):
    if shutil.which(shell) is None:
        pytest.skip(f"{shell} is not installed")
    assert execute(shell, "-n", input=compilescope("completion", shell).stdout).stderr == ""
