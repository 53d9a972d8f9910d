"""The manual as text. tests/live/test_documented_commands.py runs its commands."""

import functools
import re

import pytest

from manual import BLOCK, PAGES, blocks_of, is_shown_truly
from support import ROOT, compilescope

MOST_WORDS = 13_700
every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)


def test_the_manual_stays_short():
    assert sum(len(page.read_text().split()) for page in PAGES) <= MOST_WORDS


def test_the_reference_is_current():
    assert (ROOT / "docs" / "reference.md").read_text() == compilescope("--help-markdown").stdout, (
        "run: compilescope --help-markdown > docs/reference.md"
    )


@functools.cache
def flags_by_command():
    commands = re.findall(r"^  ([a-z]+)  ", compilescope("--help").stdout, re.MULTILINE)
    assert {"run", "report", "fix"} <= set(commands)
    helps = {command: compilescope(command, "--help").stdout for command in commands}
    options = re.compile(r"^  (?:-\w,)?(--[a-z-]+)", re.MULTILINE)
    return {
        command: set(options.findall(text.partition("Examples:")[0]))
        for command, text in helps.items()
    }


def test_the_reference_has_every_flag():
    reference = compilescope("--help-markdown").stdout
    sections = re.findall(r"^## (.*)\n((?:(?!## ).*\n)*)", reference, re.MULTILINE)
    for command, flags in flags_by_command().items():
        text = "".join(text for title, text in sections if command in re.findall(r"\w+", title))
        assert set(re.findall(r"^\| `(?:-\w,)?(--[a-z-]+)", text, re.M)) == flags - {"--help"}


@every_page
def test_every_flag_that_a_page_shows_exists(page):
    flags = flags_by_command()
    uses = re.findall(rf"(?:compilescope |`)({'|'.join(flags)})( [^`|#\n]*)", page.read_text())
    for command, arguments in uses:
        own_arguments = arguments.partition(" -- ")[0]
        assert set(re.findall(r"--[a-z][a-z-]+", own_arguments)) <= flags[command]


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", [*ROOT.glob("*.md"), *PAGES[1:]], ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    prose = BLOCK.sub("", page.read_text())
    for file, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / file if file else page
        assert target.exists(), file
        assert not anchor or anchor in anchors_of(target), (file, anchor)


def test_the_readme_leads_to_every_page():
    readme = PAGES[0].read_text()
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name}" not in readme] == []


@every_page
def test_a_page_shows_a_command_with_its_output(page):
    outputs = [shown for block in blocks_of(page) for _, shown in block.commands()]
    is_for_look_up = page.stem in ("reference", "performance")
    assert is_for_look_up or any(shown and shown.strip(".\n") for shown in outputs)


@pytest.mark.parametrize(
    ("shown", "is_true"),
    [
        ("2 compiles took 1 min 3 s.\n...\n", True),
        ("...\nThe graph\n  breaks.\n", True),
        ("3 compiles took 950 ms.\n...\n", False),
        ("The graph breaks.\n", False),
        ("...\nThe graph breaks.\n...\n2 compiles\n...\n", False),
    ],
)
def test_only_times_and_marked_gaps_may_differ(shown, is_true):
    assert is_shown_truly(shown, "2 compiles took 950 ms.\n\nThe graph breaks.\n") == is_true
