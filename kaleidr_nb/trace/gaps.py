"""How far apart lines and boxes are, in metres. Lines are straight in Web Mercator, as a map draws them."""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import chain, pairwise

from ..protocol.camera import project, unproject
from ..protocol.geo import Box, Point, metres_between, near

_LEAF = 8  # segments that are quicker to try one by one than to halve again


def line_gap_m(a: Sequence[Point], b: Sequence[Point], ignore_m: float = 0) -> float:
    """The furthest that either line strays from the other, however each is cut into segments.

    A gap of `ignore_m` or less is not measured exactly. A line that runs the other way is as far off as
    its ends are.
    """
    if len(a) == len(b) and (
        a == b or all(metres_between(*pair) <= ignore_m for pair in zip(a, b, strict=True))
    ):
        return 0
    ends = max(metres_between(a[0], b[0]), metres_between(a[-1], b[-1]))
    first, second = Course(a), Course(b, a[0][0])
    return second.furthest_of(first, first.furthest_of(second, max(ends, ignore_m)))


def box_gap_m(a: Box, b: Box) -> float:
    """How far the edge that moved most has moved."""
    lat = (a.south + a.north + b.south + b.north) / 4
    sides = [metres_between((one, lat), (other, lat)) for one, other in zip(a[::2], b[::2], strict=True)]
    ends = [metres_between((0, one), (0, other)) for one, other in zip(a[1::2], b[1::2], strict=True)]
    return max(*sides, *ends)


def metres_outside(box: Box, point: Point) -> float:
    """From the point to the nearest spot in the box."""
    lng = near(point[0], (box.west + box.east) / 2)
    return metres_between(
        point, (min(max(lng, box.west), box.east), min(max(point[1], box.south), box.north))
    )


class Course:
    """A line on the flat map, its points as complex numbers, indexed for finding its nearest spot."""

    def __init__(self, line: Sequence[Point], meridian: float | None = None) -> None:
        lng = line[0][0] if meridian is None else meridian
        self._points = [complex(*project(lng := near(point[0], lng), point[1])) for point in line]
        self._points *= 2 if len(line) == 1 else 1
        self._circles: dict[tuple[int, int], tuple[complex, float]] = {}

    def metres_to(self, point: Point) -> float:
        """From `point` to the nearest spot on the line."""
        spot = complex(*project(near(point[0], _on_globe(self._points[0])[0]), point[1]))
        return metres_between(point, _on_globe(self._nearest(spot, 0, 0)[0]))

    def furthest_of(self, other: Course, at_least_m: float) -> float:
        """How far from this line the other one strays."""
        # Midpoints tell apart two lines that join the same points in another order.
        spots = [spot for a, b in pairwise(other._points) for spot in ((a + b) / 2, b)]
        furthest, segment = at_least_m, 0
        for spot in chain(
            spots[:: math.isqrt(len(spots))], spots
        ):  # a rough pass lets the full one skip most
            here = _on_globe(spot)
            scale = metres_between(here, (here[0] + 1e-3, here[1])) * 360e3
            nearest, segment = self._nearest(spot, segment, furthest / scale)
            if abs(nearest - spot) * scale > furthest:
                furthest = max(furthest, metres_between(here, _on_globe(nearest)))
        return furthest

    def _nearest(self, spot: complex, hint: int, enough: float) -> tuple[complex, int]:
        """The nearest spot and its segment, or any within `enough`. The search starts at segment `hint`."""
        last = len(self._points) - 1
        least, found = math.inf, (spot, hint)
        spans = [(0.0, 0, last), (0.0, hint, min(hint + 3, last))]
        while spans and least > enough:
            bound, start, stop = spans.pop()
            if bound >= least:
                continue
            if stop - start > _LEAF:
                middle = (start + stop) // 2
                spans += sorted(
                    [self._span(spot, start, middle), self._span(spot, middle, stop)], reverse=True
                )
                continue
            for segment in range(start, stop):
                a, step = self._points[segment], self._points[segment + 1] - self._points[segment]
                foot = a + step * min(1, max(0, ((spot - a) / step).real)) if step else a
                if abs(foot - spot) < least:
                    least, found = abs(foot - spot), (foot, segment)
        return found

    def _span(self, spot: complex, start: int, stop: int) -> tuple[float, int, int]:
        """The least distance at which these segments can lie, by a circle round them."""
        if (start, stop) not in self._circles:
            centre = self._points[(start + stop) // 2]
            self._circles[start, stop] = centre, max(abs(p - centre) for p in self._points[start : stop + 1])
        centre, radius = self._circles[start, stop]
        return abs(spot - centre) - radius, start, stop


def _on_globe(spot: complex) -> Point:
    return unproject(spot.real, spot.imag)
