"""A table's rows in, and rows that join back out."""

import geopandas
import pandas
import polars
import pytest
import shapely
from pyproj import Geod

from kaleidr_nb import errors

pytestmark = pytest.mark.filterwarnings("ignore:.*got no whole answer")

SITES = [{"name": "Kiasma", "lat": 60.172, "lng": 24.9367}, {"name": "Ateneum", "lat": 60.17, "lng": 24.944}]
ORIGINS = [[site["lng"], site["lat"]] for site in SITES]


def points(crs="EPSG:4326"):
    names = {"name": [site["name"] for site in SITES]}
    return geopandas.GeoDataFrame(names, geometry=shapely.points(ORIGINS), crs="EPSG:4326").to_crs(crs)


def questions(batch):
    return [answer.question for answer in batch]


TABLES = {
    "dicts": lambda: SITES,
    "generator": lambda: iter(SITES),
    "pandas": lambda: pandas.DataFrame(SITES),
    "indexed by name": lambda: pandas.DataFrame(SITES).set_index("name"),
    "other spellings": lambda: pandas.DataFrame(SITES).rename(columns={"lat": "Latitude", "lng": "LON"}),
    "polars": lambda: polars.DataFrame(SITES),
    "degrees": points,
    "metres": lambda: points("EPSG:3067"),
    "northing first": lambda: points("EPSG:3879").rename_geometry("where"),
    "stale columns": lambda: points("EPSG:3857").assign(lat=0, lng=0),
    "dicts with shapes": lambda: points().to_dict("records"),
}


@pytest.mark.parametrize("table", TABLES.values(), ids=TABLES)
def test_columns_and_positions_fill_the_template(client, table):
    batch = client.ask_rows(table(), "Cafés near {name} at {lat}, {lng:.2f} {{x}}")
    assert questions(batch) == [
        "Cafés near Kiasma at 60.172, 24.94 {x}",
        "Cafés near Ateneum at 60.17, 24.94 {x}",
    ]
    assert batch.origins == [pytest.approx(origin, abs=1e-8) for origin in ORIGINS]


def test_places_join_back_with_their_rank_and_geodesic_distance(client):
    sites = points("EPSG:3067").set_axis(["k", "a"])
    cafes = client.ask_rows(sites, "Cafés near {name}").to_dataframe()
    cafes = cafes.merge(sites, left_on="row", right_index=True, suffixes=("", "_site"))
    assert list(cafes.question) == [f"Cafés near {name}" for name in cafes.name_site]
    assert list(cafes["rank"]) == [1, 2, 3, 4, 5, 6] * 2
    origins = geopandas.GeoSeries(list(cafes.geometry), crs=sites.crs).to_crs(4326)
    expected = Geod(ellps="WGS84").inv(origins.x, origins.y, cafes.lng, cafes.lat)[2]
    assert list(cafes.distance_m) == pytest.approx(list(expected), abs=1e-3)


def test_an_area_or_a_line_is_asked_about_from_a_point_on_it(client):
    ring = shapely.box(0, 0, 4, 4).difference(shapely.box(1, 1, 3, 3))
    shapes = [shapely.box(0, 0, 2, 4), shapely.LineString([(0, 0), (4, 0)]), ring, None, shapely.Point()]
    batch = client.ask_rows(geopandas.GeoDataFrame(geometry=shapes, crs=4326), "{lat} {lng}")
    assert questions(batch) == ["2 1", "0 2", "2 0.5", None, None]
    assert batch[3].error.message == "Not asked: this row has no value for lat, lng."


def test_a_geometry_with_no_crs_gives_no_position(client):
    table = points().set_crs(None, allow_override=True)
    assert client.ask_rows(table, "Cafés near {name}").origins == [None, None]
    with pytest.raises(errors.UsageError, match="no CRS"):
        client.ask_rows(table, "Cafés near {lat}, {lng}")


@pytest.mark.parametrize("blank", [None, float("nan"), pandas.NA, pandas.NaT, "", " \n"])
@pytest.mark.parametrize("kind", [list, lambda rows: pandas.DataFrame(rows, dtype=object)])
def test_a_row_with_a_blank_is_not_asked_and_says_why(sandbox, client, kind, blank):
    batch = client.ask_rows(kind([{"name": blank, "unused": 1}, {"name": "Nan", "unused": blank}]), "{name}")
    assert [request.question for request in sandbox.requests] == ["Nan"]
    assert batch[0].error.message == "Not asked: this row has no value for name."


def test_polars_has_two_kinds_of_blank(client):
    batch = client.ask_rows(polars.DataFrame({"n": [None, float("nan"), 0.0]}), "{n}")
    assert questions(batch) == [None, None, "0"]


def test_values_read_as_they_were_written(client):
    row = {"within m": 500.0, "a.b": 1e-5, "day": pandas.Timestamp("2026-01-15"), 2026: "{day}"}
    batch = client.ask_rows(pandas.DataFrame([row]), "{within m} {a.b} {day} {day:%A} {2026}")
    assert questions(batch) == ["500 0.00001 2026-01-15 Thursday {day}"]


@pytest.mark.parametrize(
    ("table", "template", "cause"),
    [
        (SITES, "near {nmae}", "no column called 'nmae'. Did you mean name"),
        (polars.DataFrame(SITES), "{zip}", "Its columns are: name, lat, lng"),
        (pandas.DataFrame({"name": []}), "{nmae}", "no column called 'nmae'"),
        ([{"name": "Kiasma"}], "{lat}", "no column called 'lat'"),
        (SITES, "{name.upper}", "no column called 'name.upper'"),
        (SITES, "near Kiasma", "names no column"),
        (SITES, "near {}", "names no column"),
        (SITES, "near {name", "cannot be read"),
        ([{"n": 1}, {"n": "x"}], "{n:.1f}", "n cannot be filled in with 'x'"),
        ("near {name}", SITES, "template must be text"),
        (["Kiasma"], "{name}", "cannot take this list"),
        (SITES[0], "{name}", "cannot take this dict"),
        (None, "{name}", "cannot take this NoneType"),
        (polars.LazyFrame(SITES), "{name}", "cannot read this table"),
        (pandas.DataFrame([[1, 2]], columns=["n", "n"]), "{n}", "cannot read this table"),
    ],
)
def test_a_mistake_is_refused_before_anything_is_billed(sandbox, client, table, template, cause):
    with pytest.raises(errors.UsageError, match=cause):
        client.ask_rows(table, template)
    assert not sandbox.requests


@pytest.mark.parametrize("table", [[], pandas.DataFrame({"name": []}), points()[:0]])
def test_an_empty_table_gives_an_empty_batch(client, table):
    assert client.ask_rows(table, "{name}") == []
