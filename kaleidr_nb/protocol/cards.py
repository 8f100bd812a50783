"""The control stream's cards and live layers."""

from __future__ import annotations

from typing import Annotated, Any

from pydantic import Discriminator, Field, Tag

from .wire import Amount, Attribution, Count, Event, Item, Items, Lat, Lng, Located, Number, Shape


class Exhibit(Event):
    """A card or a layer."""

    attribution: Attribution | None = None

    @property
    def kind(self) -> str:
        return self.type


class Card(Exhibit, Located):
    name: str | None = None


class WeatherCard(Card):
    type = "weather_card"
    temp_c: Number | None = None
    temp_f: Number | None = None
    conditions: str | None = None
    forecast: Items[Item] = Field(default_factory=list)


class SatelliteCard(Card):
    type = "satellite_card"
    norad_id: str | None = None
    altitude_km: Amount | None = None
    velocity_kms: Amount | None = None
    observed_at: str | None = None


class BuildingCard(Card):
    type = "building_card"
    height_m: Amount | None = None
    num_floors: Amount | None = None


class TreesCard(Card):
    type = "trees_card"
    count: Count | None = None
    radius_m: Amount | None = None


class HeritageCard(Card):
    type = "heritage_card"
    count: Count | None = None
    sites: Items[Item] = Field(default_factory=list)


class RailCard(Card):
    type = "rail_card"
    lines: Items[Item] = Field(default_factory=list)
    nearest_station: Item | None = None


class ArrivalsCard(Card):
    type = "arrivals_card"
    stop: Item | None = None
    departures: Items[Item] = Field(default_factory=list)
    alerts: Items[Item] = Field(default_factory=list)


class StreetViewCard(Card):
    type = "streetview_card"
    image_id: str | None = None
    image_lat: Lat | None = None
    image_lng: Lng | None = None


class Layer(Exhibit):
    pass


class WeatherLayer(Layer):
    type = "weather_layer"
    layer: str | None = None
    tile_path_template: str | None = None
    tile_size: Count | None = None
    max_zoom: Count | None = None
    scope: Any = None


class VehiclesLayer(Layer):
    type = "vehicles_layer"
    operator: Item | None = None
    vehicles: Items[Item] = Field(default_factory=list)
    shapes: Items[Shape] = Field(default_factory=list)

    @property
    def operator_name(self) -> str | None:
        return self.operator.first("name", "id") if self.operator else None


def _track_form(value: Any) -> str:
    first = value[0] if isinstance(value, list) and value else None
    if isinstance(first, dict):
        first = first.get("coordinates")
    holds_lines = isinstance(first, list) and bool(first) and isinstance(first[0], list | dict)
    return "lines" if holds_lines or isinstance(first, Shape) else "line"


class ConstellationLayer(Layer):
    type = "constellation_layer"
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
