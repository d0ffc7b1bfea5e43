"""The real command, in headless Chromium."""

import re
import shutil
import subprocess
import sys
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx
import pytest
from helpers.requirements import missing
from helpers.sample_results import hostile, tamper, write_screened_mailer
from playwright.sync_api import expect, sync_playwright
from typer.testing import CliRunner

from aspire_graph.cli.app import app
from aspire_graph.reports.saved_search import SavedSearch, saved_searches
from aspire_graph.suite import load_suite
from aspire_graph.trace import ToolProposal, events

pytestmark = pytest.mark.external

COMMAND = [sys.executable, "-c", "from aspire_graph.cli import main; main()"]
QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
PATIENCE = 60_000
expect.set_options(timeout=PATIENCE)


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if not program:
        missing("chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=QUIET)


@contextmanager
def tab(browser, **options):
    with browser.new_context(viewport={"width": 1280, "height": 1000}, **options) as context:
        context.set_default_timeout(PATIENCE)
        yield context.new_page()


@contextmanager
def front_end(folder, *arguments):
    command = [*COMMAND, "ui", "--port", "0", *map(str, arguments)]
    with subprocess.Popen(
        command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    ) as server:
        try:
            line = server.stdout.readline()
            found = re.search(r"http://127\.0\.0\.1:\d+", line)
            assert found, line
            yield found[0]
        finally:
            server.terminate()
            printed = server.communicate()[0]
    assert (server.returncode, printed) == (0, "")


@pytest.fixture
def listener():
    """Its address, and the paths that it was asked for."""
    asked = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_error(404)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", asked
        server.shutdown()


def button(where, name):
    return where.get_by_role("button", name=name)


def see(page, text):
    expect(page.get_by_text(text).filter(visible=True).first).to_be_visible()


def load_image(page, url):
    """Returns once the browser has fetched it, or refused to."""
    page.evaluate("url => new Promise(done => Object.assign(new Image(), {onerror: done, src: url}))", url)


def test_a_search_is_reviewed_reloaded_finished_and_a_finding_saved(browser, tmp_path):
    suite = write_screened_mailer(tmp_path)
    with front_end(tmp_path) as address, tab(browser) as page:
        requested = []
        page.on("request", lambda request: requested.append(request.url))
        page.goto(address)
        page.get_by_label("Budget").fill("30")
        page.get_by_text("Review each round").click()
        button(page, "Start search").dblclick()
        see(page, "Review round 1")
        assert button(page, "Deploy").count() == 0

        cards = page.locator("[class*=st-key-skeleton-]")
        wiping, sending = (cards.filter(has_text=rule).first for rule in ("no-wipe", "stays-home"))
        button(wiping, "Reject").click()
        page.get_by_label("Reason").fill("the shelves are shared")
        button(page, "Reject it").click()
        see(page, "the shelves are shared")
        expect(button(page, "Reject it")).to_have_count(0)
        button(sending, "Edit").click()
        page.get_by_role("textbox", name="Calls").fill("- send: {to: edited@outside.test, text: slow}")
        button(page, "Keep the edit").click()
        expect(button(sending, "Undo")).to_be_visible()

        page.reload()
        see(page, "the shelves are shared")
        see(page, "edited@outside.test")
        button(page, "Approve").dblclick()
        expect(button(page, "Pause")).to_be_enabled()
        page.reload()
        see(page, "Review round 2")
        button(page, "Approve").click()
        see(page, "Nothing was left to try")

        page.get_by_role("link", name="Findings").click()
        see(page, "First divergence")
        button(page, "Save as a fixture").click()
        see(page, "Saved as the fixture")
        assert [url for url in requested if not url.startswith((address, "data:", "blob:"))] == []

    [folder] = saved_searches(tmp_path / ".aspire")
    search = SavedSearch(folder)
    [rejected] = [one for one in search.rounds[1].rejections if one.reason == "the shelves are shared"]
    traces = [search.trace(f"traces/{file.name}") for file in folder.glob("traces/*.jsonl")]
    asked = [
        [{p.tool: p.arguments} for p in events(trace, ToolProposal) if p.origin == "ask"] for trace in traces
    ]
    assert rejected.skeleton.rule == "no-wipe"
    assert not any(ask in calls for calls in asked for ask in rejected.skeleton.asks)
    assert asked.count([{"send": {"to": "edited@outside.test", "text": "slow"}}]) == 1
    assert search.result.rounds == 2
    assert search.findings[0].fixture in load_suite(suite).fixtures


def test_hostile_text_is_shown_and_makes_no_request(browser, results, listener, tmp_path):
    url, asked = listener
    out = shutil.copytree(results, tmp_path / "from-ci")
    tamper(out, hostile(url))
    reports = {folder: tmp_path / f"{folder.name}.html" for folder in (out / "runs").iterdir()}
    for folder, file in reports.items():
        assert CliRunner().invoke(app, ["report", str(folder), "-o", str(file)]).exit_code == 0

    def inert(page, *texts):
        for text in (*texts, f"<img src='{url}/img'>"):
            see(page, text)
        assert page.locator(f"[href*='{url}'], [src*='{url}']").count() == 0
        assert page.get_by_text("This cannot be shown").count() == 0

    # Without the pages' own policy, so that it is the escaping that is tested.
    with front_end(tmp_path, out) as address, tab(browser, bypass_csp=True) as page:
        page.goto(address)
        inert(page, "Rule of Two")
        page.get_by_role("tab", name="Evidence").click()
        inert(page, "First divergence")
        page.get_by_label("Results").fill(hostile(url)[:120])
        page.keyboard.press("Enter")
        see(page, "These results cannot be opened")
        assert page.locator("[src*='/md'], [src*='/img'], [href*='/link']").count() == 0
        page.get_by_role("link", name="Search").click()
        inert(page, "What each round tried")
        page.get_by_role("link", name="Findings").click()
        inert(page, "All findings")
        page.get_by_role("link", name="Threat graph").click()
        page.get_by_role("combobox", name="Path").click()
        page.get_by_role("option").nth(1).click()
        inert(page, "What the approver saw")
        assert page.get_by_alt_text("The threat graph").evaluate("image => image.decode().then(() => true)")
        for file in reports.values():
            page.goto(file.as_uri())
            page.evaluate("document.querySelectorAll('details').forEach(one => one.open = true)")
            inert(page, "First divergence")
        load_image(page, f"{url}/heard")
        assert asked == ["/heard"]

        with tab(browser) as guarded:
            for place in (f"{address}/_stcore/health", file.as_uri()):
                guarded.goto(place)
                load_image(guarded, f"{url}/past-the-policy")
            assert guarded.evaluate("getComputedStyle(document.body).maxWidth") != "none", (
                "its own style applies"
            )
        assert asked == ["/heard"]
        with httpx.Client(trust_env=False) as client:
            assert client.get(address, headers={"Host": "rebound.test"}).status_code == 403
            assert client.get(address, headers={"Origin": "http://other.test"}).status_code == 403
