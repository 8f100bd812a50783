"""The control stream's cards and live layers."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal

from pydantic import Discriminator, Field, Tag

from .wire import Amount, Attribution, Count, Event, Item, Items, Lat, Lng, Located, Number, Shape


class Exhibit(Event):
    """A card or a layer."""

    attribution: Attribution | None = None

    @property
    def kind(self) -> str:
        """Its event's name, such as "weather_card"."""
        return self.type


class Card(Exhibit, Located):
    """Facts about one place. Each `kind` has fields of its own."""

    name: str | None = None

    if TYPE_CHECKING:  # an answer's cards are of mixed kinds, and users pick them by position

        def __getattr__(self, name: str) -> Any: ...


class WeatherCard(Card):
    """The weather at a place, with any forecast."""

    type: ClassVar[Literal["weather_card"]] = "weather_card"
    temp_c: Number | None = None
    temp_f: Number | None = None
    conditions: str | None = None
    forecast: Items[Item] = Field(default_factory=list)


class SatelliteCard(Card):
    """Where a satellite is, and how high and fast it goes."""

    type: ClassVar[Literal["satellite_card"]] = "satellite_card"
    norad_id: str | None = None
    altitude_km: Amount | None = None
    velocity_kms: Amount | None = None
    observed_at: str | None = None


class BuildingCard(Card):
    """A building's height and floors."""

    type: ClassVar[Literal["building_card"]] = "building_card"
    height_m: Amount | None = None
    num_floors: Amount | None = None


class TreesCard(Card):
    """How many trees stand within a radius."""

    type: ClassVar[Literal["trees_card"]] = "trees_card"
    count: Count | None = None
    radius_m: Amount | None = None


class HeritageCard(Card):
    """The heritage sites near a place."""

    type: ClassVar[Literal["heritage_card"]] = "heritage_card"
    count: Count | None = None
    sites: Items[Item] = Field(default_factory=list)


class RailCard(Card):
    """The rail lines near a place, and its nearest station."""

    type: ClassVar[Literal["rail_card"]] = "rail_card"
    lines: Items[Item] = Field(default_factory=list)
    nearest_station: Item | None = None


class ArrivalsCard(Card):
    """A stop's next departures and alerts."""

    type: ClassVar[Literal["arrivals_card"]] = "arrivals_card"
    stop: Item | None = None
    departures: Items[Item] = Field(default_factory=list)
    alerts: Items[Item] = Field(default_factory=list)


class StreetViewCard(Card):
    """The id of a street-level image, and where it was taken."""

    type: ClassVar[Literal["streetview_card"]] = "streetview_card"
    image_id: str | None = None
    image_lat: Lat | None = None
    image_lng: Lng | None = None


class Layer(Exhibit):
    """Something live to draw over the map."""


class WeatherLayer(Layer):
    """Weather tiles to lay over the map."""

    type: ClassVar[Literal["weather_layer"]] = "weather_layer"
    layer: str | None = None
    tile_path_template: str | None = None
    tile_size: Count | None = None
    max_zoom: Count | None = None
    scope: Any = None


class VehiclesLayer(Layer):
    """An operator's vehicles, and the shapes of their lines."""

    type: ClassVar[Literal["vehicles_layer"]] = "vehicles_layer"
    operator: Item | None = None
    vehicles: Items[Item] = Field(default_factory=list)
    shapes: Items[Shape] = Field(default_factory=list)

    @property
    def operator_name(self) -> str | None:
        """The operator's name, or else its id."""
        return self.operator.first("name", "id") if self.operator else None


def _track_form(value: Any) -> str:
    first = value[0] if isinstance(value, list) and value else None
    if isinstance(first, dict):
        first = first.get("coordinates")
    holds_lines = isinstance(first, list) and bool(first) and isinstance(first[0], list | dict)
    return "lines" if holds_lines or isinstance(first, Shape) else "line"


class ConstellationLayer(Layer):
    """A group of satellites, and their track."""

    type: ClassVar[Literal["constellation_layer"]] = "constellation_layer"
    group: str | None = None
    features: Items[Item] = Field(default_factory=list)
    track: (
        Annotated[
            Annotated[Shape, Tag("line")] | Annotated[Items[Shape], Tag("lines")], Discriminator(_track_form)
        ]
        | None
    ) = None

    @property
    def tracks(self) -> list[Shape]:
        """The track as a list of lines, however it was sent."""
        return [self.track] if isinstance(self.track, Shape) else self.track or []


CARDS = (
    WeatherCard,
    SatelliteCard,
    BuildingCard,
    TreesCard,
    HeritageCard,
    RailCard,
    ArrivalsCard,
    StreetViewCard,
)
LAYERS = (WeatherLayer, VehiclesLayer, ConstellationLayer)
