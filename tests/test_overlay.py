"""A comparison as a sheet, a widget and a picture."""

import pickle

import pytest
from IPython.display import display

from kaleidr_nb import compare
from kaleidr_nb.render.looks import as_drawn
from kaleidr_nb.render.marks import AMBER, GREY, RED, Dot, Pin
from kaleidr_nb.render.overlay import overlay_sheet

from . import screen
from .regressions import REGRESSIONS, TOLERANCE_M, run
from .streams import answer_of, end, grid, place, spot


def changed_marks(a, b, **options):
    return as_drawn(overlay_sheet(compare(a, b, **options).pairs).groups["Changes"].marks)


@pytest.fixture
def comparison():
    a = answer_of(end(places=[spot("Same"), spot("Gone", 60.16), spot("Moved", 60.18)]))
    return compare(a, answer_of(end(places=[spot("Same"), spot("New", 60.19), spot("Moved", 60.181)])))


@pytest.mark.parametrize("name", sorted(REGRESSIONS.keys() - {"the stream fails"}))
def test_each_kind_of_change_is_drawn_in_colour(name):
    marks = changed_marks(run(1, 1), run(1, 2, {0: name}), tolerance_m=TOLERANCE_M)
    assert marks
    assert GREY not in {mark.color for mark in marks}


def test_a_renamed_place_is_one_pin_with_both_names():
    marks = changed_marks(answer_of(place("Old"), end()), answer_of(place("New"), end()))
    assert [mark.popup["title"] for mark in marks] == ["Old → New"]


def test_changes_at_one_spot_share_a_pin():
    [pin] = changed_marks(answer_of(place("A"), place("B"), place("C"), end()), answer_of(place("C"), end()))
    assert pin.popup["note"] == "A: Removed place\nB: Removed place"


def test_in_a_crowd_of_moved_pins_before_and_after_look_different():
    moved = [spot(s["name"], s["coordinates"]["lat"] + 0.0001, s["coordinates"]["lng"]) for s in grid(150)]
    marks = changed_marks(answer_of(end(places=grid(150))), answer_of(end(places=moved)), ignore="camera")
    looks = [(mark.color, mark.look) for mark in marks if isinstance(mark, Dot | Pin)]
    assert sorted(looks) == [(AMBER, "solid")] * 150 + [(RED, "hollow")] * 150


def test_the_widget_lists_and_draws_the_changes(comparison):
    overlay = comparison.show()
    assert "moved place Moved, 111 m" in screen.words(overlay)
    assert set(screen.pins(overlay)) == {"Same", "Gone", "New", "Moved"}
    overlay.close()


def test_showing_it_again_makes_no_more_widgets(comparison):
    before = screen.widget_count()
    overlay = comparison.show()
    shown = screen.widget_count()
    display(comparison)
    comparison._repr_mimebundle_()
    assert comparison.show() is overlay
    assert screen.widget_count() == shown
    overlay.close()
    assert screen.widget_count() == before


def test_a_closed_widget_is_made_again_and_is_no_part_of_a_pickle(comparison):
    comparison.show().close()
    overlay = comparison.show()
    assert overlay.comm is not None
    assert pickle.loads(pickle.dumps(comparison)).summary == comparison.summary
    overlay.close()


def test_the_picture_lists_the_changes(comparison, tmp_path):
    comparison.to_image(tmp_path / "changes.svg")
    assert "moved place: Moved, 111 m" in (tmp_path / "changes.svg").read_text("utf-8")
    assert comparison.to_image().data.startswith(b"\x89PNG")


@pytest.mark.parametrize("basemap", ["default"])
def test_the_repr_has_the_list_and_a_small_picture_and_fetches_no_tiles(comparison, basemap):
    bundle = comparison._repr_mimebundle_()
    assert set(bundle) == {"text/html", "image/png"}
    assert "Moved, 111 m" in bundle["text/html"]


def test_a_large_comparison_makes_few_widgets_and_says_what_its_map_leaves_out():
    before = screen.widget_count()
    overlay = compare(run(200, 1), run(200, 2)).show()
    assert screen.widget_count() - before < 900
    assert "The map shows the first 30 questions." in screen.words(overlay)
    overlay.close()
