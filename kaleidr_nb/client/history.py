"""Which earlier turns a question follows. These are pure rules over a conversation's turns."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from itertools import pairwise, takewhile

from ..answers.turn import Turn, in_order_met


def lineage(turns: Sequence[Turn], last: str | None) -> list[Turn]:
    """The turn with the id `last` and those that it follows, oldest first."""
    by_id, line = {turn.id: turn for turn in turns}, []
    while turn := by_id.pop(last or "", None):
        line.append(turn)
        last = turn.parent
    return line[::-1]


def head(turns: Sequence[Turn], server_remembers: bool) -> str | None:
    """The turn that a follow-up goes on from. A server that keeps the history keeps failed turns too."""
    followed = (
        turn.id
        for turn in reversed(turns)
        if turn.role == "follow-up"
        and (turn.has_begun if server_remembers else turn.answer.status == "complete")
    )
    return next(followed, None)


def parent_of(
    new: Turn, turns: Sequence[Turn], last: str | None, this_run: Collection[str], met: Sequence[str]
) -> str | None:
    """What `new` follows, when `last` is the head. `this_run` holds the turns of its cell's current run.

    `met` is as in `Snapshot`: a choice may be one of a reused answer's, which later turns stand after.
    """
    begun = [turn for turn in turns if turn.has_begun and not turn.is_summary]
    for offer in (*in_order_met(begun, met)[-1:], *begun[-1:]):
        if offer.is_asked and _is_choice(new, offer):
            return offer.id
    own = [turn for turn in begun if turn.role == "follow-up" and new.cell and turn.cell == new.cell]
    if all(turn.id in this_run for turn in own):
        return last
    # A cell that is run again asks from the same point in the history as its first run did.
    first_run = {turn.cell or turn.id: at for at, turn in reversed(list(enumerate(begun)))}

    def came_before(turn: Turn) -> bool:
        return turn.id in this_run or first_run[turn.cell or turn.id] < first_run[new.cell or ""]

    kept = list(takewhile(came_before, lineage(turns, last)))
    return kept[-1].id if kept else None


def sent_before(line: Sequence[Turn]) -> list[Turn]:
    """The history of the last turn of a lineage: completed turns, and any whose choice was taken."""
    return [
        turn for turn, reply in pairwise(line) if turn.answer.status == "complete" or _is_choice(reply, turn)
    ]


def _is_choice(reply: Turn, offer: Turn) -> bool:
    return any(option.send_text == reply.answer.question for option in offer.answer.options)
