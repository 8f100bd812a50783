import pytest
from hypothesis import given
from hypothesis import strategies as st

from kaleidr_nb.answers.scene import scene_of

from .streams import LINE, OSM, action, answer_of, early, end, fit, place, recording_of, route, spot, text

OTHER_LINE = [[24.94, 60.18], [24.95, 60.18]]
names, ids = st.sampled_from("ABCD"), st.sampled_from(["a", "b", None])
actions = st.lists(
    st.one_of(
        ids.map(lambda key: action("map.showRoute", id=key, coordinates=OTHER_LINE)),
        ids.map(lambda key: action("route.clear", id=key)),
        st.integers(1, 80).map(lambda lat: fit([25, lat])),
        names.map(lambda name: action("places.highlight", places=[{"name": name}])),
    ),
    max_size=3,
)
frames = st.lists(
    st.one_of(
        st.builds(place, names, st.integers(-90, 90), st.integers(-180, 180)),
        names.map(lambda name: ("place", {"name": name, "unverified": True})),
        st.text(max_size=5).map(text),
        ids.map(route),
        st.just(("route_clear", {})),
        actions.map(lambda some: early(*some)),
    ),
    max_size=40,
)


@given(frames)
def test_a_pin_stays_at_its_first_coordinates(stream):
    firsts = {
        p["name"]: p["coordinates"] for name, p in reversed(stream) if name == "place" and "coordinates" in p
    }
    located = {p.name: {"lat": p.lat, "lng": p.lng} for p in answer_of(*stream, end()).places if p.point}
    assert located == firsts


@given(frames, actions)
def test_the_ends_actions_undo_every_early_one(stream, final):
    without = [frame for frame in stream if frame[0] != "early_actions"]
    assert answer_of(*stream, end(actions=final)) == answer_of(*without, end(actions=final))


@given(frames, frames)
def test_nothing_but_quota_counts_after_the_end(stream, late):
    assert answer_of(*stream, end(), *late) == answer_of(*stream, end())


def test_an_end_with_no_actions_list_keeps_the_early_ones():
    assert answer_of(early(fit([25, 60])), end()).fit.coordinates == [[25, 60]]


def test_later_fields_overwrite_and_null_never_erases():
    (kiasma,) = answer_of(place("K", category="a", icon="x"), place("K", category="b", icon=None)).places
    assert (kiasma.category, kiasma.icon) == ("b", "x")


def test_first_coordinates_clear_unverified_unless_it_is_repeated():
    unsure = [("place", {"name": name, "unverified": True}) for name in "AB"]
    answer = answer_of(*unsure, place("A"), place("B", unverified=True))
    assert [p.unverified for p in answer.places] == [False, True]


@pytest.mark.parametrize(
    ("sent", "lat"), [("60.17", 60.17), (60, 60), (True, None), ("NaN", None), (91, None), ([], None)]
)
def test_what_counts_as_a_coordinate(sent, lat):
    assert answer_of(place("A", sent)).places[0].lat == lat


def test_a_line_loses_its_bad_points_and_its_altitudes():
    line = [
        [24.9, 60.1, 12],
        ["x", 60.2, 5],
        [24.9],
        None,
        ["24.8", "60.3"],
        [200, 60],
        {"lat": "60.4", "lng": 24},
    ]
    assert answer_of(route(line=line)).routes[0].coordinates == [[24.9, 60.1], [24.8, 60.3], [24, 60.4]]


def test_show_route_replaces_the_line_and_keeps_the_rest():
    full = route(
        color="#f00", alternatives=[{"coordinates": LINE}], stops=[{"name": "S", "lat": 1, "lng": 2}]
    )
    (shown,) = answer_of(full, end(actions=[action("map.showRoute", id="r", coordinates=OTHER_LINE)])).routes
    assert (shown.coordinates, shown.color, shown.attribution.text) == (OTHER_LINE, "#f00", OSM["text"])
    assert len(shown.alternatives) == len(shown.stops) == 1


def test_a_route_with_no_id_replaces_nothing():
    assert len(answer_of(route(None), route(None)).routes) == 2


def test_a_clear_with_no_payload_clears_all_but_a_garbled_one_clears_nothing():
    assert answer_of(route(), early({"type": "route.clear"})).routes == []
    assert len(answer_of(route(), early(action("route.clear", id={"x": 1}))).routes) == 1


@pytest.mark.parametrize(
    "transit",
    [{"attribution": "HSL"}, {"operator": {"name": "HSL"}}, {"legs": [{"agency": "HSL"}, {"agency": "HSL"}]}],
)
def test_a_transit_trip_is_credited_to_its_operator(transit):
    assert answer_of(route(attribution=None, transit=transit)).routes[0].attribution.text == "HSL"


def test_cards_add_up_and_the_latest_layer_wins():
    cards = [("weather_card", {"name": name}) for name in "AB"]
    layers = [("weather_layer", {"layer": name}) for name in "AB"]
    answer = answer_of(*cards, *layers, end(weather_card={"name": "B"}))
    assert [card.name for card in answer.cards] == ["A", "B"]
    assert answer.layers["weather_layer"].layer == "B"


@pytest.mark.parametrize(
    "track",
    [LINE, {"coordinates": LINE}, [LINE], [{"coordinates": LINE}], [{"lng": x, "lat": y} for x, y in LINE]],
)
def test_a_track_in_each_assumed_form(track):
    layer = answer_of(("constellation_layer", {"track": track})).layers["constellation_layer"]
    assert [shape.coordinates for shape in layer.tracks] == [LINE]


def test_a_point_may_be_flat_or_nested():
    layer = answer_of(("vehicles_layer", {"vehicles": [spot("A"), {"lat": 60.17, "lng": 24.94}]})).layers
    assert [vehicle.point for vehicle in layer["vehicles_layer"].vehicles] == [[24.94, 60.17]] * 2


def test_an_error_with_no_partial_text_keeps_what_streamed():
    assert answer_of(text("so far"), ("error", {"message": "x", "partial_text": ""})).text == "so far"


def test_plain_text_drops_marker_brackets_but_not_codes():
    written = "[[Bar [old]]] `df[['a']]` [[1, 2], [3, 4]]"
    assert answer_of(text(written), end()).text == "Bar [old] `df[['a']]` [[1, 2], [3, 4]]"
    assert answer_of(text("See [[Kia")).text == "See Kia"


def test_routes_outlast_their_turn_until_cleared_or_replaced():
    first, other, again = answer_of(route("a")), answer_of(route("b")), answer_of(route("a", OTHER_LINE))
    clearing = answer_of(("route_clear", {}))
    assert [(i, r.id) for i, r in scene_of([[first], [other], [again]]).routes] == [(1, "b"), (2, "a")]
    assert scene_of([[first], [clearing]]).routes == []
    assert len(scene_of([[first, again, clearing]]).routes) == 2


def test_unknown_fields_are_kept():
    assert recording_of(place("A", rating=4.5)).answer.places[0].details == {"rating": 4.5}


@pytest.mark.parametrize("blank", ["", "  ", "\u3000", None])
@pytest.mark.parametrize("field", ["address", "category", "icon", "source", "id", "phone"])
def test_blank_text_never_erases(field, blank):
    first, later = place("A", **{field: "x"}), {"name": "A", field: blank}
    answer = answer_of(first, ("place", later), ("place_linked", later), end(places=[later]))
    assert answer.places == answer_of(first).places


@pytest.mark.parametrize("event", ["place", "place_linked"])
def test_an_event_with_no_coordinates_leaves_a_located_place_confirmed(event):
    later = {"name": "A", "unverified": True}
    assert not answer_of(place("A"), (event, later), end(places=[later])).places[0].unverified


def test_an_event_with_coordinates_may_doubt_them():
    assert answer_of(place("A"), place("A", unverified=True)).places[0].unverified
