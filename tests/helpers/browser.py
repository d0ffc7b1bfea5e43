"""The real `ui` command, and headless Chromium."""

import re
import shutil
import subprocess
import sys
from contextlib import contextmanager, suppress

from playwright.sync_api import TimeoutError, expect, sync_playwright

from helpers.requirements import missing

COMMAND = [sys.executable, "-c", "from aspire_graph.cli import main; main()"]
QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
PATIENCE = 120_000
"""Milliseconds. Only a test that fails waits this long, so it is set for a very busy machine."""
expect.set_options(timeout=PATIENCE)


@contextmanager
def chromium():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if not program:
        missing("chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=QUIET)


@contextmanager
def tab(browser, **options):
    size = {"width": 1280, "height": 800}
    with browser.new_context(viewport=size, reduced_motion="reduce", **options) as context:
        context.set_default_timeout(PATIENCE)
        yield context.new_page()


@contextmanager
def front_end(folder, *arguments):
    """Gives its address. Whatever it prints after that is a fault."""
    command = [*COMMAND, "ui", "--port", "0", "--jobs", "1", *map(str, arguments)]
    with subprocess.Popen(
        command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    ) as server:
        try:
            lines = (re.search(r"http://127\.0\.0\.1:\d+", line) for line in server.stdout)
            yield next(filter(None, lines))[0]
        finally:
            server.terminate()
            printed = server.communicate()[0]
    assert (server.returncode, printed) == (0, "")


def button(where, name):
    return where.get_by_role("button", name=name)


def textbox(where, name):
    return where.get_by_role("textbox", name=name)


def see(page, text):
    expect(page.get_by_text(text).filter(visible=True).first).to_be_visible()


def visit(page, name):
    page.get_by_role("link", name=name).click()
    expect(page.get_by_role("heading", name=name, exact=True).first).to_be_visible()


def select(page, label, option):
    """A list closes when the page scrolls, which the click that opens it may cause."""
    box, wanted = page.get_by_role("combobox", name=label), page.get_by_role("option", name=option).first
    for _ in range(PATIENCE // 3000):
        with suppress(TimeoutError):
            box.click()
            return wanted.click(timeout=3000)
    raise AssertionError(f"{label} has no option {option}")
