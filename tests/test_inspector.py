import pytest
from hypothesis import given
from hypothesis import strategies as st

from kaleidr_nb import Inspector, Recording, check, errors
from kaleidr_nb.answers.reader import Reader
from kaleidr_nb.trace.timeline import Timeline

from . import screen
from .faulty import FAULTY, every_fault
from .streams import (
    CAFES,
    DATA,
    LINE,
    ROOT,
    WALK,
    early,
    end,
    eventually,
    fit,
    place,
    recording_of,
    text,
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
            sorted((p.title, screen.look(p)["words"]) for p in screen.pins(inspector).values()),
            len(screen.dots(inspector)),
            (inspector.map.center, inspector.map.zoom),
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
    assert "unknown, ignored" in explained(6)
    assert screen.lines(inspector) == []
    inspector.close()


def test_play_runs_to_the_end(m):
    answer = m.ask(WALK)
    inspector = m.inspect()
    assert "First text: 0." in inspector._scrubber.cursor["timing"]
    inspector.seek(1)
    inspector.play(speed=10)
    eventually(lambda: not inspector._scrubber.cursor["speed"])
    assert inspector.answer == answer
    inspector.close()


@pytest.fixture
def inspect():
    made = []
    yield lambda recording: made.append(Inspector(recording, basemap=None)) or made[-1]
    for inspector in made:
        inspector.close()


def framed(inspector, point):
    (south, west), (north, east) = screen.companion(inspector).framing["bounds"]
    return south <= point.lat <= north and west - 1e-9 <= point.lng <= east + 1e-9


@pytest.mark.parametrize("code", FAULTY)
def test_a_finding_is_framed_and_pointed_at_until_the_next_step(code, inspect):
    inspector = inspect(every_fault())
    (finding,) = [finding for finding in inspector.report.findings if finding.code == code]
    inspector.point_at(finding)
    labels = {pointer.label for pointer in finding.pointers}
    assert inspector.answer.question == f"Show {code}"
    assert f'aria-current="true"><b>{code}</b>' in inspector._scrubber.cursor["detail"]
    assert labels <= set(screen.pins(inspector))
    assert [pointer for pointer in finding.pointers if not framed(inspector, pointer)] == []
    inspector.seek(inspector.position)
    assert labels.isdisjoint(screen.pins(inspector))


def test_a_finding_of_another_recording_is_refused(inspect):
    with pytest.raises(errors.UsageError, match="not a finding of this recording"):
        inspect(recording_of(end())).point_at(check(every_fault()).findings[0])


def test_a_refused_turn_between_two_others_can_be_shown(sandbox, m, inspect):
    for sandbox.fault, question in ((None, CAFES), (403, "Refused"), (None, WALK)):
        m.submit(question).result(20)
    inspector = inspect(m.recording)
    inspector.point_at(inspector.report.findings[0])
    assert (inspector.answer.question, inspector.answer.status) == ("Refused", "failed")
    inspector.select(0)
    inspector.play(speed=1000)
    eventually(lambda: not inspector._scrubber.cursor["speed"])
    assert inspector.answer == m.answers[-1]


def test_a_last_turn_that_draws_nothing_keeps_the_camera_of_the_one_before(inspect):
    captures = [recording_of(*frames, end()).captures[0] for frames in ([place("A")], [text("Bye")])]
    assert inspect(Recording(captures)).map.center == pytest.approx([60.17, 24.94])


def test_a_stream_is_picked_by_its_question(client, inspect):
    batch = client.ask_many([CAFES, WALK, "Cafés near Kiasma"])
    inspector = inspect(batch)
    for wanted, turn in ((CAFES, 0), ("walk from", 1), (-1, 2)):
        inspector.select(wanted)
        assert inspector.answer == batch[turn]
        assert set(screen.pins(inspector)) == {place.name for place in batch[turn].places}


@pytest.mark.parametrize(
    ("wanted", "cause"),
    [("unknown-", "3 questions match.*“Show unknown-place”"), ("Paris", "No question"), (99, "no stream 99")],
)
def test_a_question_that_picks_no_one_stream_is_refused(wanted, cause, inspect):
    with pytest.raises(errors.UsageError, match=cause):
        inspect(every_fault()).select(wanted)


def test_the_filter_searches_payloads(inspect):
    escaped = b'event: place\ndata: {"name": "A", "address": "P\\u00e4iv\\u00e4katu"}\n\n'
    inspector = inspect(recording_of(text("a"), escaped, end()))
    screen.click(inspector, "search", "PÄIVÄ")
    assert inspector._scrubber.matches["events"] == [3]


@pytest.mark.parametrize(("length", "needs_a_click"), [(100_000, False), (300_000, True)])
def test_a_long_payload_can_be_read_to_its_end(length, needs_a_click, inspect):
    inspector = inspect(recording_of(end(notes="x" * length + "the tail")))
    assert ("the tail" not in inspector._scrubber.cursor["detail"]) == needs_a_click
    screen.click(inspector, "whole")
    assert "the tail" in inspector._scrubber.cursor["detail"]


def test_the_picture_is_of_the_state_on_show(inspect):
    inspector = inspect(ROOT / "notebooks/faulty_capture.sse")
    inspector.point_at(inspector.report.findings[0])
    svg = inspector.to_image(format="svg").data.decode()
    assert "Lat and lng swapped" in svg
    assert "Päivälehden" not in svg


def test_the_plain_output_has_the_findings_and_a_picture(inspect):
    html = inspect(ROOT / "notebooks/faulty_capture.sse")._display_().data
    assert "<b>warning swapped-coordinates</b>: Event 19 (place)" in html
    assert "<img" in html
