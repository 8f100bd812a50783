"""The control stream's scripts. Places and routes are real; live values are simulated and say so."""

from __future__ import annotations

import math
from collections.abc import Callable
from itertools import pairwise
from typing import Any

from .. import units
from .gazetteer import CREDIT, nearby, place
from .script import OSM, SIMULATED, Cue, Payload, fit, helsinki, named, points_of, reply, words_of

Script = Callable[[], list[Cue]]
TILE_PATH = "/weather/tiles/temperature/{z}/{x}/{y}.png"
_FILLER = set(
    words_of(
        "a about an are at around can do from give helsinki how i in is like me near now of on "
        "please right show take the there to today what s where which with"
    )
)
_SCRIPTS: dict[str, tuple[set[str], Script]] = {}


def _answers(question: str, *keywords: str) -> Callable[[Script], Script]:
    """The script also answers shorter wordings that keep one of its keywords and add nothing new."""

    def register(script: Script) -> Script:
        _SCRIPTS[question] = (set(keywords), script)
        return script

    return register


def questions() -> list[str]:
    return ["Cafés near the Ateneum", *_SCRIPTS]


def script_for(question: str) -> list[Cue]:
    asked = set(words_of(question))
    for wording, (keywords, script) in _SCRIPTS.items():
        if (
            asked & keywords
            and asked <= {*words_of(wording), *keywords, *_FILLER}
            and _ends(question) <= _ends(wording)
        ):
            return script()
    return nearby(question) or _choices(
        "The sandbox is no AI, and has no script for that. It can find cafés, bars, parks and the like near "
        "well-known places in central Helsinki, and answer these:",
        questions(),
        True,
    )


def _ends(question: str) -> set[tuple[str, str]]:
    """So that a route is not given for the opposite direction."""
    words = [word for word in words_of(question) if word != "the"]
    return {
        pair for pair in pairwise(words) if pair[0] in ("from", "to") and pair[1] not in ("walk", "drive")
    }


def _choices(question: str, options: list[str], allow_free_text: bool) -> list[Cue]:
    listed = [{"label": option, "send_text": option} for option in options]
    offer = named(
        "prompt_options",
        schema_version=1,
        kind="sample",
        question=question,
        allow_free_text=allow_free_text,
        options=listed,
    )
    return reply("", before=[offer])


def _pick(source: Payload, *keys: str) -> Payload:
    return {key: source[key] for key in keys if key in source}


def _journey(key: str, text: str, **extra: Any) -> list[Cue]:
    data = helsinki("routes.json")[key]
    line, ends = data["primary"], [data["origin"], data["destination"]]
    places = [] if "stops" in data else [{**place(end["name"]), "name": end["label"]} for end in ends]
    connectors = [
        [point, line["coordinates"][at]] for point, at in zip(points_of(places), (0, -1), strict=False)
    ]
    stops = [{"name": stop["label"], **_pick(stop, "lat", "lng")} for stop in data.get("stops", [])]
    fields = _pick(
        data, "id", "profile", "origin", "destination", "primary", "alternatives", "comparison", "attribution"
    )
    route = named("route", schema_version=1, **fields, connectors=connectors, stops=stops, **extra)
    shown = {"type": "map.showRoute", "payload": {**_pick(data, "id", "profile", "attribution"), **line}}
    drawn = [point for way in (line, *data["alternatives"]) for point in way["coordinates"]]
    drawn += [*points_of(places), *([stop["lng"], stop["lat"]] for stop in stops)]
    text = text.format(
        *(end["label"] for end in ends),
        far=units.distance(line["distance_m"]),
        time=units.duration(line["duration_s"]),
    )
    return reply(text, places=places, before=[("route_clear", {}), route], actions=[shown, fit(drawn)])


@_answers("Walk from Kiasma to the Cathedral", "walk", "walking")
def _walk() -> list[Cue]:
    return _journey(
        "walking",
        (
            "From [[{}]] to [[{}]] is **{far}** on foot: about **{time}** at an assumed 5 km/h. Two "
            "longer ways are drawn in grey."
        ),
    )


@_answers("Drive from the Old Church to the Hilton", "drive", "driving")
def _drive() -> list[Cue]:
    return _journey(
        "driving",
        "From [[{}]] to [[{}]] is **{far}** by car: about **{time}** at an assumed 20 km/h.",
        color="#ea580c",
    )


@_answers("A tour with four stops", "tour", "walking")
def _tour() -> list[Cue]:
    return _journey(
        "tour",
        "This tour runs from {} to {}. It is **{far}**, or about **{time}** of walking at an assumed 5 km/h.",
        color="#7c3aed",
    )


@_answers("Clear the routes", "clear", "route")
def _clear() -> list[Cue]:
    return reply("The routes are cleared.", actions=[{"type": "route.clear", "payload": {}}])


@_answers("What is the weather like?", "weather", "forecast", "temperature")
def _weather() -> list[Cue]:
    days = [
        ("Mon", -2, -6, "Snow"),
        ("Tue", 0, -4, "Cloudy"),
        ("Wed", 2, -1, "Rain"),
        ("Thu", -3, -9, "Clear"),
    ]
    forecast = [dict(zip(("day", "high_c", "low_c", "conditions"), day, strict=True)) for day in days]
    card = {
        "lat": 60.1699,
        "lng": 24.9384,
        "name": "Helsinki",
        "temp_c": -4,
        "temp_f": 24.8,
        "conditions": "Light snow",
    }
    layer = {
        "layer": "temperature",
        "tile_path_template": TILE_PATH,
        "tile_size": 256,
        "max_zoom": 16,
        "scope": "region",
    }
    return reply(
        (
            "In this **simulated** weather it is −4 °C with light snow. The layer shows made-up "
            "temperatures, from blue for cold to red for mild. Pan or zoom, and it follows."
        ),
        before=[("weather_card", {**card, "forecast": forecast, "attribution": SIMULATED})],
        after=[("weather_layer", {**layer, "attribution": SIMULATED})],
        actions=[fit([[24.9384, 60.1699]], 14)],
    )


@_answers("Where are the trams?", "trams", "tram", "vehicles", "departures")
def _trams() -> list[Cue]:
    lines = helsinki("transit.json")["tram_lines"]
    stop = lines[1]["stops"][0]
    credit = {**OSM, "text": f"Simulated positions and times; lines {OSM['text']}"}
    departures = [
        {"line": line["ref"], "color": line["colour"], "headsign": line["to"], "minutes": due}
        for line, due in ((lines[1], 2), (lines[2], 5), (lines[1], 11))
    ]
    board = {**_pick(stop, "lat", "lng"), "stop": _pick(stop, "name", "lat", "lng"), "departures": departures}
    vehicles = [
        {
            "id": f"sample-{line['ref']}-{n}",
            "line": line["ref"],
            "headsign": line["to"],
            "lng": lng,
            "lat": lat,
        }
        for offset, line in enumerate(lines)
        for n, share in enumerate((0.12 + offset / 25, 0.62 + offset / 20), 1)
        for lng, lat in [line["coordinates"][int(share * len(line["coordinates"]))]]
    ]
    shapes = [
        {"line": line["ref"], "color": line["colour"], "coordinates": line["coordinates"]} for line in lines
    ]
    return reply(
        (
            f"{len(vehicles)} trams are on {len(lines)} lines through the centre. The lines are real; "
            "positions and times are **simulated**. Click a tram for its details."
        ),
        before=[
            (
                "arrivals_card",
                {
                    **board,
                    "alerts": [{"text": "Sample alert: the stop is moved 50 m east."}],
                    "attribution": credit,
                },
            )
        ],
        after=[
            (
                "vehicles_layer",
                {"operator": "HSL", "vehicles": vehicles, "shapes": shapes, "attribution": credit},
            )
        ],
    )


@_answers("Every kind of pin", "pin", "pins")
def _pins() -> list[Cue]:
    places = [
        place("Ateneum", source="vendor", id="sample-1"),
        place("Kiasma"),
        place("Amos Rex", unverified=True),
        place("Esplanadinpuisto", source="map"),
        {"name": "A made-up sauna", "unverified": True},
    ]
    text = (
        "| Place | Sent as |\n| --- | --- |\n| [[Ateneum]] | your own data |\n| [[Kiasma]] | an "
        "ordinary place |\n"
        "| [[Amos Rex]] | not confirmed |\n| [[Esplanadinpuisto]] | already on your map |\n| [[A "
        "made-up sauna]] | not located |\n\n"
        f"One more pin, on the Cathedral, is dropped when the answer ends.\n\n{CREDIT}"
    )
    return reply(text, places=places, dropped=[place("Helsingin tuomiokirkko")])


def _card(kind: str, text: str, **fields: Any) -> list[Cue]:
    return reply(text, before=[(kind, {"attribution": OSM, **fields})])


@_answers("How tall is Hotel Torni?", "torni", "building")
def _building() -> list[Cue]:
    facts = _pick(
        helsinki("facts.json")["buildings"][0], "name", "lat", "lng", "height_m", "num_floors", "address"
    )
    return _card(
        "building_card", f"It is **{facts['height_m']} m** tall, with {facts['num_floors']} floors.", **facts
    )


@_answers("Trees in Esplanadi park", "trees")
def _trees() -> list[Cue]:
    facts = _pick(helsinki("facts.json")["trees"], "name", "lat", "lng", "count", "radius_m")
    return _card(
        "trees_card",
        f"**{facts['count']}** trees are mapped one by one here, so the real number is higher.",
        **facts,
    )


@_answers("Heritage around Senate Square", "heritage", "sites")
def _heritage() -> list[Cue]:
    facts = helsinki("facts.json")["heritage"]
    sites = [
        {**_pick(site, "lat", "lng", "distance_m", "memorial"), "name": site.get("name_en", site["name"])}
        for site in facts["sites"]
    ]
    text = f"There are **{facts['count']}** memorials within {facts['radius_m']} m of the square."
    return _card("heritage_card", text, **_pick(facts, "name", "lat", "lng", "count"), sites=sites)


@_answers("Rail lines near Oodi", "rail", "trains")
def _rail() -> list[Cue]:
    facts = helsinki("transit.json")["rail"]
    lines = [
        {
            **_pick(line, "ref", "colour", "distance_m"),
            "name": line["name"].removeprefix(line["ref"]).strip(" :"),
        }
        for line in facts["lines"]
    ]
    station = _pick(facts["nearest_station"], "name", "lat", "lng", "distance_m")
    text = f"**{len(lines)}** train and metro lines pass within {facts['radius_m']} m of the library."
    return _card(
        "rail_card", text, **_pick(facts, "lat", "lng"), name="Oodi", lines=lines, nearest_station=station
    )


@_answers("Street view of the Cathedral", "street")
def _street_view() -> list[Cue]:
    image = {
        "image_id": "sample-0001",
        "image_lat": 60.16955,
        "image_lng": 24.95225,
        "attribution": SIMULATED,
    }
    text = "A **simulated** image, taken from Senate Square towards the Cathedral."
    return _card("streetview_card", text, lat=60.170378, lng=24.952176, name="Helsinki Cathedral", **image)


def _orbit(degrees: float) -> list[float]:
    """A circular ground track, inclined as the space station's is, that crosses 180°."""
    angle, tilt = math.radians(degrees), math.radians(51.6)
    lng = 172 + math.degrees(math.atan2(math.cos(tilt) * math.sin(angle), math.cos(angle)))
    return [
        round((lng + 180) % 360 - 180, 3),
        round(math.degrees(math.asin(math.sin(tilt) * math.sin(angle))), 3),
    ]


@_answers("Where is the space station?", "space", "iss", "satellite", "satellites")
def _satellite() -> list[Cue]:
    lng, lat = _orbit(6)
    card = {
        "name": "ISS",
        "norad_id": 25544,
        "lat": lat,
        "lng": lng,
        "altitude_km": 418,
        "velocity_kms": 7.66,
    }
    others = [
        {
            "name": f"Sample satellite {n}",
            "norad_id": 99000 + n,
            "lng": _orbit(at)[0],
            "lat": _orbit(at)[1] + drift,
        }
        for n, (at, drift) in enumerate(((-30, 6), (-12, -7), (20, 8), (34, -5)), 1)
    ]
    layer = {"group": "stations", "features": others, "track": [_orbit(at) for at in range(-70, 71, 2)]}
    return reply(
        "In this **simulated** orbit it is over the Pacific, about to cross the 180th meridian.",
        before=[
            ("satellite_card", {**card, "observed_at": "2027-01-01T12:00:00Z", "attribution": SIMULATED})
        ],
        after=[("constellation_layer", {**layer, "attribution": SIMULATED})],
    )


@_answers("What is near the church?", "church")
def _ambiguous() -> list[Cue]:
    return _choices(
        "Which church do you mean?", ["Cafés near the Cathedral", "Cafés near Vanha kirkko"], False
    )
