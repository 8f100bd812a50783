import re
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kaleidr_nb import errors
from kaleidr_nb.protocol import sse

from .streams import answer_of, text

PIECES = [
    b"data",
    b"data: ",
    b"event: ",
    b":",
    b" ",
    b"x",
    b"message",
    b"\n",
    b"\n\n",
    b"\r",
    b"\r\n",
    b"\xff",
]
PIECES += [character.encode() for character in "\ufeff\u2028é🍕"]


def by_the_book(content):
    """The WHATWG algorithm, line by line."""
    frames, name, data = [], "", []
    for line in re.split(r"\r\n|\r|\n", content.decode("utf-8-sig", "replace"))[:-1]:
        field, _, value = line.partition(":")
        value = value[1:] if value.startswith(" ") else value
        if not line:
            frames += [("" if name == "message" else name, "\n".join(data), None)] if data else []
            name, data = "", []
        elif field == "event":
            name = value
        elif field == "data":
            data.append(value)
    return frames


@given(st.lists(st.sampled_from(PIECES), max_size=60).map(b"".join), st.lists(st.integers(0, 200)))
def test_any_bytes_cut_anywhere_give_the_standards_frames(content, cuts):
    splitter, cuts = sse.Splitter(), [0, *sorted(cuts), len(content) + 200]
    frames = [frame for a, b in pairwise(cuts) for frame in splitter.feed(content[a:b])]
    assert frames == by_the_book(content)


def test_an_endless_frame_is_refused_at_the_limit():
    splitter = sse.Splitter()
    for _ in range(32):
        splitter.feed(b"x" * 2**20)
    with pytest.raises(errors.StreamTooLargeError, match="frame is over the limit of 32 MiB"):
        splitter.feed(b"x")


@pytest.mark.parametrize(
    ("chunk", "limit"),
    [(b": " + b"x" * 2**20 + b"\n\n", "128 MiB"), (b"data: 1\n\n" * 10_000, "500,000 frames")],
    ids=["bytes", "frames"],
)
def test_an_endless_stream_is_refused_at_the_limit(chunk, limit):
    splitter = sse.Splitter()
    with pytest.raises(errors.StreamTooLargeError, match=limit):
        for _ in range(130):
            splitter.feed(chunk)


def test_an_emoji_split_between_frames_is_joined_and_a_lone_half_replaced():
    answer = answer_of(text("a\ud83c"), text("\udf55b"), text("\udf55c"))
    assert answer.text == "a🍕b\ufffdc"


@pytest.mark.parametrize("depth", [300, 100_000])
def test_deep_nesting_costs_only_its_frame(depth):
    deep = b'data: {"text": "lost", "x": ' + b"[" * depth + b"]" * depth + b"}\n\n"
    assert answer_of(text("a"), deep, text("b")).text == "ab"
