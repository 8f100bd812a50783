"""A batch in the transcript: a list of its questions, in place of their entries."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import NamedTuple

from markupsafe import Markup

from ..answers.digest import status_of
from ..protocol import whereabouts
from ..units import counted
from .entry import Entry, swatch
from .html import optional, tag

_LONGEST_QUESTION = 500  # characters


class BatchList(NamedTuple):
    """The entries of one batch."""

    id: str
    entries: Sequence[Entry]


def with_lists(entries: Iterable[Entry]) -> list[Entry | BatchList]:
    """The entries, with each batch's gathered into one list."""
    items: list[Entry | BatchList] = []
    for batch, run in groupby(entries, lambda entry: entry.batch):
        members = list(run)
        items += [BatchList(batch, members)] if batch else members
    return items


def list_html(batch: BatchList) -> Markup:
    """The search box, the filters and a row for each question. The browser opens an answer under its row."""
    statuses = Counter(status_of(entry.answer) for entry in batch.entries)
    filters = [
        tag("button", "chip", f"{count:,} {status}", data_status=status, aria_pressed="false")
        for status, count in statuses.most_common()
    ]
    total = counted(len(batch.entries), "question")
    hint = "Search questions and places"
    tools = tag(
        "header",
        "tools",
        Markup('<input type="search" dir="auto" placeholder="{0}" aria-label="{0}">').format(hint),
        tag("button", "chip all", "Show all", hidden="hidden"),
        tag(
            "div",
            "chips",
            tag("span", "tally", total if len(filters) > 1 else f"{total}, all {next(iter(statuses))}"),
            *(filters if len(filters) > 1 else ()),
        ),
    )
    rows = tag("ol", "questions", *(_row(entry, number) for number, entry in enumerate(batch.entries, 1)))
    # Live, a screen reader would read out every row.
    return tag("article", "batch", tools, rows, data_turn=f"batch-{batch.id}", aria_live="off")


def _row(entry: Entry, number: int) -> Markup:
    answer, status = entry.answer, status_of(entry.answer)
    words = whereabouts.split(answer.question or f"Answer {number}")[0][:_LONGEST_QUESTION]
    counts = {"place": len(answer.places), "route": len(answer.routes), "card": len(answer.cards)}
    found = [counted(count, noun) for noun, count in counts.items() if count]
    button = tag(
        "button",
        "row",
        swatch(entry.color),
        tag("bdi", "", words),
        optional("span", "status", status != "complete" and status),
        optional("span", "rest", ", ".join(found) or (status == "complete" and "no places")),
        tabindex="-1",
        aria_expanded="false",
    )
    names = "\n".join(place.name for place in answer.places)
    return tag("li", "", button, data_turn=entry.id, data_status=status, data_places=names)
