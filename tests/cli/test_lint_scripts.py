"""Checking a folder's files as one unit, or with precompiled headers, must hide no finding."""

import json
import re
import shutil
import sys

import pytest

from support import ROOT, execute

pytestmark = pytest.mark.skipif(
    not (shutil.which("clang-tidy") and shutil.which("clang++")), reason="./dev lint installs these"
)


def lint(root, script, files, status):
    """Runs one of our scripts in a project that has only these files."""
    shutil.copytree(ROOT / "scripts", root / "scripts", dirs_exist_ok=True)
    shutil.copy(ROOT / ".clang-tidy", root)
    for folder in ("src", "build"):
        (root / folder).mkdir(exist_ok=True)
    for name, text in files.items():
        (root / "src" / name).write_text(text)
    sources = sorted(root.glob("src/*.cpp"))
    commands = [
        {"directory": str(root), "file": str(path), "command": f"clang++ -Wall -o x -c {path}"}
        for path in sources
    ]
    (root / "build" / "compile_commands.json").write_text(json.dumps(commands))
    arguments = ["--build", "build", *(sources if script == "tidy.py" else [])]
    result = execute(sys.executable, f"scripts/{script}", *arguments, cwd=root, status=status)
    return set(re.findall(r"(\w+\.\w+):\d+:\d+: error: ", result.stdout + result.stderr))


def test_clang_tidy_reports_every_file_of_a_folder(tmp_path):
    planted = {
        "first.cpp": '#include "header.h"\nint* first = 0;\n',
        "header.h": "int defined_in_a_header;\n",
        "includes_a_source.cpp": '#include "part.cc"\n',
        "nested_conditions.cpp": "#ifndef A\n#ifndef A\n#endif\n#endif\n",
        "unused_using.cpp": '#include "named.h"\nusing n::Unused;\n',
        "very_last.cpp": "void BadName();\n",
    }
    sound = {
        "part.cc": "",
        "named.h": "namespace n {\nstruct Unused;\n}\n",
        "sound.cpp": "int sound;\n",
    }
    assert lint(tmp_path, "tidy.py", planted | sound, status=1) == set(planted)


def test_clang_tidy_looks_again_when_a_header_changes(tmp_path):
    files = {"a.cpp": '#include "a.h"\n', "a.h": "void good_name();\n", "b.cpp": "int b;\n"}
    assert not lint(tmp_path, "tidy.py", files, status=0)
    assert lint(tmp_path, "tidy.py", {"a.h": "void BadName();\n"}, status=1) == {"a.h"}


def test_a_file_cannot_borrow_its_neighbours_includes(tmp_path):
    files = {f"{name}.cpp": f"#include <string>\nstd::string {name};\n" for name in "abc"}
    files["borrows.cpp"] = "std::string borrows;\n"
    files["unused.cpp"] = "namespace {\nconstexpr int kUnused = 1;\n}\n"
    assert lint(tmp_path, "compile_alone.py", files, status=1) == {"borrows.cpp", "unused.cpp"}
