"""The events that each kind of stream can give, as unions that narrow on `.type`."""

from __future__ import annotations

from . import cards, events, mapaprop, summaries, wire

_Exhibit = (
    cards.WeatherCard
    | cards.SatelliteCard
    | cards.BuildingCard
    | cards.TreesCard
    | cards.HeritageCard
    | cards.RailCard
    | cards.ArrivalsCard
    | cards.StreetViewCard
    | cards.WeatherLayer
    | cards.VehiclesLayer
    | cards.ConstellationLayer
)
_Ignored = wire.UnknownEvent | wire.UnreadableEvent

KaleidrEvent = (
    events.Text
    | events.Phase
    | events.Start
    | events.PlaceEvent
    | events.PlaceLinked
    | events.EarlyActions
    | events.PromptOptions
    | events.RouteClear
    | events.RouteEvent
    | events.End
    | events.Error
    | events.Quota
    | _Exhibit
    | _Ignored
)
MapapropEvent = (
    mapaprop.TextDelta
    | mapaprop.Bridge
    | mapaprop.SearchResult
    | mapaprop.Done
    | mapaprop.StreamFault
    | _Ignored
)
SummaryEvent = (
    events.Text
    | summaries.Address
    | summaries.Website
    | summaries.Title
    | summaries.SummaryStart
    | summaries.SummaryEnd
    | summaries.ButtonStart
    | summaries.ButtonEnd
    | events.Error
    | events.Quota
    | _Ignored
)
Event = KaleidrEvent | MapapropEvent
