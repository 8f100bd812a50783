"""The answers to a batch of questions."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from typing import TYPE_CHECKING, SupportsIndex, overload

from ..errors import KaleidrError
from .answer import Answer
from .exports import Exports

if TYPE_CHECKING:
    from .recording import Recording


class Batch(list[Answer], Exports):
    """A list of answers with an answer's exports, and a `question` column in each."""

    _with_question = True

    def __init__(self, answers: Iterable[Answer] = (), error: KaleidrError | None = None) -> None:
        super().__init__(answers)
        self.error = error
        """What stopped the batch early, if anything did."""

    @overload
    def __getitem__(self, index: SupportsIndex) -> Answer: ...
    @overload
    def __getitem__(self, index: slice) -> Batch: ...
    def __getitem__(self, index: SupportsIndex | slice) -> Answer | Batch:
        return Batch(super().__getitem__(index)) if isinstance(index, slice) else super().__getitem__(index)

    def __add__(self, other: list[Answer]) -> Batch:  # type: ignore[override]
        return Batch(super().__add__(other))

    @property
    def recording(self) -> Recording:
        from .recording import Recording

        return Recording([answer.capture for answer in self], batch=True)

    def _answers(self) -> list[Answer]:
        return self

    def __repr__(self) -> str:
        counts = Counter(answer.status for answer in self)
        return f"<Batch of {len(self):,}: {', '.join(f'{n:,} {status}' for status, n in counts.items())}>"
