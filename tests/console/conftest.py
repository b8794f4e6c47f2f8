"""A real Chromium, and a real worker in a process of its own."""

import itertools
import os
import re
import shutil
import textwrap
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import trio
from model_server import ModelServer
from served import Served

from nullspace.runs.running import new_sessions
from nullspace.runs.worker import assemble_worker
from nullspace.shipped import shipped_scenarios
from nullspace_actors.scenario.loading import load_scenario, pack_scenario
from stores import open_store, sessions

QUIET = (
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
)
PATIENCE_MS = 20_000


@pytest.fixture(scope="module")
def browser():
    """Playwright runs an asyncio loop on this thread while it is open, so it is closed before other files run."""
    path = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if path is None:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("the console's tests need chromium on PATH")
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=QUIET)


@pytest.fixture
def page(browser):
    """Any script error, breach of the content security policy or request to another host fails the test."""
    context = browser.new_context(viewport={"width": 1280, "height": 800})
    context.set_default_timeout(PATIENCE_MS)
    faults = []
    context.on("weberror", lambda error: faults.append(error.error.stack))
    context.on("console", lambda note: "Failed to load resource" in note.text or faults.append(note.text))
    context.on("request", lambda request: request.url.startswith("http://127.0.0.1:") or faults.append(request.url))
    yield context.new_page()
    context.close()
    assert faults == []


class Console:
    def __init__(self, cli, page):
        self.cli, self.page = cli, page

    def start(self, *arguments, env=None):
        self.process = self.cli.start(*arguments, env=env)
        self.link = self.process.stdout.readline().strip()
        assert self.link, self.process.stderr.read()
        self.origin, self.token = self.link.split("/#token=")

    def serve(self, *flags, env=None):
        self.start("serve", "--db", "live.db", "--port", 0, *flags, env=env)
        self.page.goto(self.link)

    def view(self, scenario, *flags, env=None, session=True):
        """Runs a scenario, given as text or by a shipped one's name, and opens the finished run."""
        source = self.cli.write("scenario.yaml", scenario) if "\n" in scenario else scenario
        self.cli("run", source, "--db", "run.db", "--json", *flags, env=env)
        self.start("view", "--db", "run.db", "--port", 0)
        self.page.goto(self.link)
        if session:
            self.page.locator("tbody a").click()

    def create(self, scenario):
        self.page.get_by_role("link", name="New session").click()
        self.press("Scenario")
        self.page.get_by_label("Scenario text").fill(scenario)
        self.press("Create session")

    def press(self, name, within=None):
        (within or self.page).get_by_role("button", name=name, exact=True).click()

    def say(self, text, to=""):
        self.page.get_by_label("To", exact=True).select_option(to)
        self.page.get_by_label("Message").fill(text)
        self.page.keyboard.press("Enter")

    def lose_next_answer(self, path="commands"):
        """The next such request takes effect, and the page does not hear of it."""
        self.page.route(f"**/{path}", lambda route: (route.fetch(), route.abort()), times=1)

    def tab(self, name):
        self.page.get_by_role("navigation", name="Views").get_by_role("link", name=name).click()

    def answer(self, verb, **fields):
        dialog = self.page.get_by_role("dialog")
        for name, value in fields.items():
            dialog.locator(f"[name={name}]").fill(value)
        self.press(verb, dialog)

    @property
    def state(self):
        return self.page.get_by_role("status", name="Session state")

    @property
    def controls(self):
        return self.page.get_by_role("group", name="Session controls")

    @property
    def log(self):
        return self.page.get_by_role("log")

    @property
    def turn(self):
        return self.page.get_by_role("complementary", name="Turn")


@pytest.fixture
def console(cli, page):
    return Console(cli, page)


@pytest.fixture(scope="package")
def models():
    with ModelServer() as server:
        yield server


@pytest.fixture(scope="package")
def worker(shared_cli, models):
    """One worker, for all the tests that need none of their own."""
    plugin = Path(__file__).with_name("plugin.py")
    dear = ("--price", "openai/dear=10000/10000")
    served = Served(shared_cli, "--max-spend", "$1", "--plugin", plugin, *dear, env=models.environment)
    yield served
    served.process.kill()


async def run_beside_others(scenario, path):
    async with open_store(path) as store, assemble_worker(store, separate=True) as worker:
        packed, new = pack_scenario(scenario), new_sessions(scenario)
        await worker.run_sessions(await store.transact(lambda db: sessions.create(db, packed, new)))


class SharedConsole(Console):
    """The console of the shared worker, at a session that the test has to itself."""

    numbers = itertools.count(1)

    def __init__(self, cli, page, worker):
        super().__init__(cli, page)
        self.worker, self.name, self.is_live = worker, f"test-{next(self.numbers)}", False
        self.db = cli.folder / "worker.db"

    def host(self, scenario, at=""):
        """Starts a session with no end, and opens it."""
        self.worker.create(self.name, scenario=f"until: {{forever: true}}\n{textwrap.dedent(scenario)}")
        self.is_live = True
        self.open(at)

    def run(self, scenario, at=""):
        """Runs a scenario, given as text or by a shipped one's name, in the worker's store, and opens it."""
        text = textwrap.dedent(scenario) if "\n" in scenario else shipped_scenarios()[scenario].read_text("utf-8")
        path = self.cli.write(f"{self.name}.yaml", f"name: {self.name}\n{re.sub('(?m)^name: .*', '', text)}")
        with ThreadPoolExecutor() as threads:  # this thread has Playwright's loop
            threads.submit(trio.run, run_beside_others, load_scenario(path), self.db).result()
        self.open(at)

    def open(self, at):
        self.page.goto(f"{self.worker.url}page/icon.svg")
        self.page.evaluate("token => sessionStorage.setItem('token', token)", self.worker.token)
        self.page.goto(self.address(at))
        self.state.wait_for()

    def address(self, at):
        return f"{self.worker.url}#/session/{self.summary['id']}/{at}"

    def command(self, **body):
        return self.worker.command(self.name, **body)

    def rows(self, tables):
        return self.worker.rows(self.name, tables)

    @property
    def summary(self):
        return self.worker.session(self.name)


@pytest.fixture
def shared(shared_cli, page, worker):
    console = SharedConsole(shared_cli, page, worker)
    yield console
    if console.is_live:
        console.command(stop=True)
    worker.call("PUT", "paid", {"on": True})
