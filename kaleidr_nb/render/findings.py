"""Findings as they are seen: pointed at on a map, and listed in plain HTML."""

from __future__ import annotations

from dataclasses import replace

from markupsafe import Markup

from ..answers.answer import Answer
from ..answers.scene import fitted_box
from ..protocol.camera import Framing
from ..protocol.geo import narrowest_box
from ..trace.checker import Finding, Report
from .html import optional, tag
from .marks import RED, VIOLET, Mark, Pin, Stroke, outline, popup
from .sheet import Group, Sheet

POINTERS = "Finding"
"""The name of the group that holds the pointers."""
_ROOM = (70.0, 100.0, 70.0, 100.0)  # pixels round the pointers, for their labels
_CLOSEST_ZOOM = 18.0  # parts two pointers that are 10 m apart
_MOST_LISTED = 100


def pointing_at(finding: Finding, sheet: Sheet, answer: Answer) -> Sheet:
    """The sheet of `answer`, with the finding's pointers on it and its camera on them."""
    points = [pointer.point for pointer in finding.pointers]
    if not points:
        return sheet
    marks: list[Mark] = [Stroke(points, RED, 2, dashes="2 6")] if len(points) > 1 else []
    if answer.fit and finding.code in ("outside-bounds", "wide-camera"):
        marks.append(outline(fitted_box(answer.fit.coordinates, answer), VIOLET))
    marks += [
        Pin(
            pointer.point,
            popup(pointer.label, note=finding.reason),
            "!",
            RED,
            "badge filled highlighted pointer",
        )
        for pointer in finding.pointers
    ]
    zoom = _CLOSEST_ZOOM
    if len(points) == 1 and sheet.framing:  # one spot looks wrong only beside the rest of the answer
        west, south, east, north = sheet.framing.box
        points += [
            [(west + (east - west) * part / 3 + 180) % 360 - 180, north if part else south]
            for part in range(4)
        ]
        zoom = sheet.framing.max_zoom
    framing = Framing(narrowest_box(points), _ROOM, zoom)
    return replace(sheet, groups={**sheet.groups, POINTERS: Group(marks)}, framing=framing, is_guess=False)


def report_html(report: Report) -> Markup:
    """The verdict and the findings, errors first, for a viewer with no script or style sheet."""
    listed = report.worst_first[:_MOST_LISTED]
    rows = [tag("li", "", tag("b", "", f"{f.severity} {f.code}"), ": ", f.message) for f in listed]
    more = len(report.findings) - len(listed)
    html = tag("p", "", tag("b", "", f"Check: {report.summary}")) + optional("ul", "", *rows)
    html += optional("p", "", more and f"and {more:,} more")
    return Markup('<div class="tex2jax_ignore mathjax_ignore">{}</div>').format(html)
