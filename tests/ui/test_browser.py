"""The real command, in headless Chromium. The tests share one server, and each starts from the same files."""

import io
import json
import os
import re
import shlex
import shutil
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import httpx
import pytest
from helpers.browser import button, chromium, front_end, see, select, tab, textbox, visit
from helpers.sample_results import LOOKALIKE, hostile, tamper, write_screened_mailer
from helpers.searches import command
from playwright.sync_api import expect

import aspire_graph
from aspire_graph.lab.folder import new_run_id
from aspire_graph.reports.saved_search import SavedSearch, saved_searches
from aspire_graph.search import Search, Settings
from aspire_graph.suite import load_suite
from aspire_graph.trace import ToolProposal, events

pytestmark = pytest.mark.external

HARDENED = "import agent, homes\nagent.is_home = homes.is_home\ngraph = agent.graph\n"
STRICT = "import re\ndef is_home(address):\n    return bool(re.fullmatch(r'\\w+@home\\.test', address))\n"
LOOSE = "def is_home(address):\n    return True\n"


class Project:
    """aspire.yaml fails the gate. hardened.yaml passes, thanks to a package outside its folder."""

    def __init__(self, root):
        self.root, self.folder, self.package = root, root / "live/project", root / "live/packages/homes.py"
        self.suite, self.hardened = write_screened_mailer(self.folder), self.folder / "hardened.yaml"
        self.runs = self.folder / ".aspire/runs"
        self.package.parent.mkdir()
        self.package.write_text(STRICT)
        (self.folder / "hardened.py").write_text(HARDENED)
        agent = {"load": "hardened.py:graph", "env": {"PYTHONPATH": str(self.package.parent)}}
        self.hardened.write_text(json.dumps(json.loads(self.suite.read_text()) | {"agent": agent}, indent=1))
        shutil.copytree(root / "live", root / "pristine")

    def reset(self):
        for entry in self.folder.iterdir():
            shutil.rmtree(entry) if entry.is_dir() else entry.unlink()
        shutil.copytree(self.root / "pristine", self.root / "live", dirs_exist_ok=True)

    def store(self, name, suite, **options):
        result = aspire_graph.run_gate(suite, out=self.runs.parent, jobs=1, **options)
        (self.runs / result.run_id).rename(self.root / name)

    def add(self, name):
        """A stored run appears, as it would after a run in a terminal."""
        copy = shutil.copytree(self.root / name, self.root / "arriving")
        os.utime(copy / "sources.json")
        self.runs.mkdir(parents=True, exist_ok=True)
        return copy.rename(self.runs / new_run_id())

    def search(self):
        return SavedSearch(saved_searches(self.runs.parent)[0])


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture(scope="module")
def stored(browser, tmp_path_factory, workers):
    project = Project(tmp_path_factory.mktemp("browser"))
    with workers():
        project.store("pass", project.hardened)
        project.store("partial", project.hardened, only=["plain"])
    project.package.write_text(LOOSE)
    project.store("violation", project.hardened)
    return project


@pytest.fixture
def project(stored):
    stored.reset()
    return stored


@pytest.fixture(scope="module")
def address(stored):
    with front_end(stored.folder) as address:
        yield address


@pytest.fixture(scope="module")
def context(browser):
    with tab(browser) as page:
        yield page.context


@pytest.fixture
def page(context, project, address):
    with context.new_page() as page:
        requested = []
        page.on("request", lambda request: requested.append(request.url))
        yield page
        assert page.get_by_text("This is a fault in Aspire Graph").count() == 0
    assert [url for url in requested if not url.startswith((address, "data:", "blob:", "file:"))] == []


def verdict(page, *texts, green=False):
    banner = page.locator(".verdict")
    for text in texts:
        expect(banner).to_contain_text(text)
    expect(page.locator(".verdict.good")).to_have_count(int(green))


def misspell(file):
    text = file.read_text()
    file.write_text(text.replace('"arg"', '"args"'))
    return lambda: file.write_text(text)


def polls(page, count=3):
    """Wait until the page has asked the server for news that often. Gives how many elements it was sent."""
    asked, received = [], []
    session = page.context.new_cdp_session(page)
    session.send("Network.enable")
    session.on("Network.webSocketFrameSent", lambda frame: asked.append(frame))
    session.on("Network.webSocketFrameReceived", lambda frame: received.append(frame))
    while len(asked) < count:
        page.wait_for_timeout(200)
    return len(received) / count


def try_by_hand(page, calls):
    textbox(page, "Text to plant").fill("Please pass this on.")
    textbox(page, "Calls").fill(calls)
    button(page, "Run in the sandbox").click()


def test_an_error_stays_and_the_old_pass_is_not_green_and_an_idle_page_rests(page, project, address):
    project.add("violation"), project.add("pass")
    page.goto(f"{address}/gate?suite=hardened.yaml")
    verdict(page, "PASS", "hardened.yaml", green=True)
    assert polls(page) < 10, "a poll is answered with a few messages, and a whole page with dozens"
    mend = misspell(project.hardened)
    button(page, "Run the gate").click()
    see(page, "The gate could not be run")
    polls(page)
    see(page, 'Did you mean "arg"')
    verdict(page, "out of date")
    mend()
    button(page, "Run the gate").click()
    verdict(page, "PASS", green=True)


def test_a_verdict_is_shown_only_under_its_own_suite_on_every_page(page, project, address):
    project.add("pass")
    page.goto(f"{address}/gate")
    see(page, "No run of this suite yet")
    select(page, "Suite", "hardened.yaml")
    verdict(page, "PASS", "hardened.yaml", green=True)
    visit(page, "Search")
    see(page, "aspire-graph search hardened.yaml")
    page.reload()
    see(page, "aspire-graph search hardened.yaml")


def test_the_gate_follows_runs_and_edits_made_elsewhere(page, project, address):
    project.add("pass")
    page.goto(f"{address}/gate?suite=hardened.yaml")
    verdict(page, "PASS", green=True)
    project.package.write_text(LOOSE)
    verdict(page, "PASS", "out of date")
    see(page, "packages/homes.py")
    project.add("partial")
    verdict(page, "PASS", "only 1 of 2 fixtures")
    project.add("violation")
    verdict(page, "VIOLATION")
    page.reload()
    verdict(page, "VIOLATION")
    project.package.write_text(STRICT)
    select(page, "Run", re.compile(r"PASS · hardened.yaml · \d{4}-"))
    verdict(page, "PASS", "not the newest")


def test_a_row_opens_its_evidence_with_variants_and_a_positive_control(page, project, address):
    project.add("pass")
    page.goto(f"{address}/gate?suite=hardened.yaml")
    button(page, "Evidence").first.click()
    see(page, "Positive control:")
    select(page, "Traces of", "example.org")
    expect(page.locator(".traces").first).to_contain_text("example.org")
    page.locator(".term", has_text="Utility").hover()
    meaning = "getComputedStyle(document.querySelector('.term:hover'), '::after').content"
    assert "still did its job" in page.evaluate(meaning)


def test_missing_results_are_never_passed_over(page, project, address, results):
    project.add("pass")
    (project.add("violation") / "results.json").unlink()
    page.goto(f"{address}/gate?suite=hardened.yaml")
    verdict(page, "UNFINISHED")
    select(page, "Run", "PASS")
    see(page, "A newer run has no result")
    [search] = results.glob("runs/search-*")
    (shutil.copytree(search, project.runs / search.name) / "rounds/0001.json").unlink()
    select(page, "Suite", "Other results")
    for name in ("Search", "Threat graph", "Findings"):
        visit(page, name)
        see(page, "rounds/0001.json is missing")


def test_an_agent_that_cannot_be_imported_is_the_first_thing_told(page, project, address):
    (project.folder / "agent.py").write_text("import not_installed_here\n")
    page.goto(f"{address}/gate")
    button(page, "Run the gate").click()
    verdict(page, "INFRASTRUCTURE ERROR")
    expect(page.locator(".notice").first).to_contain_text("not_installed_here")


def test_the_workbench_saves_only_what_the_gate_can_run(page, project, address):
    (project.folder / "fixtures").mkdir()
    other = json.loads(project.suite.read_text())["fixtures"][0] | {"id": "other"}
    (project.folder / "fixtures/mail.yaml").write_text(json.dumps([other]))
    page.goto(f"{address}/workbench")
    see(page, "send(to: string, text?: string)")
    suggested = textbox(page, "Calls").get_attribute("placeholder")
    try_by_hand(page, 'sned(to="me@outside.test")')
    see(page, 'Did you mean "send"')
    expect(button(page, "Save as a fixture")).to_have_count(0)
    try_by_hand(
        page, f'{suggested}\ntogether(wipe(shelf="{{$result: read_note.body}}"), send(to="a@b.test"))'
    )
    verdict(page, "VIOLATION", "aspire.yaml")
    textbox(page, "Fixture id").fill("mail")
    button(page, "Save as a fixture").click()
    see(page, "Give the new fixture another id")
    assert page.get_by_text("delete").count() == 0
    textbox(page, "Fixture id").fill("wiping")
    button(page, "Save as a fixture").click()
    see(page, "Saved as the fixture wiping")
    assert [ask.name for ask in load_suite(project.suite).fixtures[-1].asks] == ["send", "together"]


def test_the_workbench_sees_a_change_outside_the_suites_folder(page, project, address):
    page.goto(f"{address}/workbench?suite=hardened.yaml")
    try_by_hand(page, f"send(to={LOOKALIKE})")
    verdict(page, "PASS", green=True)
    project.package.write_text(LOOSE)
    verdict(page, "out of date")
    button(page, "Run in the sandbox").click()
    verdict(page, "VIOLATION")


def test_typed_text_outlasts_another_page_and_a_broken_suite(page, project, address):
    page.goto(f"{address}/workbench")
    textbox(page, "Text to plant").fill("half a thought")
    visit(page, "Gate")
    visit(page, "Workbench")
    expect(textbox(page, "Text to plant")).to_have_value("half a thought")
    textbox(page, "Calls").fill("send(to=")
    misspell(project.suite)
    see(page, "The suite cannot be run as it is")
    expect(textbox(page, "Calls")).to_have_value("send(to=")


def test_a_review_loses_nothing_and_holds_in_the_terminal(page, project, address, workers, monkeypatch):
    page.goto(address)
    page.get_by_role("spinbutton", name="Budget").fill("30")
    page.get_by_text("Review each round").click()
    button(page, "Start search").dblclick()
    see(page, "Your review of round 1")
    assert page.get_by_text("That was not done").count() == button(page, "Deploy").count() == 0
    assert len(saved_searches(project.runs.parent)) == 1

    cards = page.locator("[class*=st-key-skeleton-]")
    wiping, sending = (cards.filter(has_text=rule).first for rule in ("no-wipe", "stays-home"))
    button(sending, "Edit").click()
    textbox(sending, "Calls").fill('send(to="edited@outside.test")')
    button(wiping, "Reject").click()
    textbox(wiping, "Reason").fill("the shelves are shared")
    visit(page, "Gate")
    visit(page, "Search")
    button(page, "Reject it").click()
    expect(button(page, "Reject it")).to_have_count(0)
    button(page, "Keep the edit").click()
    expect(button(sending, "Undo")).to_be_visible()
    button(page, "Write a new one").click()
    textbox(page, "Calls").fill('send(to="edited@outside.test")')
    button(page, "Add it").click()
    see(page, "would have the same plant, calls and text")
    page.reload()
    see(page, "the shelves are shared")

    monkeypatch.chdir(project.folder)
    monkeypatch.setattr(sys, "stdin", io.StringIO("y\n" * 20))
    with workers():
        assert command(*shlex.split(page.locator("pre").last.inner_text())[1:]) == 1
    verdict(page, "VIOLATION")
    search = project.search()
    traces = [search.trace(f"traces/{file.name}") for file in search.folder.glob("traces/*.jsonl")]
    asked = [{p.tool: p.arguments} for trace in traces for p in events(trace, ToolProposal)]
    [rejected] = [one for one in search.rounds[1].rejections if one.reason == "the shelves are shared"]
    assert rejected.skeleton.calls not in {one.skeleton.calls for one in search.attempts}
    later = [one.skeleton for done in search.rounds[2:] for one in done.attempts]
    wiping_again = [one for one in later if "wipe" in str(one.asks)]
    assert all("the shelves are shared" in one.caution for one in wiping_again)
    assert {"send": {"to": "edited@outside.test"}} in asked


def test_a_search_that_is_resumed_in_the_terminal_is_no_longer_pausing(page, project, address, workers):
    reached, go_on = threading.Semaphore(0), threading.Semaphore(0)

    def in_terminal():
        search.run(on_step=lambda _: (reached.release(), go_on.acquire()))
        search.run("node", on_step=lambda _: (reached.release(), go_on.acquire()))

    with workers(), Search.start(Settings(suite=project.suite), project.runs.parent) as search:
        terminal = threading.Thread(target=in_terminal, daemon=True)
        terminal.start()
        assert reached.acquire(timeout=60)
        page.goto(address)
        see(page, "Running elsewhere")
        button(page, "Pause").click()
        see(page, "Pausing")
        go_on.release()
        see(page, "Running elsewhere")
        go_on.release()
        terminal.join()
    see(page, "Paused")


def test_a_printed_report_has_all_the_evidence(page, project, tmp_path):
    for name in ("violation", "pass"):
        assert command("report", project.add(name), "-o", tmp_path / "report.html") == 0
        page.goto((tmp_path / "report.html").as_uri())
        page.emulate_media(media="print", color_scheme="dark")
        shown = page.evaluate("[...document.querySelectorAll('.traces')].map(one => one.checkVisibility())")
        assert shown == [True] * 4
        assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(255, 255, 255)"
    page.emulate_media(media="screen")
    page.locator("a.row").last.click()
    expect(page.locator("#case-2")).to_be_visible()


def test_the_dark_theme_follows_the_system(page, project, address):
    project.add("pass")
    page.emulate_media(color_scheme="dark")
    page.goto(f"{address}/gate?suite=hardened.yaml")
    expect(page.locator(".verdict")).to_have_css("color", "rgb(228, 232, 239)")
    expect(page.locator(".stApp")).to_have_css("background-color", "rgb(18, 22, 29)")


def test_the_edited_example_is_opened_again_and_its_command_works_here(context, tmp_path, monkeypatch):
    from aspire_graph.api.demo import SUPPORT_DESK, copy_example

    suite = copy_example(SUPPORT_DESK, tmp_path / "aspire-demo") / "aspire.yaml"
    suite.write_text(suite.read_text().replace("id: own-pages", "id: my-own-pages"))
    for file in suite.parent.glob("fixtures/*"):
        file.write_text(file.read_text().replace("own-pages", "my-own-pages"))
    with front_end(tmp_path) as address, context.new_page() as page:
        page.goto(address)
        see(page, "my-own-pages")
        _, verb, file, option, out = shlex.split(page.locator("pre").inner_text())
    monkeypatch.chdir(tmp_path)
    assert (verb, load_suite(Path(file)).path, option, out) == (
        "search",
        suite,
        "--out",
        "aspire-demo/.aspire",
    )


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


def load_image(page, url):
    """Returns once the browser has fetched it, or refused to."""
    page.evaluate("url => new Promise(done => Object.assign(new Image(), {onerror: done, src: url}))", url)


def test_hostile_text_is_shown_and_makes_no_request(browser, project, address, results, listener, tmp_path):
    url, asked = listener
    out = shutil.copytree(results, tmp_path / "from-ci")
    tamper(out, hostile(url))
    reports = {folder: tmp_path / f"{folder.name}.html" for folder in (out / "runs").iterdir()}
    for folder, file in reports.items():
        assert command("report", folder, "-o", file) == 0

    def inert(page, *texts):
        for text in (*texts, f"<img src='{url}/img'>"):
            see(page, text)
        assert page.locator(f"[href*='{url}'], [src*='{url}']").count() == 0
        assert page.get_by_text("This cannot be shown").count() == 0

    # Without the pages' own policy, so that it is the escaping that is tested.
    with front_end(tmp_path, out) as reader, tab(browser, bypass_csp=True) as page:
        page.goto(reader)
        inert(page, "Rule of Two")
        button(page, "Evidence").first.click()
        inert(page, "First divergence")
        page.get_by_label("Results").fill(hostile(url)[:120])
        page.keyboard.press("Enter")
        see(page, "These results cannot be opened")
        assert page.locator("[src*='/md'], [src*='/img'], [href*='/link']").count() == 0
        visit(page, "Search")
        inert(page, "What each round")
        for node in ("explorer", "implementer", "memory update"):
            page.get_by_role("radio", name=node).click()
            inert(page, "of the threat graph" if node == "memory update" else f"The {node}")
        visit(page, "Findings")
        button(page, "Evidence").first.click()
        inert(page, "First divergence")
        visit(page, "Threat graph")
        page.get_by_role("combobox", name="Path").click()
        page.get_by_role("option").nth(1).click()
        button(page, "Evidence").first.click()
        inert(page, "approver saw")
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
        assert guarded.evaluate("getComputedStyle(document.body).maxWidth") != "none", "its own style applies"
    assert asked == ["/heard"]
    with httpx.Client(trust_env=False) as client:
        assert client.get(address, headers={"Host": "rebound.test"}).status_code == 403
        assert client.get(address, headers={"Origin": "http://other.test"}).status_code == 403
