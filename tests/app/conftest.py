"""One server for all the tests of a process, and a fresh page for each test."""

import re

import pytest
from app import driving
from journeys.test_browser import CHROMIUM, OFFLINE


@pytest.fixture(scope="session")
def address():
    with driving.started() as (_, address):
        yield address


@pytest.fixture(scope="module")
def browser():
    if CHROMIUM is None:
        pytest.skip("needs Chromium")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=OFFLINE)


@pytest.fixture
def user(browser, address):
    """No test may raise an error in the page, break its policy or reach outside the app."""
    with browser.new_context(permissions=["clipboard-read", "clipboard-write"]) as context:
        page, faults = context.new_page(), []
        page.on("pageerror", lambda error: faults.append(error.stack))
        # Chromium also reports the styles of a table that is bound for the clipboard.
        blocked = re.compile("(?!Applying inline style).*Security Policy")
        page.on("console", lambda said: blocked.match(said.text) and faults.append(said.text))
        own = (address, "data:", "blob:")
        page.on("request", lambda sent: sent.url.startswith(own) or faults.append(sent.url))
        page.goto(address)
        yield driving.User(page)
        assert faults == []
        assert page.locator("main :is([style], style)").count() == 0
