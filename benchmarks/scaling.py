"""Each feature at a base size and at ten times that. Memory is the traced peak, in a separate run."""

import contextlib
import gc
import io
import json
import tempfile
import tracemalloc
from functools import partial
from pathlib import Path

import pandas

from kaleidr_nb import Conversation, Inspector, KaleidrMap, Sandbox, check, compare, load
from kaleidr_nb.answers.reader import Reader
from kaleidr_nb.cli import main
from kaleidr_nb.client.pacing import PAINT_INTERVAL_S
from kaleidr_nb.protocol.capture import Capture
from kaleidr_nb.render.entry import Entry
from kaleidr_nb.sandbox.script import helsinki
from kaleidr_nb.view.panel import Panel
from tests import screen
from tests.streams import CAFES, OPENING, WEATHER, body, end, eventually, recording_of, text

from . import inputs
from .library import mixed_stream
from .report import ms, seconds, side_by_side

COLUMNS = ("Work", "Base size", "Base", "Ten times", "Time", "Memory", "Within 12×")
TOKENS_PER_PAINT = round(200 * PAINT_INTERVAL_S)  # at 200 tokens a second


def features(sandbox, m, folder):
    """Each takes a size, prepares its input, and returns the work to time."""

    def asking(script):
        def prepare(size):
            sandbox.scripts[f"q{size}"] = body(*(cue for cue in script(size) if not isinstance(cue, float)))
            return lambda: (m.ask(f"q{size}"), m.clear())

        return prepare

    def painting(form):
        def prepare(size):
            frames = recording_of(*inputs.prose_stream(size, form), opening=[]).frames

            def work():
                reader, panel = Reader(Capture()), Panel()
                for count, frame in enumerate(frames, 1):
                    reader.read(frame)
                    if count % TOKENS_PER_PAINT == 0 or count == len(frames):
                        panel.put(0, Entry(0, reader.answer))
                        panel.flush()
                panel.close()

            return work

        return prepare

    def on_file(work, script=mixed_stream):
        def prepare(size):
            (folder / str(size)).write_bytes(body(*script(size)))
            return lambda: work(folder / str(size))

        return prepare

    def on_places(work):
        return lambda size: partial(work, recording_of(*inputs.place_stream(size), opening=[]).answer)

    def sites(size):
        known = [feature["properties"] for feature in helsinki("places.geojson")["features"]]
        return [
            {"name": known[n % len(known)]["name"], "tail": "?" * (1 + n // len(known))} for n in range(size)
        ]

    def journalling(size):
        def work():
            (folder / "journal").unlink(missing_ok=True)
            for _ in range(2):
                chat = Conversation(m.client, folder / "journal")
                for _ in range(size):
                    chat.ask(CAFES, history=False)  # or each request would be longer than the last

        return work

    def showing(size):
        batch = m.client.ask_rows(sites(size), "Cafés near {name}{tail}", progress=False)
        return lambda: (m.show(batch), m.clear())

    def check_command(path):
        with contextlib.redirect_stdout(io.StringIO()):
            main(["check", str(path)])

    def panning(size):
        def work():
            m.ask(WEATHER)
            for step in range(size):
                before = eventually(lambda: screen.layers(m)[-1:] if len(screen.layers(m)) > 3 else None)
                m.map.center = [60 + step / 10, 25]
                eventually(lambda before=before: screen.layers(m)[-1:] != before)
            m.clear()

        return work

    def searching(size):
        listings = pandas.DataFrame(inputs.points(size), columns=["lat", "lng"]).assign(
            id=range(1, size + 1), rooms=2
        )
        return lambda: sandbox.mapaprop_client(listings).ask("flats", property_ids=listings["id"])

    def heritage(size):
        sites = [
            {"name": f"Site {n}", "lat": lat, "lng": lng} for n, (lat, lng) in enumerate(inputs.points(size))
        ]
        return [*OPENING, ("heritage_card", {"sites": sites}), end()]

    yield "`m.ask`: tokens", 2000, asking(inputs.prose_stream)
    yield "`m.ask`: places", 2000, asking(inputs.place_stream)
    yield (
        "`m.ask`: characters in one frame",
        200_000,
        asking(lambda size: [*OPENING, text("word " * (size // 5)), end()]),
    )
    yield "`m.ask`: sites on a card", 500, asking(heritage)
    yield (
        "`m.ask`: turns of a conversation",
        10,
        lambda size: lambda: ([m.ask(CAFES) for _ in range(size)], m.clear()),
    )
    for form in inputs.FORMS:
        yield f"Every paint of a stream: tokens of {form}", 1000, painting(form)
    yield "Weather: pans", 2, panning
    yield "`load`: events", 5000, on_file(lambda path: load(path).answer)
    yield "`kaleidr-nb check`: events", 5000, on_file(check_command)
    yield "`check`: points of a route", 5000, on_file(check, lambda size: inputs.route_stream(size)[::2])
    yield "`Inspector`: events", 1000, on_file(lambda path: Inspector(path).close())
    yield "`compare`: places", 2000, on_places(lambda answer: compare(answer, answer))
    yield "`to_geojson`: places", 2000, on_places(lambda answer: json.dumps(answer.to_geojson()))
    yield "`to_geodataframe`: places", 2000, on_places(lambda answer: answer.to_geodataframe())
    yield (
        "`save_html`: places",
        2000,
        on_places(lambda a: (m.show(a), m.save_html(folder / "page"), m.clear())),
    )
    yield "`m.show`: answers in a batch", 100, showing
    yield "A journal, written and then rerun: turns", 20, journalling
    yield "Mapaprop: listings found", 500, searching


def peak(work):
    gc.collect()
    tracemalloc.start()
    work()
    size = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return size


def rows(only=""):
    with tempfile.TemporaryDirectory() as folder, Sandbox() as sandbox:
        m = KaleidrMap(sandbox.client(), basemap=None)
        for name, size, prepare in features(sandbox, m, Path(folder)):
            if only in name:
                small, large = prepare(size), prepare(size * 10)
                small()
                base, tenfold = side_by_side(lambda w=small: seconds(w), lambda w=large: seconds(w), rounds=5)
                ratios = (tenfold / base, peak(large) / peak(small))
                met = "yes" if max(ratios) <= 12 else "NO"
                yield name, f"{size:,}", ms(base), ms(tenfold), *(f"{ratio:.1f}×" for ratio in ratios), met
