import shutil
from contextlib import contextmanager

import pytest


@pytest.fixture(scope="session")
def browser():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if program is None:
        pytest.skip("there is no Chromium on PATH")
    playwright = pytest.importorskip("playwright.sync_api")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=program)


@pytest.fixture(scope="session")
def visit(browser):
    """Open a report, and fail if it logs an error, opens a dialog or asks for anything else."""

    @contextmanager
    def opened(path, width=1100):
        permissions = ["clipboard-read", "clipboard-write"]
        size = {"width": width, "height": 800}
        with browser.new_context(
            viewport=size, permissions=permissions, reduced_motion="reduce"
        ) as context:
            page, complaints, requests = context.new_page(), [], []
            for event in ("console", "pageerror", "dialog"):
                page.on(event, lambda what: complaints.append(what))
            page.on("request", lambda request: requests.append(request.url))
            page.goto(path.as_uri())
            yield page
            assert complaints == []
            assert requests == [path.as_uri()]

    return opened
