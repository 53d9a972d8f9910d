"""The project's C++ files and what they include."""

import functools
import re
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
SOURCE = ROOT / "src"
INCLUDE = re.compile(r'^\s*#\s*include\s+"([^"]+)"', re.MULTILINE)


@functools.cache
def included_names(path: Path) -> list[str]:
    """What a file includes in quotes, as it spells them."""
    return INCLUDE.findall(path.read_text(encoding="utf-8"))


def with_headers(path: Path) -> set[Path]:
    """A file, and every header of the project that it includes, however indirectly."""
    found = {path}
    pending = [path]
    while pending:
        current = pending.pop()
        for name in included_names(current):
            for folder in (current.parent, SOURCE, ROOT / "tests" / "unit"):
                if (header := folder / name).is_file() and header not in found:
                    found.add(header)
                    pending.append(header)
    return found
