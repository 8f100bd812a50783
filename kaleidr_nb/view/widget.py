"""The chat widget."""

from __future__ import annotations

import os
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Literal, cast, overload

from ..answers.answer import Answer
from ..answers.loading import Recorded, as_recording, turns_in
from ..answers.turn import Snapshot, Turn
from ..arguments import positive
from ..client.base import BaseClient
from ..client.call import Call
from ..client.conversation import AnyClient, Asking, Conversation
from ..client.kaleidr import Client
from ..client.keeper import Request, new_turn
from ..client.mapaprop import MapapropClient
from ..client.visits import current_visit
from ..errors import UsageError
from ..protocol.geo import Box, near
from ..render.sheet import map_states
from ..render.transcript import controls_of, entries_of
from .basemap import DEFAULT
from .export import save_page
from .leaflet import basemap_on
from .pictured import Pictured
from .stage import DEFAULT_HEIGHT

if TYPE_CHECKING:
    from ..sandbox.sandbox import Sandbox
    from .inspector import Inspector


class KaleidrMap(Asking[AnyClient], Pictured):
    """A conversation beside a live map. End a cell with it to show it.

    >>> m = KaleidrMap(client, journal="trip.jsonl")
    >>> m.ask("Cafés near the Ateneum")

    Args:
        client: A `Client` or a `MapapropClient`. The default is `Client()`.
        journal: A file in which each turn is saved, and from which the conversation goes on after a restart.
        map: An ipyleaflet map of your own to draw on. `close` leaves it as it was.
        basemap: An xyzservices provider or its name, a URL with {z}/{x}/{y}, a `TileLayer`, or None.
        height: Pixels, or a CSS length.
        show_usage: False hides the tokens and the quota, as for a talk.
    """

    def __init__(
        self,
        client: AnyClient | None = None,
        *,
        journal: str | os.PathLike[str] | None = None,
        map: Any = None,
        basemap: Any = DEFAULT,
        height: int | str = DEFAULT_HEIGHT,
        show_usage: bool = True,
    ) -> None:
        self._show_usage = show_usage
        self.conversation: Conversation[AnyClient] = Conversation(client, journal)
        """The conversation that this is a view of."""
        self.sandbox: Sandbox | None = None
        """The server behind `demo`."""
        self._keeper = self.conversation._keeper
        self._tile_clients: dict[str, BaseClient] = {}
        super().__init__(map=map, basemap=basemap, height=height)
        self._keeper.watchers = [*self._keeper.watchers, self._paint]
        current_visit().when_over(self.close)
        self._paint()

    @overload
    @classmethod
    def demo(
        cls, service: Literal["kaleidr"] = "kaleidr", *, pace: float | None = 45, **look: Any
    ) -> KaleidrMap[Client]: ...
    @overload
    @classmethod
    def demo(
        cls, service: Literal["mapaprop"], *, pace: float | None = 45, **look: Any
    ) -> KaleidrMap[MapapropClient]: ...
    @classmethod
    def demo(
        cls, service: Literal["kaleidr", "mapaprop"] = "kaleidr", *, pace: float | None = 45, **look: Any
    ) -> KaleidrMap[Any]:
        """A widget on a sandbox of its own: sample data and no key. `pace` is in tokens a second."""
        from ..sandbox.sandbox import SAMPLE_VIEW, Sandbox

        if service not in ("kaleidr", "mapaprop"):
            raise UsageError(f"There is no demo of {service!r}.", 'Pass "kaleidr" or "mapaprop".')
        sandbox = Sandbox(pace=pace)
        try:
            client: Any = sandbox.client() if service == "kaleidr" else sandbox.mapaprop_client()
            widget = cls(client, **look)
        except BaseException:
            sandbox.close()
            raise
        widget.sandbox = sandbox
        if look.get("map") is None and not widget.answers:
            widget.map.center, widget.map.zoom = list(SAMPLE_VIEW[:2]), SAMPLE_VIEW[2]
        return widget

    @classmethod
    def rehearse(cls, recording: Recorded, *, speed: float | None = 1, **look: Any) -> KaleidrMap[Any]:
        """A widget that answers from a recording alone. It needs no key, and cannot reach the service.

        The recorded questions are buttons, and can be typed loosely. Any other gets the list of them.

        >>> KaleidrMap.rehearse("talk.jsonl", speed=2, show_usage=False)

        Args:
            recording: A recording or a journal, its path, an answer or a batch.
            speed: How many times faster than they came the answers stream, or None for at once.
            look: `map`, `basemap`, `height` and `show_usage`, as for `KaleidrMap`.

        Raises:
            RecordingError: It cannot be read, or has no complete answer.
        """
        from ..sandbox.sandbox import Sandbox

        if "journal" in look:
            raise UsageError("A rehearsal keeps no journal.", "Pass the journal as the recording instead.")
        with ExitStack() as on_failure:
            sandbox = on_failure.enter_context(Sandbox(scripts=as_recording(recording), speed=speed))
            client = sandbox._understudy()
            widget = cls(cast(Any, client), **look)
            on_failure.pop_all()
        widget.sandbox = sandbox
        if look.get("map") is None and (view := client._rehearsal.opening_view):
            widget.map.center, widget.map.zoom = [view.lat, view.lng], view.zoom
        return widget

    def show(self, source: Recorded, *, client: BaseClient | None = None) -> None:
        """Draw an answer, a recording or a batch at once. It is not sent as history."""
        turns = self._adopt(source, client, "shown")
        self._keeper.command(lambda: self._keeper.show(turns))

    def replay(
        self, source: Recorded, speed: float | None = 1, *, client: BaseClient | None = None
    ) -> Answer:
        """Play a recording at `speed` times its pace, or at once for None. It makes no request."""
        pace = None if speed is None else positive("speed", speed)
        for turn in self._adopt(source, client, "replayed"):
            recorded = turn.answer.recording.captures[0]
            call = Call.replaying(recorded, pace)
            request = self._wait_for(Request(replace(turn, answer=call.answer), lambda _, call=call: call))  # type: ignore[misc]
            if request.was_stopped:
                break
        return request.turn.answer

    def inspect(self) -> Inspector:
        """Step through the last answer."""
        from .inspector import Inspector

        turns = self._keeper.snapshot.questions[-1:]
        client = self._tile_client(turns[0]) if turns else None
        return Inspector([turn.answer for turn in turns], client=client, basemap=basemap_on(self.map))

    def save_html(
        self, path: str | os.PathLike[str], *, basemap: Any = DEFAULT, title: str | None = None
    ) -> None:
        """Write the map and transcript as one page that needs no kernel."""
        self._keeper.refuse_if_closed()
        snapshot = self._keeper.snapshot
        save_page(path, self._controller, snapshot, self._heading(snapshot), basemap, title)

    def close(self) -> None:
        """Stop, and free the widget."""
        if self.comm is not None:
            super().close()
            self._keeper.is_closed = True
            self.stop()
            if self.sandbox:
                self.sandbox.close()

    def _turns_on_show(self) -> Sequence[Turn]:
        return self._keeper.snapshot.drawn

    def _weather_client(self) -> BaseClient | None:
        states = map_states(self._turns_on_show())
        return self._tile_client(states[-1][-1]) if states else None

    def _view(self) -> tuple[Box, bool]:
        self._paint()
        return self._controller.camera.box, self._controller.camera.framing is None

    def _adopt(self, source: Recorded, client: BaseClient | None, role: str) -> list[Turn]:
        """The source's turns, under ids of this conversation's."""
        turns, mine = [], new_turn(None).id
        for turn in turns_in(source):
            fresh = new_turn(
                None, role=role, picked=turn.picked, about=turn.about, batch=turn.batch and mine + turn.batch
            )
            turns.append(replace(fresh, answer=turn.answer, fields=turn.fields if turn.is_summary else {}))
            if client:
                self._tile_clients[fresh.id] = client
        return turns

    def _tile_client(self, turn: Turn) -> BaseClient | None:
        """A file must not be able to make the kernel fetch anything."""
        is_own = turn.role != "replayed" and turn.answer.capture.origin != "file"
        return self._tile_clients.get(turn.id, self.client if is_own else None)

    def _heading(self, snapshot: Snapshot) -> dict[str, Any]:
        is_sample = self.client.samples or any(turn.answer.capture.sample for turn in snapshot.turns)
        last = next((turn.answer.capture for turn in reversed(snapshot.turns) if turn.has_begun), None)
        service = "Mapaprop" if last and last.dialect == "mapaprop" else self.client.service
        rehearsed = getattr(self.client, "_rehearsal_controls", {})
        return {"title": service, "badge": "sample data" if is_sample else "", **rehearsed}

    def _draw(self) -> None:
        snapshot = self._keeper.snapshot
        controls = {
            "chat": True,
            "samples": list(self.client.samples),
            "plain": self._plain.names,
            **controls_of(snapshot),
        }
        controls |= self._heading(snapshot) | ({} if self._show_usage else {"cost": ""})
        sheet = self._controller.sheet_for(snapshot.drawn, self.client._describes_places)
        self._controller.draw(sheet, self._weather_client() if sheet.weather else None)
        # After the map, which the browser then draws while a large batch's answers are rendered here.
        self._panel.show(entries_of(snapshot, can_pick=True, show_usage=self._show_usage), controls)
        if not snapshot.open:
            self._plain.follow((snapshot.turns, snapshot.focus))

    def _on_click(self, act: str, turn_id: str, value: Any) -> None:
        if reveal := self._keeper.command(lambda: self._obey(act, turn_id, value)):
            self._panel.send({"reveal": reveal})

    def _obey(self, act: str, turn_id: str, value: Any) -> str | None:
        """Carry out a click, on the loop, unless it came too late. Returns a turn to scroll to."""
        keeper, snapshot = self._keeper, self._keeper.snapshot
        turn = next((turn for turn in snapshot.turns if turn.id == turn_id), None)
        if act == "ask":
            keeper.add(self._typed(value, {}))
        elif act == "ask-near":
            keeper.add(self._typed(value["text"], {}, near=(value["lat"], near(value["lng"], 0))))
        elif act == "clear":
            keeper.clear(can_undo=True)  # one stray click must not cost answers that were paid for
        elif act == "undo":
            keeper.undo_clear()
        elif act == "more":
            return self._describe({"name": value["title"], "lat": value["lat"]})
        elif act == "stop" and turn_id in snapshot.open:
            keeper.stop()
        elif turn and act == "retry" and turn_id in snapshot.retriable:
            if turn.is_summary:
                return self._describe(dict(turn.fields), again=True)
            keeper.add(self._again(turn))
        elif turn and act == "choose" and turn is snapshot.offer:
            option = turn.answer.options[int(value)]
            keeper.add(self._typed(option.send_text, {**turn.fields, **option.fields}))
        elif turn and act == "contact" and turn is snapshot.offer:
            lead = {key: text.strip() for key, text in value.items() if text.strip()}
            keeper.add(self._typed("Please have an agent contact me.", {**turn.fields, **lead}))
        elif turn and act == "pick":
            keeper.pick(turn, *map(int, value.split(":")))
        return None

    def _describe(self, which: dict[str, Any], again: bool = False) -> str | None:
        """The turn that summarises a place. It is billed, so it is asked once."""
        turns = self._keeper.snapshot.turns[::-1]
        if not again and (known := next((t for t in turns if t.is_summary and t.fields == which), None)):
            return known.id
        places = (place for turn in turns for place in turn.answer.places)
        place = next((place for place in places if {"name": place.name, "lat": place.lat} == which), None)
        if place is None or not self.client._describes_places:
            return None
        turn = new_turn(f"More about {place.name}", "summary", role="alone", fields=which)
        return self._keeper.add(Request(turn, lambda _: self.client._more_about(place, again))).turn.id
