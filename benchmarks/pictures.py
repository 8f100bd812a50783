"""Pictures, beside GeoPandas with contextily drawing the same answer from the same local tiles."""

import io
import math
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from unittest import mock

from kaleidr_nb import Sandbox, load
from kaleidr_nb.answers.loading import turns_in
from kaleidr_nb.protocol.camera import project, view_of
from kaleidr_nb.render.sheet import sheet_of
from tests.streams import CAFES, ROOT, WALK, answer_of, end, place, route

from . import report
from .report import better, seconds, side_by_side, within

COLUMNS = report.COLUMNS
WORLD_M = 40_075_016.686


def six_pins_and_a_route():
    with Sandbox() as sandbox:
        cafes, walk = map(sandbox.client().ask, (CAFES, WALK))
    pins = [place(p.name, p.lat, p.lng, icon=p.icon) for p in cafes.places]
    return answer_of(*pins, route(line=walk.routes[0].coordinates), end())


def ours(answer, tiles, format):
    return answer.to_image(basemap={"url": tiles, "attribution": "© OpenStreetMap"}, format=format).data


def theirs(answer, tiles, format):
    """The same ground at the same zoom, so the same tiles, with the names and the credit."""
    import contextily
    from matplotlib.figure import Figure

    view = view_of(sheet_of(turns_in(answer)).framing, 800, 540)
    (x, y), metres = project(view.lng, view.lat), WORLD_M / 256 / 2**view.zoom
    x, y = (x - 0.5) * WORLD_M, (0.5 - y) * WORLD_M
    figure = Figure(figsize=(8, 5.4), dpi=100)
    axes = figure.add_axes((0, 0, 1, 1))
    places = answer.to_geodataframe().to_crs(3857)
    answer.to_geodataframe("routes").to_crs(3857).plot(ax=axes, linewidth=4)
    places.plot(ax=axes, zorder=3)
    for name, point in zip(places["name"], places.geometry, strict=True):
        axes.annotate(name, (point.x, point.y))
    axes.set(xlim=(x - 400 * metres, x + 400 * metres), ylim=(y - 270 * metres, y + 270 * metres))
    axes.set_axis_off()
    contextily.add_basemap(axes, source=tiles, zoom=int(view.zoom), attribution="© OpenStreetMap")
    file = io.BytesIO()
    figure.savefig(file, format=format)
    return file.getvalue()


def warm(answer, tiles, format, target):
    measures = [lambda draw=draw: seconds(lambda: draw(answer, tiles, format)) for draw in (ours, theirs)]
    side_by_side(*measures, rounds=1)
    times = side_by_side(*measures, rounds=15)
    return better(f"{format.upper()}, its tiles saved", "GeoPandas and contextily", *times, target)


def time_the_first(drawer, recording, tiles):
    """Runs in a new process that holds an answer and no tiles. Importing what draws it is counted."""
    answer = load(recording).answer
    began = time.perf_counter()
    globals()[drawer](answer, tiles, "png")
    print(time.perf_counter() - began)


def first(answer, tiles, folder):
    answer.recording.save(recording := folder / "answer.jsonl")

    def timed(drawer):
        program = (
            f"import benchmarks.pictures as p; p.time_the_first({drawer!r}, {str(recording)!r}, {tiles!r})"
        )
        fresh = {"KALEIDR_TILE_CACHE": tempfile.mkdtemp(dir=folder), "PYTHONDONTWRITEBYTECODE": ""}
        return float(
            subprocess.check_output([sys.executable, "-c", program], cwd=ROOT, env=os.environ | fresh)
        )

    times = side_by_side(lambda: timed("ours"), lambda: timed("theirs"), rounds=5)
    return better("The first PNG of a process", "GeoPandas and contextily", *times, 5)


def scattered(count):
    dice = random.Random(count)
    spots = (
        place(f"Place {n}", dice.uniform(60.16, 60.18), dice.uniform(24.92, 24.97)) for n in range(count)
    )
    return answer_of(*spots, end())


def winding(count):
    turns = (n / count for n in range(count))
    line = [[24.92 + 0.05 * t, 60.17 + 0.008 * math.sin(200 * t)] for t in turns]
    return answer_of(route(line=line), end())


def growth(label, make, count, format):
    def measure(answer):
        return lambda: seconds(lambda: answer.to_image(basemap=None, format=format))

    times = side_by_side(measure(make(count)), measure(make(count // 10)), rounds=5)
    return within(f"{format.upper()} of {label}", "A tenth as many", *times, 12)


def rows():
    from tests.browser.hosts import helsinki_tiles  # here, so that the timed processes do not load it

    answer = six_pins_and_a_route()
    with (
        helsinki_tiles() as tiles,
        tempfile.TemporaryDirectory() as folder,
        mock.patch.dict(os.environ, KALEIDR_TILE_CACHE=folder),
    ):
        yield warm(answer, tiles, "svg", 20)
        yield warm(answer, tiles, "png", 2)
        yield first(answer, tiles, Path(folder))
    for format in ("svg", "png"):
        yield growth("10,000 places", scattered, 10_000, format)
        yield growth("a 50,000-point route", winding, 50_000, format)
