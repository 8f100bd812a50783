"""Decides which thing in one list is which in another, in time that grows with their length."""

from __future__ import annotations

import math
from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterable
from itertools import product
from typing import Generic, Self, TypeVar

from ..protocol.geo import EARTH_RADIUS_M, Point, metres_between

T = TypeVar("T")
_MOST_TRIED = 50  # candidates at one spot; beyond that a later rule pairs them


class Pairing(Generic[T]):
    """Each rule pairs what the rules before it left. What no rule paired stays in `old` and `new`."""

    def __init__(self, old: Iterable[T], new: Iterable[T]) -> None:
        self.old, self.new = dict(enumerate(old)), dict(enumerate(new))
        self.pairs: list[tuple[T, T]] = []

    def by(self, key: Callable[[T], Hashable]) -> Self:
        """Pair those with equal keys, in order. A key of None pairs with nothing."""
        waiting: dict[Hashable, deque[int]] = defaultdict(deque)
        for at, thing in self.new.items():
            waiting[key(thing)].append(at)
        waiting.pop(None, None)
        for at, thing in list(self.old.items()):
            if twins := waiting.get(key(thing)):
                self._pair(at, twins.popleft())
        return self

    def near(
        self,
        point: Callable[[T], Point | None],
        within_m: float,
        fits: Callable[[T, T], bool] = lambda *_: True,
    ) -> Self:
        """Pair those that lie within `within_m` of each other, and that `fits` accepts."""
        if not (self.old and self.new):
            return self
        side = 2 * max(within_m, 1)
        cubes: dict[tuple[int, ...], dict[int, Point]] = defaultdict(dict)
        for at, thing in self.new.items():
            if spot := point(thing):
                cubes[tuple(math.floor(axis / side) for axis in _in_space(spot))][at] = spot
        for at, thing in list(self.old.items()):
            if not (spot := point(thing)):
                continue
            reach = [
                (math.floor(axis / side - 0.5), math.floor(axis / side + 0.5)) for axis in _in_space(spot)
            ]
            candidates = sorted(
                (gap, twin, cube)
                for cube in product(*reach)
                for twin, _ in zip(cubes.get(cube, ()), range(_MOST_TRIED), strict=False)
                if (gap := metres_between(spot, cubes[cube][twin])) <= within_m
            )
            for _, twin, cube in candidates:
                if fits(thing, self.new[twin]):
                    del cubes[cube][twin]
                    self._pair(at, twin)
                    break
        return self

    def _pair(self, old: int, new: int) -> None:
        self.pairs.append((self.old.pop(old), self.new.pop(new)))


def _in_space(point: Point) -> tuple[float, float, float]:
    """Metres from the Earth's centre, where 180° and the poles need no special care."""
    lng, lat = math.radians(point[0]), math.radians(point[1])
    across = EARTH_RADIUS_M * math.cos(lat)
    return across * math.cos(lng), across * math.sin(lng), EARTH_RADIUS_M * math.sin(lat)
