"""A long conversation in real JupyterLab, with its journal and its saved picture."""

import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from statistics import median

from kaleidr_nb import Conversation, Sandbox
from tests.browser.hosts import Host, chromium, fresh_page, helsinki_tiles
from tests.streams import OPENING, body, end, fit, spot, text

from . import inputs, report
from .report import kb, within

COLUMNS = report.COLUMNS
PINS, ROUNDS = 12, 5
SETUP = """from kaleidr_nb import Client, KaleidrMap
client = Client({key!r}, {url!r})
KaleidrMap(client).close()"""
# A frame is on screen when the callback after it runs, so the time is taken one frame late.
WATCH = """(name) => {
  window.shownAt = null;
  const has = (selector) => document.querySelector(selector);
  const seen = () => has(`[title="${name}"]`) && !has("[aria-busy=true]");
  const look = () => requestAnimationFrame(seen() ? () => (shownAt = Date.now()) : look);
  look();
}"""


def script(turn):
    points = inputs.points(PINS * turn)[-PINS:]
    places = [spot(f"Place {turn}.{n}", lat, lng) for n, (lat, lng) in enumerate(points)]
    frames = [frame for place in places for frame in (text(f"- [[{place['name']}]]\n"), ("place", place))]
    return body(*OPENING, *frames, end(places=places, actions=[fit(*([lng, lat] for lat, lng in points))]))


class Day:
    def __init__(self, browser, host, sandbox):
        self.browser, self.host, self.sandbox = browser, host, sandbox

    @contextmanager
    def reopened(self, turns):
        """A fresh kernel that has opened a journal of so many turns, and how long that took to show."""
        journal = self.host.folder / f"{time.time_ns()}.jsonl"
        chat = Conversation(self.sandbox.client(), journal)
        for turn in range(1, turns + 1):
            chat.ask(f"Turn {turn}")
        setup = SETUP.format(key=self.sandbox.api_key, url=self.sandbox.url)
        cells = [setup, f"m = KaleidrMap(client, journal={str(journal)!r})\nm"]
        cells += [f"m.ask('Turn {turn}');" for turn in (turns + 1, turns + 2)]
        with fresh_page(self.browser) as page:
            page.sizes = []
            page.on("websocket", lambda ws: ws.on("framereceived", lambda data: page.sizes.append(len(data))))
            notebook = self.host.open(page, *cells)
            notebook.run(0)
            self.settle(notebook)
            yield notebook, self.run(notebook, 1, turns)[0]
        self.host.end_kernels()

    def settle(self, notebook):
        notebook.page.wait_for_timeout(2500)  # long enough for the saved picture to come
        notebook.wait_for_kernel()

    def run(self, notebook, cell, turn):
        """Seconds until that turn's last pin shows, then bytes and messages until all is quiet."""
        page = notebook.page
        page.evaluate(WATCH, f"Place {turn}.{PINS - 1}")
        page.sizes.clear()
        began = time.time()
        notebook.run(cell)
        wait = page.wait_for_function("shownAt").json_value() / 1000 - began
        self.settle(notebook)
        return wait, sum(page.sizes), len(page.sizes)

    def turn(self, number):
        with self.reopened(number - 2) as (notebook, opening):
            self.run(notebook, 2, number - 1)
            return *self.run(notebook, 3, number), opening

    def opening(self, turns):
        with self.reopened(turns) as (_, wait):
            return (wait,)


def rows():
    with tempfile.TemporaryDirectory() as folder, helsinki_tiles() as tiles, chromium() as browser:
        host = Host(Path(folder), tiles)
        try:
            with Sandbox(scripts={f"Turn {turn}": script(turn) for turn in range(1, 203)}) as sandbox:
                day = Day(browser, host, sandbox)
                runs = [(day.turn(3), day.turn(200), day.opening(20)) for _ in range(ROUNDS)]
        finally:
            host.close()
    third, last, short = (list(map(median, zip(*side, strict=True))) for side in zip(*runs, strict=True))
    work, count = f"The 200th turn of {PINS} pins", "{:.0f}".format
    yield within(f"{work}: until visible", "The third", last[0], third[0], 1.5)
    yield within(f"{work}: bytes", "The third", last[1], third[1], 1.5, kb)
    yield within(f"{work}: messages", "The third", last[2], third[2], 1.5, count)
    yield within(f"{work}: messages", "A limit", last[2], 50, 1, count)
    yield within("Reopening a journal of 198 turns, until visible", "One of 20", last[3], short[0], 10)
