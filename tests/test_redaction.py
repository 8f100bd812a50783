import json
from itertools import pairwise

from hypothesis import given
from hypothesis import strategies as st

from kaleidr_nb.answers.leads import LeadFilter, lead_details
from kaleidr_nb.client.credentials import KeyAuth
from kaleidr_nb.protocol.redaction import prose_in

KEY = "key-0a1b2c3d"
LEAD = {"lead_name": "Sol de Prueba", "lead_email": "sol@example.invalid", "lead_phone": "555 0100"}
SECRETS = [KEY, *LEAD.values(), "Sol", "Prueba", "+555-01-00"]
INNOCENT = ["k", "key-0a", "Solar", "ParaSol", "sol", "de", "555", "15550100", "東京", "."]


@st.composite
def streams(draw, words):
    text = " ".join(draw(st.lists(st.sampled_from(words), max_size=8)))
    cuts = [0, *sorted(draw(st.lists(st.integers(0, len(text)), max_size=20))), len(text)]
    return text, [("", json.dumps({"text": text[start:stop]}), start) for start, stop in pairwise(cuts)]


def filters():
    return KeyAuth(KEY, "X-Api-Key").prose_filter(), LeadFilter(lead_details(LEAD))


def through(prose_filter, frames):
    return [*(passed for frame in frames for passed in prose_filter.frames([frame])), *prose_filter.flush()]


@given(streams(SECRETS + INNOCENT))
def test_where_the_text_is_cut_changes_nothing(stream):
    text, frames = stream
    for prose_filter in filters():
        assert "".join(map(prose_in, through(prose_filter, frames))) == prose_filter.text(text)


@given(streams(INNOCENT))
def test_frames_with_no_secret_are_recorded_as_they_came(stream):
    for prose_filter in filters():
        assert through(prose_filter, stream[1]) == stream[1]


def test_ordinary_text_does_not_wait():
    frames = [("", json.dumps({"text": text}), 0) for text in ("Wal", "k", " k", "iosk")]
    key_filter = filters()[0]
    assert [key_filter.frames([frame]) for frame in frames] == [frames[:1], frames[1:2], [], frames[2:]]
