"""The contract's order and required fields, where a fold reads on without noticing."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ..protocol import events as ev
from ..protocol.cards import Card, Layer
from ..protocol.wire import Event, UnknownEvent
from .suspicion import Suspicion
from .timeline import Timeline

_MOST_VENDOR_PLACES = 3

# For each event: the fields that something on screen depends on, then the other required ones.
_Required = dict[str, tuple[str, str]]
_SUMMARY: _Required = {
    "address": ("address", "source"),
    "url": ("website", "source"),
    "place": ("name", ""),
    "end": ("full_text", ""),
    "error": ("message", ""),
}
_REQUIRED: dict[str, _Required] = {
    "control": {
        "phase": ("", "phase session_id"),
        "start": ("", "session_id"),
        "early_actions": ("actions", ""),
        "prompt_options": ("question options", "schema_version kind allow_free_text"),
        "route": ("primary.coordinates", "schema_version profile origin destination alternatives comparison"),
        "end": ("full_text", "places actions question_type response_time"),
        "error": ("message", ""),
        "quota": ("", "meter reset_at"),
        "weather_card": ("lat lng", "name temp_c temp_f conditions"),
        "satellite_card": ("lat lng", "name norad_id altitude_km velocity_kms observed_at"),
        "building_card": ("lat lng", "height_m num_floors"),
        "trees_card": ("lat lng", "count radius_m"),
        "heritage_card": ("lat lng", "count sites"),
        "rail_card": ("lat lng", "lines"),
        "arrivals_card": ("lat lng", "stop departures alerts attribution"),
        "streetview_card": ("lat lng", "image_id image_lat image_lng"),
        "weather_layer": ("tile_path_template", "layer tile_size max_zoom scope attribution"),
        "constellation_layer": ("features", "group"),
        "vehicles_layer": ("vehicles", "operator shapes attribution"),
    },
    "summary": _SUMMARY,
    "overview": _SUMMARY,
    "button": {
        "start": ("", "query_type"),
        "end": ("full_text", "reply query_type first_token_ms total_ms"),
    },
    "mapaprop": {},
}

# The event that each of these must come before. Prose is "text".
_BEFORE = {"prompt_options": "text", "address": "start", "url": "text"}

_Numbered = Sequence[tuple[int, Event]]


def breaches(timeline: Timeline) -> Iterator[Suspicion]:
    events = [
        (index, event)
        for index, event in enumerate(timeline.events)
        if not isinstance(event, UnknownEvent) and not timeline.broke(index, "after-terminal")
    ]
    if timeline.capture.dialect != "mapaprop":  # its fold holds all of its order
        yield from _absent_events(timeline, events)
        yield from _misplaced(events)
    yield from _absent_fields(timeline, events)


def _may_precede_phase(event: Event) -> bool:
    return isinstance(event, ev.Quota) or (isinstance(event, ev.PlaceEvent) and event.source == "vendor")


def _absent_events(timeline: Timeline, events: _Numbered) -> Iterator[Suspicion]:
    if not timeline.ended:
        return
    sent = {name for name, _, _ in timeline.capture.frames}  # an unreadable one is reported as that
    if timeline.capture.dialect == "control" and "phase" not in sent:
        first = next(index for index, event in events if not _may_precede_phase(event))
        yield Suspicion(first, "missing-event", "no `phase` came, and every answer opens with one")
    # The fold reports prose with no `start`, and a stream may fail before it starts.
    if "start" not in sent and timeline.first_text is None and timeline.answer.status == "complete":
        yield Suspicion(timeline.end, "missing-event", "no `start` came, and every answer has one")


def _misplaced(events: _Numbered) -> Iterator[Suspicion]:
    seen: dict[str, None] = {}
    vendor_places: set[str] = set()
    sent = {event.type for _, event in events}
    for index, event in events:
        kind = event.type
        follows = "text" if isinstance(event, Card) else _BEFORE.get(kind)
        if kind in ("phase", "start") and kind in seen:
            yield Suspicion(index, "unusual-order", f"`{kind}` came a second time")
        elif kind == "phase" and (earlier := [name for name in seen if name not in ("place", "quota")]):
            text = f"`phase` must open the answer, but came after {_spoken(earlier[-1])}"
            yield Suspicion(index, "out-of-order", text)
        elif follows in seen:
            yield Suspicion(index, "unusual-order", f"`{kind}` belongs before {_spoken(follows)}")
        elif "phase" in seen and "start" in sent and "start" not in seen and _accompanies_prose(event):
            yield Suspicion(index, "early-event", f"`{kind}` belongs after `start`")
        elif isinstance(event, ev.PlaceEvent) and event.source == "vendor" and "phase" not in seen:
            is_new = event.name not in vendor_places
            vendor_places.add(event.name)
            if is_new and len(vendor_places) == _MOST_VENDOR_PLACES + 1:
                text = f"more than {_MOST_VENDOR_PLACES} vendor places came before `phase`"
                yield Suspicion(index, "unusual-order", text)
        seen[kind] = None


def _accompanies_prose(event: Event) -> bool:
    return isinstance(event, ev.PlaceEvent | ev.EarlyActions | Layer)


def _spoken(kind: str | None) -> str:
    return "the prose" if kind == "text" else f"`{kind}`"


def _absent_fields(timeline: Timeline, events: _Numbered) -> Iterator[Suspicion]:
    required, said = _REQUIRED[timeline.capture.dialect], set()
    for index, event in events:
        if event.type not in required or timeline.broke(index, "bad-payload", "bad-coordinates"):
            continue  # a field that was dropped has been reported already
        for code, fields in zip(("missing-field", "omitted-field"), required[event.type], strict=True):
            absent = " or ".join(f"`{field}`" for field in fields.split() if not _has(event, field))
            if absent and (event.type, absent) not in said:
                said.add((event.type, absent))
                listed = absent.replace(" or ", ", ", absent.count(" or ") - 1)
                yield Suspicion(index, code, f"the payload has no {listed}, which the contract requires")


def _has(model: object, path: str) -> bool:
    for field in path.split("."):
        if field not in getattr(model, "model_fields_set", ()):
            return False
        model = getattr(model, field)
    return model is not None
