"""Run one benchmark of this folder: run.py [NAME [ARGUMENT...]]. The default is `reading`."""

import runpy
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent


def main() -> None:
    name, *arguments = sys.argv[1:] or ["reading"]
    scripts = {
        path.stem: path
        for path in sorted(HERE.glob("*.py"))
        if path.stem != "run" and '"__main__"' in path.read_text()
    }
    if name not in scripts:
        sys.exit(f"There is no benchmark '{name}'. The benchmarks are: {', '.join(scripts)}.")
    sys.argv = [str(scripts[name]), *arguments]
    runpy.run_path(sys.argv[0], run_name="__main__")


if __name__ == "__main__":
    main()
