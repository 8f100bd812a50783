"""Which tiles lie beneath a map or a picture, and whom they credit. No widget is involved."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from html.parser import HTMLParser
from typing import Any

import xyzservices
from markupsafe import Markup

from ..errors import ConfigurationError
from .html import NOTHING, link

DEFAULT: Any = "default"
_ADVICE = "Pass an xyzservices provider or its name, a URL with {z}, {x} and {y}, a TileLayer, or None."
_PLACEHOLDER = re.compile(r"\{ *([\w-]+) *\}")
_LAYER_TRAITS = (
    *("url", "attribution", "name", "subdomains", "tile_size", "zoom_offset", "tms"),
    *("min_zoom", "max_zoom", "max_native_zoom", "bounds", "opacity"),
)
_KEY = re.compile(
    r"//[^/]*@"  # a user name and password
    r"|[?&;][^=&]*(?:key|token|secret|sig|auth|pass|session|credential|app_?(?:id|code)|\btk|\bak)[^=&]*=[^&]"
    r"|(?<![a-z\d])(?=[a-z]*\d+[a-z]+\d)[a-z\d]{20}"  # a long random word
    r"|[\da-f]{8}(?:-[\da-f]{4}){3}",  # a UUID
    re.I,
)


@dataclass(frozen=True)
class Basemap:
    """A source of raster tiles, with its options as Leaflet means them. Zooms are the map's."""

    url: str = field(repr=False)  # it may hold a key
    name: str = "Basemap"
    credit: str = ""
    credit_html: Markup = NOTHING
    subdomains: tuple[str, ...] = ("a", "b", "c")
    tile_size: int = 256
    zoom_offset: int = 0
    tms: bool = False
    min_zoom: int = 0
    max_native_zoom: int = 19  # beyond this, tiles are enlarged
    max_zoom: int = 19
    bounds: tuple[tuple[float, ...], ...] | None = None  # (south, west), (north, east)
    opacity: float = 1.0

    @property
    def holds_key(self) -> bool:
        """Whether the address seems to hold a key or a password, and so must stay out of files."""
        return bool(_KEY.search(self.url))

    def tile_url(self, zoom: int, x: int, y: int) -> str:
        """The address of the tile in column `x` and row `y`, counted from the north-west.

        At the map's `zoom` the world is `256 * 2**zoom` pixels wide, and a tile covers `tile_size` of them.
        Columns wrap around the world.
        """
        across = max(1, (256 << zoom) // self.tile_size)
        x, from_south = x % across, across - 1 - y
        values = {
            "z": zoom + self.zoom_offset,
            "x": x,
            "y": from_south if self.tms else y,
            "-y": from_south,
            "s": self.subdomains[(x + y) % len(self.subdomains)],
            "r": "",
        }
        return _PLACEHOLDER.sub(lambda found: str(values[found[1]]), self.url)


def basemap_of(value: Any) -> Basemap | None:
    """The tiles that a `basemap` argument asks for, or None for no tiles.

    `value` is "default" (KALEIDR_BASEMAP, or else OpenStreetMap), an xyzservices provider or its name,
    a URL template, an ipyleaflet TileLayer, a Basemap or None. Anything else raises ConfigurationError.
    """
    if isinstance(value, str):
        value = value.strip()
        if value == DEFAULT:
            value = os.environ.get("KALEIDR_BASEMAP", "").strip() or "OpenStreetMap.Mapnik"
        if value.lower() == "none":
            return None
    if value is None or isinstance(value, Basemap):
        return value
    try:
        return _from_options(_options_of(value))
    except (ValueError, TypeError) as problem:
        reason = str(problem).rstrip(".")
        raise ConfigurationError(f"The basemap cannot be used: {reason}.", _ADVICE) from None


def _options_of(value: Any) -> Mapping[str, Any]:
    if isinstance(value, str):
        is_address = "{" in value or "://" in value
        value = {"url": value} if is_address else xyzservices.providers.query_name(value)
    if isinstance(value, xyzservices.TileProvider):
        if value.get("crs", "EPSG:3857") != "EPSG:3857":
            raise ValueError(f"its tiles are in {value['crs']}, and the map is in Web Mercator")
        try:
            return {**value, "url": value.build_url(scale_factor="{r}", fill_subdomain=False)}
        except KeyError as missing:
            raise ValueError(f"the provider gives no value for {missing} in its address") from None
    if isinstance(value, Mapping) and "url" in value:
        return value
    if isinstance(getattr(value, "url", None), str):
        return {name: getattr(value, name, None) for name in _LAYER_TRAITS}
    raise TypeError(f"a {type(value).__name__} is not one source of tiles")


def _from_options(options: Mapping[str, Any]) -> Basemap:
    def option(*names: str, default: Any = None) -> Any:
        return next((options[name] for name in names if options.get(name) not in (None, "")), default)

    url = options["url"]
    named = set(_PLACEHOLDER.findall(url))
    if not {"z", "x"} <= named or not named & {"y", "-y"}:
        raise ValueError("its address lacks {z}, {x} or {y}")
    if unknown := named - {"z", "x", "y", "-y", "s", "r"}:
        raise ValueError(f"nothing fills {{{min(unknown)}}} in its address")
    if (tile_size := int(option("tile_size", "tileSize", default=256))) < 1:
        raise ValueError(f"its tile size is {tile_size}")
    credit = _Credit(option("html_attribution", "attribution") or _known_credit(url))
    deepest, bounds = int(option("max_zoom", "maxZoom", default=19)), option("bounds")
    return Basemap(
        url=url,
        name=Markup(option("name", default="")).striptags().replace("<", "") or "Basemap",
        credit=" ".join(credit.html.striptags().split()),
        credit_html=credit.html,
        subdomains=tuple(option("subdomains") or "abc"),
        tile_size=tile_size,
        zoom_offset=int(option("zoom_offset", "zoomOffset", default=0)),
        tms=bool(option("tms")),
        min_zoom=int(option("min_zoom", "minZoom", default=0)),
        max_native_zoom=int(option("max_native_zoom", "maxNativeZoom", default=deepest)),
        max_zoom=max(deepest, 19),
        bounds=tuple(map(tuple, bounds)) if bounds else None,
        opacity=float(option("opacity", default=1)),
    )


def _known_credit(url: str) -> str:
    """The credit of the provider at this address, or else the one that most providers on its host share."""
    host, path = _host_and_path(url)
    if not host:
        return ""
    same_host: list[str] = []
    same_path: list[str] = []
    for provider in xyzservices.providers.flatten().values():
        if _host_and_path(provider.url)[0] == host:
            same_host.append(provider.html_attribution)
            filled = provider.url.format_map({**provider, **{name: f"{{{name}}}" for name in "zxysr"}})
            if _host_and_path(filled)[1] == path:
                same_path.append(provider.html_attribution)
    credits = same_path or same_host
    for credit, count in Counter(credits).most_common(1):
        if same_path or 2 * count > len(credits):
            return credit
    return ""


def _host_and_path(url: str) -> tuple[str, str]:
    """Without what differs between spellings of one source: scheme, subdomain, format and query."""
    found = re.match(r"(?:https?:)?//(?:(?:\{s\}|[a-d1-4])\.)?([^/]+)([^{?]*)", url.lower())
    return (found[1], found[2]) if found else ("", "")


class _Credit(HTMLParser):
    """A credit written in HTML, cut down to its text and its web links."""

    def __init__(self, source: str) -> None:
        super().__init__()
        self.html = NOTHING
        self._address: str | None = None
        self.feed(source)
        self.close()

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag == "a":
            self._address = dict(attrs).get("href")

    def handle_endtag(self, tag: str) -> None:
        if tag == "a":
            self._address = None

    def handle_data(self, data: str) -> None:
        self.html += link(data, self._address)
