"""How two answers, or two runs of many questions, differ on the map."""

from __future__ import annotations

import os
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Literal, NoReturn, get_args

from ..answers.loading import Recorded, answers_in
from ..answers.tables import _require
from ..arguments import positive
from ..errors import RecordingError, UsageError
from ..protocol.content import Place, Route
from ..units import counted
from .changes import Change, Part
from .pairs import Pair, Run, pairs_of

if TYPE_CHECKING:
    import pandas

    from ..render.image import Format, MapImage
    from ..view.overlay import Overlay

_MOST_LINES = 40  # in a repr
_QUESTION_COLUMNS = {
    "question": "string",
    "same": "bool",
    "status_before": "string",
    "status_after": "string",
    "changes": "int64",
    "furthest_m": "float64",
    "reasons": "string",
}
_CHANGE_COLUMNS = {
    **dict.fromkeys(("question", "kind", "part", "name", "detail"), "string"),
    "distance_m": "float64",
}


@dataclass(frozen=True)
class Move:
    """A place that is in both answers, at different spots."""

    name: str
    before: Place
    after: Place
    distance_m: float | None
    """None if the place is located in only one of the two."""


@dataclass(frozen=True)
class RouteChange:
    """A route that came, went, or differs in its line, figures, alternatives, stops or credit."""

    change: Literal["added", "removed", "changed"]
    before: Route | None
    after: Route | None


@dataclass(frozen=True, repr=False)
class Comparison:
    """What `compare` found. `same` is the verdict, and `changes` are the reasons.

    At the end of a cell it shows both runs on one map.

    >>> comparison = compare("monday.jsonl", client.ask_many(questions))
    >>> comparison.save_html("report.html")
    >>> comparison["Cafés near the Ateneum"].show()
    """

    pairs: list[Pair]
    """One for each question, with `question`, `before`, `after`, `changes` and `same`."""
    tolerance_m: float
    _widgets: list[tuple[dict[str, Any], Overlay]] = field(default_factory=list, init=False, compare=False)

    @property
    def same(self) -> bool:
        """Whether a person would see no difference on any question's map."""
        return all(pair.same for pair in self.pairs)

    @property
    def changes(self) -> list[Change]:
        """Every difference, each with `kind`, `part`, `name`, `detail` and `distance_m`."""
        return [change for pair in self.pairs for change in pair.changes]

    @property
    def unpaired(self) -> list[str | None]:
        """The questions that only one of the two runs asked."""
        return [pair.question for pair in self.pairs if not (pair.before and pair.after)]

    @property
    def added(self) -> list[Place]:
        """The places whose names are only in the new answers."""
        return [change.after for change in self._of_places("added", "renamed")]

    @property
    def removed(self) -> list[Place]:
        """The places whose names are only in the old answers."""
        return [change.before for change in self._of_places("removed", "renamed")]

    @property
    def moved(self) -> list[Move]:
        """The places that moved by more than the tolerance, or gained or lost their position."""
        return [Move(c.name, c.before, c.after, c.distance_m) for c in self._of_places("moved")]

    @property
    def routes(self) -> list[RouteChange]:
        """One entry for each route that differs in any way."""
        routes = {tuple(map(id, c.routes)): c.routes for c in self.changes if any(c.routes)}
        return [
            RouteChange("changed" if before and after else "removed" if before else "added", before, after)
            for before, after in routes.values()
        ]

    @property
    def camera_changed(self) -> bool:
        """Whether the map frames something else."""
        return any(change.part == "camera" for change in self.changes)

    @property
    def summary(self) -> str:
        """The verdict in one line."""
        both = [pair for pair in self.pairs if pair.before and pair.after]
        differing = sum(not pair.same for pair in both)
        if self.same:
            verdict = "no differences on the map" + f" in {len(both):,} questions" * (len(both) != 1)
        elif len(self.pairs) == 1 and both:
            verdict = f"{counted(len(self.changes), 'difference')} on the map"
        else:
            verdict = f"{differing:,} of {counted(len(both), 'question')} changed"
        unfinished = sum(pair.is_unfinished for pair in both)
        notes = {"asked in one run only": len(self.unpaired), "incomplete in both runs": unfinished}
        return ", ".join([verdict, *(f"{count:,} {note}" for note, count in notes.items() if count)])

    def __getitem__(self, question: str | int) -> Comparison:
        """The comparison of one question, given by its text or its position in `pairs`."""
        if not isinstance(question, str):
            return replace(self, pairs=[self.pairs[question]])
        if pairs := [pair for pair in self.pairs if pair.question == question]:
            return replace(self, pairs=pairs)
        raise UsageError(f"Neither run asked {question!r}.", "Pick a question from to_dataframe().")

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_widgets": []}

    def __bool__(self) -> NoReturn:
        raise UsageError("A comparison is neither true nor false.", "Test its .same.")

    def to_dataframe(self, table: Literal["questions", "changes"] = "questions") -> pandas.DataFrame:
        """A row for each question, with `question` and `same`; or, for "changes", a row for each change."""
        rows: list[tuple[Any, ...]]
        if table == "questions":
            columns, rows = _QUESTION_COLUMNS, list(map(_question_row, self.pairs))
        elif table == "changes":
            columns = _CHANGE_COLUMNS
            rows = [
                (p.question, c.kind, c.part, c.name, c.detail, c.distance_m)
                for p in self.pairs
                for c in p.changes
            ]
        else:
            raise UsageError(f"There is no table called {table!r}.", "Choose from: questions, changes.")
        frame: pandas.DataFrame = _require("pandas").DataFrame(rows, columns=list(columns)).astype(columns)
        return frame

    def show(self, **options: Any) -> Overlay:
        """The overlay as a widget, beside the list of changes. It takes `basemap` and `height`.

        The same options give the same widget, until that is closed.
        """
        from ..view.overlay import Overlay

        self._widgets[:] = [(look, widget) for look, widget in self._widgets if widget.comm is not None]
        for look, widget in self._widgets:
            if look == options:
                return widget
        self._widgets.append((options, Overlay(self, **options)))
        return self._widgets[-1][1]

    def to_image(
        self,
        path: str | os.PathLike[str] | None = None,
        *,
        width: int = 800,
        height: int = 540,
        basemap: Any = "default",
        scale: float = 1,
        format: Format | None = None,
    ) -> MapImage:
        """The overlay as a PNG or SVG picture, with its changes listed. See `Answer.to_image`."""
        from ..client.pictures import image_of
        from ..render.overlay import listing_of, overlay_sheet

        sheet, legend = overlay_sheet(self.pairs), listing_of(self)
        return image_of(
            sheet,
            path,
            width=width,
            height=height,
            basemap=basemap,
            scale=scale,
            format=format,
            legend=legend,
        )

    def save_html(self, path: str | os.PathLike[str], *, basemap: Any = "default") -> None:
        """Write a report that needs no network: each changed question with its reasons and pictures.

        It fetches no tiles, and uses those of `basemap` that `to_image` has saved. It raises `UsageError`
        if the file cannot be written.
        """
        from ..client.reports import save_comparison

        save_comparison(self, path, basemap)

    def lines(self) -> list[str]:
        """Every change as a line of text, under its question if there are several."""
        if len(self.pairs) == 1 and not self.unpaired:
            return list(map(str, self.changes))
        return [
            line
            for number, pair in enumerate(self.pairs)
            if pair.changes
            for line in (pair.question or f"Stream {number}", *(f"  {change}" for change in pair.changes))
        ]

    def __repr__(self) -> str:
        lines = self.lines()
        more = [f"and {len(lines) - _MOST_LINES:,} more lines"] * (len(lines) > _MOST_LINES)
        return "\n".join([*lines[:_MOST_LINES], *more, self.summary])

    def _ipython_display_(self) -> None:
        self.show()._ipython_display_()

    def _repr_mimebundle_(self, include: Any = None, exclude: Any = None) -> dict[str, str]:
        from ..client.pictures import with_small_picture
        from ..render.overlay import key_of, overlay_sheet

        return with_small_picture(self._repr_html_(), overlay_sheet(self.pairs), key_of(self.pairs))

    def _repr_html_(self) -> str:
        from ..render.overlay import comparison_html

        return f'<div class="tex2jax_ignore mathjax_ignore">{comparison_html(self, _MOST_LINES)}</div>'

    def _of_places(self, *kinds: str) -> list[Change]:
        return [change for change in self.changes if change.part == "place" and change.kind in kinds]


def compare(
    a: Recorded, b: Recorded, tolerance_m: float = 1, *, ignore: Iterable[Part] | Part = ()
) -> Comparison:
    """What changed on the map from `a` to `b`. Each is an answer, a batch, a recording or a file.

    Two single answers are compared whatever they were asked; more pair by question, in any order. Pins,
    lines and the camera may move by `tolerance_m`. `ignore` names parts that do not count, such as "layer".
    It raises `RecordingError` for what cannot be read or is empty, and `UsageError` for a bad option.

    >>> compare("monday.jsonl", client.ask_many(questions), tolerance_m=10).same
    """
    tolerance_m = 0 if tolerance_m == 0 else positive("tolerance_m", tolerance_m)
    ignored = [ignore] if isinstance(ignore, str) else list(ignore)
    for part in ignored:
        if part not in get_args(Part):
            raise UsageError(
                f"There is no part called {part!r}.", f"Choose from: {', '.join(get_args(Part))}."
            )
    old, new = Run(*answers_in(a)), Run(*answers_in(b))
    if not (old.answers or new.answers):
        raise RecordingError("There is nothing to compare.", "Ask a question first.")
    return Comparison(pairs_of(old, new, tolerance_m, ignored), tolerance_m)


def _question_row(pair: Pair) -> tuple[Any, ...]:
    return (
        pair.question,
        pair.same,
        pair.before and pair.before.status,
        pair.after and pair.after.status,
        len(pair.changes),
        max((change.distance_m for change in pair.changes if change.distance_m), default=None),
        "; ".join(map(str, pair.changes)),
    )
