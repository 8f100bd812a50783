"""What each of the checker's rules reports, before it is given a severity and a stream."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple, Self

from ..protocol.geo import Point


@dataclass(frozen=True)
class Pointer:
    """A spot on the map where a fault can be seen, with a few words on what is there."""

    label: str
    lat: float
    lng: float

    @classmethod
    def at(cls, point: Point, label: str) -> Self:
        """From a `[lng, lat]` pair."""
        return cls(label, point[1], point[0])

    @property
    def point(self) -> list[float]:
        """`[lng, lat]`."""
        return [self.lng, self.lat]


class Suspicion(NamedTuple):
    at: int
    """The index of the event that completes the fault."""
    code: str
    text: str
    pointers: tuple[Pointer, ...] = ()
