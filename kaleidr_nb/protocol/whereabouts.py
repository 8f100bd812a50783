"""The sentence that tells the service where a question is about. The contract has no field for that."""

from __future__ import annotations

import re

from .geo import Box, near

_DEGREES = r"(-?\d{1,3}\.\d{5})"
_SPOT = "This is about the place at latitude {}, longitude {}."
_AREA = "This is about the area from latitude {} to {}, and from longitude {} east to {}."
_SENTENCE = re.compile(
    r"\n\n({})\Z".format(
        "|".join(form.replace(".", r"\.").replace("{}", _DEGREES) for form in (_SPOT, _AREA))
    )
)


def with_spot(question: str, lng: float, lat: float) -> str:
    return _with(question, _SPOT, lat, near(lng, 0))


def with_area(question: str, box: Box) -> str:
    west, east = (-180, 180) if box.east - box.west >= 360 else (near(box.west, 0), near(box.east, 0))
    return _with(question, _AREA, box.south, box.north, west, east)


def _with(question: str, form: str, *degrees: float) -> str:
    return f"{question}\n\n{form.format(*(f'{value:.5f}' for value in degrees))}"


def split(question: str) -> tuple[str, str | None, Box | None]:
    """The user's own words, our sentence if there is one, and its box. A spot's box has no size."""
    if not (found := _SENTENCE.search(question, max(len(question) - 200, 0))):
        return question, None, None
    degrees = [float(value) for value in found.groups()[1:] if value]
    if len(degrees) == 2:
        degrees = [degrees[0], degrees[0], degrees[1], degrees[1]]
    south, north, west, east = degrees
    return question[: found.start()], found[1], Box(west, south, east + 360 * (east < west), north)
