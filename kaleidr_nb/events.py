"""The typed events that streams and `on_event` give, and their unions, which narrow on `.type`.

>>> def show(event: events.Event) -> None:
...     if event.type == "place":
...         print(event.name, event.coordinates)

`Event` is any event of either service's chat. `KaleidrEvent` and `MapapropEvent` are those of one, and
`SummaryEvent` those of `summary`, `overview` and `button`.
"""

from .protocol.cards import (
    ArrivalsCard,
    BuildingCard,
    ConstellationLayer,
    HeritageCard,
    RailCard,
    SatelliteCard,
    StreetViewCard,
    TreesCard,
    VehiclesLayer,
    WeatherCard,
    WeatherLayer,
)
from .protocol.events import (
    EarlyActions,
    End,
    Error,
    Phase,
    PlaceEvent,
    PlaceLinked,
    PromptOptions,
    Quota,
    RouteClear,
    RouteEvent,
    Start,
    Text,
)
from .protocol.mapaprop import Bridge, Done, SearchResult, StreamFault, TextDelta
from .protocol.summaries import Address, ButtonEnd, ButtonStart, SummaryEnd, SummaryStart, Title, Website
from .protocol.unions import Event, KaleidrEvent, MapapropEvent, SummaryEvent
from .protocol.wire import UnknownEvent, UnreadableEvent

__all__ = [
    "Address",
    "ArrivalsCard",
    "Bridge",
    "BuildingCard",
    "ButtonEnd",
    "ButtonStart",
    "ConstellationLayer",
    "Done",
    "EarlyActions",
    "End",
    "Error",
    "Event",
    "HeritageCard",
    "KaleidrEvent",
    "MapapropEvent",
    "Phase",
    "PlaceEvent",
    "PlaceLinked",
    "PromptOptions",
    "Quota",
    "RailCard",
    "RouteClear",
    "RouteEvent",
    "SatelliteCard",
    "SearchResult",
    "Start",
    "StreamFault",
    "StreetViewCard",
    "SummaryEnd",
    "SummaryEvent",
    "SummaryStart",
    "Text",
    "TextDelta",
    "Title",
    "TreesCard",
    "UnknownEvent",
    "UnreadableEvent",
    "VehiclesLayer",
    "WeatherCard",
    "WeatherLayer",
    "Website",
]
