"""The answers of the streams that have fields of their own."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from ..protocol.capture import PickledInPublic
from ..protocol.mapaprop import Bridge, Search
from .answer import Answer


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


@dataclass(frozen=True, kw_only=True, repr=False)
class MapapropAnswer(Answer, PickledInPublic):
    """The result of `MapapropClient.ask`. Its repr and its pickle leave personal data out."""

    question_id: int | None = None
    """Pass it to the next call to go on with the conversation."""
    input_tokens: int | None = None
    output_tokens: int | None = None
    bridge: Bridge | None = None
    search: Search | None = None
    has_more_results: bool = False
    all_property_ids: list[str] = field(default_factory=list)

    def _public(self) -> Answer:
        from .privacy import public_answer  # which builds answers, and so imports this module

        return public_answer(self)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self._public())

    def __repr__(self) -> str:
        return Answer.__repr__(self._public())
