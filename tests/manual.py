"""The manual's pages, and the blocks of commands in them.

A `console` block has commands after "$ ", each followed by its output, where a line "..." stands
for any text. An `sh` block has commands alone. A comment on the line before a block says more:

    <!-- slow -->            only the slow tests run it
    <!-- not run: WHY -->    no test can run it
    <!-- file: NAME -->      it is a file that the page's commands need
"""

import re
from dataclasses import dataclass

from support import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^(?:<!-- (.+) -->\n+)?```(\w*)\n((?:.*\n)+?)```", re.MULTILINE)
# What differs from run to run, or from machine to machine.
VARYING = {
    r"\d+ min \d+ s\b|\b\d[\d.]* (µs|ms|s)\b": "TIME",
    r"\b\d[\d.]*(%|×)": "SHARE",
    r"█+": "",
    r"\d{8}-\d{6}|\b\d\d:\d\d:\d\d\b": "DATE",
    r"torch \d[\w.+]*": "TORCH",
    r"protection: (overlay|redirect)": "PROTECTION",
}


@dataclass
class Block:
    mark: str
    language: str
    text: str

    def commands(self):
        """Each with the output that is shown for it, or None."""
        if self.language == "sh":
            return [(self.text, None)]
        if self.language == "console":
            return re.findall(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", self.text, re.MULTILINE)
        return []


def blocks_of(page):
    return [Block(*parts) for parts in BLOCK.findall(page.read_text())]


def masked(text):
    """Lines wrap elsewhere when a time is longer, so white space is masked too."""
    text = " ".join(text.split())
    for pattern, name in VARYING.items():
        text = re.sub(pattern, name, text)
    return " ".join(text.split())


def is_shown_truly(shown, printed):
    parts = re.split(r"^ *\.\.\.$", shown, flags=re.MULTILINE)
    return bool(re.fullmatch(".*".join(re.escape(masked(part)) for part in parts), masked(printed)))
