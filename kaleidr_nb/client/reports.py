"""Writes reports. Their pictures stand on the tiles that are already saved, and fetch none."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from ..answers.privacy import public_answer
from ..answers.recording import Recording
from ..files import replace_file
from ..protocol.camera import tiles_under
from ..render.basemap import DEFAULT, basemap_of
from ..render.cases import checked_case, pair_case
from ..render.figure import Backdrop
from ..render.html import tag
from ..render.lettering import one_line
from ..render.report import Case, Engraver, Plate, report_page
from ..render.viewport import Viewport
from ..trace.checker import Report
from ..trace.comparison import Comparison
from ..units import counted
from .basemap_tiles import MAX_TILES, basemap_tiles
from .pictures import HEIGHT, WIDTH


def engraver(basemap: Any = DEFAULT) -> Engraver:
    tiles = basemap_of(basemap)

    def ground(plates: Sequence[Plate]) -> Backdrop:
        if tiles is None:
            return Backdrop()
        # Under the views that `to_image` takes, since those are the tiles that it saves.
        viewports = [Viewport.on(plate.sheet, WIDTH, HEIGHT) for plate in plates]
        distinct = {tuple(tiles_under(v.view, int(v.view.zoom), MAX_TILES)): v for v in viewports}
        images = {}
        for viewport in distinct.values():
            images.update(basemap_tiles(tiles, viewport, cached_only=True)[0])
        return Backdrop(images, one_line(tiles.credit), tiles.opacity)

    return Engraver(ground)


def save_gallery(
    path: str | os.PathLike[str],
    checked: Sequence[tuple[str, Recording, Report]],
    unreadable: Mapping[str, str],
    failing: Collection[str],
) -> None:
    """Every answer of the files that were checked. `failing` names the severities that fail one."""
    section = engraver().section
    sections = [
        section(Case(name, "failed", "unreadable", "", [tag("p", "", why)]))
        for name, why in unreadable.items()
    ]
    for name, recording, report in checked:
        by_turn = defaultdict(list)
        for finding in report.worst_first:
            by_turn[finding.turn].append(finding)
        for turn, answer in enumerate(map(public_answer, recording.answers)):
            source = name + f", stream {turn}" * (len(recording) > 1)
            sections.append(section(checked_case(answer, source, by_turn[turn], failing)))
    found = Report([finding for _, _, report in checked for finding in report.findings])
    summary = f"{found.summary} in {counted(len(sections) - len(unreadable), 'answer')}"
    summary += f", and {counted(len(unreadable), 'file')} that cannot be read" * bool(unreadable)
    replace_file(path, report_page("Check of map actions", summary, sections, is_gallery=True))


def save_comparison(comparison: Comparison, path: str | os.PathLike[str], basemap: Any) -> None:
    section = engraver(basemap).section
    sections = [section(pair_case(pair, number)) for number, pair in enumerate(comparison.pairs)]
    heading = f"Comparison of map actions, to within {comparison.tolerance_m:g} m"
    replace_file(path, report_page(heading, comparison.summary, sections))
