import pytest
from hypothesis import given
from hypothesis import strategies as st

from kaleidr_nb import Inspector
from kaleidr_nb.answers.reader import Reader
from kaleidr_nb.trace.timeline import Timeline

from . import screen
from .streams import (
    DATA,
    LINE,
    WALK,
    early,
    end,
    eventually,
    fit,
    place,
    recording_of,
)
from .test_fold import actions, frames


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
