"""The answers of a conversation."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from operator import is_

from .batch import Batch
from .recording import Recording, recording_of_turns
from .turn import Turn


class Dialogue(Batch):
    """A conversation's answers, with a batch's exports. Shown or saved, they stay a conversation."""

    def __init__(self, turns: Sequence[Turn] = ()) -> None:
        super().__init__(turn.answer for turn in turns)
        self._source = list(turns)

    @property
    def turns(self) -> list[Turn]:
        """The turns behind the answers; none once the list has been changed."""
        is_whole = len(self) == len(self._source) and all(map(is_, self, (t.answer for t in self._source)))
        return self._source if is_whole else []

    @property
    def recording(self) -> Recording:
        """The raw frames of every answer, to save or inspect."""
        return recording_of_turns(self.turns) if self.turns else super().recording

    def __getstate__(self) -> dict[str, object]:
        """A turn's fields may name a lead, and a pickle may become a file."""
        return {**vars(self), "_source": [replace(turn, fields={}) for turn in self._source]}
