"""The answers to a batch of questions."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from typing import TYPE_CHECKING, SupportsIndex, overload

from ..errors import KaleidrError
from .answer import Answer
from .digest import digest_html, digest_text
from .exports import Exports
from .labels import Row, for_row, rows_of
from .usage import Usage

if TYPE_CHECKING:
    from .recording import Recording


class Batch(list[Answer], Exports):
    """A list of answers with an answer's exports, in which each answer keeps the label of its row.

    >>> batch = client.ask_many(table["question"])
    >>> table["answer"] = batch.to_dataframe("answers")["text"]

    Args:
        answers: Those that come from another batch bring their labels and origins with them.
        error: What stopped the batch early, if anything did.
        labels: A new label for each answer.
        origins: A new `[lng, lat]`, or None, for each answer.
    """

    _with_question = True

    def __init__(
        self,
        answers: Iterable[Answer] = (),
        error: KaleidrError | None = None,
        *,
        labels: Sequence[Hashable] | None = None,
        origins: Sequence[list[float] | None] | None = None,
    ) -> None:
        super().__init__(answers)
        if labels is not None or origins is not None:
            rows = zip(
                self.labels if labels is None else labels,
                self.origins if origins is None else origins,
                strict=True,
            )
            self[:] = [for_row(answer, Row(*row)) for answer, row in zip(self, rows, strict=True)]
        self.error = error
        """What stopped the batch early, if anything did."""

    @property
    def labels(self) -> list[Hashable]:
        """Each answer's label: its row's index value, its key in a dict, or else its position when asked."""
        return [row.label for row in rows_of(self)]

    @property
    def origins(self) -> list[list[float] | None]:
        """The `[lng, lat]` of each answer's own row, or None where the row has no position."""
        return [row.origin for row in rows_of(self)]

    @property
    def usage(self) -> Usage:
        """What these answers cost. A question that several rows share counts once."""
        return Usage.of(self)

    @property
    def recording(self) -> Recording:
        """The raw frames of every answer, to save or inspect."""
        from .recording import recording_of_batch

        return recording_of_batch(self)

    @overload
    def __getitem__(self, index: SupportsIndex) -> Answer: ...
    @overload
    def __getitem__(self, index: slice) -> Batch: ...
    def __getitem__(self, index: SupportsIndex | slice) -> Answer | Batch:
        return Batch(super().__getitem__(index)) if isinstance(index, slice) else super().__getitem__(index)

    def __add__(self, other: list[Answer]) -> Batch:  # type: ignore[override]
        return Batch(super().__add__(other))

    def copy(self) -> Batch:
        """A batch of the same answers, which can be sorted or changed apart from this one."""
        return Batch(self, self.error)

    def _answers(self) -> list[Answer]:
        return self

    def __repr__(self) -> str:
        return digest_text(self)

    def _repr_html_(self) -> str:
        return digest_html(self)
