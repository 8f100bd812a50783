"""An expectation that did not hold, and the words that say so."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from .. import units
from ..answers.answer import Answer
from ..arguments import positive
from ..protocol.content import Place
from ..protocol.geo import Point
from .changes import amount
from .comparison import Comparison
from .positions import point_of

_MOST_NAMED = 10


@dataclass(frozen=True)
class Unmet:
    """The argument of a failed expectation's `AssertionError`: its message, and what a report draws."""

    answer: Answer
    wanted: str
    reasons: Sequence[str]
    culprits: Sequence[Point] = ()
    circles: Sequence[tuple[Point, float]] = ()
    """Where things should have been: each a centre and a radius in metres."""
    outlines: Sequence[Sequence[Point]] = ()
    comparison: Comparison | None = None

    def __str__(self) -> str:
        asked = f"\nThe question was “{self.answer.question}”." if self.answer.question else ""
        if len(self.reasons) == 1:
            return f"Expected {self.wanted}, but {self.reasons[0]}.{asked}"
        return "\n  ".join([f"Expected {self.wanted}, but:", *_first(self.reasons)]) + asked


def _first(texts: Sequence[str]) -> list[str]:
    return [*texts[:_MOST_NAMED], *[f"and {len(texts) - _MOST_NAMED:,} more"] * (len(texts) > _MOST_NAMED)]


def quoted(names: Sequence[str]) -> str:
    return ", ".join(_first([f"“{name}”" for name in names]))


def limit_words(name: str, value: float) -> str:
    return amount(positive(name, value))


def position_words(position: Any) -> str:
    if isinstance(position, str):
        return f"“{position}”"
    lng, lat = point_of(position)
    return f"“{position.name}”" if isinstance(position, Place) else units.position(lat, lng)


def place_words(place: Place) -> str:
    return f"“{place.name}”" + (f" at {position_words(place.point[::-1])}" if place.point else "")


def too_far(gap: float, limit: float) -> str:
    return f"{amount(gap)} away, {amount(gap - limit)} too far"
