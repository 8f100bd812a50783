"""The tile layer beneath everything."""

from __future__ import annotations

import os
from typing import Any

import ipyleaflet
import traitlets

from ..errors import ConfigurationError

DEFAULT: Any = "default"


class Basemap(ipyleaflet.TileLayer):
    # OpenStreetMap refuses requests with no Referer, which some notebook servers would strip.
    referrer_policy = traitlets.Unicode("strict-origin-when-cross-origin").tag(sync=True, o=True)


def basemap_layer(basemap: Any) -> Basemap | None:
    """From an xyzservices provider or its name, a URL template, or None for no tiles."""
    if basemap == DEFAULT:
        basemap = os.environ.get("KALEIDR_BASEMAP", "").strip() or "OpenStreetMap.Mapnik"
    if basemap is None or str(basemap).lower() == "none":
        return None
    if isinstance(basemap, str) and "{z}" in basemap:
        return Basemap(url=basemap, base=True, max_zoom=19)
    try:
        provider = ipyleaflet.basemaps.query_name(basemap) if isinstance(basemap, str) else basemap
        url = provider.build_url(scale_factor="{r}")
    except (ValueError, AttributeError) as problem:
        advice = "Pass an xyzservices provider or its name, a URL with {z}, {x} and {y}, or None."
        raise ConfigurationError(f"The basemap cannot be used: {str(problem).rstrip('.')}.", advice) from None
    credit, deepest = (
        provider.get("html_attribution") or provider.get("attribution"),
        provider.get("max_zoom", 18),
    )
    return Basemap(url=url, base=True, attribution=credit, max_native_zoom=deepest, max_zoom=max(deepest, 19))
