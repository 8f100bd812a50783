"""Fetching the basemap within OpenStreetMap's policy, and keeping it on disk."""

import re
import threading
import time
from types import SimpleNamespace

import pytest

from kaleidr_nb.client import basemap_tiles
from kaleidr_nb.client import tile_cache as cache_module

from .pictures import TEAL, pixels, svg_tree, tile_file, tile_host, words_in
from .streams import WEATHER, answer_of, end, place

DAY = 24 * 3600
ANSWER = answer_of(place("Kiasma"), end())
UNDER_IT = [f"/16/{x}/{y}.png" for x in range(37306, 37310) for y in range(18968, 18971)]


@pytest.fixture
def host():
    with tile_host() as serving:
        yield serving


@pytest.fixture
def days_later(monkeypatch):
    def move(days):
        monkeypatch.setattr(basemap_tiles, "time", SimpleNamespace(time=lambda: time.time() + days * DAY))

    return move


def test_only_the_tiles_in_the_picture_are_fetched_and_only_once(host):
    for format in ("png", "svg", "png"):
        ANSWER.to_image(basemap=host.basemap, format=format)
    assert host.paths == UNDER_IT


def test_tiles_fill_the_picture_and_are_credited(host):
    image = pixels(ANSWER.to_image(basemap=host.basemap))
    assert [image.getpixel(corner) for corner in ((0, 0), (799, 0), (0, 539), (799, 515))] == [TEAL] * 4
    assert words_in(svg_tree(ANSWER, basemap=host.basemap), "credits") == ["© Teal Maps"]


def test_tiles_are_fetched_several_at_once(host):
    together = threading.Barrier(6, timeout=2)
    host.reply = lambda path: (together.wait(), (200, {}, tile_file()))[1]
    assert ANSWER.to_image(basemap=host.basemap).notes == ()


def test_a_request_names_the_program_and_holds_no_key(host, client, sandbox):
    client.ask(WEATHER).to_image(basemap=host.basemap, client=client)
    _, headers = host.requests[0]
    assert re.match(r"kaleidr-nb/\d", headers["User-Agent"])
    assert [path for path, sent in host.requests if sandbox.api_key in f"{path}{sent}"] == []


def test_a_basemaps_key_is_in_neither_the_picture_nor_the_cache(host, tile_cache):
    host.reply = lambda path: (200, {}, tile_file()) if "37306" in path else (500, {}, b"")
    image = ANSWER.to_image(basemap=host.url + "?apikey=hush-hush", format="svg")
    files = [file.name.encode() + file.read_bytes() for file in tile_cache.iterdir()]
    assert len(files) == 3
    assert b"hush" not in b"".join([image.data, repr(image).encode(), *files])


@pytest.mark.parametrize(
    ("headers", "days", "is_asked_again"),
    [
        ({}, 6, False),
        ({}, 8, True),
        ({"Cache-Control": "max-age=60"}, 6, False),
        ({"Cache-Control": f"public, max-age={30 * DAY}"}, 29, False),
        ({"Cache-Control": f"public, max-age={30 * DAY}"}, 31, True),
        ({"Expires": "Fri, 01 Jan 2100 00:00:00 GMT"}, 100, False),
        ({"Expires": "0"}, 6, False),
        ({"Cache-Control": "no-cache"}, 0, True),
        ({"Cache-Control": "no-store"}, 0, True),
    ],
)
def test_a_tile_is_kept_until_it_expires(host, days_later, headers, days, is_asked_again):
    host.reply = lambda path: (200, headers, tile_file())
    svg_tree(ANSWER, basemap=host.basemap)
    days_later(days)
    svg_tree(ANSWER, basemap=host.basemap)
    assert len(host.requests) == len(UNDER_IT) * (1 + is_asked_again)


def test_an_expired_tile_is_sent_again_only_if_it_has_changed(host, days_later):
    host.reply = lambda path: (200, {"ETag": '"one"'}, tile_file())
    first = ANSWER.to_image(basemap=host.basemap)
    days_later(8)
    host.reply, host.requests = lambda path: (304, {}, b""), []
    assert ANSWER.to_image(basemap=host.basemap) == first
    ANSWER.to_image(basemap=host.basemap)
    assert [headers["If-None-Match"] for _, headers in host.requests] == ['"one"'] * len(UNDER_IT)


def test_expired_tiles_serve_when_the_host_is_gone(days_later):
    with tile_host() as host:
        first = ANSWER.to_image(basemap=host.basemap)
    days_later(8)
    assert ANSWER.to_image(basemap=host.basemap) == first


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        ((404, {}, tile_file()), "the tile server replied HTTP 404"),
        ((200, {"Content-Type": "image/png"}, b"<html>Sign in"), "the tile server's reply is not a tile"),
        ((200, {}, tile_file()[:200]), "the tile server's reply is not a tile"),
        ((200, {}, tile_file(side=2100)), "the tile server's reply is not a tile"),
        ((200, {}, tile_file() + bytes(2**21)), "the tile server's reply is not a tile"),
        ((200, {"Content-Encoding": "gzip, gzip"}, b"x"), "the tile server could not be reached"),
        ((302, {"Location": "/again"}, b""), "the tile server could not be reached"),
    ],
    ids=["missing", "a page", "cut", "too wide", "too long", "packed twice", "redirected for ever"],
)
def test_without_tiles_the_picture_comes_and_says_why(host, tile_cache, reply, reason):
    host.reply = lambda path: reply
    tree = svg_tree(ANSWER, basemap=host.basemap)
    assert words_in(tree, "notes") == [f"No basemap: {reason}."]
    assert words_in(tree, "credits") == []
    assert not tile_cache.exists()


@pytest.mark.parametrize("url", ["/mine/{z}/{x}/{y}", "http://127.0.0.1:port/{z}/{x}/{y}"])
def test_an_address_that_the_kernel_cannot_use_leaves_a_note(url):
    assert ANSWER.to_image(basemap=url).notes == ("No basemap: its address is not a full web address.",)


@pytest.mark.parametrize("status", [403, 429])
def test_a_refusal_stops_the_requests(host, status):
    host.reply = lambda path: (status, {}, b"")
    ANSWER.to_image(basemap=host.basemap)
    assert len(host.requests) <= 6


def test_a_silent_host_is_waited_for_once(host, monkeypatch):
    monkeypatch.setattr(basemap_tiles, "_SILENCE_S", 0.2)
    done = threading.Event()
    host.reply = lambda path: (done.wait(), (500, {}, b""))[1]
    notes = ANSWER.to_image(basemap=host.basemap).notes
    done.set()
    assert notes == ("No basemap: the tile server could not be reached.",)
    assert len(host.requests) <= 6


def test_a_damaged_tile_is_fetched_again(host, tile_cache):
    first = ANSWER.to_image(basemap=host.basemap)
    for file, kept in zip(tile_cache.iterdir(), (0, 10, 200), strict=False):
        file.write_bytes(file.read_bytes()[:kept])
    assert ANSWER.to_image(basemap=host.basemap) == first
    assert len(host.requests) == len(UNDER_IT) + 3


def test_a_cache_that_cannot_be_written_costs_only_the_saving(host, tile_cache):
    tile_cache.write_text("A file is in the way.")
    assert pixels(ANSWER.to_image(basemap=host.basemap)).getpixel((0, 0)) == TEAL


def test_the_cache_drops_its_oldest_tiles_and_nothing_else(host, tile_cache, monkeypatch):
    monkeypatch.setattr(cache_module, "MAX_CACHE_BYTES", 16 * 4096)
    tile_cache.mkdir()
    (tile_cache / "mine.tile").write_bytes(bytes(10**5))
    oslo = answer_of(place("Oslo", 59.91, 10.75), end())
    ANSWER.to_image(basemap=host.basemap)
    oslo.to_image(basemap=host.basemap)
    host.requests.clear()
    oslo.to_image(basemap=host.basemap)
    assert host.paths == []
    assert len(list(tile_cache.iterdir())) == 17
    assert (tile_cache / "mine.tile").exists()


@pytest.mark.parametrize(
    ("options", "paths"),
    [
        (
            {"tile_size": 512, "zoom_offset": -1},
            [f"/15/{x}/{y}.png" for x in (18653, 18654) for y in (9484, 9485)],
        ),
        ({"max_native_zoom": 4}, ["/4/9/4.png"]),
        ({"max_native_zoom": 4, "tms": True}, ["/4/9/11.png"]),
        ({"min_zoom": 17}, []),
        ({"bounds": [[0, 0], [1, 1]]}, []),
    ],
)
def test_a_providers_options_are_honoured(host, options, paths):
    image = pixels(ANSWER.to_image(basemap=host.basemap | options))
    assert host.paths == paths
    assert (image.getpixel((799, 0)) == TEAL) == bool(paths)


def test_a_sharper_picture_asks_for_sharper_tiles(host):
    ANSWER.to_image(basemap=host.url.replace(".png", "{r}.png"), scale=2)
    assert host.paths == [path.replace(".png", "@2x.png") for path in UNDER_IT]


def test_tiles_wrap_round_the_antimeridian(host):
    answer_of(place("Taveuni", -16.8, 180), end()).to_image(basemap=host.basemap)
    assert sorted({int(path.split("/")[2]) for path in host.paths}) == [0, 1, 65534, 65535]


def test_a_huge_picture_is_no_bulk_download(host):
    svg_tree(ANSWER, basemap=host.basemap, width=8192, height=8192)
    assert len(host.requests) == 81
