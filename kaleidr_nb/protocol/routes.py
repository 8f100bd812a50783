"""Routes from their two wire forms: the `route` event and the `map.showRoute` action."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from .actions import Path, ShownRoute
from .content import Route, Way
from .events import RouteEvent
from .wire import Attribution, Item

_CREDIT_KEYS = ("attribution", "credit", "operator", "agency")


def route_from_event(event: RouteEvent) -> Route:
    return Route(
        id=event.id,
        **_way_fields(event.primary),
        label=event.label,
        profile=event.profile,
        origin=event.origin.first("label", "name") if event.origin else None,
        destination=event.destination.first("label", "name") if event.destination else None,
        color=event.color,
        alternatives=_alternatives(event),
        stops=event.stops,
        connectors=[connector.coordinates for connector in event.connectors],
        transit=event.transit,
        attribution=event.attribution or _transit_credit(event.transit),
    )


def route_from_action(shown: ShownRoute, existing: Route | None) -> Route:
    """The action's line, keeping whatever of the existing route the action does not carry."""
    carried: dict[str, Any] = {
        **_way_fields(shown),
        "label": _unless_blank(shown.label),
        "profile": _unless_blank(shown.profile),
        "transit": shown.transit,
        "attribution": shown.attribution or _transit_credit(shown.transit),
    }
    if existing is None:
        return Route(id=shown.id, **carried)
    credit, earlier = carried["attribution"], existing.attribution
    if credit and earlier and credit.text == earlier.text:  # a repeat may leave out the address or licence
        carried["attribution"] = Attribution(
            text=credit.text, url=credit.url or earlier.url, license=credit.license or earlier.license
        )
    if not shown.coordinates or shown.coordinates == existing.coordinates:
        carried.update(coordinates=existing.coordinates, steps=shown.turn_by_turn or existing.steps)
    return replace(existing, **{key: value for key, value in carried.items() if value is not None})


def _unless_blank(text: str | None) -> str | None:
    return text if text and text.strip() else None


def _way_fields(path: Path) -> dict[str, Any]:
    return {
        "coordinates": path.coordinates,
        "distance_m": path.distance_m,
        "duration_s": path.duration_s,
        "steps": path.turn_by_turn,
    }


def _alternatives(event: RouteEvent) -> list[Way]:
    stated = {row.route_id: row.delta_duration_s for row in event.comparison if row.route_id}
    ways = []
    for path in event.alternatives:
        delta = stated.get(path.route_id or "")
        if delta is None and path.duration_s is not None and event.primary.duration_s is not None:
            delta = path.duration_s - event.primary.duration_s
        ways.append(Way(id=path.route_id, delta_duration_s=delta, **_way_fields(path)))
    return ways


def _transit_credit(transit: Item | None) -> Attribution | None:
    """The operator's credit, at the top of `transit` or else in its legs."""
    if transit is None:
        return None
    legs = [leg for value in transit.extras.values() if isinstance(value, list) for leg in value]
    for key in _CREDIT_KEYS:
        found = [part.get(key) for part in (transit.extras, *legs) if isinstance(part, dict)]
        credits = [credit for credit in map(_as_credit, found) if credit]
        if credits:
            text = ", ".join(dict.fromkeys(credit.text for credit in credits))
            licences = ", ".join(dict.fromkeys(credit.license for credit in credits if credit.license))
            url = credits[0].url if text == credits[0].text else None
            return Attribution(text=text, url=url, license=licences or None)
    return None


def _as_credit(value: object) -> Attribution | None:
    fields = value if isinstance(value, dict) else {"text": value}
    texts = {key: text for key, text in fields.items() if isinstance(text, str)}
    text = texts.get("text") or texts.get("name")
    return Attribution(text=text, url=texts.get("url"), license=texts.get("license")) if text else None
