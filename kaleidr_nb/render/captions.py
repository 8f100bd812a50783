"""What a picture says in words about the answers that it shows."""

from __future__ import annotations

from collections.abc import Sequence

from ..answers.turn import Turn
from ..units import counted
from .lettering import shortened
from .margins import Legend
from .marks import PALETTE
from .sheet import Sheet, colors_of, map_states


def on_show(turns: Sequence[Turn]) -> list[Turn]:
    """The turn that the camera is on, or all the turns of that batch, refused ones too."""
    state = next(reversed(map_states(turns)), [])
    return [turn for turn in turns if turn.batch == state[0].batch] if state and state[0].batch else state


def description_of(turns: Sequence[Turn]) -> str:
    """What stands for the picture where it cannot be seen."""
    shown = on_show(turns)
    if len(shown) > 1:
        return f"Map of {counted(len(shown), 'answer')}"
    question = shown and shown[0].answer.question
    return f"Map: {shortened(question, 1, 100)}" if question else "Map"


def legend_of(turns: Sequence[Turn]) -> Legend:
    """The questions of a batch whose pins or routes are drawn, unless so many that colours repeat."""
    shown, colors = on_show(turns), colors_of(turns)
    if not 1 < len(shown) <= len(PALETTE):
        return []
    return [
        (colors[turn.id], turn.answer.question or f"Answer {number}")
        for number, turn in enumerate(shown, 1)
        if turn.answer.routes or any(place.point for place in turn.answer.places)
    ]


def notes_on(sheet: Sheet, turns: Sequence[Turn]) -> list[str]:
    """What a reader of the picture alone would otherwise take for the whole answer."""
    shown = on_show(turns)
    unfinished = sum(turn.answer.status != "complete" for turn in shown)
    notes = [] if sheet.marks or sheet.weather else ["There is nothing to show on a map."]
    if unfinished and len(shown) > 1:
        notes.append(f"Incomplete: {unfinished:,} of {len(shown):,} answers.")
    elif unfinished:
        notes.append(f"The answer is incomplete ({shown[0].answer.status}).")
    return notes
