"""Comparing two runs of 1,000 questions and writing their report, beside GeoPandas plotting 100 answers."""

import io
import math
import os
import tempfile
from itertools import cycle
from pathlib import Path
from unittest import mock

from matplotlib.figure import Figure

from kaleidr_nb import compare
from tests.browser.hosts import helsinki_tiles
from tests.regressions import REGRESSIONS, TOLERANCE_M, run, shifted
from tests.streams import answer_of, end, route

from . import report
from .report import better, seconds, side_by_side, within

COLUMNS = report.COLUMNS


def plot(answers):
    """One plain picture of each answer's places and routes, with no basemap and no names."""
    for answer in answers:
        axes = Figure(figsize=(8, 5.4), dpi=100).subplots()
        answer.to_geodataframe("routes").plot(ax=axes)
        answer.to_geodataframe().plot(ax=axes)
        axes.figure.savefig(io.BytesIO(), format="png")


def reporting(folder, count, changed):
    """From two files to the report, as `kaleidr-nb compare --html` goes."""
    old, new = (folder / f"{name}-{count}-{changed}.jsonl" for name in ("old", "new"))
    run(count, 1).recording.save(old)
    run(count, 2, dict(zip(range(changed), cycle(REGRESSIONS)))).recording.save(new)

    def work():
        comparison = compare(old, new, TOLERANCE_M)
        comparison.save_html(folder / "report.html")
        assert sum(not pair.same for pair in comparison.pairs) == changed

    return lambda: seconds(work)


def long_routes(count):
    line = [[24.92 + 0.05 * n / count, 60.17 + 0.008 * math.sin(200 * n / count)] for n in range(count)]
    a, b = (answer_of(route(line=way), end()) for way in (line, [shifted(point, 30) for point in line[::2]]))
    return lambda: seconds(lambda: compare(a, b))


def rows():
    hundred = run(100, 1)
    with helsinki_tiles() as tiles, tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        with mock.patch.dict(os.environ, KALEIDR_TILE_CACHE=str(folder / "tiles"), KALEIDR_BASEMAP=tiles):
            hundred[0].to_image()  # saves the tiles that the report then uses
            plot(hundred[:1])
            measures = [reporting(folder, *sizes) for sizes in ((1000, 80), (1000, 1000), (100, 100))]
            some, every, tenth, theirs = side_by_side(
                *measures, lambda: seconds(lambda: plot(hundred)), rounds=3
            )
    yield better("1,000 answers compared and reported, 80 changed", "GeoPandas plotting 100", some, theirs, 1)
    yield better("The same with all 1,000 changed", "GeoPandas plotting 100", every, theirs, 1)
    yield within("The same with all 1,000 changed", "A tenth as many", every, tenth, 12)
    times = side_by_side(long_routes(50_000), long_routes(5000), rounds=3)
    yield within("Two routes of 50,000 and 25,000 points compared", "A tenth as many", *times, 12)
