"""Mapaprop's chat stream: its events, and the rules that turn them into an answer."""

from __future__ import annotations

import json
import re
from typing import Annotated, Any, ClassVar, Literal

from pydantic import BeforeValidator, ConfigDict, Field
from pydantic.alias_generators import to_camel

from .actions import Spot
from .capture import Capture
from .content import Option, Place
from .events import Text
from .fold import Fold, by_wire_name
from .sse import Frame
from .wire import Count, Event, Item, Items, Model, Name

_NOT_SAVED = "Mapaprop gave no id for this turn, so it may not be saved in the conversation."
_NOT_STREAMED = "Streaming is turned off for this account, and the plain reply has no conversation id."
_NO_CONTEXT = "The context is lost: a follow-up starts a new conversation, and will not know about this turn."


def listing_id(value: Any) -> Any:
    """One spelling for 7, 7.0, "7" and "7.0". What is not text or a number is left alone."""
    if type(value) not in (str, int, float):
        return value
    return re.sub(r"\A(\d+)\.0*\Z", r"\1", str(value).strip())


ListingId = Annotated[Name, BeforeValidator(listing_id)]


class _CamelCase(Model):
    model_config = ConfigDict(alias_generator=to_camel)


class TextDelta(Text):
    """The next piece of Mapaprop's prose."""

    type: ClassVar[Literal["text-delta"]] = "text-delta"  # type: ignore[assignment]


class Bridge(Event, _CamelCase):
    """An offer to search for properties, or of a human contact."""

    type: ClassVar[Literal["bridge"]] = "bridge"
    bridge_type: str | None = None
    message: str | None = None


class TokensUsed(Model):
    input: Count | None = None
    output: Count | None = None
    total: Count | None = None


class Search(_CamelCase):
    response: str | None = None
    action: str | None = None
    success: bool = True
    property_ids: Items[ListingId] = Field(default_factory=list)
    all_property_ids: Items[ListingId] = Field(default_factory=list)
    buttons: Items[Item] = Field(default_factory=list)
    has_more_results: bool = False
    focused_property_id: ListingId | None = None
    focused_property_code: str | None = None
    search_criteria: Any = None
    tokens_used: TokensUsed | None = None
    error: Any = None

    @property
    def shown_ids(self) -> list[str]:
        focused = [self.focused_property_id] if self.focused_property_id not in (None, "0", "-1") else []
        return list(dict.fromkeys([*self.property_ids, *map(str, focused)]))


class SearchResult(Event):
    """The result of a search. Its response replaces any streamed text."""

    type: ClassVar[Literal["search-result"]] = "search-result"
    payload: Search


class Done(Event, _CamelCase):
    """The last event of a Mapaprop turn, with its id and tokens."""

    type: ClassVar[Literal["done"]] = "done"
    question_id: Annotated[int, Field(strict=True)] | None = None
    input_tokens: Count | None = None
    output_tokens: Count | None = None


class StreamFault(Event, _CamelCase):
    """Mapaprop's stream failed."""

    type: ClassVar[Literal["error"]] = "error"
    error_code: str | None = None
    message: str | None = None

    @property
    def code(self) -> str | None:
        """`error_code`, under the name that Kaleidr's error has for it."""
        return self.error_code


_LEADING_TYPE = re.compile(r'\{\s*"type"\s*:\s*"([\w-]+)"')


def frame_type(name: str, data: str) -> str:
    """The `type` in a frame. One with none is read as prose, which then reports the fault."""
    if leading := _LEADING_TYPE.match(data):
        return leading[1]
    try:
        found = json.loads(data)["type"]
    except (ValueError, LookupError, TypeError, RecursionError):
        return name or TextDelta.type
    return ascii(found).strip("'")


class MapapropFold(Fold):
    """Its context holds what the frames do not say.

    `question_id` and `search` are the request's id and search fields, `listings` are what the user's `locate`
    gave, and `plain` is set if the reply came from the endpoint that does not stream.
    """

    events = by_wire_name(TextDelta, Bridge, SearchResult, Done, StreamFault)
    name_of = frame_type
    terminal_names = "`done` or `error`"

    def __init__(self, capture: Capture) -> None:
        super().__init__(capture)
        self._fields["question_id"] = capture.context.get("question_id")
        self._last: str | None = None

    @classmethod
    def is_terminal(cls, frame: Frame) -> bool:
        return frame_type(frame[0], frame[1]) in (Done.type, StreamFault.type)

    def _follows(self, event: Event, *allowed: str) -> None:
        if self._last not in (None, *allowed):
            self._say(f"`{event.type}` must not follow `{self._last}`", "out-of-order")
        self._last = event.type

    def _came_after_error(self, event: Event) -> bool:
        if self._last == StreamFault.type:
            self._say(f"ignored: `{event.type}` came after `error`", "after-terminal")
        return self._last == StreamFault.type

    def _on_text_delta(self, event: TextDelta) -> None:
        if self._came_after_error(event):
            return
        self._follows(event, TextDelta.type)
        if "search" not in self._fields:
            self._text.append(event.text)

    def _on_bridge(self, event: Bridge) -> None:
        if self._came_after_error(event):
            return
        self._follows(event, TextDelta.type)
        self._fields.update(bridge=event, prompt=event.message)
        if event.bridge_type == "switch_to_property_search" and self.capture.question:
            search = Option("Search properties", self.capture.question, {"use_vector_search": True})
            self._fields["options"] = [search]
        self._say(f"offer shown: {event.bridge_type}")

    def _on_search_result(self, event: SearchResult) -> None:
        if self._came_after_error(event):
            return
        self._follows(event, TextDelta.type)  # the vendor says how to treat text before it
        search = event.payload
        self._replace_text(search.response, "the search's response")
        places = self._places(search.shown_ids)
        focused = [place for place in places if place.id == search.focused_property_id]
        self._fields.update(
            search=search,
            places=places,
            highlights=[Spot(name=place.name, lat=place.lat, lng=place.lng) for place in focused],
            options=self._options(search),
            has_more_results=search.has_more_results,
            all_property_ids=search.all_property_ids,
            total_tokens=search.tokens_used.total if search.tokens_used else None,
        )
        if search.has_more_results:
            total = len(search.all_property_ids)
            shown = f": {len(places):,} of {total:,} are shown" if total > len(places) else ""
            self._notices.append(f"There are more results{shown}.")
        if search.error or not search.success:
            reason = search.error.get("message") if isinstance(search.error, dict) else search.error
            self._fail(reason if isinstance(reason, str) else "The search did not succeed.", "search_failed")

    def _options(self, search: Search) -> list[Option]:
        labels = [button.first("label", "text", "name") for button in search.buttons]
        if any(labels) or not search.has_more_results:
            return [Option(label, label) for label in labels if label]
        shown = set(search.shown_ids)
        if rest := [key for key in dict.fromkeys(search.all_property_ids) if key not in shown]:
            return [Option(f"List the other {len(rest):,}", "Show the rest", {"property_ids": rest})]
        return [Option("Show more results", "Show more results")]

    def _places(self, ids: list[str]) -> list[Place]:
        listings = self.capture.context.get("listings", {}) | self.capture.private_listings
        places: dict[str, Place] = {}
        for key in ids:
            listing = {"name": f"Property {key}", **listings.get(key, {})}
            if listing.get("lat") is None or listing.get("lng") is None:
                listing.update(lat=None, lng=None)
            if listing["name"] in places:  # two flats may share a title, but names tell pins apart
                listing["name"] += f" ({key})"
            place = places[listing["name"]] = Place(id=key, **listing)
            verb = "pin added" if place.point else "listed with no pin"
            self._say(f"{verb}: “{place.name}”", subject=place)
        return list(places.values())

    def _on_error(self, event: StreamFault) -> None:  # type: ignore[override]
        if not self._came_after_error(event):
            self._last = event.type
            self._fail(event.message, event.error_code)

    def _on_done(self, event: Done) -> None:
        self.ended = True
        self._fields.update(input_tokens=event.input_tokens, output_tokens=event.output_tokens)
        if event.input_tokens is not None or event.output_tokens is not None:
            self._fields["total_tokens"] = (event.input_tokens or 0) + (event.output_tokens or 0)
        if event.question_id is None or event.question_id < 0:
            self._notices.append(self._why_no_id())
        else:
            self._fields["question_id"] = event.question_id
        self._say(f"answer {self._fields.setdefault('status', 'complete')}")

    def _why_no_id(self) -> str:
        cause = _NOT_STREAMED if self.capture.context.get("plain") else _NOT_SAVED
        if self._fields["question_id"] is None:
            return f"{cause} {_NO_CONTEXT}"
        return f"{cause} A follow-up keeps the earlier context, but may not know about this turn."
