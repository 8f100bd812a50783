"""The questions of a batch, each with the row of the input that it came from."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from itertools import islice
from typing import Any

from ..answers.labels import Row
from ..errors import UsageError

MAX_QUESTIONS = 100_000

RowQuestion = tuple[Row, object]
"""A row with its question, or with the `UsageError` that says why it has none."""


def labelled(questions: object) -> list[RowQuestion]:
    """What `ask_many` was given, labelled by its index, its keys or its positions."""
    # Each of these would iterate, but over letters, column names or a role, and every one would be billed.
    is_message = isinstance(questions, Mapping) and set(questions) == {"role", "content"}
    is_misread = is_message or isinstance(questions, str | bytes) or hasattr(type(questions), "columns")
    if is_misread or not isinstance(questions, Iterable):
        advice = "Pass a list or dict of questions, or one column of a table. For a table, use ask_rows."
        raise UsageError(f"ask_many cannot take this {type(questions).__name__}.", advice)
    if isinstance(questions, Mapping):
        return [(Row(label), question) for label, question in limited(questions.items())]
    listed = limited(questions)
    return list(zip(rows_in(questions, len(listed)), listed, strict=True))


def rows_in(table: Any, count: int) -> list[Row]:
    """A pandas table's or column's rows by its index, and anything else's by position."""
    index = getattr(table, "index", table)  # an index of questions labels itself
    if hasattr(index, "get_level_values"):
        index = index.copy()  # the user may rename theirs
        return [Row(label, source=(index, at)) for at, label in enumerate(index)]
    return [Row(at) for at in range(count)]


def limited(items: Iterable[Any]) -> list[Any]:
    """The items as a list, unless they are too many for a batch, or endless."""
    listed = list(islice(items, MAX_QUESTIONS + 1))
    if len(listed) > MAX_QUESTIONS:
        raise UsageError(f"A batch takes at most {MAX_QUESTIONS:,} questions.", "Split it.")
    return listed
