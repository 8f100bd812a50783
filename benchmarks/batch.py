"""Showing a large batch in real JupyterLab, until its list and every one of its places are on screen."""

import tempfile
from pathlib import Path

from kaleidr_nb import Sandbox
from tests.browser.hosts import Host, chromium, fresh_page
from tests.streams import OPENING, body, end, spot, text

from . import inputs, report
from .report import side_by_side, within

COLUMNS = report.COLUMNS
PLACES, ROUNDS, LIMIT_S = 6, 5, 1.4
SETUP = """import time
from kaleidr_nb import Batch, KaleidrMap, load
batch = Batch(load("batch.jsonl").answers[:{count}])
m = KaleidrMap(basemap=None)
m"""
# A frame is on screen when the callback after it runs, so the time is taken one frame late.
WATCH = """([rows, places]) => {
  window.shownAt = null;
  const seen = () => document.querySelectorAll(".kal-row").length === rows && dots().length === places;
  const look = () => requestAnimationFrame(seen() ? () => (shownAt = Date.now()) : look);
  look();
}"""


def script(number):
    """No two answers share a place or their text."""
    points = inputs.points(PLACES, seed=number)
    places = [spot(f"Place {number}.{n}", *at, address=f"Street {n}") for n, at in enumerate(points)]
    lines = [text(f"{n}. [[{place['name']}]], {number + n} m away\n") for n, place in enumerate(places, 1)]
    opening = text(f"These are the cafés closest to **site {number}**:\n\n")
    return body(*OPENING, opening, *lines, *(("place", place) for place in places), end(places=places))


def until_visible(browser, host, count):
    with fresh_page(browser) as page:
        notebook = host.open(page, SETUP.format(count=count), "began = time.time(); m.show(batch)")
        notebook.run(0)
        page.locator(".kal-gauge").wait_for(state="attached")
        page.wait_for_timeout(1500)
        page.evaluate(WATCH, [count, count * PLACES])
        notebook.run(1)
        wait = page.wait_for_function("shownAt").json_value() / 1000 - notebook.evaluate("began")
    host.end_kernels()
    return wait


def rows():
    scripts = {f"Cafés near site {number}": script(number) for number in range(1000)}
    with tempfile.TemporaryDirectory() as folder, chromium() as browser:
        host = Host(Path(folder), "none")
        try:
            with Sandbox(scripts=scripts) as sandbox:
                sandbox.client().ask_many(list(scripts), progress=False).recording.save(
                    host.folder / "batch.jsonl"
                )
            small, large = side_by_side(
                lambda: until_visible(browser, host, 100),
                lambda: until_visible(browser, host, 1000),
                rounds=ROUNDS,
            )
        finally:
            host.close()
    work = f"A batch of 1,000 answers of {PLACES} places, until visible"
    yield within(work, "A limit", large, LIMIT_S, 1)
    yield within(work, "One of 100", large, small, 10)
