"""What `save_html` writes, read without a browser."""

import json
import re
from types import SimpleNamespace

import ipyleaflet
import pandas
import pytest

from kaleidr_nb import KaleidrMap

from . import screen
from .browser.hosts import helsinki_tiles
from .streams import CAFES, WALK, WEATHER
from .test_mapaprop import DONE, result


@pytest.fixture
def saved(tmp_path):
    def save(m, **options):
        m.save_html(tmp_path / "page.html", **options)
        text = (tmp_path / "page.html").read_text("utf-8")
        state = json.loads(re.search(r'widget-state\+json">(.*?)</script>', text, re.S)[1])["state"].values()

        def models(name):
            return [model["state"] for model in state if model["model_name"] == f"Leaflet{name}Model"]

        return SimpleNamespace(text=text, models=models)

    return save


def test_it_waits_for_the_weather_and_asks_for_no_tile_twice(m, sandbox, saved):
    m.ask(WEATHER)
    tiles = saved(m).models("ImageOverlay")
    paths = [request.path for request in sandbox.requests]
    assert len(tiles) >= 20
    assert len(paths) == len(set(paths))


def test_weather_that_cannot_be_fetched_is_not_credited(m, tmp_path, saved):
    m.client.ask(WEATHER).recording.save(tmp_path / "w.jsonl")
    m.show(tmp_path / "w.jsonl")
    page = saved(m)
    assert page.models("ImageOverlay") == []
    assert screen.credits(m).count("Weather") == 1
    assert len(re.findall(r'"html": "Weather', page.text)) == len(m._controller.sheet.credits_without_weather)


def test_a_batch_that_the_quota_halted_tells_nothing_of_the_plan(m, sandbox, saved):
    sandbox.fault = "quota"
    with pytest.warns():
        batch = m.client.ask_many([f"Cafés {n}" for n in range(12)], progress=False)
    m.show(batch)
    assert "quota" in screen.words(m).lower()
    assert re.findall("quota|1,000,000", saved(m).text, re.I) == []


def test_a_key_for_the_tiles_stays_out_and_the_tiles_are_in(client, saved):
    with helsinki_tiles() as tiles:
        m = KaleidrMap(client, basemap=tiles + "?apikey=hunter2")
        overlay = ipyleaflet.TileLayer(url=tiles + "?access_token=hunter3")
        m.map.add(ipyleaflet.LayerGroup(layers=[overlay]))
        m.ask(CAFES)
        page = saved(m)
        other = saved(m, basemap=tiles + "?key=hunter4")
        m.close()
    assert re.findall(r"hunter\d", page.text + other.text) == []
    assert len(page.models("ImageOverlay")) >= 20
    assert overlay.url.endswith("hunter3")


def test_it_has_the_users_layers_and_view_and_leaves_no_widget_behind(client, saved):
    mine = ipyleaflet.Map(layers=[ipyleaflet.Marker(title="mine")], controls=[ipyleaflet.LayersControl()])
    m = KaleidrMap(client, map=mine)
    m.ask(WALK)
    mine.center, mine.zoom = (60, 25), 9
    widgets, page = screen.widget_count(), saved(m)
    assert screen.widget_count() == widgets
    assert sorted(marker["title"] for marker in page.models("Marker")) == sorted(screen.pins(m))
    assert [(one["center"], one["zoom"]) for one in page.models("Map")] == [([60, 25], 9)]
    assert [len(page.models(f"{kind}Control")) for kind in ("Layers", "Zoom", "Attribution")] == [1, 1, 1]
    m.close()


def test_popups_hold_no_private_column(sandbox, saved):
    table = pandas.DataFrame(
        [{"id": 101, "name": "Flat", "lat": 60.17, "lng": 24.94, "owner_phone": "555-0199"}]
    )
    sandbox.scripts["q"] = [result(propertyIds=[101]), DONE]
    m = KaleidrMap(sandbox.mapaprop_client(locate=table))
    m.ask("q")
    assert "555-0199" in screen.state(m)
    page = saved(m)
    assert [marker["title"] for marker in page.models("Marker")] == ["Flat"]
    assert "555-0199" not in page.text
    m.close()
