"""A real browser for the tests of the report and the review page."""

import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import sync_playwright

OFFLINE = [
    "--disable-background-networking",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
]


@contextmanager
def launch():
    found = filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"]))
    if not (program := next(found, None)):
        pytest.skip("needs chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=OFFLINE)


@contextmanager
def watched_page(browser, origin):
    """A page that must raise no error, break no security policy and load only from `origin`."""
    with browser.new_context(viewport={"width": 1280, "height": 800}) as context:
        page, problems = context.new_page(), []
        page.on("pageerror", problems.append)
        page.on("console", lambda line: "Policy" in line.text and problems.append(line.text))
        own = (origin, "data:", "blob:")
        page.on("request", lambda sent: sent.url.startswith(own) or problems.append(sent.url))
        yield page
        assert problems == []
