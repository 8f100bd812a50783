"""Which row of the user's input an answer belongs to.

The row travels with the answer itself, so no slicing, sorting, filtering, joining or pickling of a batch
can part the two.
"""

from __future__ import annotations

import copy
from collections.abc import Hashable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from .answer import Answer

if TYPE_CHECKING:
    import pandas


class Row(NamedTuple):
    """One row of the input to a batch."""

    label: Hashable
    origin: list[float] | None = None
    """The row's own `[lng, lat]`."""
    source: tuple[pandas.Index, int] | None = None
    """The pandas index that it came from and its position there, which keep the index's type and names."""


def for_row(answer: Answer, row: Row) -> Answer:
    """An equal answer that belongs to `row`. It shares the content and the bill with the original."""
    own = copy.copy(answer)
    vars(own)["_row"] = row
    return own


def rows_of(answers: Sequence[Answer]) -> list[Row]:
    """Each answer's row. One that was not asked in a batch is labelled with its position."""
    return [vars(answer).get("_row") or Row(position) for position, answer in enumerate(answers)]
