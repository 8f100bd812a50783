import random
from itertools import combinations

import pytest

from kaleidr_nb.protocol.camera import project
from kaleidr_nb.render.labels import labels_for
from kaleidr_nb.render.lettering import shortened, text_width, wrapped
from kaleidr_nb.render.looks import Rect, as_drawn, footprint
from kaleidr_nb.render.marks import Dot, Pin

ZOOM = 15


def pin(name, lng=24.94, lat=60.17, look="pin", glyph=""):
    return Pin([lng, lat], {"title": name}, glyph, look=look)


def crowd(count):
    dice = random.Random(count)
    return [pin(f"Place {n}", dice.uniform(24.93, 24.96), dice.uniform(60.165, 60.175)) for n in range(count)]


def in_world(mark, box):
    x, y = project(*mark.point)
    return box.moved(x * 256 * 2**ZOOM, y * 256 * 2**ZOOM)


def overlap(a, b):
    return a.left < b.right and b.left < a.right and a.top < b.bottom and b.top < a.bottom


@pytest.mark.parametrize("count", [12, 60, 600])
def test_names_cover_neither_each_other_nor_a_mark(count):
    marks = as_drawn(crowd(count))
    names = [in_world(label.mark, label.box) for label in labels_for(marks, ZOOM)]
    covered = [in_world(mark, footprint(mark)) for mark in marks]
    assert len(names) >= 10
    assert [pair for pair in combinations(names, 2) if overlap(*pair)] == []
    assert [(name, mark) for name in names for mark in covered if overlap(name, mark)] == []


def test_a_highlighted_place_is_named_first_even_in_a_crowd():
    marks = as_drawn([*crowd(5000), pin("The one", 24.945, look="pin highlighted")])
    assert labels_for(marks, ZOOM)[0].text == "The one"


def test_a_name_at_the_edge_turns_inwards():
    edge = pin("Kiasma")
    (label,) = labels_for([edge], ZOOM, within=in_world(edge, Rect(-200, -200, 20, 200)))
    assert label.side == "left"


def test_names_keep_apart_across_the_antimeridian():
    marks = [pin("West", 179.9999, 0), pin("East", -179.9999, 0)]
    assert [label.side for label in labels_for(marks, ZOOM, meridian=180)] == ["left", "right"]


def test_what_would_say_nothing_new_is_not_written():
    marks = [
        pin("Ateneum"),
        pin("Ateneum", look="badge filled", glyph="1"),
        pin("Line 4", 25, look="badge filled", glyph="4"),
        pin("Earlier", 26, look="pin faded"),
    ]
    assert [label.text for label in labels_for(marks, ZOOM)] == ["Ateneum"]


@pytest.mark.parametrize(("count", "kind"), [(100, Pin), (101, Dot)])
def test_too_many_pins_are_dots(count, kind):
    assert {type(mark) for mark in as_drawn(crowd(count))} == {kind}


@pytest.mark.parametrize("text", ["W" * 500, "東京タワー" * 50, "a" + "\u0301" * 5000])
def test_a_long_name_is_cut_to_its_width(text):
    short = shortened(text, 12, 100)
    assert short.endswith("…")
    assert text_width(short, 12) <= 100


def test_lines_break_between_words():
    assert wrapped("one two\nthree four five six", 10, 52, 2) == ["one two", "three fo…"]
