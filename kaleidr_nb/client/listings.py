"""Mapaprop's results carry ids only. This looks them up in what the user passed as `locate`."""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Iterable, Mapping
from datetime import datetime, time
from decimal import Decimal
from itertools import islice
from typing import Any

from ..errors import ConfigurationError, UsageError
from ..protocol.mapaprop import listing_id

Listing = dict[str, Any]
"""The fields of a `Place`."""

_ID = ("propertyid", "id", "listingid")
_MOST_ROWS = 100_000  # an unnamed index below this may be only the row numbers of a filtered table
_LAT = ("lat", "latitude", "location.lat")
_LNG = ("lng", "lon", "longitude", "long", "location.lon", "location.lng")
_LABELS = {"name": ("name", "title"), "address": ("address",), "category": ("category",)}


class Listings:
    """The user's `locate`, and which of its columns may be written out."""

    def __init__(self, locate: Any, public_columns: str | Iterable[str] = ()) -> None:
        named = [public_columns] if isinstance(public_columns, str) else list(public_columns)
        self._public = set(map(_spelling, named))
        self._function: Callable[[Any], Any] | None = None
        self._by_id: dict[str, list[Any]] = {}
        """Each id's values in a mapping, or its row numbers in a table."""
        self._columns: dict[Any, list[Any]] = {}
        if hasattr(type(locate), "columns"):
            self._columns, ids = _read_table(locate, named)
            for row, key in enumerate(ids):
                self._by_id.setdefault(_id(key), []).append(row)
        elif hasattr(locate, "items"):
            self._by_id = {_id(key): [value] for key, value in locate.items()}
        elif callable(locate):
            self._function = locate
        elif locate is not None:
            advice = "Pass a mapping from id to (lat, lng), a function, or a DataFrame."
            raise ConfigurationError(f"locate cannot be a {type(locate).__name__}.", advice)

    def find(self, key: str) -> tuple[Listing, Listing] | None:
        """The listing with every column, and with the public ones only. It raises what `locate` does."""
        rows = [row for row in self._rows(key) if row is not None]
        listings = [_listing(row) for row in rows]
        if len({(listing.get("lat"), listing.get("lng")) for listing in listings}) > 1:
            raise ValueError("the listings hold this id more than once, at different positions")
        return (listings[0], _listing(rows[0], self._public)) if rows else None

    def _rows(self, key: str) -> list[Any]:
        if self._function:
            try:
                return [self._function(int(key) if key.isdecimal() else key)]
            except LookupError:
                return []
        found = self._by_id.get(key, [])
        if not self._columns:
            return found
        return [{name: values[row] for name, values in self._columns.items()} for row in found]

    def why_no_pins(self, ids: list[str], any_found: bool) -> str:
        """The hint for a result none of whose `ids` has a position."""
        if any_found:
            return "There are no pins: locate gives no position for these results. It needs lat and lng."
        if not self._function and not self._by_id:
            return "There are no pins: results carry ids only. Pass your listings to the client as locate."
        ours = f", and its own look like {', '.join(islice(self._by_id, 3))}" if self._by_id else ""
        theirs = f"They look like {', '.join(ids[:3])}{ours}"
        return f"There are no pins: locate has none of the results' ids. {theirs}. Give it Mapaprop's ids."


def wire_ids(ids: Any) -> list[int | str]:
    """`property_ids` as the service takes them. A missing one raises `UsageError`."""
    if hasattr(type(ids), "columns"):
        raise UsageError("property_ids cannot be a whole table.", "Pass one column of it.")
    given = list(ids) if isinstance(ids, Iterable) and not isinstance(ids, str) else [ids]
    for position, key in enumerate(given):
        is_id = not isinstance(key, bool | list | tuple | dict) and _plain(key) is not None
        if not is_id or _id(key).lower() == "nan":
            message = f"property_ids holds {key!r} at position {position}, which is no id."
            raise UsageError(message, "Drop the missing values first, as with dropna(). Nothing was sent.")
    return [int(key) if key.isdecimal() else key for key in map(_id, given)]


def _read_table(table: Any, named: list[str]) -> tuple[dict[Any, list[Any]], list[Any]]:
    """Its columns apart from the ids, and the ids."""
    is_pandas = hasattr(table, "iloc")
    columns = _pandas_columns(table) if is_pandas else _other_columns(table)
    names = ", ".join(map(str, columns))
    is_nested = any(isinstance(value, Mapping) for value in columns.get(_find(columns, ("location",)), ()))
    if not is_nested and not (_find(columns, _LAT) and _find(columns, _LNG)):
        advice = "Name them lat or latitude, and lng, lon or longitude."
        raise ConfigurationError(f"The listings have no coordinate columns among: {names}.", advice)
    index_name = table.index.name if is_pandas else None
    for name in named:
        if not is_nested and _find([index_name, *columns], (_spelling(name),)) is None:
            raise ConfigurationError(
                f"public_columns names {name}, which is no column.", f"There are: {names}."
            )
    id_column = _find([index_name, *columns], _ID)
    if id_column in columns:
        return columns, columns.pop(id_column)
    if not is_pandas or (
        index_name is None and table.index.dtype.kind in "iu" and table.index.min() < _MOST_ROWS
    ):
        advice = "Name one id or property_id" + (", or use set_index on it." if is_pandas else ".")
        raise ConfigurationError(f"The listings have no id column among: {names}.", advice)
    return columns, table.index.tolist()


def _pandas_columns(table: Any) -> dict[Any, list[Any]]:
    if geometry := getattr(table, "active_geometry_name", None):
        points = (table.to_crs(4326) if table.crs else table).geometry.representative_point()
        stale = [column for column in table.columns if _spelling(column) in _LAT + _LNG]
        table = table.drop(columns=[geometry, *stale]).assign(lat=points.y, lng=points.x)
    return {name: column.tolist() for name, column in table.items()}


def _other_columns(table: Any) -> dict[Any, list[Any]]:
    import narwhals  # which is slow to import, and which most clients never need

    try:
        frame = narwhals.from_native(table)
    except TypeError:
        advice = "Pass a pandas, polars or pyarrow table."
        raise ConfigurationError(f"locate cannot be a {type(table).__name__}.", advice) from None
    columns: dict[Any, list[Any]] = frame.lazy().collect().to_dict(as_series=False)
    return columns


def _listing(found: Any, only: Collection[str] | None = None) -> Listing:
    """A row, a point or a pair as a listing. `only` limits the columns, by their spelling."""
    if not hasattr(found, "items"):
        return _position(found.y, found.x) if hasattr(found, "geom_type") else _position(*found)
    row = dict(found.items())
    if isinstance(row.get(key := _find(row, ("location",))), Mapping):
        row |= row.pop(key)
    position = _position(row.pop(_find(row, _LAT), None), row.pop(_find(row, _LNG), None))
    details = {str(key): plain for key, value in row.items() if (plain := _plain(value)) is not None}
    labels = {field: key for field, names in _LABELS.items() if (key := _find(details, names))}
    if only is not None:
        details = {
            key: value
            for key, value in details.items()
            if key == labels.get("name") or _spelling(key) in only
        }
    texts = {field: str(details.pop(key)) for field, key in labels.items() if key in details}
    return {**texts, **position, "details": details}


def _position(lat: Any, lng: Any) -> dict[str, Any]:
    lat, lng = _plain(lat), _plain(lng)
    if lat is None or lng is None:
        return {}
    lat, lng = (float(str(value).replace(",", ".")) for value in (lat, lng))  # spreadsheets write -34,58
    if not (abs(lat) <= 90 and abs(lng) <= 180):
        raise ValueError(f"({lat}, {lng}) is not a latitude and a longitude")
    return {"lat": lat, "lng": lng} if lat or lng else {}  # Mapaprop's listings use 0,0 for "none"


def _plain(value: Any) -> Any:
    """A JSON value; None for each way that a table has of saying "missing"."""
    if getattr(value, "ndim", None) == 0:  # NumPy's finest times would come out as whole numbers
        value = (value.astype("datetime64[us]") if value.dtype.kind == "M" else value).item()
    if isinstance(value, Decimal):
        value = float(value)
    if value is None or isinstance(value, bool | int):
        return value
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if str(value).strip() in ("", "<NA>", "NaT"):
        return None
    if isinstance(value, datetime):
        return value.date().isoformat() if value.time() == time() else value.isoformat(" ", "minutes")
    return str(value)


def _id(key: Any) -> str:
    return str(listing_id(_plain(key)))


def _spelling(name: object) -> str:
    return "".join(letter for letter in str(name).lower() if letter.isalnum() or letter == ".")


def _find(names: Any, wanted: tuple[str, ...]) -> Any:
    spelt = {_spelling(name): name for name in names}
    return next((spelt[name] for name in wanted if name in spelt), None)
