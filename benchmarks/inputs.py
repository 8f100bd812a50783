"""Seeded inputs."""

import random

from tests.streams import OPENING, action, end, route, spot, text

WORDS = [
    "the",
    "a",
    "tram",
    "harbour",
    "museum",
    "opens",
    "near",
    "quiet",
    "square",
    "with",
    "view",
    "of",
    "old",
    "market",
    "and",
    "coffee",
    "by",
    "north",
    "station",
]


def words(count, seed=1):
    pick = random.Random(seed).choice
    return [f"{pick(WORDS)} " for _ in range(count)]


FORMS = (
    "prose",
    "paragraph",
    "list",
    "nested list",
    "quote",
    "table",
    "fence",
    "CJK",
    "place links",
    "unclosed emphasis",
)


def tokens(count, form="prose"):
    """`count` tokens in one of the shapes that answers come in."""
    plain = words(count)
    every = {
        "prose": {7: "**bold** ", 60: "stop.\n\n", 240: "\n\n## Next\n\n"},
        "paragraph": {15: "**bold** ", 40: "[[Place 1]]. "},
        "list": {8: "\n- "},
        "table": {2: "| ", 8: "|\n| "},
        "fence": {8: "\n"},
        "quote": {15: "**bold** ", 20: "\n> "},
        "nested list": {8: "\n   - ", 40: "\n     - "},
        "place links": {1: "**[[Place 1]]**, "},
        "unclosed emphasis": {},
    }.get(form)
    if every is None:
        return ["東京都庁の展望室"[n % 7 :][:2] for n in range(count)]
    opening = {
        "paragraph": "## Heading\n\n",
        "list": "- ",
        "table": "| a | b | c | d |\n| - | - | - | - |\n| ",
        "fence": "```\n",
        "quote": "> ",
        "nested list": "1. ",
        "unclosed emphasis": "*",
    }.get(form, "")
    marks = [
        next((every[step] for step in reversed(every) if n % step == 0), None) for n in range(1, count + 1)
    ]
    return [opening + plain[0], *(mark or word for mark, word in zip(marks[1:], plain[1:], strict=True))]


def points(count, seed=2):
    between = random.Random(seed).uniform
    return [(round(between(60.164, 60.179), 6), round(between(24.935, 24.953), 6)) for _ in range(count)]


def prose_stream(count, form="prose"):
    written = tokens(count, form)
    return [*OPENING, *map(text, written), end(full_text="".join(written), total_tokens=count)]


def place_stream(count):
    spots = [
        spot(f"Place {n}", *at, category="cafe", address=f"Street {n}") for n, at in enumerate(points(count))
    ]
    return [*OPENING, *(("place", place) for place in spots), end(full_text="Found.", places=spots)]


def vehicle_stream(count):
    fleet = [
        {"id": f"v{n}", "line": str(n % 90), "lat": lat, "lng": lng}
        for n, (lat, lng) in enumerate(points(count))
    ]
    layer = {"operator": "Sample", "vehicles": fleet, "attribution": "Simulated"}
    return [*OPENING, ("vehicles_layer", layer), 0.01, end(full_text="Found.", vehicles_layer=layer)]


def route_stream(count):
    wobble = random.Random(3).uniform
    line = [
        [round(24.935 + 0.018 * n / count, 6), round(60.164 + 0.015 * n / count + wobble(0, 2e-5), 6)]
        for n in range(count)
    ]
    return [
        *OPENING,
        route(line=line),
        0.01,
        end(full_text="Go.", actions=[action("map.showRoute", id="r", coordinates=line)]),
    ]
