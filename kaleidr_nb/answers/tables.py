"""Answers as pandas and GeoPandas frames, whose columns and types never depend on the content."""

from __future__ import annotations

from collections.abc import Sequence
from importlib import import_module
from typing import TYPE_CHECKING, Any

from ..errors import MissingExtraError, UsageError
from .answer import Answer
from .rows import TABLES, Geometry

if TYPE_CHECKING:
    import geopandas
    import pandas


def dataframe(answers: Sequence[Answer], table: str, with_question: bool) -> pandas.DataFrame:
    return _frame_and_geometries(answers, table, with_question)[0]


def geodataframe(answers: Sequence[Answer], table: str, with_question: bool) -> geopandas.GeoDataFrame:
    library = _require("geopandas")
    shapely = import_module("shapely")
    frame, geometries = _frame_and_geometries(answers, table, with_question)
    if "lng" in frame:
        shapes = shapely.points(frame[["lng", "lat"]].to_numpy())
        shapes[[geometry is None for geometry in geometries]] = None
    else:
        shapes = [geometry and shapely.geometry.shape(geometry) for geometry in geometries]
    return library.GeoDataFrame(frame, geometry=library.GeoSeries(shapes, crs="EPSG:4326"))


def _frame_and_geometries(
    answers: Sequence[Answer], table: str, with_question: bool
) -> tuple[pandas.DataFrame, list[Geometry]]:
    if table not in TABLES:
        raise UsageError(f"There is no table called {table!r}.", f"Choose from: {', '.join(TABLES)}.")
    library = _require("pandas")
    source = TABLES[table]
    rows: list[tuple[Any, ...]] = [
        (answer.question, *values, shape) for answer in answers for values, shape in source.rows(answer)
    ]
    columns = {"question": "string", **source.columns}
    series = {
        name: library.Series([row[index] for row in rows], dtype=dtype)
        for index, (name, dtype) in enumerate(columns.items())
        if index or with_question or table == "answers"
    }
    return library.DataFrame(series), [row[-1] for row in rows]


def _require(name: str) -> Any:
    try:
        return import_module(name)
    except ImportError as missing:
        raise MissingExtraError(
            f"This export needs {name}.", f"Install it with: pip install {name}"
        ) from missing
