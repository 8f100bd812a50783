"""A conversation's snapshot as the transcript's entries and controls."""

from __future__ import annotations

from typing import Any

from ..answers.scene import standing_routes
from ..answers.turn import Snapshot
from ..answers.usage import Usage
from .entry import Entry, cost_html
from .sheet import colors_of, map_states

_SUPERSEDED = "The conversation went on from another turn, so this one is no longer sent as history."


def entries_of(snapshot: Snapshot, can_pick: bool = False, show_usage: bool = True) -> list[Entry]:
    states = [[turn.answer for turn in state] for state in map_states(snapshot.drawn)]
    on_map = {id(route) for _, route in standing_routes(states)}
    colors, offer, retriable = colors_of(snapshot.drawn), snapshot.offer, snapshot.retriable
    entries = []
    for turn in snapshot.turns:
        answer, history = turn.answer, snapshot.history
        is_left_out = history is not None and turn.id not in history and turn.id not in snapshot.open
        is_superseded = is_left_out and turn.role == "follow-up" and answer.status == "complete"
        entries.append(
            Entry(
                turn.id,
                answer,
                color=colors.get(turn.id),
                batch=turn.batch if turn.role == "shown" else None,
                picked=turn.picked,
                routes_gone=frozenset(at for at, way in enumerate(answer.routes) if id(way) not in on_map),
                notes=(*turn.notes, _SUPERSEDED) if is_superseded else turn.notes,
                waiting=turn.id in snapshot.waiting,
                can_pick=can_pick and bool(answer.routes),
                can_choose=turn is offer,
                can_retry=turn.id in retriable,
                can_copy=True,
                show_usage=show_usage,
                is_left_out=is_left_out and not is_superseded,
            )
        )
    return entries


def controls_of(snapshot: Snapshot) -> dict[str, Any]:
    """The state of the footer and the buttons."""
    answers = [turn.answer for turn in snapshot.turns if turn.role != "replayed"]
    quotas = (answer.quota for answer in reversed(answers) if answer.capture.origin == "live")
    usage, offer = Usage.of(answers), snapshot.offer
    return {
        "cost": str(cost_html(usage.tokens, next(filter(None, quotas), None), usage.unmetered)),
        "canUndo": snapshot.can_undo,
        "running": snapshot.open[0] if snapshot.open else None,
        "blocked": snapshot.is_blocked,
        "mustChoose": bool(offer and offer.answer.options and not offer.answer.allow_free_text),
    }
