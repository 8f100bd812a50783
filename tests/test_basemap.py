import ipyleaflet
import pytest
import xyzservices
from xyzservices import providers

from kaleidr_nb.errors import ConfigurationError
from kaleidr_nb.render.basemap import basemap_of
from kaleidr_nb.view.basemap import basemap_layer

OSM = "© OpenStreetMap contributors"
MINE = "https://tiles.example/{z}/{x}/{y}.png"


@pytest.mark.parametrize(
    ("value", "credit"),
    [
        ("default", OSM),
        ("https://tile.openstreetmap.org/{z}/{x}/{y}.png", OSM),
        ("http://{s}.tile.openstreetmap.org/{z}/{x}/{y}.png", OSM),
        (ipyleaflet.TileLayer(), OSM),
        ("https://b.basemaps.cartocdn.com/dark_all/{z}/{x}/{y}@2x.png", f"{OSM} © CARTO"),
        ("https://api.maptiler.com/maps/mine/{z}/{x}/{y}.png?key=k", f"© MapTiler {OSM}"),
        (providers.Esri.WorldPhysical.build_url(), "Tiles © Esri — Source: US National Park Service"),
        (MINE, ""),
        ({"url": MINE, "attribution": "Our survey"}, "Our survey"),
    ],
)
def test_the_credit_is_found(value, credit):
    assert basemap_of(value).credit == credit


def test_a_credit_keeps_only_text_and_web_links():
    source = '<img src=x onerror=go()><a href="javascript:go()">A</a> &amp; <a href="https://b.example">B</a>'
    assert basemap_of({"url": MINE, "attribution": source}).credit_html == (
        'A &amp; <a href="https://b.example" target="_blank" rel="noopener noreferrer">B</a>'
    )


@pytest.mark.parametrize(
    ("options", "address"),
    [
        ({}, "//a/3/1/2"),
        ({"tms": True}, "//a/3/1/5"),
        ({"tileSize": 512, "zoomOffset": -1, "tms": True}, "//a/2/1/1"),
        ({"subdomains": ["t0", "t1"]}, "//t1/3/1/2"),
    ],
)
def test_a_providers_options_shape_the_address(options, address):
    provider = xyzservices.TileProvider(name="x", url="//{s}/{z}/{x}/{y}{r}", attribution="x", **options)
    assert basemap_of(provider).tile_url(3, 1, 2) == address


def test_columns_wrap_and_rows_may_count_from_the_south():
    assert basemap_of("/{z}/{x}/{-y}").tile_url(2, -1, 0) == "/2/3/3"


def test_a_providers_options_reach_the_layer():
    layer = basemap_layer(providers.MapTiler.Streets(key="k", tms=True))
    assert (layer.tile_size, layer.zoom_offset, layer.tms, layer.name) == (512, -1, True, "MapTiler.Streets")


def test_a_users_layer_is_copied_and_left_alone():
    mine = ipyleaflet.TileLayer(url=MINE, attribution="Mine", opacity=0.5, tile_size=512)
    before = mine.get_state()
    layer = basemap_layer(mine)
    layer.close()
    assert (layer.url, layer.attribution, layer.opacity, layer.tile_size) == (MINE, "Mine", 0.5, 512)
    assert mine.comm is not None
    assert mine.get_state() == before


@pytest.mark.parametrize(
    "url",
    [
        MINE + "?apikey=k",
        MINE + "?v=2&access_token=k",
        "https://ann:pw@tiles.example/{z}/{x}/{y}",
        "https://tiles.example/0f3a9c1b7d2e4f6a8b0c1d2e/{z}/{x}/{y}",
    ],
)
def test_a_key_in_the_address_is_noticed(url):
    assert basemap_of(url).holds_key
    assert url not in repr(basemap_of(url))


@pytest.mark.filterwarnings("ignore:CartoDB")
def test_exactly_the_providers_that_need_a_key_hold_one():
    wrong = []
    for name, provider in providers.flatten().items():
        if provider.get("crs", "EPSG:3857") == "EPSG:3857":
            keys = {key: "k" for key, value in provider.items() if "<insert your" in str(value)}
            if basemap_of(provider(**keys)).holds_key != provider.requires_token():
                wrong.append(name)
    assert wrong == []


@pytest.mark.parametrize(
    ("value", "reason"),
    [
        ("nonsense", "No matching provider"),
        ("https://tiles.example/{z}/{x}?key=hush", "lacks"),
        (MINE + "?key={apikey}", "nothing fills {apikey}"),
        (providers.MapTiler.Streets, "Token is required"),
        (providers.OpenStreetMap, "not one source"),
        (providers.NASAGIBS.BlueMarble3413, "EPSG:3413"),
        (3, "not one source"),
    ],
)
def test_an_unusable_basemap_is_refused_with_the_reason(value, reason):
    with pytest.raises(ConfigurationError, match=reason) as caught:
        basemap_of(value)
    assert "hush" not in str(caught.value)
