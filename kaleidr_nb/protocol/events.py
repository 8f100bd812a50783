"""The control stream's events, cards and layers aside."""

from __future__ import annotations

from typing import ClassVar, Literal

from pydantic import Field

from .actions import AnyAction, Path, Spot
from .cards import ConstellationLayer, Exhibit, SatelliteCard, VehiclesLayer, WeatherCard, WeatherLayer
from .wire import Amount, Attribution, Coordinates, Count, Event, Item, Items, Model, Name, Number, Shape


class Text(Event):
    """The next piece of prose. It may hold `[[Name]]` markers, or part of one."""

    type: ClassVar[Literal["text"]] = "text"
    text: str


class Phase(Event):
    """The question was accepted."""

    type: ClassVar[Literal["phase"]] = "phase"
    phase: str = "thinking"
    session_id: str | None = None


class Start(Event):
    """Prose is about to begin."""

    type: ClassVar[Literal["start"]] = "start"
    session_id: str | None = None
    purpose: str | None = None


class PlaceEvent(Event):
    """A place. Events with one name merge, and the first coordinates are final."""

    type: ClassVar[Literal["place"]] = "place"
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
    """More detail for a place that was already sent."""

    type: ClassVar[Literal["place_linked"]] = "place_linked"  # type: ignore[assignment]


class EarlyActions(Event):
    """Map actions to apply now. Those of `end` replace them."""

    type: ClassVar[Literal["early_actions"]] = "early_actions"
    actions: Items[AnyAction] = Field(default_factory=list)
    places_count: Count | None = None
    is_partial: bool | None = None


class PromptOption(Model):
    label: str | None = None
    send_text: Name


class PromptOptions(Event):
    """A question back, with choices to send as the next message."""

    type: ClassVar[Literal["prompt_options"]] = "prompt_options"
    kind: str | None = None
    question: str | None = None
    allow_free_text: bool = True
    options: Items[PromptOption] = Field(default_factory=list)


class RouteClear(Event):
    """Removes every route, earlier answers' too."""

    type: ClassVar[Literal["route_clear"]] = "route_clear"


class Comparison(Model):
    route_id: str | None = None
    delta_duration_s: Number | None = None


class RouteEvent(Event):
    """A computed route, with its alternatives and credit. The same `id` replaces it."""

    type: ClassVar[Literal["route"]] = "route"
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

    type: ClassVar[Literal["end"]] = "end"
    full_text: str | None = None
    total_tokens: Count | None = None


class End(Ending):
    """The final text, places and actions."""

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
        """The cards and layers that it repeats, for a client that missed their events."""
        return [value for value in vars(self).values() if isinstance(value, Exhibit)]


class Error(Event):
    """The stream failed. It comes in place of `end`."""

    type: ClassVar[Literal["error"]] = "error"
    message: str | None = None
    code: str | None = None
    partial_text: str | None = None


class Quota(Event):
    """Credit use after a call. A session token gets `meter` and `reset_at` only."""

    type: ClassVar[Literal["quota"]] = "quota"
    meter: str | None = None
    reset_at: str | None = None
    product: str | None = None
    tier: str | None = None
    used: Amount | None = None
    limit: Amount | None = None
    period: str | None = None
