import json
import pickle
import re
import sys

import geopandas
import ipywidgets
import pytest

from kaleidr_nb import Answer, KaleidrError, errors
from kaleidr_nb.answers.rows import TABLES

from .streams import CAFES, TRAMS, WALK, answer_of, end, route, text


def test_geopandas_reads_our_geojson_with_the_right_axes(client, tmp_path):
    batch = client.ask_many([WALK, TRAMS, "Every kind of pin"], progress=False)
    (tmp_path / "a.geojson").write_text(json.dumps(batch.to_geojson(), allow_nan=False))
    frame = geopandas.read_file(tmp_path / "a.geojson")
    assert list(frame.total_bounds) == pytest.approx([24.94, 60.165, 24.95, 60.178], abs=0.006)
    assert frame["kind"].value_counts().to_dict() == {"vehicle": 12, "place": 7, "shape": 6, "route": 3}
    assert frame[frame["kind"] != "place"]["attribution"].str.contains("OpenStreetMap").all()
    assert frame.geometry.isna().sum() == 1 and frame.crs == "EPSG:4326"
    assert len(geopandas.GeoDataFrame.from_features(batch[0])) == 5


def test_a_line_across_180_is_cut_there():
    (feature,) = answer_of(route(line=[[179, 0], [-179, 2]])).to_geojson()["features"]
    assert feature["geometry"]["coordinates"] == [[[179, 0], [180, 1]], [[-180, 1], [-179, 2]]]


@pytest.mark.parametrize("table", TABLES)
def test_columns_and_types_are_the_same_for_an_empty_answer(client, table):
    answer = client.ask(TRAMS if table == "vehicles" else WALK)
    for export in (Answer.to_dataframe, Answer.to_geodataframe):
        full, empty = export(answer, table), export(Answer(), table)
        assert len(full) > 0 and full.dtypes.to_dict() == empty.dtypes.to_dict()
    assert full.crs == empty.crs == "EPSG:4326"


def test_a_geodataframes_points_match_its_columns(client):
    frame = client.ask("Every kind of pin").to_geodataframe()
    assert frame.geometry.x.equals(frame["lng"]) and frame.geometry.y.equals(frame["lat"])


def test_a_missing_extra_names_the_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "geopandas", None)
    with pytest.raises(errors.MissingExtraError, match="pip install geopandas"):
        Answer().to_geodataframe()


def test_answers_pickle_and_have_one_line_reprs(client):
    batch = client.ask_many(client.samples, progress=False)
    restored = pickle.loads(pickle.dumps(batch))
    assert restored == batch and restored[0].recording.frames == batch[0].recording.frames
    assert all(len(repr(answer).splitlines()) == 1 for answer in batch)


def test_an_answer_and_a_widget_read_well_with_no_scripts(m):
    html = m.ask(WALK)._repr_html_()
    assert all(
        part in html
        for part in ("on foot", "Helsinki Cathedral", "60.1704° N", "openstreetmap.org/copyright")
    )
    assert "<button" not in html and "data-at" not in html
    assert m._repr_mimebundle_()["text/html"] == html
    assert "<span>$</span>5" in answer_of(text("$5 to $10"), end())._repr_html_()


def test_a_page_holds_this_widget_only_and_nothing_of_the_plan(sandbox, m, tmp_path):
    password = ipywidgets.Password(value="hunter2")
    m.ask(CAFES)
    m.map.set_trait("window_url", "http://127.0.0.1/lab?token=notebook-token")
    sandbox.fault = "quota"
    with pytest.raises(KaleidrError):
        m.ask(CAFES)
    sizes = set()
    for _ in range(20):
        m.save_html(tmp_path / "page.html", basemap="/mine/{z}/{x}/{y}")
        sizes.add((tmp_path / "page.html").stat().st_size)
    page = (tmp_path / "page.html").read_text("utf-8")
    assert len(sizes) == 1 and "/mine/{z}" in page and "Roasberg" in page.partition("</main>")[0]
    assert not re.search("hunter2|notebook-token|1,000,000|credits|quota_exceeded|tile.openstreetmap", page)
    password.close()


def test_a_conversation_is_one_table_in_which_a_prompt_is_not_lost(m):
    m.ask("Bars near Hotel Torni")
    asking = m.ask("What is near the church?")
    table = (m.answers[:1] + m.answers[1:]).to_dataframe("answers").fillna({"prompt": ""})
    assert list(zip(table["places"], table["prompt"], strict=True)) == [
        (6, ""),
        (0, "Which church do you mean?"),
    ]
    assert "Which church" in repr(asking)
