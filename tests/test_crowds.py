"""Pins that a live map draws as dots."""

import pytest

from kaleidr_nb.render.crowds import crowded_pins
from kaleidr_nb.render.marks import Pin, popup


def row_of(count, highlighted=0, step=0.001):
    looks = ["pin highlighted"] * highlighted + ["pin"] * (count - highlighted)
    return [Pin([24.9 + n * step, 60], popup(str(n)), look=look) for n, look in enumerate(looks)]


@pytest.mark.parametrize(
    ("pins", "zoom", "shrunk"),
    [
        (row_of(30), 13, 30),
        (row_of(30), 16, 0),
        (row_of(15), 13, 0),
        (row_of(30, highlighted=2), 13, 28),
        (row_of(30, highlighted=10), 13, 30),
        (row_of(30, step=0), 13, 0),
    ],
    ids=["overlapping", "closer in", "few", "highlights stay", "too many highlights", "on one spot"],
)
def test_pins_shrink_only_where_most_would_hide_each_other(pins, zoom, shrunk):
    assert len(crowded_pins(pins, zoom)) == shrunk
