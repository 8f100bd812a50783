"""What a report shows for a changed question, a checked answer and an unmet expectation."""

from __future__ import annotations

import math
from collections.abc import Collection, Sequence
from dataclasses import replace

from markupsafe import Markup

from ..answers.answer import Answer
from ..protocol.camera import DEFAULT_MAX_ZOOM, Framing, View, view_of
from ..trace.checker import Finding
from ..trace.differences import MAP_SIZE
from ..trace.pairs import Pair
from ..trace.unmet import Unmet
from .findings import pointing_at
from .html import optional, tag
from .marks import GREEN, RED, Dot, Mark, Pin, Ring, Stroke, popup
from .overlay import (
    answer_sheet,
    changed_points,
    changes_html,
    frame_round,
    key_of,
    overlay_on,
    points_of,
    side_sheets,
    title_of,
)
from .report import Case, Plate
from .sheet import Group, Sheet
from .viewport import Viewport

WIDTH, HEIGHT = 520, 420
_SHRINK = WIDTH / MAP_SIZE[0]
"""A picture of an answer shows the ground that a full-size map does, at this scale."""

_MOST_REASONS = 50
_CLOSEST_ZOOM = 18.0  # parts two pins that are 10 m apart
_LEAST_SEEN_PX = 30  # a shorter move hides behind its own pin
_BESIDE_THE_BOX = 0.005  # degrees; a pin this near a camera's box is likely on screen


def pair_case(pair: Pair, number: int) -> Case:
    """A question of a comparison, pictured if its map changed."""
    title = title_of(pair) or f"Stream {number}"
    if pair.same and not pair.is_unfinished:
        return Case(title, "passed", "same")
    if pair.same:
        status = pair.after.status if pair.after else "not asked"
        return Case(
            title,
            "doubtful",
            "incomplete",
            f"{status} in both runs",
            [tag("p", "", f"The answer's status is “{status}” in both runs.")],
        )
    label = "changed" if pair.before and pair.after else "unpaired"
    more = f", and {len(pair.changes) - 1:,} more" * (len(pair.changes) > 1)
    body: list[Markup | Sequence[Plate]] = [changes_html(pair.changes, _MOST_REASONS), pair_plates(pair)]
    return Case(title, "failed", label, f"{pair.changes[0]}{more}", body)


def pair_plates(pair: Pair) -> list[Plate]:
    """Before and after, each through its own camera if that changed, then both, close up if need be."""
    sheets = side_sheets(pair)
    if any(change.part == "camera" for change in pair.changes) and all(sheet.framing for sheet in sheets):
        views = list(map(_through_camera, sheets))
    else:  # one view for both, of what their camera shows
        box = next((sheet.framing.box for sheet in sheets if sheet.framing), None)
        points = [point for sheet in sheets for mark in sheet.marks for point in points_of(mark)]
        seen = [point for point in points if box and box.holds(point, _BESIDE_THE_BOX)] or points
        views = [_filled_by(frame_round(seen, DEFAULT_MAX_ZOOM + 1))] * 2
    sides = zip(("Before", "After"), (pair.before, pair.after), sheets, views, strict=True)
    plates = [
        Plate(caption, sheet, view, notes=_notes(answer, sheet)) for caption, answer, sheet, view in sides
    ]
    both = overlay_on([pair], [sheets])
    view = _filled_by(both.framing)
    moves = [change.distance_m or math.inf for change in pair.changes if change.part != "camera"]
    if moves and max(moves) < _LEAST_SEEN_PX * Viewport(view).metres_per_pixel:
        view = _filled_by(frame_round(changed_points(pair), _CLOSEST_ZOOM))
    notes = [f"The status changed: {change.name}." for change in pair.changes if change.part == "status"]
    return [*plates, Plate("Overlaid", both, view, key_of([pair]), notes)]


def answer_plate(answer: Answer, caption: str = "") -> Plate:
    """An answer through its own camera."""
    sheet = answer_sheet(answer)
    return Plate(caption, sheet, _through_camera(sheet), notes=_notes(answer, sheet))


def checked_case(answer: Answer, source: str, findings: Sequence[Finding], failing: Collection[str]) -> Case:
    """An answer in the gallery. Its first faults on the map get pictures that point at them."""
    faults = [finding for finding in findings if finding.severity != "info"]
    pointing = [finding for finding in faults if finding.pointers][:2]
    plates = [answer_plate(answer, "The answer" if pointing else "")]
    for pointed in pointing:
        sheet = pointing_at(pointed, plates[0].sheet, answer)
        plates.append(Plate(f"Where: {pointed.code}", sheet, _filled_by(sheet.framing)))
    rows = [
        tag("li", "", tag("b", "", f"{f.severity} {f.code}"), " ", tag("bdi", "", f.reason))
        for f in findings[:_MOST_REASONS]
    ]
    rows += [tag("li", "rest", f"and {len(findings) - len(rows):,} more")] * (len(findings) > len(rows))
    body: list[Markup | Sequence[Plate]] = [
        optional("ul", "rows", *rows),
        plates,
        optional("p", "rest", answer.question and source),
    ]
    title, is_failing = answer.question or source, any(fault.severity in failing for fault in faults)
    if not faults:
        return Case(title, "passed", "clean", "", body)
    label = "with errors" if any(fault.severity == "error" for fault in faults) else "with warnings"
    gist = ", ".join(dict.fromkeys(fault.code for fault in faults))
    return Case(title, "failed" if is_failing else "doubtful", label, gist, body)


def unmet_plates(unmet: Unmet) -> list[Plate]:
    """The answer, and beside it where things should have been, if the expectation says where."""
    if unmet.comparison is not None:
        return pair_plates(unmet.comparison.pairs[0])
    plate = answer_plate(unmet.answer, "The answer")
    wanted: list[Mark] = [Ring(centre, radius, GREEN) for centre, radius in unmet.circles]
    wanted += [Dot(centre, popup("Expected"), GREEN, "hollow") for centre, _ in unmet.circles]
    wanted += [Stroke(line, GREEN, 3, dashes="6 6") for line in unmet.outlines]
    wrong: list[Mark] = [
        Pin(point, popup(""), "!", RED, "badge filled highlighted") for point in unmet.culprits
    ]
    if not (wanted or wrong):
        return [plate]
    points = [point for mark in (*wanted, *wrong) for point in points_of(mark)]
    sheet = replace(plate.sheet, groups={**plate.sheet.groups, "Expected": Group([*wanted, *wrong])})
    legend = [(GREEN, "expected")] * bool(wanted) + [(RED, "at fault")] * bool(wrong)
    return [
        plate,
        Plate("Against the expectation", sheet, _filled_by(frame_round(points, _CLOSEST_ZOOM)), legend),
    ]


def _through_camera(sheet: Sheet) -> View:
    view = Viewport.on(sheet, *MAP_SIZE).view
    return view._replace(zoom=view.zoom + math.log2(_SHRINK), width=WIDTH, height=HEIGHT)


def _filled_by(framing: Framing | None) -> View:
    """A live map keeps to whole zooms, which can leave three quarters of a small picture empty."""
    if framing is None:
        return Viewport.on(Sheet(), WIDTH, HEIGHT).view
    views = []
    for step in (0, 0.25, 0.5, 0.75):  # a larger map, shrunk by this part of a zoom
        top, right, bottom, left = (side * 2**step for side in framing.padding)
        view = view_of(
            framing._replace(padding=(top, right, bottom, left)), WIDTH * 2**step, HEIGHT * 2**step
        )
        views.append(view._replace(zoom=view.zoom - step, width=WIDTH, height=HEIGHT))
    return max(views, key=lambda view: view.zoom)


def _notes(answer: Answer | None, sheet: Sheet) -> list[str]:
    if answer is None:
        return ["This run did not ask the question."]
    notes = [f"The answer's status is “{answer.status}”."] * (answer.status != "complete")
    notes += ["It has a weather layer, whose tiles are not drawn."] * bool(sheet.weather)
    return notes or ["It draws nothing on the map."] * (not sheet.marks)
