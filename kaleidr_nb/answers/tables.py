"""Answers as pandas and GeoPandas frames, whose columns and types never depend on the content."""

from __future__ import annotations

import json
from collections.abc import Sequence
from importlib import import_module
from itertools import groupby
from typing import TYPE_CHECKING, Any

from ..errors import MissingExtraError, UsageError
from .answer import Answer
from .labels import Row, rows_of
from .rows import TABLES, Geometry, in_batch

if TYPE_CHECKING:
    import geopandas
    import pandas

_as_json = json.JSONEncoder(ensure_ascii=False).encode


def dataframe(answers: Sequence[Answer], table: str, is_batch: bool) -> pandas.DataFrame:
    return _frame_and_geometries(answers, table, is_batch)[0]


def geodataframe(answers: Sequence[Answer], table: str, is_batch: bool) -> geopandas.GeoDataFrame:
    library = _require("geopandas")
    shapely = import_module("shapely")
    frame, geometries = _frame_and_geometries(answers, table, is_batch)
    if "lng" in frame:
        shapes = shapely.points(frame[["lng", "lat"]].to_numpy())
        shapes[[geometry is None for geometry in geometries]] = None
    else:
        shapes = [geometry and shapely.geometry.shape(geometry) for geometry in geometries]
    return library.GeoDataFrame(frame, geometry=library.array.from_shapely(shapes, crs="EPSG:4326"))


def _frame_and_geometries(
    answers: Sequence[Answer], table: str, is_batch: bool
) -> tuple[pandas.DataFrame, list[Geometry]]:
    if table not in TABLES:
        raise UsageError(f"There is no table called {table!r}.", f"Choose from: {', '.join(TABLES)}.")
    library = _require("pandas")
    source = in_batch(TABLES[table]) if is_batch else TABLES[table]
    rows = rows_of(answers)
    records: list[tuple[Any, ...]] = [
        (*values, at, geometry)
        for at, answer in enumerate(answers)
        for values, geometry in source.records(answer, rows[at].origin)
    ]
    columns = {}
    for at, (name, dtype) in enumerate(source.columns.items()):
        values = [record[at] for record in records]
        if name == "details":
            values = [_as_json(details) if details else None for details in values]
        columns[name] = library.Series(values, dtype=dtype)
    frame = library.DataFrame(columns)
    if is_batch and table == "answers":
        frame.index = _index(library, rows)
    elif is_batch:
        _insert_labels(frame, _index(library, rows).take([record[-2] for record in records]))
    return frame, [record[-1] for record in records]


def _index(library: Any, rows: Sequence[Row]) -> pandas.Index:
    """The rows' labels, with the type and names that they had in the input."""
    parts: list[pandas.Index] = []
    for _, group in groupby(rows, lambda row: row.source and id(row.source[0])):
        run = list(group)
        if source := run[0].source:
            parts.append(source[0].take([row.source[1] for row in run if row.source]))
        else:
            parts.append(library.Index([row.label for row in run]))
    first, *rest = parts or [library.RangeIndex(0)]
    return first.append(rest) if rest else first


def _insert_labels(frame: pandas.DataFrame, labels: pandas.Index) -> None:
    """A MultiIndex also gets a column for each level, since pandas joins on those and not on tuples."""
    frame.insert(1, "row", labels.to_flat_index())
    if labels.nlevels > 1:
        for level, name in enumerate(labels.names):
            is_named = name is not None and labels.names.count(name) == 1
            frame.insert(2 + level, f"row_{name if is_named else level}", labels.get_level_values(level))


def _require(name: str) -> Any:
    try:
        return import_module(name)
    except ImportError as missing:
        raise MissingExtraError(
            f"This export needs {name}.", f"Install it with: pip install {name}"
        ) from missing
