"""The three smaller streams: summary, button and overview. Each has its own vocabulary."""

from __future__ import annotations

from typing import Any, ClassVar, Literal

from pydantic import Field

from .events import Ending, Error, Quota, Start, Text
from .fold import Fold, by_wire_name
from .wire import Amount, Event, Items

_UNKEPT = ("source", "session_id", "purpose", "full_text")


class Address(Event):
    """The address of the place that a summary is about."""

    type: ClassVar[Literal["address"]] = "address"
    address: str | None = None
    source: str | None = None


class Website(Event):
    """The website of the place that a summary is about."""

    type: ClassVar[Literal["url"]] = "url"
    website: str | None = None
    source: str | None = None


class Title(Event):
    """The overview's `place`: a heading, with no coordinates and no pin."""

    type: ClassVar[Literal["place"]] = "place"
    name: str | None = None


class SummaryStart(Start):
    """A summary's prose is about to begin."""

    poi_type: str | None = None
    address: str | None = None


class SummaryEnd(Ending):
    """A summary's final text and facts."""

    summary: str | None = None
    poi_type: str | None = None
    category: str | None = None
    city: str | None = None
    country: str | None = None
    sources: Items[Any] = Field(default_factory=list)
    website: str | None = None
    parsed: Any = None


class ButtonStart(Start):
    """A button's reply is about to begin."""

    query_type: str | None = None


class ButtonEnd(Ending):
    """A button's final reply, and its timing."""

    reply: str | None = None
    query_type: str | None = None
    first_token_ms: Amount | None = None
    total_ms: Amount | None = None


class _FieldFold(Fold):
    def _keep(self, event: Event) -> None:
        """Copy the event's fields into the result. Null never erases."""
        kept = {key: value for key, value in vars(event).items() if key not in _UNKEPT and value is not None}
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


class SummaryFold(_FieldFold):
    events = by_wire_name(Text, Address, SummaryStart, Website, SummaryEnd, Error, Quota)


class OverviewFold(SummaryFold):
    events = {**SummaryFold.events, **by_wire_name(Title)}  # noqa: RUF012


class ButtonFold(_FieldFold):
    events = by_wire_name(Text, ButtonStart, ButtonEnd, Quota)
    terminal_names = "`end`"
