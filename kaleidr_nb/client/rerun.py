"""Which saved turn answers a question when code is run again.

A follow-up means nothing without its context, so the same words are not enough. The saved turn must have
come from the same cell and still be in the history, or have been asked after the same questions.
"""

from __future__ import annotations

import hashlib
import json
from collections.abc import Collection, Iterable, Mapping

import httpx

from ..answers.recording import plain
from ..answers.turn import Turn
from .base import BaseClient
from .credentials import is_loopback
from .loop import CellRun


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(plain(parts), sort_keys=True).encode()).hexdigest()[:24]


class Rerun:
    """How far the code has come since the conversation was opened or cleared."""

    def __init__(self, client: BaseClient) -> None:
        self._client = client
        self.trail: str | None = None
        self.last: str | None = None
        """The follow-up that code asked last, whether it was new or saved."""
        self.met: list[str] = []
        """The turns in the order in which they were asked, reused or shown."""

    def match(
        self,
        new: Turn,
        run: CellRun | None,
        saved: Iterable[Turn],
        history: Collection[str],
        parent: str | None,
        answered: Mapping[str, CellRun | None],
    ) -> Turn | None:
        """The saved turn for `new`, which would follow `parent` if it were asked now.

        `answered` holds the turns that have answered a question so far, each with the run that asked it.
        """

        def is_free(turn: Turn) -> bool:  # each answers once, and once more whenever its cell is run again
            by = answered.get(turn.id)
            return turn.id not in answered or bool(by and run and by is not run and by.cell == run.cell)

        complete = [turn for turn in saved if turn.answer.status == "complete"]
        outdated = {turn.replaces for turn in complete}
        alike = [
            turn
            for turn in complete
            if (turn.role, turn.request or digest(turn.answer.question, {})) == (new.role, new.request)
            and turn.id not in outdated
            and is_free(turn)
            and self._is_same_service(turn)
        ]
        own = [turn for turn in alike if new.cell and turn.cell == new.cell and turn.id in history]
        placed = [
            turn
            for turn in alike
            if new.role == "alone" or turn.trail == new.trail or turn.parent in (self.last, parent)
        ]
        return next(iter([*own, *placed]), None)

    def _is_same_service(self, turn: Turn) -> bool:
        """A sandbox's answer must not pass for the service's. A sandbox's port changes, though."""
        root, endpoint = self._client._root, turn.answer.capture.endpoint
        if root is None or endpoint is None or endpoint.startswith(str(root)):
            return True
        return turn.answer.capture.sample and is_loopback(root) and is_loopback(httpx.URL(endpoint))
