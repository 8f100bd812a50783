"""The field types that events are made of.

They are strict. `decode` mends or drops what does not fit, so that it can report each loss.
"""

from __future__ import annotations

from contextlib import suppress
from operator import itemgetter
from typing import Annotated, Any, ClassVar, Literal, TypeVar

from pydantic import (
    AliasChoices,
    AliasPath,
    BaseModel,
    ConfigDict,
    Field,
    GetCoreSchemaHandler,
    GetPydanticSchema,
    model_validator,
)
from pydantic_core import CoreSchema, core_schema

MAX_ITEMS = 100_000
MAX_POINTS = 500_000
_LARGEST = 10**15  # keeps later arithmetic and formatting finite

T = TypeVar("T")
Items = Annotated[list[T], Field(max_length=MAX_ITEMS)]
Number = Annotated[float, Field(strict=True, ge=-_LARGEST, le=_LARGEST)]
Amount = Annotated[float, Field(strict=True, ge=0, le=_LARGEST)]
Count = Annotated[int, Field(strict=True, ge=0, le=_LARGEST)]
Lat = Annotated[float, Field(strict=True, ge=-90, le=90)]
Lng = Annotated[float, Field(strict=True, ge=-180, le=180)]
Name = Annotated[str, Field(min_length=1)]


def as_number(value: object) -> object:
    """Read "60.17" as a number; leave anything else as it is."""
    if isinstance(value, str):
        with suppress(ValueError):
            return float(value)
    return value


def _pair(point: Any) -> Any:
    if not isinstance(point, dict):
        return point[:2] if isinstance(point, list) else point  # a third value is altitude
    point = point["coordinates"] if isinstance(point.get("coordinates"), dict) else point
    return as_number(point.get("lng")), as_number(point.get("lat"))


def _as_pairs(points: Any) -> Any:
    return list(map(_pair, points)) if isinstance(points, list) else points


def _with_latitudes_checked(pairs: list[list[float]]) -> list[list[float]]:
    if max(map(abs, map(itemgetter(1), pairs)), default=0) > 90:
        raise ValueError("a latitude is out of range")
    return pairs


def _line_schema(_: Any, handler: GetCoreSchemaHandler) -> CoreSchema:
    """Plain pairs go straight from JSON. Other forms fail there, and are evened out on the second try."""
    plain = core_schema.list_schema(handler.generate_schema(Lng), min_length=2, max_length=2)
    checked = core_schema.list_schema(handler.generate_schema(tuple[Lng, Lat]), max_length=MAX_POINTS)
    return core_schema.json_or_python_schema(
        core_schema.no_info_after_validator_function(
            _with_latitudes_checked, core_schema.list_schema(plain, max_length=MAX_POINTS, fail_fast=True)
        ),
        core_schema.no_info_after_validator_function(
            lambda pairs: list(map(list, pairs)),
            core_schema.no_info_before_validator_function(_as_pairs, checked),
        ),
        serialization=core_schema.plain_serializer_function_ser_schema(list),
    )


Line = Annotated[list[list[float]], GetPydanticSchema(_line_schema)]


class Model(BaseModel):
    model_config = ConfigDict(
        frozen=True, extra="allow", defer_build=True, coerce_numbers_to_str=True, allow_inf_nan=False
    )

    @property
    def extras(self) -> dict[str, Any]:
        """The fields that the contract does not name."""
        extras = self.__pydantic_extra__ or {}
        return {key: value for key, value in extras.items() if value is not None and key != "coordinates"}

    def first(self, *keys: str) -> str | None:
        """The first of these extra fields that holds text or a number."""
        extras = self.__pydantic_extra__ or {}
        for key in keys:
            value = extras.get(key)
            if type(value) in (str, int, float) and value != "":
                return str(value)
        return None


class Event(Model):
    """One frame, typed. `type` is its name on the wire; prose is "text"."""

    type: ClassVar[str]


class UnknownEvent(Event):
    """A frame outside the contract. It changes nothing."""

    type: ClassVar[Literal["unknown"]] = "unknown"
    name: str
    data: str


class UnreadableEvent(UnknownEvent):
    """A frame of the contract whose payload is of no use. It changes nothing."""

    type: ClassVar[Literal["unreadable"]] = "unreadable"  # type: ignore[assignment]


class Coordinates(Model):
    lat: Lat
    lng: Lng


class Located(Model):
    """Has `lat` and `lng`, sent flat or under `coordinates`; either may be missing."""

    lat: Lat | None = Field(None, validation_alias=AliasChoices("lat", AliasPath("coordinates", "lat")))
    lng: Lng | None = Field(None, validation_alias=AliasChoices("lng", AliasPath("coordinates", "lng")))

    @property
    def point(self) -> list[float] | None:
        """`[lng, lat]`, if both came."""
        return None if self.lat is None or self.lng is None else [self.lng, self.lat]


class Item(Located):
    """A value whose shape is unpublished. Bare text becomes its `name`; the rest is in `extras`."""

    @model_validator(mode="before")
    @classmethod
    def _wrap(cls, value: Any) -> Any:
        if value is None or isinstance(value, dict):
            return value
        return {"values" if isinstance(value, list) else "name": value}


class Shape(Model):
    """A line, sent bare or under `coordinates`."""

    coordinates: Line

    @model_validator(mode="before")
    @classmethod
    def _wrap(cls, value: Any) -> Any:
        return {"coordinates": value} if isinstance(value, list) else value


class Attribution(Model):
    text: Name
    url: str | None = None
    license: str | None = None

    @property
    def full_text(self) -> str:
        """The text, with the licence unless the text already names it."""
        licence = (self.license or "").strip()
        return self.text if licence.lower() in self.text.lower() else f"{self.text} ({licence})"

    @model_validator(mode="before")
    @classmethod
    def _wrap(cls, value: Any) -> Any:
        return {"text": value} if isinstance(value, str) else value
