"""The clients of a sandbox that plays a recording. They reach nothing but its streams."""

from __future__ import annotations

from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from typing import Any, Self

import httpx

from ..answers.answer import Answer
from ..client.base import BaseClient
from ..client.call import Call
from ..client.kaleidr import Client
from ..client.mapaprop import MapapropClient
from ..client.meter import MeteredTransport
from ..client.tiles import _TileError
from .rehearsal import Rehearsal
from .repertoire import Repertoire


class _StreamsOnly(MeteredTransport):
    """A recorded weather layer may give the real service's address for its tiles."""

    @asynccontextmanager
    async def session(self, on_send: Callable[[], object] = tuple) -> AsyncIterator[httpx.AsyncClient]:
        async def refuse_tiles(request: httpx.Request) -> None:
            if request.method != "POST":
                raise _TileError("a recording does not hold them")

        async with super().session(on_send) as session:
            session.event_hooks = {"request": [refuse_tiles]}
            yield session


class Understudy(BaseClient):
    """What both services' clients do differently in a rehearsal."""

    _rehearsal: Rehearsal
    _repertoire: Repertoire

    def _learn(self, rehearsal: Rehearsal, repertoire: Repertoire) -> Self:
        self._rehearsal, self._repertoire, self.samples = rehearsal, repertoire, repertoire.questions
        return self

    @property
    def _rehearsal_controls(self) -> dict[str, Any]:
        """What a widget shows in place of a live client's badge and cost."""
        return {"badge": self._rehearsal.badge, "free": True, "cost": ""}

    @property
    def _describes_places(self) -> bool:
        return super()._describes_places and bool(self._rehearsal.summaries)

    def _transport(self) -> MeteredTransport:
        return _StreamsOnly(**vars(super()._transport()))

    def _turn(self, question: str, earlier: Sequence[Answer], refresh: bool, **fields: Any) -> Call[Answer]:
        call = super()._turn(question, earlier, refresh, **fields)
        asked = [answer.question or "" for answer in earlier]
        call.reader.capture.notices += self._repertoire.caveats(question, asked)
        return call


class KaleidrUnderstudy(Understudy, Client):
    """A `Client` that gets a recording's answers."""


class MapapropUnderstudy(Understudy, MapapropClient):
    """A `MapapropClient` that gets a recording's answers."""


def recorded_listings(rehearsal: Rehearsal) -> dict[str, Any]:
    """The `locate` and `public_columns` that give a `MapapropClient` the recording's pins."""
    rows = {
        key: {**listing.get("details", {}), **{name: listing[name] for name in listing if name != "details"}}
        for answer in rehearsal.answers
        for key, listing in answer.capture.context.get("listings", {}).items()
    }
    return {"locate": rows, "public_columns": {name for row in rows.values() for name in row}}
