"""Frames to typed events. A bad field or item costs that field or item, and is reported."""

from __future__ import annotations

import json
import reprlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from pydantic_core import ErrorDetails, ValidationError, from_json

from .wire import Event, UnknownEvent, UnreadableEvent, as_number

_COORDINATE_FIELDS = {"coordinates", "lat", "lng", "image_lat", "image_lng"}
_MOST_ERRORS = 1_100_000  # both values of every point of the longest line may be numbers in quotes
_MOST_ROUNDS = 12  # a round can lose one level of nesting, and no model is this deep
_GONE = object()


@dataclass(frozen=True)
class Problem:
    """Something that had to be dropped, with the checker's code for it."""

    code: str
    text: str


class Decoder:
    """Types the frames of one stream. `problems` grows by what each frame lost."""

    def __init__(self, models: Mapping[str, type[Event]], name_of: Callable[[str, str], str] | None) -> None:
        self._models = models
        self._name_of = name_of
        self._validators: dict[str, Callable[[str], Event]] = {}
        self._half_emoji = ""
        self.problems: list[Problem] = []

    def decode(self, name: str, data: str) -> Event:
        if self._name_of:
            name = self._name_of(name, data)
        validate = self._validators.get(name)
        if validate is None:
            if name not in self._models:
                return UnknownEvent(name=name, data=data)
            self._models[name].model_rebuild()
            validate = self._validators[name] = self._models[name].__pydantic_validator__.validate_json
        try:
            return validate(data)
        except ValidationError:
            pass
        payload = self._parse(data)
        if not isinstance(payload, dict):
            self.problems.append(
                Problem("bad-payload", f"the payload {reprlib.repr(data)} is not a JSON object")
            )
        elif event := _salvage(self._models[name], payload, self.problems):
            return event
        return UnreadableEvent(name=name, data=data)

    def _parse(self, data: str) -> object:
        """Parse JSON that may hold half of an emoji: servers cut text by UTF-16 units."""
        try:
            payload = json.loads(data)
            if isinstance(payload, dict) and isinstance(payload.get("text"), str):
                text = payload["text"]
                if "\udc00" <= text[:1] <= "\udfff":
                    text = self._half_emoji + text
                self._half_emoji = text[-1] if "\ud800" <= text[-1:] <= "\udbff" else ""
                payload["text"] = text.removesuffix(self._half_emoji)
            return from_json(whole_characters(json.dumps(payload, ensure_ascii=False)))
        except (ValueError, RecursionError):
            return None


def whole_characters(text: str) -> str:
    """Join surrogate pairs and replace lone halves, which no encoder would take."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _salvage(model: type[Event], payload: dict[str, Any], problems: list[Problem]) -> Event | None:
    reported: set[tuple[int, object]] = set()
    for _ in range(_MOST_ROUNDS):
        try:
            return model.model_validate(payload)
        except ValidationError as failure:
            if failure.error_count() > _MOST_ERRORS:
                break
            errors = failure.errors(include_url=False, include_context=False, include_input=False)
        holed: dict[int, Any] = {}
        for error in errors:
            if not _mend(payload, error, holed, reported, problems):
                return None
        for holder in holed.values():
            _close_holes(holder)
    problems.append(Problem("bad-payload", "the payload has too many faults to read"))
    return None


def _mend(
    payload: Any,
    error: ErrorDetails,
    holed: dict[int, Any],
    reported: set[tuple[int, object]],
    problems: list[Problem],
) -> bool:
    """Convert or cut out the value that `error` points at. False if the whole event must go."""
    where, kind = error["loc"], error["type"]
    trail: list[tuple[Any, Any]] = []
    value = payload
    for key in where:  # it also names union tags and wrappers, which the payload does not hold
        in_list = isinstance(value, list) and isinstance(key, int) and key < len(value)
        if in_list or (isinstance(value, dict) and key in value):
            trail.append((value, key))
            value = value[key]
    if value is _GONE:
        return True

    number = as_number(value)
    if trail and isinstance(number, float) and kind in ("float_type", "int_type"):
        holder, key = trail[-1]
        if kind == "float_type" or number.is_integer():
            holder[key] = number if kind == "float_type" else int(number)
            return True

    is_absent = value in (None, "") and bool(trail) and isinstance(trail[-1][0], dict)
    is_consequence = kind == "missing" and (id(value), where[-1]) in reported
    if not is_absent and not is_consequence:
        problems.append(_describe(error, [key for _, key in trail], value))
    if not trail:
        return False
    is_in_point = len(trail) > 1 and all(isinstance(key, int) for key in where[-2:])
    if is_in_point and kind != "missing" and not isinstance(value, dict):
        trail.pop()  # half a point is no point
    holder, key = trail[-1]
    holder[key] = _GONE
    holed[id(holder)] = holder
    if not is_absent:
        reported.add((id(holder), key))
    return True


def _describe(error: ErrorDetails, keys: list[Any], value: object) -> Problem:
    code = "bad-coordinates" if _COORDINATE_FIELDS.intersection(error["loc"]) else "bad-payload"
    path = "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in keys).lstrip(".")
    if error["type"] == "missing":
        lacking = error["loc"][-1] if isinstance(error["loc"][-1], str) else "second value"
        return Problem(code, f"{path or 'the payload'} has no {lacking}, and was dropped")
    return Problem(code, f"{path} is {reprlib.repr(value)}, and was dropped ({error['msg']})")


def _close_holes(holder: Any) -> None:
    if isinstance(holder, list):
        holder[:] = [item for item in holder if item is not _GONE]
    else:
        for key in [key for key, item in holder.items() if item is _GONE]:
            del holder[key]
