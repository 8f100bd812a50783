"""Keeps any ipyleaflet map in step with a sheet: its marks, names, credits, layer toggles and camera."""

from __future__ import annotations

import secrets
from collections.abc import Callable, Sequence
from typing import Any

import ipyleaflet
from markupsafe import Markup

from ..answers.turn import Turn
from ..client.base import BaseClient
from ..protocol.cards import WeatherLayer
from ..render.html import credit
from ..render.layers import caption_of
from ..render.sheet import Credit, Sheet, sheet_of
from .allowance import Allowance
from .camera import Camera
from .companion import Companion
from .group import Group
from .leaflet import keep_on
from .names import names_in_view
from .weather import Weather


class MapController:
    """It adds layer groups and one control to the map, sets its view, and changes nothing else.

    Used only inside a paint, except for `take`. `paint` asks for another.
    """

    def __init__(self, on: ipyleaflet.Map, paint: Callable[..., None]) -> None:
        self.map = on
        self.sheet = Sheet()
        self.hidden: set[str] = set()
        """The kinds of layer that the user has toggled off."""
        self.companion = Companion(map_id=on.model_id, owner=f"kal-{secrets.token_hex(6)}")
        self.camera = Camera(on, paint)
        self.weather = Weather(paint)
        self._paint = paint
        self._control = ipyleaflet.WidgetControl(
            widget=self.companion, position="topright", transparent_bg=True
        )
        self._credit_control: ipyleaflet.AttributionControl | None = None
        self._allowance = Allowance(paint)
        self._groups: dict[str, Group] = {}
        self._made_from: tuple[Sequence[Turn], set[str], bool] | None = None
        self._named_from: object = None
        self._scale_and_only: tuple[float, str | None] = (1, None)
        keep_on(on, "controls", self._control)

    def take(self, message: dict[str, Any]) -> bool:
        """Act on a message from the browser, if it is the map's."""
        if message["act"] == "view":
            self._paint(lambda: self._take_view(message))
        elif message["act"] == "toggle":
            self._paint(lambda: self.hidden.symmetric_difference_update({message["value"]}))
        return message["act"] in ("view", "toggle")

    def sheet_for(self, turns: Sequence[Turn], more: bool = False) -> Sheet:
        """`sheet_of`, with the user's toggles. Prose alone never makes a new one."""
        old = self._made_from
        if old and old[1:] == (self.hidden, more) and _draw_alike(old[0], turns):
            return self.sheet
        sheet = sheet_of(turns, hidden=self.hidden, more=more, before=self.sheet)
        if sheet.subject != self.sheet.subject and self.hidden:
            self.hidden.clear()  # a new answer's layer is what was asked for
            return self.sheet_for(turns, more)
        self._made_from = (list(turns), self.hidden.copy(), more)
        return sheet

    def draw(self, sheet: Sheet, tiles_from: BaseClient | None = None) -> None:
        """In a flood of answers the marks wait for a later paint. `sheet` and the view are always current."""
        self.sheet = sheet
        if self.map.comm is None or self.companion.comm is None:
            return
        has_room = self._allowance.has_room()
        self.camera.aim(sheet)
        self.weather.show(sheet.weather, tiles_from, self.camera.cover)
        if not has_room:
            return
        framing = self.companion.framing
        with self.companion.hold_sync():
            self.companion.subject = sheet.subject
            self.companion.framing = self.camera.framing
            self.companion.toggles = self._toggles()
            self.companion.attributions = list(map(_attribution, sheet.credits))
            self._show_names()
        self._allowance.spend(2 * (self.companion.framing is not framing))
        self.camera.move()  # after the framing, which tells the browser to leave this guess aside
        self._show_controls()
        marks = {name: group.marks for name, group in sheet.groups.items()}
        marks["Weather"] = self.weather.marks or marks.get("Weather", ())
        for name in {**marks, **self._groups}:
            if name not in self._groups:
                self._groups[name] = Group(self.map, name, self.companion.owner)
            expects_more = sheet.is_guess and name == "Places"
            self._allowance.spend(
                self._groups[name].draw(marks.get(name, ()), self.camera.meridian, expects_more)
            )

    def take_camera_back(self) -> None:
        """The next draw frames its sheet, even if the user has moved the map since."""
        self.camera.take_back()

    def forget(self) -> None:
        """The next draw makes every layer anew, for a browser that may have missed some."""
        self._close_groups()
        self._made_from = self._named_from = None
        if self.map.comm is not None and all(part.comm for part in (*self.map.layers, *self.map.controls)):
            self.map.send_state(["layers", "controls"])
            self.companion.resend()

    def close(self) -> None:
        """Take all that was added off the map."""
        self.weather.show(None, None, self.camera.view)
        self._allowance.close()
        self.camera.close()
        self._close_groups()
        for control in filter(None, (self._control, self._credit_control)):
            keep_on(self.map, "controls", control, is_wanted=False)
            control.close()
        self.companion.layout.close()
        self.companion.close()

    def _close_groups(self) -> None:
        for group in self._groups.values():
            group.close()

    def _take_view(self, seen: dict[str, Any]) -> None:
        self._scale_and_only = (seen["scale"], seen["only"])
        self.camera.take_report(seen)

    def _show_names(self) -> None:
        """They wait for the answer's last pin, or they would jump about as each one comes."""
        sheet, where = self.sheet, (self.camera.view, self.camera.meridian, *self._scale_and_only)
        if (sheet.groups, sheet.is_guess, where) != self._named_from:
            self.companion.names = names_in_view(sheet, *where) if sheet.groups and not sheet.is_guess else []
            self._named_from = (sheet.groups, sheet.is_guess, where)

    def _show_controls(self) -> None:
        """Credits go in the map's own attribution control. A map with none gets one while there are any."""
        keep_on(self.map, "controls", self._control)
        theirs = (control for control in self.map.controls if control is not self._credit_control)
        is_needed = bool(self.sheet.credits) and not any(
            isinstance(control, ipyleaflet.AttributionControl) for control in theirs
        )
        if is_needed and self._credit_control is None:
            self._credit_control = ipyleaflet.AttributionControl(position="bottomright", prefix="")
        if self._credit_control:
            keep_on(self.map, "controls", self._credit_control, is_needed)

    def _toggles(self) -> list[dict[str, Any]]:
        return [
            {
                "kind": kind,
                "label": " ".join(caption_of(layer)[:2]),
                "on": kind not in self.hidden,
                "problem": self.weather.problem if isinstance(layer, WeatherLayer) else None,
            }
            for kind, layer in {layer.kind: layer for layer in self.sheet.layers}.items()
        ]


def _attribution(item: Credit) -> dict[str, Any]:
    """`rest` is what is left to say where the basemap already gives the same credit."""
    subjects, whose = ", ".join(item.subjects), item.attribution
    rest = whose.license if whose.full_text != whose.text else None
    return {
        "text": whose.text,
        "url": whose.url,
        "html": str(Markup("{}: {}").format(subjects, credit(whose))),
        "rest": rest and str(Markup("{}: {}").format(subjects, rest)),
    }


def _draw_alike(old: Sequence[Turn], new: Sequence[Turn]) -> bool:
    return len(old) == len(new) and all(
        a is b or _map_content(a) == _map_content(b) for a, b in zip(old, new, strict=True)
    )


def _map_content(turn: Turn) -> object:
    a = turn.answer
    drawn = (a.places, a.routes, a.highlights, a.fit, a.cards, a.layers, a.clears_routes, a.cleared_route_ids)
    return turn.id, turn.has_begun, turn.picked, turn.about, a.status, drawn
