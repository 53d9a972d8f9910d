"""One word for each thing, in all that a user reads. Flags, JSON keys and ids keep their names."""

import re

import pytest

from support import ROOT

RETIRED = {
    r"cur(e[sd]?|ing)|remed(y|ies)": "fix",
    r"pric(e[sd]?|ing)": "cost",
    r"evidence": "logs, or recording",
    r"le(aves?|ft|aving)( \S+){0,2} eager('s)?": "falls back to eager",
    r"uncompiled": "in eager mode",
    r"reruns?": "trial",
}
STRING = r'"(?:\\.|[^"\\\n])*"'
# Comments and characters are matched only so that a quote in them starts no string.
TOKEN = re.compile(
    rf"//[^\n]*|'(?:\\.|[^'\\])'|R\"\((?P<raw>.*?)\)\"|(?P<text>{STRING}(?:\s*{STRING})*)", re.S
)


def sentences_in_code(source):
    """Its strings, joined as the compiler joins them. One without a space or capital is a name."""
    for token in TOKEN.finditer(source):
        text = re.sub(r'"\s*"', "", token["raw"] or token["text"] or "")
        if re.search(r"[ A-Z]", text):
            yield text


def sentences_in_page(text):
    """Code in a line holds the names of flags, keys and benchmarks."""
    return re.sub(r"(?<!`)`[^`\n]+`", "", text).splitlines()


def retired_words(text):
    return [
        f"'{found[0]}' (say: {instead})"
        for pattern, instead in RETIRED.items()
        for found in re.finditer(rf"(?<![\w./-])({pattern})(?![\w/-])", text, re.I)
    ]


def test_the_check_tells_sentences_from_names():
    source = 'key("remedies"); // a cure\nflag("--no-cures", "It has a pri"\n  "ce.");'
    assert retired_words("\n".join(sentences_in_code(source))) == ["'price' (say: cost)"]


@pytest.mark.parametrize(
    ("files", "prose_of"),
    [
        ("src/**/*.cpp", sentences_in_code),
        ("src/**/*.h", sentences_in_code),
        ("web/**/*.js", sentences_in_code),
        ("src/remedies/python/**/*.py", str.splitlines),
        ("docs/*.json", sentences_in_code),
        ("docs/*.md", sentences_in_page),
        ("README.md", sentences_in_page),
    ],
)
def test_no_retired_word_reaches_a_user(files, prose_of):
    found = {
        path.relative_to(ROOT).as_posix(): retired_words("\n".join(prose_of(path.read_text())))
        for path in ROOT.glob(files)
    }
    assert found
    assert {path: words for path, words in found.items() if words} == {}
