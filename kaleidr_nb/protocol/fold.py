"""What every dialect's fold shares: prose, the terminal event, and saying what each event did."""

from __future__ import annotations

import copy
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, ClassVar, Self

from .capture import BILLED_RETRY, Capture, Failure, Outcome
from .cards import Exhibit
from .decode import Decoder
from .events import Ending, Error, Quota, Start, Text
from .sse import Frame
from .wire import Event, UnknownEvent, UnreadableEvent

_STALL_ADVICE = "The service stalled, and a second try often works. It is billed again."


@dataclass(frozen=True)
class Effect:
    """One thing that an event did, or was not allowed to do."""

    text: str
    code: str | None = None
    """The checker's code, if the event broke a rule."""
    subject: object = None
    """The `Place`, `Route` or `Fit` that it put on the map."""
    ghost: list[float] | None = None
    """Where a refused move would have put a pin."""
    early: bool = False


class Fold:
    """Applies a stream's events in order.

    An event is handled by the method named `_on_<type>`; cards and layers by `_on_exhibit`.
    """

    events: ClassVar[Mapping[str, type[Event]]]
    name_of: ClassVar[Callable[[str, str], str] | None] = None
    terminal_names: ClassVar[str] = "`end` or `error`"

    def __init__(self, capture: Capture) -> None:
        self.capture = capture
        self.ended = False
        self._fields: dict[str, Any] = {}
        self._text: list[str] = []
        self._notices: list[str] = []
        self._started = False
        self._effects: list[Effect] = []

    @classmethod
    def decoder(cls) -> Decoder:
        return Decoder(cls.events, cls.name_of)

    @classmethod
    def is_terminal(cls, frame: Frame) -> bool:
        return frame[0] in (Ending.type, Error.type)

    def apply(self, event: Event) -> Sequence[Effect]:
        self._effects = []
        if type(event) is UnreadableEvent:
            self._say("unreadable, ignored")
        elif type(event) is UnknownEvent:
            self._say(f"unknown, ignored: “{event.name}” is outside the contract", "unknown-event")
        elif self.ended and not isinstance(event, Quota):
            self._say(f"ignored: `{event.type}` came after the terminal event", "after-terminal")
        else:
            getattr(self, _handler_name(type(event)))(event)
        return self._effects

    def close(self, outcome: Outcome) -> None:
        if "status" not in self._fields:
            self._fields.update(status=outcome.status, error=outcome.error)

    def fields(self) -> dict[str, Any]:
        """The keyword arguments of an answer, as a snapshot that later events leave alone."""
        self._text = ["".join(self._text)]
        notices = [*self.capture.notices, *self._notices]
        return {"raw_text": self._text[0], "notices": notices, "capture": self.capture, **self._snapshot()}

    def fork(self) -> Self:
        """An independent fold in the same state."""
        twin = copy.copy(self)
        vars(twin).update(
            {key: value.copy() for key, value in vars(self).items() if type(value) in (list, dict)}
        )
        return twin

    def _snapshot(self) -> dict[str, Any]:
        return self._fields

    def _say(self, text: str, code: str | None = None, **details: Any) -> None:
        self._effects.append(Effect(text, code, **details))

    def _mark_early(self) -> None:
        self._effects = [replace(effect, early=True) for effect in self._effects]

    def _replace_text(self, text: str | None, source: str) -> None:
        if text and text != "".join(self._text):
            self._text = [text]
            self._say(f"text replaced by {source}")

    def _fail(self, message: str | None, code: str | None) -> None:
        advice = _STALL_ADVICE if code == "upstream_stall" else BILLED_RETRY
        self._fields.update(status="failed", error=Failure(message or "The service failed.", code, advice))
        self._say("answer failed")

    def _on_start(self, event: Start) -> None:
        self._started = True
        self._fields["phase"] = "writing"
        self._say("prose may begin")

    def _on_text(self, event: Text) -> None:
        self._text.append(event.text)
        if not self._started:
            self._started = True
            self._say("prose came before `start`", "out-of-order")

    def _on_end(self, event: Ending) -> None:
        self.ended = True
        self._replace_text(event.full_text, "full_text")
        self._fields.update(status="complete", total_tokens=event.total_tokens)
        self._say("answer complete")

    def _on_error(self, event: Error) -> None:
        self.ended = True
        self._replace_text(event.partial_text, "partial_text")
        self._fail(event.message, event.code)

    def _on_quota(self, event: Quota) -> None:
        self._fields["quota"] = event
        self._say("quota noted")


@cache
def _handler_name(model: type[Event]) -> str:
    return "_on_exhibit" if issubclass(model, Exhibit) else "_on_" + model.type.replace("-", "_")


def by_wire_name(*models: type[Event]) -> dict[str, type[Event]]:
    return {"" if model is Text else model.type: model for model in models}
