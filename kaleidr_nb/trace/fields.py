"""Says how the labelled values of a popup or a card differ."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from typing import Any

from ..protocol.geo import EARTH_RADIUS_M

_MOST_NAMED = 3
_LONGEST_VALUE = 60


def field_changes(old: Mapping[str, Any], new: Mapping[str, Any], tolerance_m: float) -> str:
    """Such as "count 10 → 12", or nothing. Coordinates and distances among them get the tolerance."""
    if old == new:
        return ""
    before, after = dict(_leaves(old, "")), dict(_leaves(new, ""))
    found = [
        f"{path} {_worded(before.get(path))} → {_worded(after.get(path))}"
        for path in before | after
        if not _alike(path, before.get(path), after.get(path), tolerance_m)
    ]
    more = len(found) - _MOST_NAMED
    return ", ".join(found[:_MOST_NAMED]) + f" and {more:,} more" * (more > 0)


def _leaves(value: Any, path: str) -> Iterator[tuple[str, Any]]:
    if isinstance(value, Mapping):
        for key, item in value.items():
            yield from _leaves(item, f"{path}.{key}" if path else str(key))
    elif isinstance(value, list | tuple):
        for at, item in enumerate(value):
            yield from _leaves(item, f"{path}[{at}]")
    elif value not in (None, "") and value == value:  # NaN is a table's blank
        yield path, value


def _alike(path: str, old: Any, new: Any, tolerance_m: float) -> bool:
    if not (isinstance(old, int | float) and isinstance(new, int | float)) or max(abs(old), abs(new)) > 1e15:
        return bool(old == new)
    name = path.rpartition(".")[2]
    if name in ("lat", "lng") or name.startswith("coordinates["):
        # Twice over, because a degree of longitude is shorter away from the equator.
        return math.radians(abs(old - new)) * EARTH_RADIUS_M <= 2 * tolerance_m
    return abs(old - new) <= (2 * tolerance_m if name in ("distance_m", "radius_m") else 0)


def _worded(value: Any) -> str:
    if not isinstance(value, str):
        return "none" if value is None else str(value).removesuffix(".0").replace("-", "−", 1)
    return f"“{value if len(value) <= _LONGEST_VALUE else value[:_LONGEST_VALUE] + '…'}”"
