"""The pieces that scripts are written with."""

from __future__ import annotations

import json
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from ..protocol.cards import LAYERS, SatelliteCard, WeatherCard
from ..protocol.geo import Point, plain_box

Payload = dict[str, Any]
Cue = tuple[str, Payload] | bytes | float
"""A frame as its name and payload, raw bytes, or a pause in seconds."""

OSM = {
    "text": "© OpenStreetMap contributors",
    "url": "https://www.openstreetmap.org/copyright",
    "license": "ODbL 1.0",
}
SIMULATED = "Simulated values"
_REPEATED_IN_END: set[str] = {model.type for model in (*LAYERS, WeatherCard, SatelliteCard)}


@cache
def helsinki(name: str) -> Any:
    return json.loads((Path(__file__).parent / "helsinki" / name).read_text("utf-8"))


def words_of(text: str) -> list[str]:
    bare = "".join(c for c in unicodedata.normalize("NFKD", text.casefold()) if not unicodedata.combining(c))
    return re.findall(r"\w+", bare)


def tokens(text: str) -> list[str]:
    """Pieces of a few letters, which cut through markers and markdown as a model's do."""
    return re.findall(r"\s*\S{1,7}|\s+", text)


def named(name: str, /, **fields: Any) -> tuple[str, Payload]:
    return name, {"type": name, **fields}


def prose(text: str) -> list[Cue]:
    return [("", {"text": token}) for token in tokens(text)]


def fit(points: Sequence[Point], max_zoom: int = 17) -> Payload:
    box = plain_box(points)
    payload = {"coordinates": [box[:2], box[2:]], "padding": 56, "maxZoom": max_zoom, "duration": 800}
    return {"type": "map.fitBounds", "payload": payload}


def points_of(places: Iterable[Payload]) -> list[Point]:
    return [
        [place["coordinates"]["lng"], place["coordinates"]["lat"]]
        for place in places
        if "coordinates" in place
    ]


def reply(
    text: str,
    *,
    places: Sequence[Payload] = (),
    before: Sequence[tuple[str, Payload]] = (),
    after: Sequence[tuple[str, Payload]] = (),
    actions: Sequence[Payload] = (),
    dropped: Sequence[Payload] = (),
) -> list[Cue]:
    """A control stream in the contract's order. Each place is sent as its name is written."""
    cues: list[Cue] = [("place", place) for place in places if place.get("source") == "vendor"]
    cues += [named("phase", phase="thinking", session_id="sandbox"), *before]
    cues += [
        named("start", session_id="sandbox", purpose="control"),
        *(("place", place) for place in dropped),
    ]
    cues += _prose_with_places(text, [place for place in places if place.get("source") != "vendor"], actions)
    end = {
        "full_text": text,
        "places": list(places),
        "actions": list(actions),
        "dropped_places": [place["name"] for place in dropped],
        "question_type": "sample",
        "response_time": 0,  # a script takes no time to work out
        "total_tokens": 40 + len(tokens(text)),
        **{name: payload for name, payload in (*before, *after) if name in _REPEATED_IN_END},
    }
    return [*cues, *after, named("end", **end)]


def _prose_with_places(text: str, places: list[Payload], actions: Sequence[Payload]) -> Iterator[Cue]:
    fits = [action for action in actions if action["type"] == "map.fitBounds"]
    written = 0
    for number, place in enumerate(places, 1):
        mention = text.find(marker := f"[[{place['name']}]]", written)
        if mention >= 0:
            yield from prose(text[written : mention + len(marker)])
            written = mention + len(marker)
        yield "place", {key: value for key, value in place.items() if key != "address"}
        if number == 2 and fits:
            yield named("early_actions", actions=fits, places_count=number, is_partial=True)
    yield from prose(text[written:])
    for place in places:
        if "address" in place:
            yield "place_linked", {"name": place["name"], "address": place["address"], "is_update": True}
