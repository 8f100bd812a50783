"""The map actions that `early_actions` and `end` carry, and the parts of a route."""

from __future__ import annotations

from typing import Annotated, Any, ClassVar

from pydantic import Discriminator, Field, Tag, model_validator

from .wire import Amount, Attribution, Item, Items, Line, Located, Model


class Step(Located):
    text: str = ""
    direction_type: str | None = None
    distance_m: Amount | None = None
    duration_s: Amount | None = None


class Path(Model):
    """One way to make a journey."""

    route_id: str | None = None
    coordinates: Line = Field(default_factory=list)
    distance_m: Amount | None = None
    duration_s: Amount | None = None
    turn_by_turn: Items[Step] = Field(default_factory=list)


class Spot(Located):
    """A stop on a route, or a highlighted place."""

    name: str | None = None


class Padding(Model):
    """Pixels on each side."""

    top: Amount = 0
    right: Amount = 0
    bottom: Amount = 0
    left: Amount = 0


class Fit(Model):
    coordinates: Line = Field(default_factory=list)
    padding: (
        Annotated[
            Annotated[Amount, Tag("even")] | Annotated[Padding, Tag("by side")],
            Discriminator(lambda value: "by side" if isinstance(value, dict | Padding) else "even"),
        ]
        | None
    ) = None
    max_zoom: Amount | None = Field(default=None, validation_alias="maxZoom")
    duration: Amount | None = None


class Highlight(Model):
    places: Items[Spot] = Field(default_factory=list)


class ShownRoute(Path):
    id: str | None = None
    label: str | None = None
    profile: str | None = None
    transit: Item | None = None
    attribution: Attribution | None = None


class ClearedRoute(Model):
    id: str | None = None


class Action(Model):
    type: ClassVar[str]


class FitBounds(Action):
    type = "map.fitBounds"
    payload: Fit = Field(default_factory=Fit)


class HighlightPlaces(Action):
    type = "places.highlight"
    payload: Highlight = Field(default_factory=Highlight)


class ShowRoute(Action):
    type = "map.showRoute"
    payload: ShownRoute = Field(default_factory=ShownRoute)


class ClearRoute(Action):
    type = "route.clear"
    payload: ClearedRoute = Field(default_factory=ClearedRoute)

    @model_validator(mode="before")
    @classmethod
    def _refuse_a_garbled_target(cls, value: Any) -> Any:
        # Dropping only the bad part would turn "clear this route" into "clear every route".
        payload = value.get("payload") or {} if isinstance(value, dict) else {}
        if not isinstance(payload, dict) or isinstance(payload.get("id"), dict | list | bool):
            raise ValueError("the route's id is unreadable")
        return value


class UnknownAction(Action):
    type = "unknown"
    name: str = Field(validation_alias="type")


ACTIONS = {action.type: action for action in (FitBounds, HighlightPlaces, ShowRoute, ClearRoute)}


def _action_type(value: Any) -> str:
    name = value.get("type") if isinstance(value, dict) else getattr(value, "type", None)
    return name if isinstance(name, str) and name in ACTIONS else UnknownAction.type


AnyAction = Annotated[
    Annotated[FitBounds, Tag(FitBounds.type)]
    | Annotated[HighlightPlaces, Tag(HighlightPlaces.type)]
    | Annotated[ShowRoute, Tag(ShowRoute.type)]
    | Annotated[ClearRoute, Tag(ClearRoute.type)]
    | Annotated[UnknownAction, Tag(UnknownAction.type)],
    Discriminator(_action_type),
]
