"""The report: one page that needs no network and runs no script. Failures come first."""

from __future__ import annotations

import hashlib
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from importlib.resources import files
from typing import Literal, NamedTuple

from markupsafe import Markup

from ..protocol.camera import View
from .figure import Backdrop, Figure, pieces_of
from .html import credit, dotted, optional, tag
from .looks import Rect
from .margins import Legend
from .shapes import document, title
from .sheet import Sheet
from .svg import data_uri
from .viewport import Viewport

Verdict = Literal["failed", "doubtful", "passed"]

_VERDICTS: tuple[Verdict, ...] = ("failed", "doubtful", "passed")
_MOST_INDEXED = 60
_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"


class Plate(NamedTuple):
    """One of a case's pictures."""

    caption: str
    sheet: Sheet
    view: View
    legend: Legend = ()
    notes: Sequence[str] = ()


@dataclass(frozen=True)
class Case:
    """A question or a test, with its verdict and the evidence."""

    title: str
    verdict: Verdict
    label: str
    """The verdict in this report's own word, such as "changed"."""
    gist: str = ""
    """The first reason, for the index."""
    body: Sequence[Markup | Sequence[Plate]] = ()
    """Text, and rows of pictures."""


class Section(NamedTuple):
    """A case as HTML. It holds only text, so that it can travel between pytest's processes."""

    title: str
    verdict: Verdict
    label: str
    gist: str
    html: str
    tiles: dict[str, str]
    """The `<symbol>` of each tile that it uses, by id. The page holds each once."""


class Engraver:
    """Turns cases into sections. `ground` gives the tiles that are at hand for a row of pictures."""

    def __init__(self, ground: Callable[[Sequence[Plate]], Backdrop]) -> None:
        self._ground = ground
        self._symbols: dict[bytes, tuple[str, str]] = {}

    def section(self, case: Case) -> Section:
        tiles: dict[str, str] = {}
        parts = [part if isinstance(part, Markup) else self._row(part, tiles) for part in case.body]
        return Section(case.title, case.verdict, case.label, case.gist, "".join(parts), tiles)

    def _row(self, plates: Sequence[Plate], tiles: dict[str, str]) -> Markup:
        backdrop = self._ground(plates)
        figures = [
            tag("figure", "", optional("figcaption", "", plate.caption), self._svg(plate, backdrop, tiles))
            for plate in plates
        ]
        credits = dict.fromkeys(credit(c.attribution) for plate in plates for c in plate.sheet.credits)
        return tag("div", "plates", *figures) + optional("p", "rest", dotted(*credits))

    def _svg(self, plate: Plate, backdrop: Backdrop, tiles: dict[str, str]) -> Markup:
        viewport, uses = Viewport(plate.view), []
        shown = {
            tile: image
            for tile, image in sorted(backdrop.basemap.items())
            if -3 < tile.z - plate.view.zoom < 1.5 and viewport.shows(tile)
        }
        for tile, image in shown.items():
            if image.content not in self._symbols:
                name = f"tile-{hashlib.sha256(image.content).hexdigest()[:16]}"
                picture = (
                    f'<image width="1" height="1" preserveAspectRatio="none" href="{data_uri(*image)}"/>'
                )
                symbol = (
                    f'<symbol id="{name}" viewBox="0 0 1 1" preserveAspectRatio="none">{picture}</symbol>'
                )
                self._symbols[image.content] = name, symbol
            name, tiles[name] = self._symbols[image.content]
            left, top, right, bottom = viewport.tile_rect(tile)
            uses.append(
                f'<use href="#{name}" x="{left}" y="{top}" width="{right - left}" height="{bottom - top}"/>'
            )
        figure = Figure(plate.sheet, viewport, replace(backdrop, basemap=shown), plate.notes, plate.legend)
        ground = f'<g opacity="{backdrop.opacity}">{"".join(uses)}</g>'
        parts = [title(plate.caption or "Map"), ground, *(piece.svg for piece in pieces_of(figure))]
        return Markup(document("".join(parts), Rect(0, 0, viewport.width, viewport.height)))


def report_page(heading: str, summary: str, sections: Sequence[Section], *, is_gallery: bool = False) -> str:
    """The whole page. Sections with nothing to show are only listed; a gallery's stand side by side."""
    ranked = list(enumerate(sorted(sections, key=lambda section: _VERDICTS.index(section.verdict)), 1))
    tiles = {name: symbol for section in sections for name, symbol in section.tiles.items()}
    counts = Counter((section.verdict, section.label) for _, section in ranked)
    wrong = [(number, section) for number, section in ranked if section.verdict != "passed"]
    index = [
        tag(
            "li",
            "",
            tag("a", "", tag("bdi", "", s.title), href=f"#case-{number}"),
            " ",
            tag("bdi", "rest", s.gist),
        )
        for number, s in wrong[:_MOST_INDEXED]
    ]
    index += [tag("li", "rest", f"and {len(wrong) - len(index):,} more below")] * (len(wrong) > len(index))
    shown = [
        tag("section", f"case {s.verdict}", _heading(s), Markup(s.html), id=f"case-{number}")
        for number, s in ranked
        if s.html
    ]
    listed = [
        tag("li", "", _badge(s.verdict, s.label), " ", tag("bdi", "", s.title))
        for _, s in ranked
        if not s.html
    ]
    body = [
        tag("h1", "", heading),
        tag("p", "summary", summary[:1].upper() + summary[1:]),
        tag("p", "counts", *(_badge(verdict, f"{n:,} {label}") for (verdict, label), n in counts.items())),
        len(index) > 1 and tag("nav", "", tag("ol", "", *index), aria_label="What is wrong"),
        tag("main", "gallery" if is_gallery else "", *shown),
        listed
        and tag(
            "details",
            "",
            tag("summary", "", f"The other {len(listed):,}" if shown else f"All {len(listed):,}"),
            tag("ul", "rows", *listed),
        ),
        shown
        and not tiles
        and tag("p", "rest", "A report fetches no tiles. It uses those that to_image() has saved."),
        Markup(f'<svg class="kal-tiles" aria-hidden="true">{"".join(tiles.values())}</svg>'),
    ]
    head = Markup(
        '<meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">'
        '<meta http-equiv="Content-Security-Policy" content="{}"><title>{}: {}</title><style>{}</style>'
    ).format(_POLICY, heading, summary, Markup(files(__package__).joinpath("report.css").read_text("utf-8")))
    return f"<!doctype html>\n{tag('html', '', tag('head', '', head), tag('body', '', *body), lang='en')}\n"


def _heading(section: Section) -> Markup:
    return tag("h2", "", _badge(section.verdict, section.label), " ", tag("bdi", "", section.title))


def _badge(verdict: Verdict, words: str) -> Markup:
    return tag("span", f"badge {verdict}", words)
