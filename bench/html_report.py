"""The HTML report of a 100 MB trace beside tlparse's default output: time, memory and size.

The trace repeats one real log. In each copy every payload is changed a little, or the report would
store them all once and the comparison would flatter it.
"""

from __future__ import annotations

import re
import shutil
import tempfile
import time
from importlib.util import find_spec
from pathlib import Path

from inputs import recorded, renumbered
from timing import interleaved, program

SIZE = 100 * 10**6
NUMBERED = re.compile(rb'"(ts|start_time)": \d{4}')
FIRST_PAYLOAD_LINE = re.compile(rb'("has_payload": "\w+"\}\n\t.*)')


def write_varied_trace(path: Path) -> Path:
    with path.open("wb") as file:
        for number, copy in enumerate(renumbered(recorded("varying_length_inductor_cold"))):
            spaces = b" " * number
            timed = NUMBERED.sub(rb'"\1": %d' % (1700 + number), copy)
            file.write(FIRST_PAYLOAD_LINE.sub(rb"\1" + spaces, timed))
            if file.tell() >= SIZE:
                return path
    raise AssertionError


def seconds_to_use(page: Path, browser: str) -> float:
    """From asking for the page until it shows its findings."""
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        tab = playwright.chromium.launch(executable_path=browser).new_page()
        tab.goto("data:text/html,<p>The browser's own start is not ours.")
        start = time.perf_counter()
        tab.goto(page.as_uri())
        tab.locator(".finding").first.wait_for()
        return time.perf_counter() - start


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        log = write_varied_trace(folder / "trace.log")
        page, peer = folder / "report.html", folder / "tlparse"
        times = interleaved(
            {
                "ours": [program(), "report", log, "-o", page],
                "tlparse": ["tlparse", "--no-browser", "--overwrite", "-o", peer, log],
            },
            3,
        )
        ours, theirs = times["ours"], times["tlparse"]
        sizes = [path.stat().st_size for path in peer.rglob("*") if path.is_file()]
        size = page.stat().st_size
        print(f"compilescope: {ours}, one file of {size / 1e6:.1f} MB")
        print(f"tlparse: {theirs}, {len(sizes):,} files of {sum(sizes) / 1e6:.0f} MB")
        print(
            f"{theirs.seconds / ours.seconds:.1f}x faster, with "
            f"{ours.megabytes / theirs.megabytes:.0%} of the memory "
            f"and {size / sum(sizes):.1%} of the size"
        )
        if (browser := shutil.which("chromium")) and find_spec("playwright"):
            print(f"Chromium shows the findings after {seconds_to_use(page, browser):.2f} s")


if __name__ == "__main__":
    main()
