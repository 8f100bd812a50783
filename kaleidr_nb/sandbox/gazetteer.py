"""The sample places, and the script for "<kind> near <place>"."""

from __future__ import annotations

from functools import cache

from ..protocol.geo import metres_between
from ..protocol.whereabouts import split
from ..units import distance
from .script import Cue, Payload, fit, helsinki, points_of, reply, words_of

KINDS = {
    "cafe": "☕", "restaurant": "🍽️", "pub": "🍺", "bar": "🍸", "hotel": "🏨", "museum": "🖼️", "park": "🌳",
    "library": "📚", "church": "⛪", "theatre": "🎭", "cinema": "🎬", "gallery": "🎨", "pharmacy": "💊",
    "bookshop": "📖", "monument": "🗿",
}  # fmt: skip
_PLURALS = {
    "cafe": "cafés",
    "library": "libraries",
    "church": "churches",
    "gallery": "galleries",
    "pharmacy": "pharmacies",
}
_NICKNAMES = {
    "oodi": "Helsingin keskustakirjasto Oodi",
    "cathedral": "Helsingin tuomiokirkko",
    "senate square": "Senaatintori",
    "esplanadi": "Esplanadinpuisto",
    "esplanadi park": "Esplanadinpuisto",
    "hotel torni": "Hotelli Torni",
    "hilton": "Hilton Helsinki Strand",
    "old church": "Vanha kirkko",
}
_FOUND = 5
_REACH_M = 2000
CREDIT = "*Places © [OpenStreetMap contributors](https://www.openstreetmap.org/copyright).*"


@cache
def _features() -> dict[str, Payload]:
    return {feature["properties"]["name"]: feature for feature in helsinki("places.geojson")["features"]}


@cache
def _names_by_spelling() -> dict[str, str]:
    english = {
        f["properties"]["name_en"]: name for name, f in _features().items() if "name_en" in f["properties"]
    }
    return {
        _spelling(key): name for key, name in {**_NICKNAMES, **english, **{n: n for n in _features()}}.items()
    }


def _spelling(text: str) -> str:
    return " ".join(word for word in words_of(text) if word != "the")


def look_up(text: str) -> Payload | None:
    """The OpenStreetMap properties of the place with this name."""
    name = _names_by_spelling().get(_spelling(text))
    return _features()[name]["properties"] if name else None


def place(name: str, **fields: object) -> Payload:
    """A `place` payload."""
    feature = _features()[name]
    facts, (lng, lat) = feature["properties"], feature["geometry"]["coordinates"]
    known = {
        "category": facts["category"],
        "address": facts.get("address"),
        "icon": KINDS.get(facts["category"], "📍"),
    }
    return {
        "name": name,
        "coordinates": {"lat": lat, "lng": lng},
        **{k: v for k, v in known.items() if v},
        **fields,
    }


def nearby(question: str) -> list[Cue] | None:
    words, _, box = split(question)
    wanted, _, where = _spelling(words).partition(" near ")
    asked = wanted.split() if box else [wanted]
    kind = next((kind for kind in KINDS if kind in asked or _spelling(_plural(kind)) in asked), None)
    if kind is None or not (box or look_up(where)):
        return None
    anchors = [place(centre["name"])] if not box and (centre := look_up(where)) else []
    here = [(box.west + box.east) / 2, (box.south + box.north) / 2] if box else points_of(anchors)[0]
    ranked = sorted(
        (metres, name)
        for name, feature in _features().items()
        if feature["properties"]["category"] == kind and name not in [anchor["name"] for anchor in anchors]
        for point in [feature["geometry"]["coordinates"]]
        for metres in [metres_between(here, point)]
        if not box or (box.holds(point) if box.west < box.east else metres < _REACH_M)
    )[:_FOUND]
    if not ranked:
        return reply(f"The sandbox knows no {_plural(kind)} there. Its sample data is central Helsinki.")
    anchor = f"[[{anchors[0]['name']}]]" if anchors else "that spot"
    if box and box.west < box.east:
        anchor = "the middle of that area"
    found = [place(name) for _, name in ranked]
    rows = "\n".join(
        f"{n}. [[{name}]], {distance(metres)} away" for n, (metres, name) in enumerate(ranked, 1)
    )
    text = (
        f"These are the {_plural(kind)} closest to {anchor}, in a straight line:\n\n{rows}\n\n"
        f"The **nearest** is highlighted. Click a name to see it on the map.\n\n{CREDIT}"
    )
    nearest = {"name": found[0]["name"], **found[0]["coordinates"]}
    highlight = {"type": "places.highlight", "payload": {"places": [nearest], "options": {}}}
    return reply(text, places=[*anchors, *found], actions=[fit([here, *points_of(found)]), highlight])


def _plural(kind: str) -> str:
    return _PLURALS.get(kind, kind + "s")
