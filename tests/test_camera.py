from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kaleidr_nb.answers.scene import framing_of
from kaleidr_nb.protocol.camera import View, project, tiles_under, view_of
from kaleidr_nb.protocol.geo import cut_at_world_edge, near

from .streams import answer_of, end, fit, place

points = st.lists(st.tuples(st.floats(-180, 180), st.floats(-84, 84)).map(list), min_size=1, max_size=8)


def view_for(*coordinates, size=(600, 500), **options):
    return view_of(framing_of([answer_of(end(actions=[fit(*coordinates, **options)]))]), *size)


def pixel(view, point):
    (x, y), (cx, cy) = project(near(point[0], view.lng), point[1]), project(view.lng, view.lat)
    world = 256 * 2**view.zoom
    return view.width / 2 + (x - cx) * world, view.height / 2 + (y - cy) * world


@given(
    points,
    st.integers(400, 2000),
    st.integers(400, 1200),
    st.lists(st.integers(0, 60), min_size=4, max_size=4),
)
def test_a_fit_shows_every_point_inside_its_padding(coordinates, width, height, sides):
    top, right, bottom, left = sides
    padding = {"top": top, "right": right, "bottom": bottom, "left": left}
    view = view_for(*coordinates, size=(width, height), padding=padding, maxZoom=15)
    assert view.zoom <= 15
    for x, y in (pixel(view, point) for point in coordinates):
        assert left - 0.01 <= x <= width - right + 0.01
        assert top - 0.01 <= y <= height - bottom + 0.01


def test_a_fit_is_as_close_as_it_can_be():
    view = view_for([24.9, 60.17], [25.0, 60.17], padding=0, maxZoom=19)
    assert 300 < pixel(view, [25.0, 60.17])[0] - pixel(view, [24.9, 60.17])[0] <= 600


@pytest.mark.parametrize("count", [1, 3])
def test_one_point_stops_at_max_zoom(count):
    assert view_for(*[[24.9, 60.1]] * count, maxZoom=13)[:3] == pytest.approx((60.1, 24.9, 13))


def test_a_fit_across_180_is_narrow():
    view = view_for([179, 0], [-179, 1])
    assert (view.lng, view.zoom) == (180, 8)


def test_far_corners_go_the_way_that_holds_the_pins():
    answer = answer_of(place("London", 51, 0), end(actions=[fit([-122, 30], [139, 55])]))
    assert framing_of([answer]).box == (-122, 30, 139, 55)


def test_a_huge_padding_still_leaves_a_view():
    assert view_for([24.9, 60.1], [25, 60.2], padding=1e9).zoom >= 8


@given(points, st.sampled_from([0, 180, -180, 37.5]))
def test_no_step_of_a_line_goes_the_long_way(line, meridian):
    for piece in cut_at_world_edge(line, meridian):
        assert all(abs(a[0] - b[0]) <= 180 for a, b in pairwise(piece))
        assert all(abs(point[0] - meridian) <= 180 for point in piece)


@given(st.floats(-70, 70), st.floats(-400, 400), st.integers(3, 18), st.integers(100, 4000))
def test_tiles_cover_the_view_within_the_limit(lat, lng, zoom, width):
    tiles = tiles_under(View(lat, lng, zoom, width, 600), zoom, 48)
    assert len(tiles) <= 48
    assert any(tile.box.holds([lng, lat], 1e-9) for tile in tiles)
