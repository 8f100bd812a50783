"""A turn: one answer, and its part in a conversation or a batch."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from .answer import Answer


@dataclass(frozen=True, eq=False)
class Turn:
    """Plain data. A change makes a new one with the same `id`."""

    answer: Answer
    id: str
    batch: str | None = None
    """Shared by the turns of one batch, which are on the map together."""
    picked: Mapping[int, int] = field(default_factory=dict)
    """The way that the user chose for each route, both by position."""

    @property
    def is_summary(self) -> bool:
        """Whether it is one of the smaller streams, which leave the map and the history as they are."""
        return self.answer.capture.dialect in ("summary", "overview", "button")


def turns_of(answers: Sequence[Answer], is_batch: bool) -> list[Turn]:
    """Turns for answers that carry no more than themselves."""
    batch = "batch" if is_batch and len(answers) > 1 else None
    return [Turn(answer, str(number), batch) for number, answer in enumerate(answers)]
