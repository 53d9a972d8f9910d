"""A profiled job's page shows its steps, and none of its redacted reports shows its names."""

import shutil

import pytest

from cli.pages import Reader, chromium, everything_in
from live.recordings import JOBS, record
from support import JOB_PYTHON, compilescope, report_of


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    home = tmp_path_factory.mktemp("zq7_folder")
    script = shutil.copy(JOBS / "private_names.py", home / "zq7_script.py")
    command = [JOB_PYTHON, script, "--zq7-argument"]
    return record(home / "zq7_run", *command, flags=["--profile"], cwd=home, status=1)


@pytest.mark.parametrize("name", ["text", "json", "markdown", "sarif", "html", "perfetto"])
def test_no_marker_is_in_any_redacted_format(recording, name):
    def output(*flags):
        text = compilescope("report", recording.folder, "--all", "--format", name, *flags).stdout
        return (everything_in(text) if name == "html" else text).lower()

    assert "zq7" in output()
    assert "zq7" not in output("--redact")


def test_redaction_keeps_steps_and_the_profile(recording):
    full, redacted = recording.report, report_of(recording.folder, "--redact")
    assert redacted["steps"] == full["steps"]
    assert redacted["runtime"]["parts_us"] == full["runtime"]["parts_us"]
    causes = [
        sorted((one["rule"], one["cause"] or "", one["count"]) for one in report["findings"])
        for report in (full, redacted)
    ]
    assert causes[0] == causes[1]
    assert ("recompile", "python_value", 1) in causes[1]


def test_the_page_that_run_writes_shows_steps_and_their_split(recording):
    path = recording.folder / "report.html"
    assert path.name in recording.stderr
    with chromium() as browser:
        reader = Reader(browser)
        assert "Time of each step" in reader.open(path)
        assert reader.page.locator(".column").count() == 10
        assert reader.page.locator("a.column").count() == 2
        split = reader.follow("Steady step")
        assert "By compiled function" in split
        assert "Zq7Model.forward" in split
        assert reader.problems == []
