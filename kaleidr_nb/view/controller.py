"""Keeps an ipyleaflet map in step with a sheet: its marks, credits, layer toggles and camera."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from markupsafe import Markup

from ..answers.turn import Turn
from ..client.base import BaseClient
from ..protocol.camera import Framing
from ..protocol.cards import WeatherLayer
from ..render.html import credit
from ..render.layers import caption_of
from ..render.sheet import Sheet, sheet_of
from .group import Group
from .leaflet import AnswerMap
from .weather import Weather

_NEAR_THE_EDGE = 150  # degrees; a view beyond this looks across 180°


class MapController:
    """Used only inside a paint, except for `take`. `paint` is the painter's, and asks for another."""

    def __init__(self, on: AnswerMap, paint: Callable[..., None]) -> None:
        self.sheet = Sheet()
        self._map = on
        self._paint = paint
        self._groups: dict[str, Group] = {}
        self._weather = Weather(on, paint)
        self._hidden: set[str] = set()
        self._made_from: object = None
        self._framed: tuple[str | None, Framing] | None = None
        self._meridian = 0.0
        on.observe(lambda _: paint() if self.sheet.weather else None, ["center", "zoom"])

    def take(self, message: dict[str, Any]) -> bool:
        """Act on a message from the browser, if it is the map's."""
        if message["act"] == "view":
            self._paint(lambda: self._map.report(message))
        elif message["act"] == "toggle":
            self._paint(lambda: self._hidden.symmetric_difference_update({message["value"]}))
        return message["act"] in ("view", "toggle")

    def sheet_for(self, turns: Sequence[Turn], more: bool = False) -> Sheet:
        """`sheet_of`, with the user's toggles. Prose alone never makes a new one."""
        content = ([_map_content(turn) for turn in turns], self._hidden.copy(), more)
        if content == self._made_from:
            return self.sheet
        sheet = sheet_of(turns, hidden=self._hidden, more=more, before=self.sheet)
        if sheet.subject != self.sheet.subject and self._hidden:
            self._hidden.clear()  # a new answer's layer is what was asked for
            return self.sheet_for(turns, more)
        self._made_from = content
        return sheet

    def draw(self, sheet: Sheet, tiles_from: BaseClient | None = None) -> None:
        self.sheet = sheet
        self._aim(sheet)
        for name in {**sheet.groups, **self._groups}:
            group = self._groups.setdefault(name, Group(self._map, name))
            group.draw(sheet.groups[name].marks if name in sheet.groups else (), self._meridian)
        self._weather.show(sheet.weather, tiles_from)
        credits = (Markup("{}: {}").format(", ".join(what), credit(whose)) for what, whose in sheet.credits)
        self._map.show_credits(str(Markup(" | ").join(credits)))
        self._show_toggles()

    def take_camera_back(self) -> None:
        """The next draw frames its sheet, even if the user has moved the map since."""
        self._framed = None

    def forget(self) -> None:
        """The next draw makes every layer anew."""
        for group in self._groups.values():
            group.draw(())
        self._made_from = None

    def close(self) -> None:
        self.forget()
        self._weather.show(None, None)

    def _aim(self, sheet: Sheet) -> None:
        if sheet.subject is None and sheet.framing is None:
            self._framed = None
        if sheet.framing is None or (sheet.subject, sheet.framing) == self._framed:
            return
        if sheet.is_guess and self._framed and self._framed[0] == sheet.subject and not self._map.framing:
            return  # the user has moved the map
        self._framed = (sheet.subject, sheet.framing)
        west, _, east, _ = sheet.framing.box
        self._meridian = 0 if max(-west, east) <= _NEAR_THE_EDGE else (west + east) / 2
        if self._meridian and east - west < 100:
            self._meridian = 180 if self._meridian > 0 else -180  # steady while more pins come
        self._map.frame(sheet.framing)

    def _show_toggles(self) -> None:
        toggles: list[dict[str, Any]] = []
        for kind, layer in {layer.kind: layer for layer in self.sheet.layers}.items():
            glyph, name, _ = caption_of(layer)
            problem = self._weather.problem if isinstance(layer, WeatherLayer) else None
            toggles.append(
                {"kind": kind, "label": f"{glyph} {name}", "on": kind not in self._hidden, "problem": problem}
            )
        self._map.toggles = toggles


def _map_content(turn: Turn) -> object:
    a = turn.answer
    drawn = (a.places, a.routes, a.highlights, a.fit, a.cards, a.layers, a.clears_routes, a.cleared_route_ids)
    return turn.id, turn.has_begun, turn.picked, a.status, drawn
