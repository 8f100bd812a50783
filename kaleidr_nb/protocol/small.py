"""The three smaller streams: summary, button and overview. Each has its own vocabulary."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from pydantic import Field

from .answer import Answer
from .events import Ending, Error, Quota, Start, Text
from .fold import Fold, by_wire_name
from .wire import Amount, Event, Items


class Address(Event):
    type = "address"
    address: str | None = None
    source: str | None = None


class Website(Event):
    type = "url"
    website: str | None = None
    source: str | None = None


class Title(Event):
    """The overview's `place`: a heading, with no coordinates and no pin."""

    type = "place"
    name: str | None = None


class SummaryStart(Start):
    poi_type: str | None = None
    address: str | None = None


class SummaryEnd(Ending):
    summary: str | None = None
    poi_type: str | None = None
    category: str | None = None
    city: str | None = None
    country: str | None = None
    sources: Items[Any] = Field(default_factory=list)
    website: str | None = None
    parsed: Any = None


class ButtonStart(Start):
    query_type: str | None = None


class ButtonEnd(Ending):
    reply: str | None = None
    query_type: str | None = None
    first_token_ms: Amount | None = None
    total_ms: Amount | None = None


@dataclass(frozen=True, kw_only=True, repr=False)
class Summary(Answer):
    """The result of `Client.summary` and `Client.overview`."""

    name: str | None = None
    address: str | None = None
    website: str | None = None
    summary: str | None = None
    poi_type: str | None = None
    category: str | None = None
    city: str | None = None
    country: str | None = None
    sources: list[Any] = field(default_factory=list)
    parsed: Any = None


@dataclass(frozen=True, kw_only=True, repr=False)
class ButtonReply(Answer):
    """The result of `Client.button`."""

    reply: str | None = None
    query_type: str | None = None
    first_token_ms: float | None = None
    total_ms: float | None = None


class _SmallFold(Fold):
    def _keep(self, event: Event) -> None:
        """Copy the event's fields that the result has too. Null never erases."""
        own = self.answer_type.__dataclass_fields__
        kept = {key: value for key, value in vars(event).items() if key in own and value is not None}
        self._fields.update(kept)
        if kept:
            self._say(f"noted: {', '.join(kept)}")

    _on_address = _on_url = _on_place = _keep

    def _on_start(self, event: Start) -> None:
        self._keep(event)
        super()._on_start(event)

    def _on_end(self, event: Ending) -> None:
        self._keep(event)
        super()._on_end(event)


class SummaryFold(_SmallFold):
    events = by_wire_name(Text, Address, SummaryStart, Website, SummaryEnd, Error, Quota)
    answer_type = Summary


class OverviewFold(SummaryFold):
    events = {**SummaryFold.events, **by_wire_name(Title)}  # noqa: RUF012


class ButtonFold(_SmallFold):
    events = by_wire_name(Text, ButtonStart, ButtonEnd, Quota)
    answer_type = ButtonReply
    terminal_names = "`end`"
