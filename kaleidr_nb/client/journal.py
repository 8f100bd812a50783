"""A conversation on disk."""

from __future__ import annotations

import os
import time
from collections.abc import Collection
from contextlib import suppress
from typing import Any

from ..answers import fileformat
from ..answers.recording import Recording, facts_of
from ..answers.turn import Turn
from ..arguments import as_path
from ..errors import ConfigurationError, RecordingError
from ..files import is_special
from .base import BaseClient


class Journal:
    """Only ever appends, a whole line at a time, so that two processes can share the file."""

    def __init__(self, path: str | os.PathLike[str], client: BaseClient) -> None:
        self.path = as_path(path).absolute()
        self.turns: dict[str, Turn] = {}
        """Every saved turn, cleared ones too."""
        self.cleared: set[str] = set()
        self._client = client
        self._orders: dict[str, int] = {}
        self._last_order = 0
        self._unwritten: list[str] = []
        self._restore()

    def _restore(self) -> None:
        try:
            content = b"?" if is_special(self.path) else self.path.read_bytes()
        except FileNotFoundError:
            content = b""
        except OSError as problem:
            raise self._unusable(problem) from None
        if not content.strip():
            self.flush()
            return
        if not fileformat.has_header(content):
            raise self._refusal("is not a journal")
        captures, facts, is_batch = fileformat.parse(content, str(self.path))
        if is_batch:
            raise self._refusal("is a recording of a batch, not of a conversation")
        for capture in captures:
            capture.origin = "cache"
        turns = Recording(captures, facts=facts).turns if captures else []
        for turn, known in zip(turns, facts, strict=True):
            is_mapaprop = turn.answer.capture.dialect == "mapaprop"
            if turn.has_begun and is_mapaprop != (self._client.service == "Mapaprop"):
                raise self._refusal(f"holds a conversation with another service than {self._client.service}")
            self.turns[turn.id] = turn
            self._last_order = known.get("order", 0)
            if known.get("cleared"):
                self.cleared.add(turn.id)

    def reserve(self, turn: Turn) -> None:
        """Note a turn's place in the transcript, since a later one may end, and be saved, before it."""
        self._orders[turn.id] = self._next_order()

    def save(self, turn: Turn, cleared: bool) -> None:
        self.turns[turn.id] = turn
        self.cleared |= {turn.id} if cleared else set()
        facts = {**facts_of(turn, with_fields=True), "order": self._orders.pop(turn.id), "cleared": cleared}
        self._unwritten += fileformat.stream_lines(turn.answer.capture, facts, as_one=True)
        self.flush()

    def set_picked(self, turn: Turn) -> None:
        if turn.id in self.turns:
            self.turns[turn.id] = turn
            self._change([turn.id], picked=dict(turn.picked))

    def set_cleared(self, ids: Collection[str], cleared: bool, move_to_end: bool = False) -> None:
        if saved := [key for key in ids if key in self.turns]:
            self.cleared = self.cleared.union(saved) if cleared else self.cleared.difference(saved)
            self._change(saved, cleared=cleared, **({"order": self._next_order()} if move_to_end else {}))

    def flush(self) -> None:
        """Write what is waiting. It raises if the file takes nothing, so call it before paying for more."""
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with self.path.open("a+b", buffering=0) as file:
                size = file.seek(0, os.SEEK_END)
                file.seek(max(size - 4000, 0))
                tail, lines = file.read(), self._unwritten
                if not tail.strip():
                    lines = [fileformat.header(0), *lines]
                elif lines and not tail.endswith(b"\n"):
                    lines = ["", fileformat.TORN, *lines]
                if data := "".join(line + "\n" for line in lines).encode(errors="replace"):
                    if file.write(data) != len(data):
                        raise OSError(0, "The disk is full")
                    os.fsync(file.fileno())
        except OSError as problem:
            raise self._unusable(problem) from None
        self._unwritten = []

    def _change(self, ids: list[str], **facts: Any) -> None:
        self._unwritten.append(fileformat.change_line(ids, facts))
        with suppress(ConfigurationError):  # it waits, and the next question reports the fault
            self.flush()

    def _next_order(self) -> int:
        self._last_order = max(time.time_ns(), self._last_order + 1)
        return self._last_order

    def _refusal(self, reason: str) -> RecordingError:
        return RecordingError(f"{self.path} {reason}, and is left as it is.", "Choose another path.")

    def _unusable(self, problem: OSError) -> ConfigurationError:
        advice = "Check its permissions and free space, or choose another path."
        return ConfigurationError(f"The journal {self.path} cannot be used: {problem.strerror}.", advice)
