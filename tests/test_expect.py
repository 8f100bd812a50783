import geopandas
import pandas
import polars
import pytest
import shapely

from kaleidr_nb import Batch, Place, errors, expect
from kaleidr_nb.trace.expectations import Expectation

from .streams import LINE, action, answer_of, end, fit, place, route, text

A, B = (60.17, 24.94), (60.17, 24.95)
SQUARE = [(60.16, 24.93), (60.18, 24.93), (60.18, 24.96), (60.16, 24.96)]


def walk(*frames, box=LINE):
    lit = action("places.highlight", places=[{"name": "Kiasma", "lat": A[0], "lng": A[1]}])
    return answer_of(
        route(profile="walking"),
        place("Kiasma", *A),
        place("Oodi", *B),
        ("weather_layer", {"layer": "rain"}),
        *frames,
        end(actions=[fit(*box), lit], weather_card={"lat": A[0], "lng": A[1]}),
    )


HOLDING = {
    "has_place": ("Kiasma", "Oodi"),
    "has_no_place": ("Ateneum",),
    "has_pins": (2, 2),
    "place_near": ("Oodi", B, 5),
    "places_near": ({"Oodi": B, "Elsewhere": (0, 0)},),
    "pins_within": (600, A),
    "pins_inside": (SQUARE,),
    "route_starts_near": (A,),
    "route_ends_near": ("Oodi",),
    "route_length_between": (500, 600),
    "route_profile": ("walking",),
    "has_card": ("weather",),
    "has_layer": ("weather_layer",),
    "highlights": ("Kiasma",),
    "camera_shows_everything": (),
    "passes_check": (),
    "matches": (walk(),),
}


def failure(answer, method, *arguments):
    with pytest.raises(AssertionError) as caught:
        getattr(expect(answer), method)(*arguments)
    return str(caught.value)


def test_the_table_above_has_every_assertion():
    assert set(HOLDING) == {name for name in vars(Expectation) if not name.startswith("_")}


@pytest.mark.parametrize("method", HOLDING)
def test_each_holds_and_chains(method, client):
    if method == "passes_check":
        expectation = expect(client.ask("Walk from Kiasma to the Cathedral"))
    else:
        expectation = expect(walk())
    assert getattr(expectation, method)(*HOLDING[method]) is expectation


@pytest.mark.parametrize("method", HOLDING)
def test_none_passes_on_an_empty_answer(method):
    empty = answer_of(text("Sorry."), end())
    assert failure(empty, method, *((empty,) if method == "matches" else HOLDING[method]))


@pytest.mark.parametrize("method", HOLDING)
def test_none_passes_on_an_answer_that_failed_part_way(method):
    assert "failed" in failure(walk(("error", {"message": "Stalled."})), method, *HOLDING[method])


@pytest.mark.parametrize(
    ("method", "arguments", "reason"),
    [
        ("has_place", ["Kiasmo"], "“Kiasmo” is missing; the closest name is “Kiasma”"),
        ("has_place", ["Zoo"], "“Zoo” is missing; the answer has “Kiasma”, “Oodi”"),
        ("has_no_place", ["OODI"], "“Oodi” at 60.1700° N, 24.9500° E is there"),
        ("has_pins", [3], "it has 2"),
        ("has_pins", [1, 1], "it has 2"),
        ("place_near", ["Oodi", A], "“Oodi” at 60.1700° N, 24.9500° E is 553 m away, 503 m too far"),
        ("places_near", [{"Zoo": A}], "the table names none of “Kiasma”, “Oodi”"),
        ("pins_within", [500, A], "“Oodi” at 60.1700° N, 24.9500° E is 553 m away, 53 m too far"),
        (
            "pins_inside",
            [shapely.box(24.9, 60, 24.949, 61)],
            "“Oodi” at 60.1700° N, 24.9500° E is 55 m outside",
        ),
        ("route_ends_near", [A], "“r” ends at 60.1700° N, 24.9500° E, 553 m away, 503 m too far"),
        ("route_starts_near", [B, 500], "“r” starts at 60.1700° N, 24.9400° E, 553 m away, 53 m too far"),
        ("route_length_between", [600, 900], "“r” is 553 m, 47 m too short"),
        ("route_length_between", [0, 500], "“r” is 553 m, 53 m too long"),
        ("route_profile", ["driving"], "“r” has “walking”"),
        ("has_card", ["trees"], "it has only “weather”"),
        ("highlights", ["Oodi"], "the highlight is on “Kiasma”"),
        ("matches", [walk(place("Zoo", 60.17, 24.945))], "removed place: Zoo"),
    ],
)
def test_a_failure_says_what_where_and_by_how_much(method, arguments, reason):
    assert failure(walk(), method, *arguments).partition(", but ")[2] == f"{reason}."


def test_a_failure_lists_each_culprit_and_names_the_question():
    answer = walk(box=[LINE[0], [24.945, 60.17]])
    answer.capture.question = "To Oodi"
    assert failure(answer, "camera_shows_everything").splitlines() == [
        "Expected a camera that shows everything, but:",
        "  “Oodi” is 277 m outside its box, at 60.1700° N, 24.9500° E",
        "  the route “r” is 277 m outside its box, at 60.1700° N, 24.9500° E",
        "The question was “To Oodi”.",
    ]


def test_a_warning_fails_the_check():
    assert "null-island" in failure(walk(place("Nowhere", 0, 0)), "passes_check")


def test_a_place_with_no_position_has_no_pin():
    assert "“Sauna” is not located" in failure(walk(("place", {"name": "Sauna"})), "has_place", "Sauna")


TRUTH = {"name": ["Kiasma", "Oodi"], "lat": [60.17, 60.171], "lng": [24.94, 24.95]}
POINTS = geopandas.GeoDataFrame(
    {"name": TRUTH["name"]}, geometry=geopandas.points_from_xy(TRUTH["lng"], TRUTH["lat"]), crs=4326
)


@pytest.mark.parametrize(
    "table",
    [
        pandas.DataFrame(TRUTH),
        pandas.DataFrame(TRUTH).set_axis(["Name", "Latitude", "Longitude"], axis=1),
        polars.DataFrame(TRUTH),
        POINTS,
        POINTS.to_crs(3067),
        POINTS.__geo_interface__,
        [Place("Oodi", 60.171, 24.95)],
        {"Oodi": shapely.Point(24.95, 60.171)},
    ],
    ids=lambda table: type(table).__name__,
)
def test_true_positions_come_from_any_table(table):
    assert failure(walk(), "places_near", table).endswith("is 111 m away, 61 m too far.")


def test_a_pin_in_a_hole_is_outside_and_one_on_the_edge_is_inside():
    expect(walk()).pins_inside(shapely.box(24.94, 60.17, 24.95, 60.18))
    ring = shapely.box(24, 60, 25, 61).difference(shapely.box(24.949, 60.1, 24.96, 60.2))
    assert "“Oodi”" in failure(walk(), "pins_inside", geopandas.GeoSeries([ring], crs=4326).to_crs(3857))


def test_an_area_may_cross_180_degrees():
    area = [(-18, 179), (-16, 179), (-16, -179), (-18, -179)]
    expect(answer_of(place("East", -17, 179.5), place("West", -17, -179.5), end())).pins_inside(area)
    assert "outside" in failure(answer_of(place("Far", -17, 0), end()), "pins_inside", area)


def test_a_match_finds_its_question_in_a_recording_of_many(client):
    batch = client.ask_many(client.samples[:3], progress=False)
    expect(batch[1]).matches(batch.recording)
    assert "does not hold this question" in failure(batch[0], "matches", batch[1:])


@pytest.mark.parametrize(
    ("method", "arguments"),
    [
        ("pins_within", [float("nan"), A]),
        ("pins_within", [100, (124.9, 60.1)]),
        ("pins_within", [100, (float("nan"), 24.9)]),
        ("route_ends_near", [Place("Not located")]),
        ("pins_inside", [shapely.Point(24.9, 60.1)]),
        ("pins_inside", [shapely.box(385000, 6671000, 387000, 6673000)]),
        ("places_near", [pandas.DataFrame({"name": ["Oodi"], "x": [1], "y": [2]})]),
        ("has_no_place", [["Oodi"]]),
        ("has_layer", ["trams"]),
        ("has_pins", [0]),
        ("route_length_between", [900, 100]),
    ],
)
def test_a_bad_argument_is_no_verdict(method, arguments):
    with pytest.raises(errors.UsageError):
        getattr(expect(walk()), method)(*arguments)


@pytest.mark.parametrize("count", [0, 2])
def test_it_takes_one_answer(count):
    with pytest.raises(errors.UsageError, match="one answer"):
        expect(Batch([walk()] * count))
