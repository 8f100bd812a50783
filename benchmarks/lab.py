"""What a user waits for in real JupyterLab. The server runs here, outside the kernel."""

import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from statistics import median, quantiles
from typing import NamedTuple

from kaleidr_nb import Sandbox
from tests.browser.hosts import Host, chromium, fresh_page
from tests.streams import OPENING, ROOT, body, end, place, text

from . import inputs, report
from .report import better, kb, within

COLUMNS = report.COLUMNS
LAST_WORD = "Finis."
OURS = "m = KaleidrMap(Client(key, url), basemap=None); view = m"
UNTHROTTLED = [f"--ZMQChannelsWebsocketConnection.iopub_{kind}_rate_limit=0" for kind in ("msg", "data")]
SETUP = """import sys, time; sys.path.insert(0, {root!r})
from kaleidr_nb import Client, KaleidrMap
from benchmarks.baselines import *
key, url = {key!r}, {url!r}
{make}
view"""
ASK = (
    "began, cpu = time.time(), time.process_time(); m.ask({!r}); cpu = time.process_time() - "
    "cpu; print('done')"
)

# A frame is on screen when the callback after it runs, so the time is taken one frame late.
WATCH_MAP = """(count) => {
  window.shownAt = null;
  const drawn = () => layersOf().reduce((n, l) => n + (l.getLatLngs?.().length ?? (l.getLatLng ? 1 : 0)), 0);
  const look = () => requestAnimationFrame(drawn() >= count ? () => (shownAt = Date.now()) : look);
  look();
}"""
WATCH_STREAM = """() => {
  window.seenAt = {};
  const root = document.querySelector(".kaleidr");
  new MutationObserver(() => {
    const names = [...root.querySelectorAll(".kal-marker")].map((pin) => pin.title);
    names.push(...(root.querySelector(".kal-log").textContent.slice(-400).match(/w\\d+x/g) ?? []));
    requestAnimationFrame(() => setTimeout(() => names.forEach((name) => (seenAt[name] ??= Date.now()))));
  }).observe(root, { subtree: true, childList: true, characterData: true });
}"""


class Cost(NamedTuple):
    size: float
    cpu: float
    wait: float


class Bench:
    def __init__(self, browser, host, sandbox):
        self.browser, self.host, self.sandbox = browser, host, sandbox

    @contextmanager
    def notebook(self, contender):
        """A fresh kernel with the contender on show and one short question behind it."""
        make = OURS if contender == "ours" else f"m = {contender}(Service(key, url)); view = m.view"
        setup = SETUP.format(root=str(ROOT), key=self.sandbox.api_key, url=self.sandbox.url, make=make)
        with fresh_page(self.browser) as page:
            page.set_default_timeout(900_000)
            page.sizes = []
            page.on("websocket", lambda ws: ws.on("framereceived", lambda data: page.sizes.append(len(data))))
            notebook = self.host.open(page, setup, ASK.format("warm"), ASK.format("q"))
            for cell in (0, 1):
                notebook.run(cell)
                page.wait_for_timeout(1500)
                notebook.wait_for_kernel()
            page.wait_for_timeout(1000)
            page.sizes.clear()
            yield notebook
        self.host.end_kernels()

    def once(self, contender, marks):
        with self.notebook(contender) as notebook:
            page = notebook.page
            if marks:
                page.evaluate(WATCH_MAP, marks)
            notebook.run(2)
            notebook.output(2).locator("pre").wait_for()
            assert notebook.output(2).inner_text().strip() == "done", notebook.output(2).inner_text()
            if not marks:
                notebook.output(0).get_by_text(LAST_WORD).first.wait_for(state="attached")
            shown = page.wait_for_function("shownAt").json_value() / 1000 if marks else time.time()
            page.wait_for_timeout(500)
            size = sum(page.sizes)
            began, cpu = notebook.evaluate("[began, cpu]")
            return Cost(size, cpu, shown - began)

    def costs(self, script, *contenders, marks=0, pace=None, rounds=3):
        self.sandbox.pace = pace
        self.sandbox.scripts["q"] = (
            script if pace else [cue if isinstance(cue, float) else body(cue) for cue in script]
        )
        runs = [[self.once(contender, marks) for contender in contenders] for _ in range(rounds)]
        return [Cost(*map(median, zip(*costs, strict=True))) for costs in zip(*runs, strict=True)]

    def latencies(self):
        sent_at = {}

        def script():
            yield from OPENING
            spots = iter(inputs.points(40))
            for n in range(2000):
                name = f"pin{n}" if n % 50 == 25 else f"w{n}x"
                sent_at[name] = time.time()
                yield body(
                    place(name, *next(spots)) if n % 50 == 25 else text(name + (" " if n % 60 else "\n\n"))
                )
                yield 0.005
            yield end()

        self.sandbox.pace, self.sandbox.scripts["q"] = None, script()
        with self.notebook("ours") as notebook:
            notebook.page.evaluate(WATCH_STREAM)
            notebook.run(2)
            notebook.page.wait_for_timeout(11_000)
            notebook.page.wait_for_function("seenAt.w1999x")
            seen_at = notebook.page.evaluate("seenAt")
        for kind in ("w", "pin"):
            waits = [seen_at[name] / 1000 - at for name, at in sent_at.items() if name.startswith(kind)]
            yield quantiles(waits, n=20)[-1]


def streaming(bench):
    ours, output, panel = bench.costs(
        [*inputs.prose_stream(1999)[:-1], text(LAST_WORD), end()],
        "ours",
        "OutputPerToken",
        "PanelChat",
        pace=200,
    )
    work = "2,000 tokens at 200 a second"
    for beside, theirs, bytes_target, cpu_target in (
        ("`Output` per token", output, None, None),
        ("Panel", panel, 40, 25),
    ):
        yield better(f"{work}: bytes", beside, ours.size, theirs.size, bytes_target, kb)
        yield better(f"{work}: kernel CPU", beside, ours.cpu, theirs.cpu, cpu_target)


def latency(bench):
    for what, wait in zip(("Byte to text", "Place event to pin"), bench.latencies(), strict=True):
        yield within(f"{what} on screen, 95th percentile", "A frame", wait, 1 / 30, 1.5)


def places(bench):
    for count, target, rounds in ((200, 2, 3), (2000, 150, 1)):
        ours, theirs = bench.costs(inputs.place_stream(count), "ours", "BareMap", marks=count, rounds=rounds)
        yield better(f"{count:,} places until visible", "`Map.add(Marker)`", ours.wait, theirs.wait, target)
    yield better("2,000 places: bytes", "`Map.add(Marker)`", ours.size, theirs.size, 100, kb)


def large(bench):
    for work, beside, script, count in (
        ("5,000 vehicles", "Bare GeoJSON", inputs.vehicle_stream, 5000),
        ("A route of 50,000 points", "Bare Polyline", inputs.route_stream, 50_000),
    ):
        ours, theirs = bench.costs(script(count), "ours", "BareMap", marks=count, rounds=5)
        yield within(f"{work} until visible", beside, ours.wait, theirs.wait)
        yield within(f"{work}: bytes", beside, ours.size, theirs.size, None, kb)


def rows(parts=(streaming, latency, places, large)):
    with tempfile.TemporaryDirectory() as folder, chromium() as browser, Sandbox() as sandbox:
        sandbox.scripts["warm"] = inputs.prose_stream(5)
        host = Host(Path(folder), "none", options=UNTHROTTLED)
        try:
            for part in parts:
                yield from part(Bench(browser, host, sandbox))
        finally:
            host.close()
