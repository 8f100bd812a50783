import pytest
from hypothesis import given
from hypothesis import strategies as st

from kaleidr_nb import Inspector, check, compare, errors
from kaleidr_nb.answers.reader import Reader
from kaleidr_nb.trace.checker import SEVERITIES
from kaleidr_nb.trace.timeline import Timeline

from . import screen
from .streams import (
    CAFES,
    DATA,
    LINE,
    OPENING,
    WALK,
    action,
    answer_of,
    early,
    end,
    eventually,
    fit,
    place,
    recording_of,
    route,
    spot,
    text,
)
from .test_fold import actions, frames

HELSINKI = [place(name, 60.17 + n / 1000) for n, name in enumerate("ABC")]
CITIES = {
    "Rome": (41.9, 12.5),
    "Djibouti": (11.6, 43.1),
    "Tokyo": (35.7, 139.7),
    "Lima": (-12, -77),
    "Seattle": (47.6, -122.3),
}
FAULTY = {
    "no-terminal": ([*OPENING, text("a")], 2),
    "after-terminal": ([*OPENING, end(), text("a")], 3),
    "out-of-order": ([place("A"), *OPENING, end()], 0),
    "bad-payload": ([*OPENING, place("A", address=[]), end()], 2),
    "bad-coordinates": ([*OPENING, route(line=[*LINE, [24, 95]]), end()], 2),
    "missing-attribution": ([*OPENING, route(attribution=None), end()], 2),
    "moved-place": ([*OPENING, place("A"), place("A", 60.1702), end()], 3),
    "unknown-place": ([*OPENING, end(dropped_places=["A"])], 2),
    "unlinked-marker": ([*OPENING, text("[[A]]"), end()], 3),
    "swapped-coordinates": ([*OPENING, place("X", 24.94, 60.17), *HELSINKI, end()], 2),
    "null-island": ([*OPENING, place("A", 0, 0), end()], 2),
    "outside-bounds": ([*OPENING, *HELSINKI, end(actions=[fit([24.94, 60.17], [24.95, 60.171])])], 5),
    "distance-mismatch": ([*OPENING, route(primary={"coordinates": LINE, "distance_m": 900}), end()], 2),
    "unknown-event": ([*OPENING, ("debug", {}), end()], 2),
    "unknown-action": ([*OPENING, early(action("map.spin")), end()], 2),
}
PACIFIC = [[179.9, -17], [-179.9, -17]]
CLEAN = {
    "a world tour": [
        *(place(name, *at) for name, at in CITIES.items()),
        end(actions=[fit([-122.3, -12], [139.7, 47.6])]),
    ],
    "a city and one far place": [*HELSINKI, place("Dubai", 25.2, 55.3), end()],
    "a route across 180": [
        route(primary={"coordinates": PACIFIC, "distance_m": 21_300}),
        end(actions=[fit(*PACIFIC)]),
    ],
    "a satellite track": [
        *HELSINKI,
        ("constellation_layer", {"track": [[0, 0], [60.17, 24.94], *PACIFIC]}),
        end(),
    ],
    "rounded coordinates": [place("A"), place("A", 60.17005), end(actions=[fit([24.94001, 60.17001])])],
    "quota mid-stream": [("quota", {}), end(), ("quota", {})],
    "an early fit that the end replaces": [early(fit(LINE[0])), *HELSINKI, end(actions=[])],
}


@pytest.mark.parametrize("code", SEVERITIES)
def test_each_code_is_reported_alone_at_its_event(code):
    stream, index = FAULTY[code]
    (finding,) = check(recording_of(*stream, opening=[])).findings
    assert (finding.code, finding.index) == (code, index) and finding.message.startswith(f"Event {index} (")


@pytest.mark.parametrize("name", CLEAN)
def test_no_false_alarm(name):
    assert check(recording_of(*CLEAN[name])).findings == []


def test_a_swap_is_found_among_towns_and_in_a_fit():
    towns = [
        place("Helsinki"),
        place("Tampere", 61.5, 23.8),
        place("Turku", 60.45, 22.3),
        place("Oulu", 25.5, 65),
    ]
    for stream in (towns, [place("A"), early(fit([60.17, 24.94]))]):
        assert [f.code for f in check(recording_of(*stream, end(actions=[]))).findings] == [
            "swapped-coordinates"
        ]


def test_a_stream_that_the_user_stopped_is_no_error(client):
    with client.stream(CAFES) as stream:
        next(stream)
    assert check(stream.answer).findings == []


@given(frames, actions, st.lists(st.integers(0, 43), max_size=6))
def test_seeking_from_anywhere_equals_playing_the_first_n(stream, final, positions):
    capture = recording_of(*stream, end(actions=final, dropped_places=["A"])).captures[0]
    timeline = Timeline(capture)
    for position in positions:
        reader = Reader(capture.emptied())
        for frame in capture.frames[:position]:
            reader.read(frame)
        assert timeline.after(position) == reader.answer


@pytest.fixture(scope="module")
def conversation():
    def picture(inspector):
        return (
            screen.html(inspector),
            sorted((p.title, p.icon.html) for p in screen.pins(inspector).values()),
            len(screen.dots(inspector)),
        )

    inspector = Inspector(DATA / "recording-v1.jsonl")
    played = [inspector.seek(position) or picture(inspector) for position in range(inspector.length + 1)]
    yield inspector, picture, played
    inspector.close()


@given(st.data())
def test_the_widget_shows_the_same_however_it_got_there(conversation, data):
    inspector, picture, played = conversation
    position = data.draw(st.integers(0, inspector.length))
    inspector.seek(position)
    assert picture(inspector) == played[position]


def test_the_selected_event_is_explained_and_marked():
    stream = [
        place("A"),
        place("A", 60.1743),
        early(fit(*LINE, [24.95, 60.18])),
        ("new", {}),
        end(actions=[]),
    ]
    inspector = Inspector(recording_of(*stream))

    def explained(position):
        inspector.seek(position)
        return inspector._scrubber.cursor["detail"]

    assert "pin added" in explained(3)
    assert "the first ones are 478 m away" in explained(4)
    assert screen.pins(inspector)["Rejected move"].location == [60.1743, 24.94]
    assert "superseded by end" in explained(5)
    assert (60.18, 24.95) in screen.lines(inspector)[0].locations
    assert "unknown, ignored" in explained(6) and screen.lines(inspector) == []
    inspector.close()


def test_play_runs_to_the_end(m):
    answer = m.ask(WALK)
    inspector = m.inspect()
    assert "First text: 0." in inspector._scrubber.cursor["timing"]
    inspector.seek(1)
    inspector.play(speed=10)
    eventually(lambda: not inspector._scrubber.cursor["playing"])
    assert inspector.answer == answer
    inspector.close()


def test_compare_as_data_and_as_an_overlay():
    a = answer_of(
        route("x"), route("same", [[1, 1], [2, 2]]), end(places=[spot("Same"), spot("Gone"), spot("Moved")])
    )
    b = answer_of(
        route("x", LINE[::-1]),
        route("renamed", [[1, 1], [2, 2]]),
        end(places=[spot("Same"), spot("New"), spot("Moved", 60.171)], actions=[fit(*LINE)]),
    )
    difference = compare(a, b.recording)
    assert [[p.name for p in places] for places in (difference.added, difference.removed)] == [
        ["New"],
        ["Gone"],
    ]
    assert [(move.name, round(move.distance_m)) for move in difference.moved] == [("Moved", 111)]
    assert [change.change for change in difference.routes] == ["changed"] and difference.camera_changed
    overlay = difference.show()
    assert "Moved, 111 m" in screen.words(overlay) and set(screen.pins(overlay)) == {
        "Same",
        "Gone",
        "New",
        "Moved",
    }
    overlay.close()
    assert compare(a, a).changes == []
    with pytest.raises(errors.RecordingError, match="Pick one"):
        compare(a, DATA / "recording-v1.jsonl")
