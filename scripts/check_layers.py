"""Fails if a file in src/ includes a layer that its own does not link in CMakeLists.txt."""

import re
import sys

from includes import ROOT, SOURCE, included_names


def usable_layers() -> dict[str, set[str]]:
    """For each layer, those that it may include. A layer can link only those declared before it."""
    usable: dict[str, set[str]] = {}
    build = (ROOT / "CMakeLists.txt").read_text(encoding="utf-8")
    for name, links in re.findall(r"^add_layer\((\w+)([^)]*)\)", build, re.MULTILINE):
        below = [usable[link] for link in re.findall(r"compilescope_(\w+)", links)]
        usable[name] = {name}.union(*below)
    return usable


def violations() -> list[str]:
    usable = usable_layers()
    found = []
    for path in sorted([*SOURCE.glob("*/**/*.h"), *SOURCE.glob("*/**/*.cpp")]):
        layer = path.relative_to(SOURCE).parts[0]
        for name in included_names(path):
            target = name.split("/")[0]
            if target == ".." or (target in usable and target not in usable.get(layer, ())):
                found.append(f'{path.relative_to(ROOT)}: {layer} may not include "{name}"')
    return found


if __name__ == "__main__":
    sys.exit("\n".join(violations()) or None)
