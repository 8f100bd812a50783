"""For each of the checker's codes, a recording with that fault alone."""

from kaleidr_nb import Recording
from kaleidr_nb.answers.bodies import unreadable
from kaleidr_nb.errors import RecordingError

from .streams import LINE, OPENING, OSM, action, early, end, fit, place, recording_of, route, text

PHASE, START = OPENING
HELSINKI = [place(name, 60.17 + n / 1000) for n, name in enumerate("ABC")]
WEATHER = (
    "weather_card",
    {"lat": 60.17, "lng": 24.94, "name": "H", "temp_c": 0, "temp_f": 32, "conditions": "Fog"},
)


def ending(*actions, **fields):
    return end(actions=list(actions), **fields)


def walk(line=LINE, to="B", **fields):
    """A `route` event with every required field."""
    required = {"schema_version": 1, "profile": "walking", "alternatives": [], "comparison": []}
    ends = {"origin": {"label": "Start"}, "destination": {"label": to}}
    return route(line=line, **{**required, **ends, "attribution": OSM, **fields})


def highlight(name, lat, lng=24.94):
    return action("places.highlight", places=[{"name": name, "lat": lat, "lng": lng}])


# The frames, the index of the event to blame, and the [lng, lat] of each pointer.
FAULTY = {
    "unreadable-stream": ([], 0, []),
    "no-terminal": ([*OPENING, text("a")], 2, []),
    "after-terminal": ([*OPENING, ending(), place("A")], 3, [LINE[0]]),
    "missing-event": ([START, text("a"), ending()], 0, []),
    "out-of-order": ([place("A"), *OPENING, ending()], 0, [LINE[0]]),
    "bad-payload": ([*OPENING, place("A", address=[]), ending()], 2, [LINE[0]]),
    "bad-coordinates": ([*OPENING, walk([*LINE, [24, 95]]), ending()], 2, [LINE[1]]),
    "missing-attribution": ([*OPENING, walk(attribution=None), ending()], 2, [LINE[1]]),
    "missing-field": ([*OPENING, ending(full_text=None)], 2, []),
    "unusual-order": ([*OPENING, text("a"), WEATHER, ending()], 3, [LINE[0]]),
    "moved-place": ([*OPENING, place("A"), place("A", 60.175), ending()], 3, [[24.94, 60.175], LINE[0]]),
    "unknown-place": ([*OPENING, ending(dropped_places=["A"])], 2, []),
    "unlinked-marker": ([*OPENING, text("[[A]]"), ending()], 3, []),
    "swapped-coordinates": ([*OPENING, *HELSINKI, place("X", 24.94, 60.17), ending()], 5, [[60.17, 24.94]]),
    "null-island": ([*OPENING, place("A"), place("X", 0, 0), ending()], 3, [[0, 0]]),
    "outside-bounds": (
        [*OPENING, *HELSINKI[:2], place("X", 60.3), ending(fit(LINE[0], [24.95, 60.171]))],
        5,
        [[24.94, 60.3]],
    ),
    "wide-camera": ([*OPENING, *HELSINKI, ending(fit([20, 59], [30, 65]))], 5, [[24.94, 60.171]]),
    "stray-highlight": ([*OPENING, place("A"), ending(highlight("A", 60.18))], 3, [[24.94, 60.18], LINE[0]]),
    "route-misses-place": (
        [*OPENING, walk(), place("B", 60.17, 24.97), ending()],
        3,
        [LINE[1], [24.97, 60.17]],
    ),
    "distance-mismatch": (
        [*OPENING, walk(primary={"coordinates": LINE, "distance_m": 900}), ending()],
        2,
        [LINE[1]],
    ),
    "omitted-field": ([*OPENING, ending(response_time=None)], 2, []),
    "early-event": ([PHASE, place("A"), START, ending()], 1, [LINE[0]]),
    "unknown-event": ([*OPENING, ("debug", {}), ending()], 2, []),
    "unknown-action": ([*OPENING, early(action("map.spin")), ending()], 2, []),
}


def faulty(code):
    frames = FAULTY[code][0]
    lost = unreadable(RecordingError("The entry has no response body."))
    recording = recording_of(*frames, opening=[]) if frames else Recording([lost])
    recording.captures[0].question = f"Show {code}"
    return recording


def every_fault():
    return Recording([faulty(code).captures[0] for code in FAULTY], batch=True)
