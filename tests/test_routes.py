import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kaleidr_nb import units
from kaleidr_nb.render.routes import route_html

from .streams import LINE, OSM, action, answer_of, end, route
from .test_markdown import visible

ENDS = {"origin": {"label": "A"}, "destination": {"label": "B"}}
LICENSED = {**OSM, "license": "ODbL"}


@pytest.mark.parametrize(
    ("fields", "title"),
    [
        ({"label": "Scenic", **ENDS}, "Scenic: A → B"),
        ({"label": "A Bit longer", **ENDS}, "A Bit longer: A → B"),
        ({"label": "From A to B", **ENDS}, "From A to B"),
        ({"label": " ", **ENDS}, "A → B"),
        ({"label": "Scenic"}, "Scenic"),
    ],
)
def test_a_route_is_called_by_its_label_and_its_ends(fields, title):
    assert answer_of(route(**fields)).routes[0].title == title


@pytest.mark.parametrize(
    "frames",
    [
        [route(attribution=LICENSED)],
        [route(attribution=None, transit={"legs": [{"attribution": LICENSED}]})],
        [route(attribution=LICENSED), end(actions=[action("map.showRoute", id="r", attribution=OSM)])],
        [route(attribution={"text": f"{OSM['text']} (ODbL)", "license": "odbl"})],
    ],
)
def test_the_licence_shows_once(frames):
    assert visible(route_html(answer_of(*frames).routes[0])).endswith("contributors (ODbL)")


def test_a_blank_label_in_an_action_keeps_the_routes():
    shown = action("map.showRoute", id="r", label="", coordinates=LINE)
    assert answer_of(route(label="Scenic"), end(actions=[shown])).routes[0].label == "Scenic"


def test_an_alternatives_difference_is_that_of_the_times_shown():
    (drawn,) = answer_of(
        route(
            primary={"coordinates": LINE, "duration_s": 749},
            alternatives=[{"route_id": "x", "coordinates": LINE, "duration_s": 1112}],
            comparison=[{"route_id": "x", "delta_duration_s": 363}],
        )
    ).routes
    assert re.findall(r"\+?\d+ min", route_html(drawn)) == ["12 min", "+7 min"]
    assert re.findall(r"\+?\d+ min", route_html(drawn, picked=1)) == ["19 min", "+7 min"]


def seconds_in(shown):
    sizes = {"h": 3600, "min": 60, "s": 1}
    total = sum(int(amount) * sizes[unit] for amount, unit in re.findall(r"(\d+) (\w+)", shown))
    return -total if shown.startswith("−") else total


@given(st.floats(0, 9000), st.floats(0, 9000))
def test_any_two_times_and_their_difference_add_up(first, second):
    gap = units.time_difference(second, first)
    assert seconds_in(units.duration(first)) + seconds_in(gap) == seconds_in(units.duration(second))
