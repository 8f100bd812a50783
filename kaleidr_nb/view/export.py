"""The map and transcript as one page that needs no kernel."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import replace
from typing import Any

import ipyleaflet
import ipywidgets
import traitlets
from ipywidgets import embed
from markupsafe import Markup

from ..answers.digest import NOT_ASKED
from ..answers.privacy import public_answer
from ..answers.turn import Snapshot, Turn
from ..arguments import as_path
from ..client.basemap_tiles import basemap_tiles
from ..client.loop import Job
from ..client.pictures import image_of
from ..client.tiles import TileSource, weather_tiles
from ..files import replace_file
from ..protocol.camera import View
from ..render.basemap import DEFAULT, Basemap, basemap_of
from ..render.sheet import Group, Sheet, sheet_of
from ..render.static import static_html
from ..render.svg import data_uri
from ..render.transcript import entries_of
from ..render.viewport import Viewport
from .companion import Companion
from .controller import MapController
from .leaflet import AnswerMap, basemap_on
from .names import names_for_a_page
from .panel import Panel, static
from .pieces import Folder
from .weather import tile_marks

_HEIGHT = "calc(100vh - 32px)"
_FRAME = (640, 540)  # the smallest map that a desktop gives the page, which settles the picture's zoom
_WIDTH, _PICTURE_HEIGHT = 1100, 860  # wider than the frame, so that its tiles fill a large window too
_NO_TILES = "data:,"


class _SavedTile(ipyleaflet.ImageOverlay):
    z_index = traitlets.Int(0).tag(sync=True, o=True)  # beneath the tiles that come from the network


def save_page(
    path: str | os.PathLike[str],
    live: MapController,
    snapshot: Snapshot,
    controls: dict[str, Any],
    basemap: Any,
    title: str | None,
) -> None:
    """Draw the turns' public answers on a map of their own, beside the user's layers, and write that."""
    path, is_own_basemap = as_path(path), isinstance(basemap, str) and basemap == DEFAULT
    tiles = basemap_on(live.map) if is_own_basemap else basemap_of(basemap)
    snapshot = Snapshot(list(map(_public, snapshot.turns)), focus=snapshot.focus)
    turns = snapshot.drawn
    sheet = sheet_of(turns, hidden=live.hidden)
    is_held = live.camera.framing and sheet.framing
    view = Viewport.on(sheet, *_FRAME).view if is_held else live.camera.view
    view = view._replace(width=_WIDTH, height=_PICTURE_HEIGHT)
    live.weather.wait()
    weather = live.weather.source
    picture = image_of(
        sheet,
        turns=turns,
        view=view,
        width=_WIDTH,
        height=_PICTURE_HEIGHT,
        basemap=tiles,
        client=weather,
        compact=True,
    )
    sheet = replace(
        _with_weather(sheet, weather, view), framing=sheet.framing if is_held else None, duration_ms=0
    )

    with ExitStack() as temporary:

        def keep(widget: Any) -> Any:
            temporary.callback(widget.close)
            return widget

        on = keep(AnswerMap(None if is_own_basemap else tiles, _HEIGHT))
        on.center, on.zoom = [view.lat, view.lng], view.zoom
        on.layers += tuple(
            layer
            for layer in live.map.layers
            if not isinstance(layer, Folder) and (is_own_basemap or not layer.base)
        )
        on.controls += tuple(filter(lambda control: _is_users(control, on), live.map.controls))
        if saved := [keep(tile) for tile in _saved_tiles(tiles, view)]:
            on.layers += (keep(ipyleaflet.LayerGroup(layers=saved, name="Saved basemap")),)
        controller = keep(MapController(on, lambda *_: None))
        controller.camera.meridian = live.camera.meridian
        controller.draw(sheet)
        controller.companion.is_frozen = True
        controller.companion.names = names_for_a_page(sheet, View(*view[:3], *_FRAME), live.camera.meridian)
        panel = keep(Panel(map=on, layout=ipywidgets.Layout(height=_HEIGHT)))
        entries = [
            replace(entry, can_choose=False, can_retry=False, notes=(), public=True)
            for entry in entries_of(snapshot)
        ]
        panel.show(entries, {**controls, "frozen": True})
        classes = ["kaleidr", controller.companion.owner]
        box = keep(ipywidgets.Box([on, panel], layout=keep(ipywidgets.Layout()), _dom_classes=classes))
        state = embed.dependency_state(box, drop_defaults=False)
        for model in state.values():
            _leave_out_secrets(model["state"])
        snippet = embed.embed_snippet(box, state=state, indent=None)

    answers = [turn.answer for turn in snapshot.turns]
    page = Markup(static("page.html")).format(
        title=title or next((answer.question for answer in answers if answer.question), "Map"),
        picture=picture.to_html(),
        text=Markup(static_html(answers)),
        widgets=Markup(snippet),
    )
    replace_file(path, page)


def _public(turn: Turn) -> Turn:
    answer = public_answer(turn.answer)
    if answer.error and answer.error.code == NOT_ASKED:  # its reason may tell of the quota or the budget
        answer = replace(answer, error=replace(answer.error, message="Not asked.", advice=""))
    return replace(turn, answer=answer)


def _is_users(control: ipyleaflet.Control, page_map: AnswerMap) -> bool:
    is_there = any(isinstance(control, type(other)) for other in page_map.controls)
    return not is_there and not isinstance(getattr(control, "widget", None), Companion)


def _with_weather(sheet: Sheet, source: TileSource | None, view: View) -> Sheet:
    """The sheet with the picture's weather tiles as marks, or with no credit for them if none came."""
    if not sheet.weather:
        return replace(sheet, layers=[])
    wanted = list(filter(Viewport(view).shows, weather_tiles(sheet.weather, view)))
    images = Job(source.fetch(wanted)).wait()[0] if source else {}
    credits = sheet.credits if images else sheet.credits_without_weather
    groups = {**sheet.groups, "Weather": Group(tile_marks(images))}
    return replace(sheet, groups=groups, credits=credits, weather=None, layers=[])


def _saved_tiles(tiles: Basemap | None, view: View) -> Iterator[_SavedTile]:
    """The picture's tiles, which making it has cached."""
    for tile, image in (
        sorted(basemap_tiles(tiles, Viewport(view), cached_only=True)[0].items()) if tiles else ()
    ):
        west, south, east, north = tile.box
        yield _SavedTile(url=data_uri(*image), bounds=[[south, west], [north, east]], pane="tilePane")


def _leave_out_secrets(state: dict[str, Any]) -> None:
    if "window_url" in state:
        state["window_url"] = ""  # the notebook's address, which may hold its token
    url = state.get("url")
    if isinstance(url, str) and not url.startswith("data:") and Basemap(url).holds_key:
        state["url"] = _NO_TILES  # the layer stays, for its credit
