"""The examples in docs/hosts.md, each served by its own framework and used in Chromium."""

import os
import re
import subprocess
import sys
import textwrap
from contextlib import ExitStack, contextmanager
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from .. import loopback
from ..browser.hosts import chromium, fresh_page, helsinki_tiles
from ..browser.pages import EXTENSIONS
from .job import BOX, ask_and_watch, ask_open_a_pin_and_stop, becomes, example, get_a_whole_answer
from .servers import PATIENCE_S, listening

COMMANDS = {
    "Solara": "solara run app.py --production --no-check-version --no-open --host 127.0.0.1 --port {port}",
    "Panel": "panel serve app.py --address 127.0.0.1 --port {port} --allow-websocket-origin 127.0.0.1:{port} "
    "--check-unused-sessions 200 --unused-session-lifetime 10000",
    "Shiny": "shiny run app.py --host 127.0.0.1 --port {port}",
    "marimo": "marimo run app.py --headless --no-token --host 127.0.0.1 --port {port}",
}
MARIMO = "import marimo\napp = marimo.App()\n@app.cell\ndef _():\n{}\n    return\n"
SOLARA_CALLBACKS = """
import solara
from solara.server import app, kernel, kernel_context  # importing app patches threads, as the server does
from kaleidr_nb import Conversation, Sandbox

with Sandbox() as sandbox:
    for visitor in ("first", "second"):
        with kernel_context.VirtualKernelContext(id=visitor, session_id=visitor, kernel=kernel.Kernel()):
            chat = Conversation(sandbox.client())
            chat.on_event(lambda event: event.type == "end" and print(solara.get_kernel_id()))
            chat.ask("Parks near Oodi")
"""


class Visitor:
    def __init__(self, page, url):
        self.page, self._received = page, []
        page.set_default_timeout(1000 * PATIENCE_S)
        page.on("websocket", lambda ws: ws.on("framereceived", lambda data: self._received.append(str(data))))
        page.goto(url)

    def texts(self, selector):
        return [text.strip() for text in self.page.locator(selector).all_text_contents()]

    def click(self, selector):
        self.page.locator(selector).click()

    def ask(self, question):
        self.click(BOX)
        self.page.keyboard.type(question + "\n")

    def was_sent(self, words):
        self.page.evaluate("0")  # Playwright hands over events only during a call
        return any(words in message for message in self._received)


def _from_disk(route):
    """Panel loads widgets' scripts from a CDN. The same ones are installed with their Python packages."""
    package = re.match(r"/(?:npm/)?([\w-]+)@", urlsplit(route.request.url).path)
    if package and (script := EXTENSIONS / package[1] / "index.js").exists():
        route.fulfill(path=script)
    else:
        route.abort()


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture
def environment(sandbox, tmp_path, outside_log):
    """For a Python that stays on loopback, and finds the sandbox as it would the service."""
    guard = f"__import__('runpy').run_path({loopback.__file__!r})['guard']({str(outside_log)!r})"
    (tmp_path / "sitecustomize.py").write_text(guard)
    with helsinki_tiles() as tiles:
        yield {
            **os.environ,
            "PYTHONPATH": str(tmp_path),
            "PYTHONUNBUFFERED": "1",
            "HOME": str(tmp_path),
            "KALEIDR_API_KEY": sandbox.api_key,
            "KALEIDR_BASE_URL": sandbox.url,
            "KALEIDR_BASEMAP": tiles,
            "SOLARA_TELEMETRY_MIXPANEL_ENABLE": "false",
            "MARIMO_SERVER_SKIP_UPDATE_CHECK": "1",
        }


@pytest.fixture
def serve(browser, environment, tmp_path):
    """Serves an app, and gives a function that opens it as a new visitor. Its log must stay quiet."""
    log = tmp_path / "server.log"

    @contextmanager
    def served(host, code):
        def command(port):
            return [sys.executable, "-m", *COMMANDS[host].format(port=port).split()]

        (tmp_path / "app.py").write_text(code, "utf-8")
        with ExitStack() as stack:
            port = stack.enter_context(listening(command, log, cwd=tmp_path, env=environment))
            stack.callback(lambda: print(log.read_text()))  # pytest shows it on a failure

            def visit():
                page = stack.enter_context(fresh_page(browser))
                if (
                    host == "Panel"
                ):  # with any route, Playwright drops the beacon that Solara sends on leaving
                    page.route(re.compile(r"^https://"), _from_disk)
                return Visitor(page, f"http://127.0.0.1:{port}")

            yield visit
            assert re.findall(r".*(?:Traceback|failed with).*", log.read_text()) == []

    return served


@pytest.mark.parametrize("host", ["Solara", "Panel", "Shiny"])
def test_each_visitor_has_a_conversation_that_ends_when_they_leave(serve, sandbox, host):
    with serve(host, example(host)) as visit:
        first = visit()
        left_open = ask_and_watch(first, sandbox, "Kiasma")
        second = visit()
        ask_open_a_pin_and_stop(second, sandbox, "Oodi")
        assert left_open.outcome == "open"
        assert second.was_sent("Oodi")
        assert not first.was_sent("Oodi")
        assert not second.was_sent("Kiasma")
        assert not second.was_sent(sandbox.api_key)

        first.page.goto("about:blank")
        becomes(lambda: left_open.outcome, "abandoned")
        get_a_whole_answer(second)
        expect(second.page.locator(".kal-prose strong").last).to_have_css("font-weight", "700")


def test_in_solara_a_callback_runs_for_its_own_visitor(environment):
    command = [sys.executable, "-c", SOLARA_CALLBACKS]
    assert subprocess.check_output(command, env=environment, text=True).split() == ["first", "second"]


def test_marimo_shows_the_picture_and_the_text(serve):
    with serve("marimo", MARIMO.format(textwrap.indent(example("marimo"), "    "))) as visit:
        page = visit().page
        expect(page.get_by_text("closest to Ateneum")).to_be_visible()
        picture = page.locator('img[src^="data:image/png"]')
        becomes(lambda: picture.evaluate("image => image.naturalWidth > 0"), True)
