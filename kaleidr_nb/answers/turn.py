"""A turn: one answer, and its part in a conversation or a batch."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal

from .answer import Answer
from .labels import rows_of


@dataclass(frozen=True, eq=False)
class Turn:
    """Plain data. A change makes a new one with the same `id`."""

    answer: Answer
    id: str
    batch: str | None = None
    """Shared by the turns of one batch, which are on the map together."""
    picked: Mapping[int, int] = field(default_factory=dict)
    """The way that the user chose for each route, both by position."""
    role: Literal["follow-up", "alone", "shown", "replayed"] = "shown"
    """The first two were asked in this conversation, with and without its history."""
    fields: Mapping[str, Any] = field(default_factory=dict, repr=False)
    """The keywords that it was asked with; for a summary, the place's name and latitude."""
    parent: str | None = None
    """The turn that it follows in the history."""
    cell: str | None = None
    """The notebook cell that asked it."""
    about: Mapping[str, Any] | None = None
    """The GeoJSON geometry that it was asked near or within, or the position of its row of a table."""
    request: str | None = None
    """A digest of its question and fields."""
    trail: str | None = None
    """A digest of the follow-ups that code had asked up to and including this one."""
    replaces: str | None = None
    """The turn that it asked again."""
    notes: tuple[str, ...] = ()

    @property
    def is_asked(self) -> bool:
        return self.role in ("follow-up", "alone")

    @property
    def has_begun(self) -> bool:
        """Whether anything came. A turn that was refused or never sent leaves all else as it was."""
        return bool(self.answer.capture.frames or self.answer.places or self.answer.routes)

    @property
    def is_summary(self) -> bool:
        """Whether it is one of the smaller streams, which leave the map and the history as they are."""
        return self.answer.capture.dialect in ("summary", "overview", "button")


@dataclass(frozen=True, eq=False)
class Snapshot:
    """A conversation at one moment: all that a view needs to draw it."""

    turns: Sequence[Turn] = ()
    open: Sequence[str] = ()
    """The turns that are connected or waiting. That outlasts `end`, since `quota` follows it."""
    waiting: Sequence[str] = ()
    history: frozenset[str] | None = None
    """The turns that the next follow-up would send; None where the server keeps them."""
    can_undo: bool = False
    is_blocked: bool = False
    """Whether a cell is waiting for a turn, which holds clicks back."""
    focus: Sequence[tuple[str, str | None]] = ()
    """Turns that were shown again, and so come last on the map, each with the batch it was shown in."""
    met: Sequence[str] = ()
    """The turns in the order in which this run came to them. A reused one keeps its place in `turns`."""

    @cached_property
    def drawn(self) -> Sequence[Turn]:
        """The turns in the order in which they come on the map."""
        by_id = {turn.id: turn for turn in self.turns}
        again = [replace(by_id.pop(key), batch=batch) for key, batch in self.focus if key in by_id]
        return [*by_id.values(), *again]

    @cached_property
    def questions(self) -> list[Turn]:
        """The turns that are not summaries."""
        return [turn for turn in self.turns if not turn.is_summary]

    @property
    def as_met(self) -> Snapshot:
        """As code that is run again sees it: the turn that it has just been given is the last."""
        return replace(self, turns=in_order_met(self.turns, self.met))

    @property
    def offer(self) -> Turn | None:
        """The turn whose choices can be taken."""
        live = (turn for turn in reversed(self.questions) if turn.has_begun or turn.id in self.open)
        return turn if (turn := next(live, None)) and turn.is_asked else None

    @property
    def retriable(self) -> set[str]:
        """The last question, and each place's last summary if it did not complete."""
        summaries = {tuple(turn.fields.values()): turn for turn in self.turns if turn.is_summary}
        turns = [*self.questions[-1:], *(t for t in summaries.values() if t.answer.status != "complete")]
        return {turn.id for turn in turns if turn.is_asked and turn.id not in self.open}


def in_order_met(turns: Sequence[Turn], met: Sequence[str]) -> list[Turn]:
    """The turns whose ids are in `met` come last, in that order."""
    rank = {key: at for at, key in enumerate(met)}
    return sorted(turns, key=lambda turn: rank.get(turn.id, -1))


def superseded(turns: Sequence[Turn]) -> set[str]:
    """The turns that were asked again with success, and failed tries at a question that has its answer."""
    asked = [turn for turn in turns if turn.is_asked]
    complete = [turn for turn in asked if turn.answer.status == "complete"]

    def contexts(turn: Turn) -> set[object]:
        return {(turn.answer.question, turn.role, key) for key in (turn.parent, turn.trail or turn.id)}

    answered = {context for turn in complete for context in contexts(turn)}
    failed = {turn.id for turn in asked if turn.answer.status != "complete" and contexts(turn) & answered}
    return failed | {turn.replaces for turn in complete if turn.replaces}


def turns_of(answers: Sequence[Answer], is_batch: bool) -> list[Turn]:
    """Turns for answers that carry no more than themselves."""
    batch = "batch" if is_batch and len(answers) > 1 else None
    origins = [row.origin and {"type": "Point", "coordinates": row.origin} for row in rows_of(answers)]
    return [Turn(answer, str(at), batch, about=origins[at] or None) for at, answer in enumerate(answers)]


def twins_of(turns: Sequence[Turn], among: Sequence[Turn]) -> list[Turn | None]:
    """For each turn, one of `among` that holds the same stream, even if either came through a file."""

    def outline(turn: Turn) -> object:
        capture = turn.answer.capture
        return capture.question, capture.started_at, len(capture.frames), turn.answer.status

    def is_same(a: Answer, b: Answer) -> bool:
        frames = [[frame[:2] for frame in answer.capture.frames] for answer in (a, b)]
        return a.capture is b.capture or (frames[0] == frames[1] and a.places == b.places)

    unpaired: dict[object, list[Turn]] = {}
    for turn in among:
        unpaired.setdefault(outline(turn), []).append(turn)
    twins = []
    for turn in turns:
        alike = unpaired.get(outline(turn), [])
        at = next((at for at, other in enumerate(alike) if is_same(turn.answer, other.answer)), None)
        twins.append(None if at is None else alike.pop(at))
    return twins
