import json
from itertools import pairwise

from hypothesis import given
from hypothesis import strategies as st

from kaleidr_nb.client.credentials import KeyAuth
from kaleidr_nb.protocol.fold import Fold
from kaleidr_nb.protocol.leads import Leads
from kaleidr_nb.protocol.redaction import prose_in

KEY = "key-0a1b2c3d"
LEAD = ("Sol de Prueba", "sol@example.invalid", "555 0100")
SECRETS = [KEY, *LEAD, "Sol", "Prueba", "+555-01-00"]
INNOCENT = ["k", "key-0a", "Solar", "ParaSol", "sol", "de", "555", "15550199", "東京", "."]
PLACE = ("place", '{"name": "A"}', 0)


def text(words):
    return "", json.dumps({"text": words}), 0


@st.composite
def streams(draw, words):
    """A text, and frames that spell it with other events between them."""
    whole = " ".join(draw(st.lists(st.sampled_from(words), max_size=8)))
    cuts = [0, *sorted(draw(st.lists(st.integers(0, len(whole)), max_size=20))), len(whole)]
    pieces = [[text(whole[start:stop]), *[PLACE] * draw(st.booleans())] for start, stop in pairwise(cuts)]
    return whole, [frame for piece in pieces for frame in piece]


def key_filter():
    return KeyAuth(KEY, "X-Api-Key").prose_filter(Fold.is_terminal)


def without_key(frames):
    holder = key_filter()
    return [*(passed for frame in frames for passed in holder.frames([frame])), *holder.flush()]


def leads():
    known = Leads()
    known.add(*LEAD)
    return known


def prose(frames):
    return "".join(prose_in(frame) or "" for frame in frames)


@given(streams(SECRETS + INNOCENT))
def test_where_the_text_is_cut_changes_nothing(stream):
    whole, frames = stream
    assert prose(without_key(frames)) == whole.replace(KEY, "[redacted]")
    assert prose(leads().frames(frames)) == leads().text(whole)


@given(streams(SECRETS + INNOCENT))
def test_every_frame_keeps_its_position(stream):
    names = [name for name, _, _ in stream[1]]
    assert [name for name, _, _ in without_key(stream[1])] == names
    assert [name for name, _, _ in leads().frames(stream[1])] == names


@given(streams(INNOCENT))
def test_frames_with_no_secret_are_recorded_as_they_came(stream):
    assert without_key(stream[1]) == stream[1]
    assert leads().frames(stream[1]) == stream[1]


def test_a_key_split_by_a_place_is_blanked():
    assert without_key([text(KEY[:5]), PLACE, text(KEY[5:])]) == [text("[redacted]"), PLACE, text("")]


def test_ordinary_text_does_not_wait():
    frames, holder = [text(words) for words in ("Wal", "k", " k", "iosk")], key_filter()
    assert [holder.frames([frame]) for frame in frames] == [frames[:1], frames[1:2], [], frames[2:]]


def test_the_terminal_event_does_not_wait():
    frames = [text("Plan k"), ("end", "{}", 0)]
    assert key_filter().frames(frames) == frames
