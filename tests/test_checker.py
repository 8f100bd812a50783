import json
import random
from dataclasses import replace

import pytest

from kaleidr_nb import Recording, check
from kaleidr_nb.trace.checker import SEVERITIES

from .faulty import FAULTY, HELSINKI, PHASE, START, WEATHER, ending, faulty, highlight, walk
from .streams import CAFES, DATA, LINE, OPENING, WALK, action, early, fit, place, recording_of, text

CITIES = {
    "Rome": (41.9, 12.5),
    "Djibouti": (11.6, 43.1),
    "Tokyo": (35.7, 139.7),
    "Lima": (-12, -77),
    "Seattle": (47.6, -122.3),
}
PACIFIC = [[179.9, -17], [-179.9, -17]]
TO_TAMPERE = [[24.94, 60.17], [23.8, 61.5]]
VENDORS = [place(name, source="vendor") for name in "ABCDE"]
CLEAN = {
    "a world tour": [
        *(place(name, *at) for name, at in CITIES.items()),
        ending(fit([-122.3, -12], [139.7, 47.6])),
    ],
    "a city and one far place": [*HELSINKI, place("Dubai", 25.2, 55.3), ending()],
    "a route across 180": [
        walk(primary={"coordinates": PACIFIC, "distance_m": 21_300}, stops=[{"lat": -17, "lng": 180}]),
        place("B", -17, -179.9),
        ending(fit(*PACIFIC)),
    ],
    "a satellite track": [
        *HELSINKI,
        ("constellation_layer", {"group": "g", "features": [], "track": [[0, 0], [60.17, 24.94], *PACIFIC]}),
        ending(),
    ],
    "rounded coordinates": [
        place("A"),
        place("A", 60.17005),
        ending(fit([24.94001, 60.17001]), highlight("A", 60.1701)),
    ],
    "quota mid-stream": [("quota", {"meter": "m", "reset_at": "2027-01-01"}), ending()],
    "an early fit that the end replaces": [early(fit([0.1, 0.1], [50, 70])), *HELSINKI, ending()],
    "a country's pin in its borders": [place("Brazil", -10, -53), ending(fit([-74, -34], [-35, 5]))],
    "a generous margin": [*HELSINKI, ending(fit([24.92, 60.16], [24.96, 60.18], maxZoom=13))],
    "a city's weather in its region": [WEATHER, *HELSINKI, ending(fit([20, 59], [30, 65]))],
    "a walk that ends at the gate": [walk(), place("B", 60.1712, 24.95), ending()],
    "a drive that ends at the airport's edge": [walk(TO_TAMPERE), place("B", 61.52, 23.8), ending()],
    "a tram that stops short": [walk(transit={"operator": "HSL"}), place("B", 60.176, 24.95), ending()],
    "a connector to the door": [
        walk(connectors=[[[24.97, 60.17], LINE[1]]]),
        place("B", 60.17, 24.97),
        ending(),
    ],
    "a stop between two far points": [walk(TO_TAMPERE, stops=[{"lat": 60.835, "lng": 24.37}]), ending()],
    "a highlight of something with no pin": [ending(highlight("Elsewhere", 60.2))],
    "a card just before the prose": [WEATHER, text("a"), ending()],
    "late places and routes": [text("a"), *VENDORS, ("route_clear", {}), walk(to="Z"), ending()],
}


def found(*frames, opening=OPENING):
    return [(f.code, f.index) for f in check(recording_of(*frames, opening=opening)).findings]


def message(*frames):
    (finding,) = check(recording_of(*frames)).findings
    return finding.message


@pytest.mark.parametrize("code", SEVERITIES)
def test_each_code_is_reported_alone_at_its_event_and_place(code):
    _, index, points = FAULTY[code]
    (finding,) = check(faulty(code)).findings
    assert (finding.code, finding.index) == (code, index)
    assert [pointer.point for pointer in finding.pointers] == [pytest.approx(point) for point in points]


@pytest.mark.parametrize("name", CLEAN)
def test_no_false_alarm(name):
    assert found(*CLEAN[name]) == []


@pytest.mark.parametrize(
    ("frames", "expected"),
    [
        ([START, text("a"), PHASE, ending()], [("out-of-order", 2)]),
        ([WEATHER, *OPENING, ending()], [("out-of-order", 1)]),
        ([*OPENING, text("a"), PHASE, ending()], [("unusual-order", 3)]),
        ([*OPENING, text("a"), START, ending()], [("unusual-order", 3)]),
        ([*VENDORS, *OPENING, ending()], [("unusual-order", 3)]),
        ([*VENDORS[:3], VENDORS[0], *OPENING, ending()], []),
        ([VENDORS[0], START, ending()], [("missing-event", 1)]),
        ([PHASE, ending()], [("missing-event", 1)]),
        ([PHASE, text("a"), ending()], [("out-of-order", 1)]),
        ([PHASE, ("error", {"message": "No."})], []),
        ([*OPENING, ("error", {})], [("missing-field", 2)]),
        ([*OPENING, ("end", {})], [("missing-field", 2), ("omitted-field", 2)]),
        ([*OPENING, walk(primary={}), ending()], [("missing-field", 2)]),
        ([*OPENING, ("trees_card", {"count": 1, "radius_m": 5}), ending()], [("missing-field", 2)]),
        ([*OPENING, ending(full_text=[])], [("bad-payload", 2)]),
        ([*OPENING, ending(), ("end", {})], [("after-terminal", 3)]),
        (
            [("start", {"poi_type": "x"}), ("address", {"address": "a", "source": "s"}), ending()],
            [("unusual-order", 1)],
        ),
    ],
)
def test_order_and_required_fields(frames, expected):
    assert found(*frames, opening=[]) == expected


def test_a_terse_stream_is_ok():
    assert check(recording_of(("phase", {}), ("start", {}), text("a"), ("end", {}), opening=[])).ok


@pytest.mark.parametrize(
    ("frames", "said"),
    [
        ([place("B", 60.17, 24.97), walk()], "route “Start → B” ends 1.1 km from its destination, “B”"),
        ([place("Start", 60.18), walk()], "starts 1.1 km from its origin, “Start”"),
        ([walk(destination={"label": "B", "lat": 60.18, "lng": 24.95})], "ends 1.1 km from its destination"),
        ([walk(stops=[{"name": "S", "lat": 60.18, "lng": 24.945}])], "passes 1.1 km from its stop “S”"),
        (
            [place("B", 60.17, 24.95), walk(alternatives=[{"coordinates": [LINE[0], [24.94, 60.18]]}])],
            "an alternative of route “Start → B” ends 1.2 km",
        ),
        (
            [place("B", 60.17, 24.97), walk(connectors=[[[24.97, 60.17], [24.9699, 60.17]]])],
            "ends 1.1 km from its destination",
        ),
    ],
)
def test_a_route_that_misses_a_place(frames, said):
    assert said in message(*frames, ending())


def test_a_route_that_end_cuts_short_is_blamed_there():
    cut = action("map.showRoute", id="r", coordinates=[LINE[0], [24.942, 60.17]])
    whole = walk(destination={"label": "B", "lat": 60.17, "lng": 24.95})
    assert found(whole, ending(cut)) == [("route-misses-place", 3)]


def test_a_camera_kept_wide_by_its_zoom_or_round_one_building():
    assert "its `maxZoom` of 5" in message(*HELSINKI, ending(fit(LINE[0], [24.94, 60.172], maxZoom=5)))
    assert "is at one spot" in message(place("A", address="Kaivokatu 2"), ending(fit([20, 59], [30, 65])))


def test_a_highlight_sent_before_its_pin_is_blamed_at_the_pin():
    assert found(early(highlight("A", 60.18)), place("A"), ending()) == [("stray-highlight", 3)]


def test_a_swap_is_found_among_towns_and_in_a_fit():
    towns = [
        place("Helsinki"),
        place("Tampere", 61.5, 23.8),
        place("Turku", 60.45, 22.3),
        place("Oulu", 25.5, 65),
    ]
    assert found(*towns, ending()) == [("swapped-coordinates", 5)]
    assert found(place("A"), early(fit([60.17, 24.94])), ending()) == [("swapped-coordinates", 3)]


def test_of_two_places_that_disagree_both_are_named():
    swap = check(DATA / "captures/first-of-two-swapped.sse").findings[0]
    assert "either place “Ateneum” (lat 24.944071, lng 60.170024) or place “Kiasma”" in swap.message
    assert (swap.index, len(swap.pointers)) == (5, 2)


def test_a_swap_hides_its_own_consequences_and_no_other_fault():
    frames = [*HELSINKI, place("X", 24.94, 60.17), ending(highlight("X", 60.17))]
    assert found(*frames) == [("swapped-coordinates", 5)]
    assert found(*frames[:-1], ending(highlight("A", 60.18))) == [
        ("swapped-coordinates", 5),
        ("stray-highlight", 6),
    ]


def test_a_pin_outside_an_early_fit_is_blamed_once_it_exists():
    outside = check(DATA / "captures/outside-early-fit.sse").findings[0]
    assert (outside.code, outside.index) == ("outside-bounds", 8)


def test_findings_name_their_question():
    long = faulty("null-island").captures[0]
    long.question = "Where\n" + "x" * 200
    first, second = check(Recording([faulty("no-terminal").captures[0], long])).findings
    assert (first.question, second.question) == ("Show no-terminal", long.question)
    assert first.message.startswith("Stream 0, “Show no-terminal”, event 2 (text): no `end`")
    assert second.message.startswith(f"Stream 1, “Where {'x' * 73}…”, event 3")


def test_a_refused_turn_is_blamed_and_not_the_next(sandbox, m):
    for sandbox.fault, question in ((None, CAFES), (403, "Refused"), (None, WALK)):
        m.submit(question).result(20)
    (finding,) = check(m.recording).findings
    assert (finding.turn, finding.question) == (1, "Refused")


def test_a_stream_that_the_user_stopped_is_no_error(client):
    with client.stream(CAFES) as stream:
        next(stream)
    assert check(stream.answer).findings == []


def jittered(value, rng):
    """Every coordinate moved by up to about 3 m."""
    if isinstance(value, dict):
        return {
            k: v + rng.uniform(-3e-5, 3e-5) if k in ("lat", "lng") else jittered(v, rng)
            for k, v in value.items()
        }
    if isinstance(value, list) and len(value) == 2 and all(isinstance(item, float) for item in value):
        return [item + rng.uniform(-3e-6, 3e-6) for item in value]
    return [jittered(item, rng) for item in value] if isinstance(value, list) else value


def test_metres_of_noise_raise_no_alarm_in_any_sample(client):
    rng = random.Random(1)
    captures = [
        replace(
            capture, frames=[(n, json.dumps(jittered(json.loads(d), rng)), t) for n, d, t in capture.frames]
        )
        for capture in [client.ask(question).capture for question in client.samples] * 3
    ]
    assert check(Recording(captures, batch=True)).findings == []
