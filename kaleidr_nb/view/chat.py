"""Keeps the transcript, the map and the controls in step with a conversation."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import groupby
from typing import Any

from ..client.base import BaseClient
from ..client.conversation import Conversation, Turn
from ..protocol.events import Quota
from ..render.entry import Entry, cost_html
from .drawing import Drawing, Powers, map_content
from .panel import Panel

_LEFT_OUT = "This or an earlier question was asked again, so this turn is no longer sent as history."


class ChatPainter:
    def __init__(
        self, conversation: Conversation, client: BaseClient, panel: Panel, drawing: Drawing
    ) -> None:
        self._conversation = conversation
        self._client = client
        self._panel = panel
        self._drawing = drawing
        self._entries: dict[Turn, tuple[int, Entry]] = {}
        self._latest: Turn | None = None
        self._history: set[Turn] = set()
        self._routes_gone: dict[Turn, frozenset[int]] = {}

    def paint(self, turn: Turn) -> None:
        """One turn has grown. This is the path that runs on every frame."""
        if turn not in self._entries:
            return
        position, before = self._entries[turn]
        entry = self._put(position, turn)
        if not turn.is_aside and (entry.waiting, map_content(entry.answer)) != (
            before.waiting,
            map_content(before.answer),
        ):
            self._draw()
        self._panel.flush()

    def paint_all(self) -> None:
        """Turns have come, ended or gone."""
        turns = self._conversation.turns
        self._latest = next((turn for turn in reversed(turns) if not turn.is_aside), None)
        self._history = self._conversation.in_history()
        self._entries = {turn: self._entries[turn] for turn in turns if turn in self._entries}
        self._panel.keep(len(turns))
        for position, turn in enumerate(turns):
            self._put(position, turn)
        self._draw()
        self._mark_routes_gone()
        self._panel.flush(self.controls())

    def _mark_routes_gone(self) -> None:
        on_map = set(map(id, self._drawing.routes))
        self._routes_gone = {}
        for turn, (position, entry) in self._entries.items():
            if routes := entry.answer.routes:
                self._routes_gone[turn] = frozenset(
                    at for at, route in enumerate(routes) if id(route) not in on_map
                )
                self._put(position, turn)

    def entries(self) -> Iterable[Entry]:
        return (entry for _, entry in self._entries.values())

    def _put(self, position: int, turn: Turn) -> Entry:
        answer, is_latest = turn.snapshot, turn is self._latest
        is_worth_retrying = is_latest or (turn.is_aside and answer.status != "complete")
        is_left_out = turn.is_history and turn not in self._history and self._client._sends_history
        entry = Entry(
            turn.id,
            answer,
            color=turn.color,
            picked=turn.picked,
            routes_gone=self._routes_gone.get(turn, frozenset()),
            notes=(*turn.notes, *([_LEFT_OUT] if is_left_out else [])),
            waiting=turn.is_open and turn.call is None and not turn.is_aside,
            can_pick=bool(answer.routes),
            can_choose=is_latest and turn.is_billed and bool(answer.options),
            can_retry=is_worth_retrying and turn.is_billed and not turn.is_open,
        )
        if (position, entry) != self._entries.get(turn):
            self._panel.put(position, entry)
            self._entries[turn] = (position, entry)
        return entry

    def _draw(self) -> None:
        turns = [
            turn for turn, (_, entry) in self._entries.items() if not turn.is_aside and not entry.waiting
        ]
        steps = [
            [self._entries[turn][1] for turn in step] for _, step in groupby(turns, lambda turn: turn.step)
        ]
        client = turns[-1].client if turns else None
        self._drawing.draw(steps, Powers(client, self._client._describes_places))

    def controls(self, public: bool = False) -> dict[str, Any]:
        turns = self._conversation.turns
        answers = {id(turn.snapshot.capture): turn.snapshot for turn in turns if not turn.is_replay}
        paid = [answer for answer in answers.values() if answer.capture.origin == "live"]
        quota: Quota | None = next((answer.quota for answer in reversed(paid) if answer.quota), None)
        running = [turn for turn in turns if turn.is_open]
        latest = self._entries[self._latest][1] if self._latest else None
        is_sample = self._client.samples or any(turn.snapshot.capture.sample for turn in turns)
        return {
            "title": self._client.service,
            "badge": "sample data" if is_sample else "",
            "cost": str(
                cost_html(sum(answer.total_tokens or 0 for answer in paid), None if public else quota)
            ),
            "chat": not public,
            "frozen": public,
            "samples": list(self._client.samples),
            "canUndo": not public and self._conversation.can_undo_clear,
            "running": running[0].id if running else None,
            "blocked": any(turn.errands for turn in running),
            "mustChoose": bool(latest and latest.can_choose and not latest.answer.allow_free_text),
        }
