"""The tile layer beneath everything."""

from __future__ import annotations

from typing import Any

import ipyleaflet
import traitlets

from ..render.basemap import DEFAULT, basemap_of

__all__ = ["DEFAULT", "BasemapLayer", "basemap_layer"]


class BasemapLayer(ipyleaflet.TileLayer):
    """A TileLayer with two options of Leaflet's that ipyleaflet leaves out."""

    # OpenStreetMap refuses requests with no Referer, which some notebook servers would strip.
    referrer_policy = traitlets.Unicode("strict-origin-when-cross-origin").tag(sync=True, o=True)
    subdomains: Any = traitlets.List(["a", "b", "c"]).tag(sync=True, o=True)


def basemap_layer(basemap: Any) -> BasemapLayer | None:
    """A new layer for whatever `basemap_of` takes, or None for no tiles.

    The caller owns it. A user's TileLayer is only read, so closing the result leaves that one as it was.
    """
    tiles = basemap_of(basemap)
    if tiles is None:
        return None
    return BasemapLayer(
        base=True,
        url=tiles.url,
        name=tiles.name,
        attribution=str(tiles.credit_html) or None,
        subdomains=list(tiles.subdomains),
        tile_size=tiles.tile_size,
        zoom_offset=tiles.zoom_offset,
        tms=tiles.tms,
        min_zoom=tiles.min_zoom,
        max_native_zoom=tiles.max_native_zoom,
        max_zoom=tiles.max_zoom,
        bounds=tiles.bounds and [list(corner) for corner in tiles.bounds],
        opacity=tiles.opacity,
    )
