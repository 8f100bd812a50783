"""Made-up runs of many questions, with noise in every coordinate and regressions that can be planted."""

import math
import random

from kaleidr_nb import Batch

from .streams import OSM, action, answer_of, end, fit, spot, text

NOISE_M = 4  # at most, for each point of each run
TOLERANCE_M = 10


def shifted(point, north_m=0, east_m=0):
    lng, lat = point
    return [lng + east_m / 111_195 / math.cos(math.radians(lat)), lat + north_m / 111_195]


def at(point):
    return {"lng": point[0], "lat": point[1]}


def plan(number):
    """What the answer to question `number` holds, in a form that is easy to spoil."""
    chance = random.Random(number)
    centre = [24.9443, 60.1705]
    points = [shifted(centre, chance.uniform(-400, 400), chance.uniform(-500, 500)) for _ in range(8)]
    start, stop = points[0], points[1]

    def line(bulge_m):
        return [
            shifted(
                [a + (b - a) * n / 20 for a, b in zip(start, stop, strict=True)],
                *[bulge_m * math.sin(math.pi * n / 20)] * 2,
            )
            for n in range(21)
        ]

    return {
        "places": {f"Café {letter}": point for letter, point in zip("ABCDE", points, strict=False)},
        "address": "Kaivokatu 2",
        "highlight": "Café C",
        "line": line(40),
        "alternatives": [line(-150), line(220)],
        "stops": [("First", start), ("Last", stop)],
        "profile": "walking",
        "duration_s": 600,
        "credit": OSM,
        "card": {"point": points[5], "temp_c": -4},
        "vehicles": {"tram 1": points[6], "tram 2": points[7]},
        "box": [shifted(centre, -550, -650), shifted(centre, 550, 650)],
        "max_zoom": 17,
        "fails": False,
    }


def answer_to(number, parts, chance):
    """The plan as a stream, with fresh noise, ids, order and prose."""

    def noisy(point):
        turn, reach = chance.uniform(0, math.tau), chance.uniform(0, NOISE_M)
        return shifted(point, reach * math.sin(turn), reach * math.cos(turn))

    def way(line, seconds):
        return {
            "coordinates": list(map(noisy, line)),
            "distance_m": 800 + chance.uniform(-4, 4),
            "duration_s": seconds,
        }

    located = {name: noisy(point) for name, point in parts["places"].items()}
    places = [spot(name, point[1], point[0], address=parts["address"]) for name, point in located.items()]
    frames = [text(f"Wording {chance.random()}")]
    if parts["line"]:
        alternatives = [way(line, 900) for line in parts["alternatives"]]
        route = {
            "id": f"route-{chance.random()}",
            "profile": parts["profile"],
            "origin": {"label": "Café A"},
            "destination": {"label": "Café B"},
            "primary": way(parts["line"], parts["duration_s"]),
            "alternatives": chance.sample(alternatives, len(alternatives)),
            "stops": [{"name": name, **at(noisy(point))} for name, point in parts["stops"]],
            "attribution": parts["credit"],
        }
        frames.append(("route", route))
    if card := parts["card"]:
        frames.append(("weather_card", {**at(noisy(card["point"])), "temp_c": card["temp_c"]}))
    if parts["vehicles"]:
        vehicles = [
            {"id": name, "line": "4", **at(noisy(point))} for name, point in parts["vehicles"].items()
        ]
        frames.append(("vehicles_layer", {"vehicles": chance.sample(vehicles, len(vehicles))}))
    lit = [{"name": name, **at(located[name])} for name in [parts["highlight"]] if name]
    actions = [
        fit(*map(noisy, parts["box"]), maxZoom=parts["max_zoom"]),
        action("places.highlight", places=lit),
    ]
    ending = end(
        places=chance.sample(places, len(places)), actions=actions, total_tokens=chance.randrange(99)
    )
    answer = answer_of(*frames, ("error", {"message": "Stalled."}) if parts["fails"] else ending)
    answer.capture.question = f"Question {number}"
    return answer


def _moved(named, name, metres):
    return {**named, name: shifted(named[name], metres)}


def _with_detour(line):
    (west, south), (east, north) = line[0], line[-1]
    aside = math.atan2(north - south, (east - west) / 2) + math.pi / 2
    return [*line[:10], shifted(line[10], 150 * math.sin(aside), 150 * math.cos(aside)), *line[11:]]


def _without(named, name):
    return {key: value for key, value in named.items() if key != name}


# What each regression does to a plan, and the one kind of change that it must give.
REGRESSIONS = {
    "a pin moves": (lambda p: {"places": _moved(p["places"], "Café D", 120)}, "moved place"),
    "a pin moves a little": (lambda p: {"places": _moved(p["places"], "Café C", 20)}, "moved place"),
    "a pin is swapped": (
        lambda p: {"places": {**p["places"], "Café E": p["places"]["Café E"][::-1]}},
        "moved place",
    ),
    "a place goes": (lambda p: {"places": _without(p["places"], "Café E")}, "removed place"),
    "a place comes": (lambda p: {"places": {**p["places"], "Bar F": [24.946, 60.171]}}, "added place"),
    "a place is renamed": (
        lambda p: {"places": {**_without(p["places"], "Café E"), "Bar E": p["places"]["Café E"]}},
        "renamed place",
    ),
    "an address changes": (lambda p: {"address": "Elsewhere 1"}, "changed place"),
    "the highlight goes": (lambda p: {"highlight": None}, "removed highlight"),
    "the route goes": (lambda p: {"line": None}, "removed route"),
    "the route detours": (
        lambda p: {"line": _with_detour(p["line"])},
        "moved route",
    ),
    "the route is reversed": (lambda p: {"line": p["line"][::-1]}, "moved route"),
    "the route is for cars": (lambda p: {"profile": "driving"}, "changed route"),
    "the route takes longer": (lambda p: {"duration_s": 780}, "changed route"),
    "an alternative goes": (lambda p: {"alternatives": p["alternatives"][:1]}, "removed alternative"),
    "an alternative moves": (
        lambda p: {"alternatives": [p["alternatives"][0], [shifted(x, 60) for x in p["alternatives"][1]]]},
        "moved alternative",
    ),
    "a stop goes": (lambda p: {"stops": p["stops"][:1]}, "removed stop"),
    "a stop moves": (lambda p: {"stops": list(_moved(dict(p["stops"]), "Last", 90).items())}, "moved stop"),
    "the credit goes": (lambda p: {"credit": None}, "removed credit"),
    "the card goes": (lambda p: {"card": None}, "removed card"),
    "the card's value changes": (lambda p: {"card": {**p["card"], "temp_c": 25}}, "changed card"),
    "the card moves": (lambda p: {"card": _moved(p["card"], "point", 200)}, "moved card"),
    "the layer goes": (lambda p: {"vehicles": None}, "removed layer"),
    "a vehicle moves": (lambda p: {"vehicles": _moved(p["vehicles"], "tram 2", 150)}, "moved layer"),
    "the camera moves": (lambda p: {"box": [shifted(corner, 0, 600) for corner in p["box"]]}, "moved camera"),
    "the camera stays far out": (lambda p: {"max_zoom": 12}, "changed camera"),
    "the stream fails": (lambda p: {"fails": True}, "changed status"),
}


def run(count, seed, planted=None):
    """`count` answers in an order of their own. `planted` gives a regression's name by question number."""
    chance, answers = random.Random(seed), []
    for number in range(count):
        parts = plan(number)
        if planted and number in planted:
            parts |= REGRESSIONS[planted[number]][0](parts)
        answers.append(answer_to(number, parts, chance))
    return Batch(chance.sample(answers, count))
