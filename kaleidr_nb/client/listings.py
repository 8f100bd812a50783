"""Mapaprop's results carry ids only. This looks them up in what the user passed as `locate`."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from typing import Any

from ..errors import ConfigurationError
from ..protocol.mapaprop import listing_id

Lookup = Callable[[str], dict[str, Any] | None]
"""From an id to the fields of its `Place`."""

_ID = ("propertyid", "id", "listingid")
_MOST_ROWS = 100_000  # an unnamed index below this may be only the row numbers of a filtered table
_LAT = ("lat", "latitude", "location.lat")
_LNG = ("lng", "lon", "longitude", "long", "location.lon", "location.lng")
_LABELS = {"name": ("name", "title"), "address": ("address",), "category": ("category",)}


def lookup_in(locate: Any) -> Lookup:
    if locate is None:
        return lambda key: None
    if hasattr(type(locate), "columns"):
        return _table_lookup(locate)
    if hasattr(locate, "items"):
        by_id = {_id(key): value for key, value in locate.items()}
        return lambda key: _listing(by_id.get(key))
    if callable(locate):
        return lambda key: _listing(_call(locate, key))
    advice = "Pass a mapping from id to (lat, lng), a function, or a DataFrame."
    raise ConfigurationError(f"locate cannot be a {type(locate).__name__}.", advice)


def _call(locate: Callable[[Any], Any], key: str) -> Any:
    try:
        return locate(int(key) if key.isdecimal() else key)
    except LookupError:
        return None


def _table_lookup(table: Any) -> Lookup:
    table = table.copy()
    if geometry := getattr(table, "active_geometry_name", None):
        points = (table.to_crs(4326) if table.crs else table).geometry.representative_point()
        stale = [column for column in table.columns if _spelling(column) in _LAT + _LNG]
        table = table.drop(columns=[geometry, *stale]).assign(lat=points.y, lng=points.x)
    names = ", ".join(map(str, table.columns))
    location = _find(table.columns, ("location",))
    is_nested = location and any(isinstance(value, Mapping) for value in table[location])
    if not is_nested and not (_find(table.columns, _LAT) and _find(table.columns, _LNG)):
        advice = "Name them lat or latitude, and lng, lon or longitude."
        raise ConfigurationError(f"The listings have no coordinate columns among: {names}.", advice)
    id_column = _find([table.index.name, *table.columns], _ID)
    if id_column in table.columns:
        table = table.set_index(id_column)
    elif table.index.name is None and table.index.dtype.kind in "iu" and table.index.min() < _MOST_ROWS:
        advice = "Name one id or property_id, or use set_index on it."
        raise ConfigurationError(f"The listings have no id column among: {names}.", advice)

    rows: dict[str, list[int]] = {}
    for row, key in enumerate(table.index.tolist()):
        rows.setdefault(_id(key), []).append(row)

    def lookup(key: str) -> dict[str, Any] | None:
        found = [_listing(row) for row in table.iloc[rows.get(key, [])].to_dict("records")]
        if len({(listing.get("lat"), listing.get("lng")) for listing in found if listing}) > 1:
            raise ValueError("the listings hold this id more than once, at different positions")
        return found[0] if found else None

    return lookup


def _listing(found: Any) -> dict[str, Any] | None:
    if found is None:
        return None
    if not hasattr(found, "items"):
        return _position(found.y, found.x) if hasattr(found, "geom_type") else _position(*found)
    row = dict(found.items())
    if isinstance(row.get(key := _find(row, ("location",))), Mapping):
        row |= row.pop(key)
    position = _position(row.pop(_find(row, _LAT), None), row.pop(_find(row, _LNG), None))
    details = {str(key): plain for key, value in row.items() if (plain := _plain(value)) is not None}
    labels = {
        field: str(details.pop(key)) for field, names in _LABELS.items() if (key := _find(details, names))
    }
    return {**labels, **position, "details": details}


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
    if getattr(value, "ndim", None) == 0:
        value = value.item()
    if value is None or isinstance(value, bool | int):
        return value
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    return None if str(value).strip() in ("", "<NA>", "NaT") else str(value)


def _id(key: Any) -> str:
    return str(listing_id(_plain(key)))


def _spelling(name: object) -> str:
    return "".join(letter for letter in str(name).lower() if letter.isalnum() or letter == ".")


def _find(names: Any, wanted: tuple[str, ...]) -> Any:
    spelt = {_spelling(name): name for name in names}
    return next((spelt[name] for name in wanted if name in spelt), None)
