"""The map and transcript as one page that needs no kernel."""

from __future__ import annotations

import os
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from typing import Any

import ipywidgets
from ipywidgets import embed
from markupsafe import Markup

from ..files import replace_file
from ..render.entry import Entry
from ..render.static import static_html
from .basemap import DEFAULT, basemap_layer
from .leaflet import AnswerMap
from .panel import Panel, static

_HEIGHT = "calc(100vh - 32px)"


def save_page(
    path: str | os.PathLike[str],
    on: AnswerMap,
    entries: Sequence[Entry],
    controls: dict[str, Any],
    basemap: Any,
    title: str | None,
) -> None:
    with ExitStack() as temporary:

        def keep(widget: Any) -> Any:
            temporary.callback(widget.close)
            return widget

        base = on.base_layer if basemap == DEFAULT else (layer := basemap_layer(basemap)) and keep(layer)
        # The live page builds this panel too, so only the exported state ties it to the map.
        panel = keep(Panel(layout=ipywidgets.Layout(height=_HEIGHT)))
        for position, entry in enumerate(entries):
            panel.put(
                position,
                replace(entry, can_pick=False, can_choose=False, can_retry=False, notes=(), public=True),
            )
        panel.flush(controls)
        box = keep(ipywidgets.Box([on, panel], layout=keep(ipywidgets.Layout()), _dom_classes=["kaleidr"]))
        state = embed.dependency_state([box, *filter(None, [base])], drop_defaults=False)

        state[panel.model_id]["state"]["map"] = f"IPY_MODEL_{on.model_id}"
        shown = state[on.model_id]["state"]
        layers = [
            layer for layer in (base, *(other for other in on.layers if other is not on.base_layer)) if layer
        ]
        shown["layers"] = [f"IPY_MODEL_{layer.model_id}" for layer in layers]
        shown["window_url"] = ""  # the notebook's address, which may hold its token
        state[on.layout.model_id]["state"]["height"] = _HEIGHT
        if on.base_layer and base is not on.base_layer:
            del state[on.base_layer.model_id]  # its address may hold a key for the tiles
        snippet = embed.embed_snippet(box, state=state, indent=None)

    answers = [entry.answer for entry in entries]
    page = Markup(static("page.html")).format(
        title=title or next((answer.question for answer in answers if answer.question), "Map"),
        text=Markup(static_html(answers)),
        widgets=Markup(snippet),
    )
    replace_file(path, page)
