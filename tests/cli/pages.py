"""Reads HTML reports: as bytes, and in headless Chromium."""

import base64
import contextlib
import json
import os
import re
import shutil
import zlib

import pytest
from playwright.sync_api import sync_playwright

PACKED = re.compile(r'<script type="text/plain" id="([\w-]+)">([^<]*)</script>')
MODULE = re.compile(r"data:text/javascript;base64,([\w+/=]+)")


def packed_parts(html):
    """The inflated content of each compressed element, by id."""
    return {name: zlib.decompress(base64.b64decode(text)) for name, text in PACKED.findall(html)}


def everything_in(html):
    """All the text of a page, with whatever is encoded in it decoded."""
    hidden = [*packed_parts(html).values(), *map(base64.b64decode, MODULE.findall(html))]
    plain = MODULE.sub("", PACKED.sub("", html))
    assert not re.search(r"[\w+/]{200}", plain), "the page holds something that was not decoded"
    return "\n".join([plain, *(part.decode(errors="replace") for part in hidden)])


def stored_texts(html):
    """Every artifact's text, in the order stored."""
    parts = packed_parts(html)
    texts = []
    for number, entries in enumerate(json.loads(parts["artifacts"])["packs"]):
        start = 0
        for size in entries[::2]:
            texts.append(parts[f"pack-{number}"][start : start + size].decode())
            start += size
    return texts


def logged_records(log):
    """Each record of a trace, as its envelope and its payload."""
    for line, payload in re.findall(r"^V[^\n]*?\] (\{.*)\n((?:\t.*\n)*)", log, re.MULTILINE):
        yield json.loads(line), re.sub(r"^\t", "", payload, flags=re.MULTILINE)


@contextlib.contextmanager
def chromium():
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    if path is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


class Reader:
    """Someone who reads reports in one tab, and notices every error and request."""

    def __init__(self, browser):
        self.page = browser.new_context(offline=True).new_page()
        self.page.set_default_timeout(60_000)
        self.problems = []
        self.page.on("console", lambda message: self.problems.append(message.text))
        self.page.on("pageerror", lambda error: self.problems.append(error.stack))
        self.page.on("dialog", lambda dialog: self.problems.append(dialog.dismiss() or "a dialog"))
        self.page.on("request", self.note_request)

    def note_request(self, request):
        if not request.is_navigation_request() and not request.url.startswith(("data:", "blob:")):
            self.problems.append(f"requested {request.url}")

    def open(self, path, address=""):
        self.page.goto(path.as_uri() + address)
        return self.settled()

    def follow(self, name, within="body"):
        self.page.locator(within).get_by_role("link", name=name, exact=True).first.click()
        return self.settled()

    def settled(self):
        """The text of the view, once it is the one that the address names."""
        self.page.locator("main").wait_for(state="attached")
        address = self.page.evaluate("location.hash")
        self.page.locator(f"main[data-address={json.dumps(address)}]").wait_for(state="attached")
        return self.page.inner_text("main")

    def texts(self, selector):
        return self.page.locator(selector).all_text_contents()
