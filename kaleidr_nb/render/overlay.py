"""Two runs on one map, coloured by how they differ. The widget, the picture and the report all draw this."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from markupsafe import Markup

from ..answers.answer import Answer
from ..answers.scene import extent
from ..answers.turn import Turn
from ..protocol.camera import DEFAULT_MAX_ZOOM, Framing
from ..protocol.cards import Card, Layer, TreesCard
from ..protocol.content import Route, Way
from ..protocol.geo import Point, narrowest_box
from ..trace.changes import REVERSED, Change, Kind
from ..trace.comparison import Comparison
from ..trace.pairs import Pair
from .cards import card_marks
from .html import map_link, optional, tag
from .layers import layer_marks
from .margins import Legend
from .marks import AMBER, GREEN, GREY, RED, VIOLET, Dot, Mark, Picture, Pin, Ring, Stroke, outline, popup
from .routes import route_marks
from .sheet import Credit, Group, Sheet, sheet_of

COLORS: dict[Kind, str] = {
    "added": GREEN,
    "removed": RED,
    "moved": AMBER,
    "renamed": VIOLET,
    "changed": VIOLET,
}
_GLYPHS: dict[Kind, str] = {"added": "+", "removed": "−", "moved": "»", "renamed": "Δ", "changed": "Δ"}
_MOST_LINKS = 200  # from where a pin was to where it is; each is a widget on a live map
_ROOM = (64.0, 64.0, 56.0, 64.0)  # pixels for pins and their names, and for the credits


def overlay_sheet(pairs: Sequence[Pair]) -> Sheet:
    """The changes over what stayed the same, for the questions that changed if any did."""
    pairs = [pair for pair in pairs if not pair.same] or pairs
    return overlay_on(pairs, list(map(side_sheets, pairs)))


def overlay_on(pairs: Sequence[Pair], sides: Sequence[tuple[Sheet, Sheet]]) -> Sheet:
    """The overlay of pairs whose `side_sheets` are at hand."""
    changes = [change for pair in pairs for change in _drawable(pair)]
    changed = _one_pin_a_spot(mark for change in changes for mark in _change_marks(change))
    links = [
        Stroke([was, now], AMBER, 3, dashes="2 6")
        for change in sorted(changes, key=lambda change: -(change.distance_m or 0))[:_MOST_LINKS]
        if change.kind == "moved" and (was := _point_of(change.before)) and (now := _point_of(change.after))
    ]
    taken = set(map(_outline_of, changed))
    unchanged = [
        _tinted(mark, GREY, is_faint=True)
        for pair, (before, after) in zip(pairs, sides, strict=True)
        for mark in (after if pair.after and pair.after.status == "complete" else before).marks
        if _outline_of(mark) not in taken
    ]
    points = [point for mark in (*changed, *unchanged) for point in points_of(mark)]
    framing = frame_round(points, DEFAULT_MAX_ZOOM + 1)
    credits: dict[str, Credit] = {}
    for credit in (credit for both in sides for sheet in both for credit in sheet.credits_without_weather):
        known = credits.setdefault(credit.attribution.text, Credit([], credit.attribution))
        known.subjects.extend(subject for subject in credit.subjects if subject not in known.subjects)
    return Sheet(
        {"Unchanged": Group(unchanged), "Changes": Group([*links, *changed])}, list(credits.values()), framing
    )


def changed_points(pair: Pair) -> list[Point]:
    """Where its changes are. The camera's boxes would say nothing of that."""
    marks = (mark for change in pair.changes if change.part != "camera" for mark in _change_marks(change))
    return [point for mark in marks for point in points_of(mark)]


def side_sheets(pair: Pair) -> tuple[Sheet, Sheet]:
    """The map as each run left it."""
    before, after = map(answer_sheet, (pair.before, pair.after), pair.earlier_routes)
    return before, after


def answer_sheet(answer: Answer | None, earlier_routes: Sequence[Route] = ()) -> Sheet:
    """One answer's map, over the routes that it left of earlier turns."""
    if answer is None:
        return Sheet()
    earlier = [Turn(Answer(routes=list(earlier_routes)), "earlier")] if earlier_routes else []
    return sheet_of([*earlier, Turn(answer, "answer")])


def frame_round(points: Sequence[Point], max_zoom: float) -> Framing | None:
    return Framing(narrowest_box(points), _ROOM, max_zoom) if points else None


def points_of(mark: Mark) -> Sequence[Point]:
    """What a frame must hold to show all of a mark."""
    if isinstance(mark, Ring):
        return extent(TreesCard(lng=mark.point[0], lat=mark.point[1], radius_m=mark.radius_m))
    if isinstance(mark, Stroke):  # the corners of a camera's box may lie past 180°
        return [[point[0] - 360, point[1]] if point[0] > 180 else point for point in mark.line]
    return [mark.point]


def key_of(pairs: Sequence[Pair]) -> Legend:
    """What the colours on this overlay mean."""
    kinds = {change.kind for pair in pairs for change in _drawable(pair) if any(_change_marks(change))}
    colors = {COLORS[kind] for kind in kinds} | ({RED} if "moved" in kinds else set())
    old = " or ".join(word for kind, word in (("removed", "removed"), ("moved", "was here")) if kind in kinds)
    words = {RED: old, GREEN: "added", AMBER: "moved here", VIOLET: "changed"}
    return [(color, word) for color, word in words.items() if color in colors]


def listing_of(comparison: Comparison) -> Legend:
    """The changes in their colours, for a picture that has no list beside it."""
    return [(COLORS[change.kind], str(change)) for change in comparison.changes] or [
        (GREY, comparison.summary)
    ]


def changes_html(changes: Sequence[Change], most: int, *, linked: bool = False) -> Markup:
    """A list of changes. `linked` ones lead to their marks on a live map."""
    rows = []
    for change in changes[:most]:
        spot = _spot_of(change) if linked else None
        swatch = tag("span", "", "●", aria_hidden="true", style=f"color: {COLORS[change.kind]}")
        words = map_link(change.subject, spot, change.name)
        rows.append(
            tag(
                "li",
                "",
                swatch,
                " ",
                tag("b", "", f"{change.kind} {change.part}"),
                " ",
                tag("bdi", "", words),
            )
        )
    if len(changes) > most:
        rows.append(tag("li", "rest", f"and {len(changes) - most:,} more"))
    return optional("ul", "rows", *rows, style="list-style: none; padding: 0")


def comparison_html(comparison: Comparison, most: int, *, linked: bool = False) -> Markup:
    """The verdict, then each changed question with its changes, `most` of them in all."""
    summary = comparison.summary
    parts = [tag("p", "", tag("b", "", f"{summary[0].upper()}{summary[1:]}"))]
    listed = [pair for pair in comparison.pairs if not pair.same or len(comparison.pairs) == 1]
    for number, pair in enumerate(listed):
        if most <= 0:
            parts.append(tag("p", "rest", f"and {len(listed) - number:,} more questions"))
            break
        parts += [
            optional("div", "", tag("i", "", title_of(pair)), dir="auto"),
            changes_html(pair.changes, most, linked=linked),
        ]
        most -= len(pair.changes)
    return Markup().join(parts)


def title_of(pair: Pair) -> str:
    """Its question, or both if they differ."""
    questions = dict.fromkeys(side.question for side in (pair.before, pair.after) if side and side.question)
    return " → ".join(questions)


def _drawable(pair: Pair) -> Iterator[Change]:
    """An unpaired question stands for all that its answer draws."""
    for change in pair.changes:
        yield replace(change, before=pair.before, after=pair.after) if change.part == "question" else change


def _change_marks(change: Change) -> Iterator[Mark]:
    before, after = change.before, change.after
    if change.part == "credit":
        before, after = None, change.routes[1] or after
    yield from _marks_of(after, change, is_old=False)
    if change.kind == "moved" and (was := _point_of(before)):
        yield Dot(was, popup(f"{change.name} (before)", note="Was here"), RED, "hollow")
    elif change.kind in ("removed", "moved"):
        yield from _marks_of(before, change, is_old=True)


def _marks_of(thing: object, change: Change, *, is_old: bool) -> Iterator[Mark]:
    color = RED if is_old else COLORS[change.kind]
    is_whole = change.kind in ("added", "removed") and change.part != "credit"
    note = ", ".join(filter(None, [f"{change.kind.capitalize()} {change.part}", change.detail]))
    dashes = "6 9" if is_old else None
    if isinstance(thing, Framing):
        box = outline(thing.box, color)._replace(weight=1, dashes="3 4" if is_old else None)
        yield box
        corner = points_of(box)[0 if is_old else 4]  # opposite ones, so that both names can be read
        yield Dot(corner, popup("Camera (before)" if is_old else "Camera", note=note), color, "hollow")
    elif isinstance(thing, Way):
        yield Stroke(thing.coordinates, color, 3 if is_old else 5, dashes=dashes)
        if isinstance(thing, Route) and is_whole:
            yield from (_tinted(mark, color) for mark in route_marks(thing) if not isinstance(mark, Stroke))
        elif change.detail.startswith(REVERSED) and not is_old:  # which shows only at its ends
            yield Dot(thing.coordinates[0], popup("Start", note=note), color, "hollow")
            yield Dot(thing.coordinates[-1], popup("End", note=note), color)
    elif isinstance(thing, Answer):
        yield from (_tinted(mark, color) for mark in answer_sheet(thing).marks)
    elif isinstance(thing, Layer):
        yield from (_tinted(mark, color) for mark in layer_marks(thing))
    elif point := _point_of(thing):
        if isinstance(thing, Card) and is_whole:
            yield from (
                _tinted(mark, color) for mark in card_marks(thing) if _outline_of(mark) != tuple(point)
            )
        if change.part == "highlight":
            yield Dot(point, popup(change.name, note=note), color, "halo")
        else:
            yield Pin(point, popup(change.name, note=note), _GLYPHS[change.kind], color)


def _one_pin_a_spot(marks: Iterable[Mark]) -> list[Mark]:
    """One pin would hide another, so the first at a spot speaks for them all."""
    others: list[Mark] = []
    spots: dict[tuple[float, ...], list[Pin]] = {}
    for mark in marks:
        if isinstance(mark, Pin):
            spots.setdefault(tuple(mark.point), []).append(mark)
        else:
            others.append(mark)
    for first, *rest in spots.values():
        notes = [f"{pin.popup['title']}: {pin.popup.get('note', '')}" for pin in (first, *rest)]
        others.append(
            first._replace(popup=popup(first.popup["title"], note="\n".join(notes))) if rest else first
        )
    return others


def _tinted(mark: Mark, color: str, *, is_faint: bool = False) -> Mark:
    if isinstance(mark, Picture):
        return mark
    if is_faint and isinstance(mark, Pin):
        return Pin(mark.point, {**mark.popup, "note": "Unchanged"}, "", color, "pin faded")
    if is_faint and isinstance(mark, Dot):
        return mark._replace(color=color, look="faded")
    if is_faint and isinstance(mark, Stroke):
        return mark._replace(color=color, weight=min(mark.weight, 3), opacity=0.45)
    return mark._replace(color=color)


def _outline_of(mark: Mark) -> object:
    """Equal for two marks that would cover each other."""
    if isinstance(mark, Stroke):
        return id(mark.line)
    is_ring = isinstance(mark, Ring) or (isinstance(mark, Dot) and mark.look in ("halo", "hollow"))
    return (*mark.point, "ring") if is_ring else tuple(mark.point)


def _point_of(thing: object) -> Point | None:
    return getattr(thing, "point", None)


def _spot_of(change: Change) -> Point | None:
    return _point_of(change.after) or _point_of(change.before)
