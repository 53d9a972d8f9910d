"""No report can print code that test_pasted_advice.py leaves out.

Code comes from the templates in src/remedies/python, through a remedy. Those in wrappers/ are for
`fix`, which proves them on the user's own job.
"""

import re

import pytest

from live.pasting import CASES, is_pasted, label
from live.rewrite_cases import KINDS
from support import FIXTURES, ROOT, TRACES, report_of

SOURCE = ROOT / "src"
COVERED = {name for case in CASES for name in case.says("pastes") or []}
COVERED |= {f"{kind}/{kind.replace('-', '_')}" for kind in KINDS}

# A comment, a character, or a run of string literals with the field that it initializes.
CPP_TOKEN = re.compile(r"""//.*|'(?:\\.|[^'\\])'|(\.\w+ =\s*)?((?:"(?:\\.|[^"\\\n])*"\s*)+)""")
# An assignment, a call with arguments, an import, a decorator, or a variable of the environment.
CODE = re.compile(
    r"[\w\]})] [-+*]?= \S|\w\((?!\))|^(import|from) [\w.]+( import |$)|^@\w|^[A-Z_]+=\S+$"
)
# What a sentence may name, and what a remedy puts into a template.
NO_STATEMENT = re.compile(r"torch\.compile\((model|module)\)|^[\w.]+\(\{\}\)$")


def code_in(cpp):
    """The string literals that hold code, but for a rule's example of the fault."""
    texts = [
        re.sub(r'"\s*"', "", literals.strip()[1:-1])
        for field, literals in CPP_TOKEN.findall(cpp)
        if not field.startswith(".example")
    ]
    return [text for text in texts if CODE.search(NO_STATEMENT.sub("", text))]


def test_every_template_has_a_job():
    templates = {path.stem for path in (SOURCE / "remedies" / "python").glob("*.py")}
    templates.remove("library_edits")  # A module that only a patch brings.
    assert templates <= {name.split("/", 1)[1] for name in COVERED}


def test_every_remedy_that_prints_code_has_a_job():
    def prints_code(cpp):
        advised = re.sub(r"//.*|unadvised\(\s*\w+\(", "", cpp)
        needs_a_trial = "clues.facts.targets" in cpp
        return re.search(r"\b(paste|at_top|set|rewrite)\(", advised) and not needs_a_trial

    sources = (SOURCE / "remedies" / "catalog").glob("*.cpp")
    remedies = {path.stem.replace("_", "-") for path in sources if prints_code(path.read_text())}
    assert remedies <= {name.split("/")[0] for name in COVERED}


@pytest.mark.parametrize(
    "cpp",
    [
        '{"Turn it on.", "torch._dynamo.config.verbose = True"}',
        'prose("Call torch.where" "(a, b, c) instead.")',
        '{"Keep it eager.", "@torch.compiler.disable"}',
        '{"Log it.", "TORCH_LOGS=guards"}',
    ],
)
def test_code_in_a_literal_is_seen(cpp):
    assert len(code_in(cpp)) == 1


def test_no_code_hides_in_a_sentence_or_a_rule():
    folders = [SOURCE / name for name in ("rules", "remedies", "render", "fix")]
    # The redactor has the words of logs, and prints no advice. Rewrites compose their code, which
    # test_rewrites.py runs, and so do tunings, which only `fix` offers.
    others = ("redact", "rewrites", "rewriting", "tuning", "tunings")
    paths = [p for folder in folders for p in folder.rglob("*.cpp") if p.parent.name not in others]
    assert not {path.name: code for path in paths if (code := code_in(path.read_text()))}


def test_no_rule_places_code():
    rules = [path for path in (SOURCE / "rules").rglob("*.cpp") if path.name != "ranking.cpp"]
    placing = re.compile(r"Placement::|python_template\(")
    assert not [path.name for path in rules if placing.search(path.read_text())]


def test_the_html_page_has_no_code_of_its_own():
    python = re.compile(r"torch\.[\w.]+( = |\([^)])")
    assert not [path for path in (ROOT / "web").rglob("*.js") if python.search(path.read_text())]


def test_the_recorded_runs_get_no_other_code():
    paths = [*TRACES.glob("*/*.tar.zst"), *(FIXTURES / "console").glob("*.log")]
    sources = ["--source", ROOT / "examples", "--source", FIXTURES / "scripts"]
    untested = {
        advice["code"]
        for path in paths
        for finding in report_of(path, *sources)["findings"]
        for advice in filter(is_pasted, finding["remedies"])
        if label(advice) not in COVERED
    }
    assert not untested
