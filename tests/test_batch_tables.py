"""Each answer stays on its own row, in tables that any store takes."""

import copy
import json
import pickle
import random
import sqlite3
from contextlib import closing
from functools import cache

import geopandas
import pandas
import polars
import pytest
from pandas.testing import assert_frame_equal, assert_index_equal

from kaleidr_nb import Batch, Sandbox, errors
from kaleidr_nb.answers.rows import TABLES

from .streams import CAFES, OPENING, OSM, TRAMS, WALK, answer_of, end, place, route, text

pytestmark = pytest.mark.filterwarnings("ignore:.*got no whole answer")

WORDS = ["c", "a", "b"]
INDEXES = {
    "sorted": pandas.Index([2, 0, 1]),
    "text": pandas.Index(["x", "y", "z"], name="site"),
    "repeated": pandas.Index([7, 7, 3]),
    "missing": pandas.Index([1.5, None, 0.0]),
    "nullable": pandas.Index([3, None, 1], dtype="Int64"),
    "mixed": pandas.Index([1, "1", None]),
    "dates": pandas.date_range("2026-03-28", periods=3, tz="Europe/Helsinki")[::-1],
    "periods": pandas.period_range("2026-01", periods=3, freq="M"),
    "intervals": pandas.interval_range(0, 3),
    "categories": pandas.CategoricalIndex(["m", "l", "s"], categories=["s", "m", "l", "xl"], ordered=True),
    "levels": pandas.MultiIndex.from_tuples([("b", 2), ("a", 1), ("b", 1)], names=["city", None]),
}


@pytest.fixture
def echo(sandbox, client):
    """A client whose answers repeat the question, as their text and as their one place."""
    sandbox.scripts.update({word: [*OPENING, text(word), place(word), end()] for word in WORDS})
    return client


@pytest.mark.parametrize("index", INDEXES.values(), ids=INDEXES)
def test_answers_land_on_their_own_rows(echo, index):
    table = pandas.DataFrame({"q": WORDS}, index=index)
    batch = echo.ask_many(table.q)
    table["x"] = batch.to_dataframe("answers")["text"]
    assert list(table.x) == WORDS
    assert_index_equal(batch.to_dataframe("answers").index, index)
    assert_index_equal(batch.to_geodataframe("answers").index, index)
    assert_index_equal(batch[1:].to_dataframe("answers").index, index[1:])
    assert batch.to_dataframe()["row"].equals(pandas.Series(index.to_flat_index()))
    assert len(json.loads(json.dumps(batch.to_geojson(), allow_nan=False))["features"]) == 3


def test_geometries_stay_with_their_rows_whatever_the_index(client):
    sites = pandas.DataFrame({"q": WORDS, "lat": [1, 2, 3], "lng": 0}, index=INDEXES["sorted"])
    assert list(client.ask_rows(sites, "{q}").to_geodataframe("answers").geometry.y) == [1, 2, 3]


def test_a_multiindex_joins_back_on_its_levels(echo):
    table = pandas.DataFrame({"q": WORDS}, index=INDEXES["levels"])
    joined = echo.ask_many(table.q).to_dataframe().join(table, on=["row_city", "row_1"])
    assert list(zip(joined.name, joined.q, strict=True)) == [(word, word) for word in WORDS]


@pytest.mark.parametrize(
    ("questions", "labels"),
    [
        ({"x": "c", "y": "a", "z": "b"}, ["x", "y", "z"]),
        ({("x", 1): "c", ("y", 1): "a", ("y", 2): "b"}, [("x", 1), ("y", 1), ("y", 2)]),
        (polars.Series(WORDS), [0, 1, 2]),
        (pandas.Series(WORDS, dtype="category"), [0, 1, 2]),
        (pandas.Series(WORDS).to_numpy(dtype=str), [0, 1, 2]),
        (pandas.Index(WORDS), WORDS),
    ],
)
def test_other_inputs_are_labelled_by_key_or_position(echo, questions, labels):
    answers = echo.ask_many(questions).to_dataframe("answers")
    assert answers["text"].to_dict() == dict(zip(labels, WORDS, strict=True))


def in_place(change):
    return lambda batch: (change(batch), batch)[1]


@pytest.mark.parametrize(
    "rearranged",
    [
        lambda batch: batch[::-1],
        lambda batch: batch[2:] + batch[:1],
        lambda batch: Batch(sorted(batch, key=lambda answer: answer.text)),
        lambda batch: Batch(answer for answer in batch if answer.text != "c"),
        lambda batch: pickle.loads(pickle.dumps(batch[1:])),
        lambda batch: batch.copy(),
        copy.deepcopy,
        in_place(lambda batch: batch.sort(key=lambda answer: answer.text)),
        in_place(lambda batch: batch.pop(0)),
        in_place(random.Random(1).shuffle),
    ],
)
def test_labels_follow_their_answers(echo, rearranged):
    batch = rearranged(echo.ask_many(pandas.Series(WORDS, index=["C", "A", "B"])))
    assert batch.labels == [answer.text.upper() for answer in batch]
    assert list(batch.to_dataframe("answers").index) == batch.labels


def test_batches_from_different_inputs_keep_their_labels_when_joined(echo):
    joined = echo.ask_many(pandas.Series(["a"], index=[9])) + echo.ask_many({"k": "b"})
    assert joined.to_dataframe("answers")["text"].to_dict() == {9: "a", "k": "b"}


def test_a_batch_can_be_given_labels_and_origins():
    batch = Batch([answer_of(place("A"), end())], labels=["x"], origins=[[24.94, 60.17]])
    assert batch.to_dataframe()[["row", "distance_m"]].to_numpy().tolist() == [["x", 0]]


def test_partial_content_is_marked_in_every_table_and_in_geojson(sandbox, client):
    sandbox.scripts["q"] = [*OPENING, place("A"), place("B"), route()]
    batch = client.ask_many({"k": "q"})
    assert batch.to_dataframe()[["row", "status", "rank"]].to_numpy().tolist() == [
        ["k", "truncated", 1],
        ["k", "truncated", 2],
    ]
    assert [table for table in TABLES if "status" not in batch.to_dataframe(table)] == []
    assert [feature["properties"]["status"] for feature in batch.to_geojson()["features"]] == [
        "truncated"
    ] * 3


@cache
def rich_batch():
    odd = [*OPENING, place('塔, "x"\ny', hours={"mon": [9, 17]}), ("place", {"name": "Nowhere"}), end()]
    questions = [CAFES, WALK, TRAMS, "odd", None]
    sites = pandas.DataFrame({"q": questions, "lat": 60.17, "lng": 24.94}, index=list("edcba"))
    with Sandbox(scripts={"odd": odd}) as sandbox:
        return sandbox.client().ask_rows(sites, "{q}", progress=False)


def through_csv(frame, path):
    frame.to_csv(path)
    dates = list(frame.select_dtypes("datetimetz"))
    types = frame.dtypes.drop(dates).to_dict()
    return pandas.read_csv(path, index_col=0, dtype=types, parse_dates=dates, date_format="ISO8601")


@pytest.mark.parametrize("table", TABLES)
def test_every_table_comes_back_from_csv(table, tmp_path):
    frame = rich_batch().to_dataframe(table)
    back = through_csv(frame, tmp_path / "t.csv").astype(frame.dtypes)
    assert_frame_equal(
        back, frame.replace({"": None}).astype(frame.dtypes), rtol=1e-14
    )  # CSV has one kind of blank


@pytest.mark.parametrize("table", TABLES)
def test_every_table_comes_back_from_parquet(table, tmp_path):
    frame, shapes = rich_batch().to_dataframe(table), rich_batch().to_geodataframe(table)
    frame.to_parquet(tmp_path / "t.parquet")
    shapes.to_parquet(tmp_path / "g.parquet")
    assert_frame_equal(pandas.read_parquet(tmp_path / "t.parquet"), frame, check_exact=True)
    assert_frame_equal(geopandas.read_parquet(tmp_path / "g.parquet"), shapes, check_exact=True)


@pytest.mark.parametrize("table", TABLES)
def test_every_table_comes_back_from_a_geopackage(table, tmp_path):
    frame = rich_batch().to_geodataframe(table)
    frame.to_file(tmp_path / "t.gpkg", index=True)
    back = geopandas.read_file(tmp_path / "t.gpkg").set_index("index").rename_axis(None)
    assert_frame_equal(back.astype(frame.dtypes), frame, check_exact=True)


@pytest.mark.parametrize("table", TABLES)
def test_every_table_goes_into_sql_and_drops_duplicates(table):
    frame = rich_batch().to_dataframe(table)
    with closing(sqlite3.connect(":memory:")) as database:
        assert frame.to_sql("t", database) == len(frame) > 0
    assert len(pandas.concat([frame, frame]).drop_duplicates()) == len(frame)


@pytest.mark.parametrize("table", TABLES)
def test_an_empty_batch_has_the_same_columns(table):
    assert list(Batch().to_geodataframe(table)) == list(rich_batch().to_geodataframe(table))


def test_details_are_json_text_or_null():
    details = rich_batch()[3].to_dataframe()["details"]
    assert details.fillna("null").tolist() == ['{"hours": {"mon": [9, 17]}}', "null"]


def test_cached_vehicles_say_when_they_were_there(sandbox, tmp_path):
    client = sandbox.client(cache=tmp_path)
    asked_at = client.ask(TRAMS).capture.started_at
    assert set(client.ask(TRAMS).to_dataframe("vehicles")["asked_at"]) == {asked_at}
    assert set(client.ask(TRAMS).to_dataframe("answers")["asked_at"]) == {asked_at}


def test_a_routes_label_and_licence_are_exported():
    answer = answer_of(route(label="Scenic", attribution={**OSM, "license": "ODbL"}))
    assert answer.to_dataframe("routes")[["label", "attribution_license"]].to_numpy().tolist() == [
        ["Scenic", "ODbL"]
    ]


@pytest.mark.parametrize(
    ("line", "coordinates"),
    [
        ([[180, 0], [-179, 1]], [[-180, 0], [-179, 1]]),
        ([[-180, 0], [179, 1]], [[180, 0], [179, 1]]),
        ([[179, 0], [-180, 1]], [[179, 0], [180, 1]]),
        ([[180, 0], [-180, 0]], None),
        ([[5, 5], [5, 5]], None),
    ],
)
def test_no_piece_of_a_line_has_zero_length(line, coordinates):
    (feature,) = answer_of(route(line=line)).to_geojson()["features"]
    assert feature["geometry"] == (coordinates and {"type": "LineString", "coordinates": coordinates})


def test_one_message_is_not_taken_for_two_labelled_questions(client):
    with pytest.raises(errors.UsageError, match="cannot take this dict"):
        client.ask_many({"role": "user", "content": CAFES})


def test_a_batchs_repr_is_a_short_table(sandbox, client):
    sandbox.scripts["塔"] = [*OPENING, text("\x1b[2J<b>$1\n$2"), place("A"), end(total_tokens=7)]
    batch = client.ask_many({"x": "塔", "y": "", "z": "塔"})
    assert repr(batch).splitlines() == [
        "<Batch of 3: 2 complete, 1 failed; 7 tokens>",
        "row  question  status    places  answer",
        "x    塔        complete  1       [2J<b>$1 $2",
        "y              failed    0       The question is empty.",
        "z    塔        complete  1       [2J<b>$1 $2",
    ]
    assert "&lt;b&gt;<span>$</span>1" in batch._repr_html_()


def test_a_long_batchs_repr_shows_its_ends():
    lines = repr(Batch([answer_of(text("word " * 99), end())] * 1000)).splitlines()
    assert [line.split()[0] for line in lines[2:]] == [*"01234…", "995", "996", "997", "998", "999"]
    assert max(map(len, lines)) < 80
