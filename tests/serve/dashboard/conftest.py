import re

import pytest
from playwright.sync_api import expect

from support.browser import CHROMIUM, SMALL_PHONE, chromium
from support.card import NAME
from support.waiting import PATIENCE_S


@pytest.fixture(scope="package")
def browser():
    if not CHROMIUM:
        pytest.skip("needs Chromium, which tests/run installs")
    expect.set_options(timeout=PATIENCE_S * 1000)
    with chromium() as running:
        yield running


@pytest.fixture
def phone(browser):
    """A small phone in New York. No page on it may throw, break the content policy or call another host."""
    errors, hosts = [], set()
    with browser.new_context(viewport=SMALL_PHONE, locale="en-GB", timezone_id="America/New_York") as context:
        context.set_default_timeout(PATIENCE_S * 1000)
        context.on("weberror", lambda error: errors.append(error.error))
        context.on(
            "console", lambda line: "Content Security Policy" in line.text and errors.append(line.text)
        )
        context.on("request", lambda request: hosts.add(re.search(r"//([^:/]+)", request.url)[1]))
        yield context
    assert errors == [] and hosts == {"127.0.0.1"}


@pytest.fixture
def visit(phone):
    """Opens a daemon's dashboard in a new tab."""

    def visit(daemon):
        page = phone.new_page()
        page.goto(str(daemon.http.base_url))
        return page

    return visit


@pytest.fixture
def start_unplugged(start_daemon, card):
    """Starts a daemon whose card is missing: it hears nothing, and keeps its history and its pause."""
    return lambda *arguments: start_daemon("--device", NAME, *arguments, env=card.env)
