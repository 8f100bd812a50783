"""The control stream's events, cards and layers aside."""

from __future__ import annotations

from pydantic import Field

from .actions import AnyAction, Path, Spot
from .cards import ConstellationLayer, Exhibit, SatelliteCard, VehiclesLayer, WeatherCard, WeatherLayer
from .wire import Amount, Attribution, Coordinates, Count, Event, Item, Items, Model, Name, Number, Shape


class Text(Event):
    type = "text"
    text: str


class Phase(Event):
    type = "phase"
    phase: str = "thinking"
    session_id: str | None = None


class Start(Event):
    type = "start"
    session_id: str | None = None
    purpose: str | None = None


class PlaceEvent(Event):
    type = "place"
    name: Name
    coordinates: Coordinates | None = None
    address: str | None = None
    category: str | None = None
    icon: str | None = None
    source: str | None = None
    id: str | None = None
    unverified: bool | None = None
    is_update: bool | None = None


class PlaceLinked(PlaceEvent):
    type = "place_linked"


class EarlyActions(Event):
    type = "early_actions"
    actions: Items[AnyAction] = Field(default_factory=list)
    places_count: Count | None = None
    is_partial: bool | None = None


class PromptOption(Model):
    label: str | None = None
    send_text: Name


class PromptOptions(Event):
    type = "prompt_options"
    kind: str | None = None
    question: str | None = None
    allow_free_text: bool = True
    options: Items[PromptOption] = Field(default_factory=list)


class RouteClear(Event):
    type = "route_clear"


class Comparison(Model):
    route_id: str | None = None
    delta_duration_s: Number | None = None


class RouteEvent(Event):
    type = "route"
    id: str | None = None
    profile: str | None = None
    origin: Item | None = None
    destination: Item | None = None
    primary: Path
    alternatives: Items[Path] = Field(default_factory=list)
    comparison: Items[Comparison] = Field(default_factory=list)
    stops: Items[Spot] = Field(default_factory=list)
    connectors: Items[Shape] = Field(default_factory=list)
    color: str | None = None
    label: str | None = None
    transit: Item | None = None
    attribution: Attribution | None = None


class Ending(Event):
    """What the `end` of every Kaleidr stream carries."""

    type = "end"
    full_text: str | None = None
    total_tokens: Count | None = None


class End(Ending):
    places: Items[PlaceEvent] = Field(default_factory=list)
    actions: Items[AnyAction] | None = None
    dropped_places: Items[str] = Field(default_factory=list)
    question_type: str | None = None
    response_time: Amount | None = None
    weather_card: WeatherCard | None = None
    satellite_card: SatelliteCard | None = None
    weather_layer: WeatherLayer | None = None
    vehicles_layer: VehiclesLayer | None = None
    constellation_layer: ConstellationLayer | None = None

    @property
    def repeats(self) -> list[Exhibit]:
        return [value for value in vars(self).values() if isinstance(value, Exhibit)]


class Error(Event):
    type = "error"
    message: str | None = None
    code: str | None = None
    partial_text: str | None = None


class Quota(Event):
    """Credit use after a call. A session token gets `meter` and `reset_at` only."""

    type = "quota"
    meter: str | None = None
    reset_at: str | None = None
    product: str | None = None
    tier: str | None = None
    used: Amount | None = None
    limit: Amount | None = None
    period: str | None = None
