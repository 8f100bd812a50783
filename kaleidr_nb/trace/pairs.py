"""Pairs the answers of two runs by their questions."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from ..answers.answer import Answer
from ..answers.privacy import public_answer
from ..answers.scene import scene_of
from ..answers.turn import Turn
from ..protocol.content import Route
from .changes import Change, unpaired_ways
from .differences import differences
from .pairing import Pairing

_MOST_REPEATS = 20  # of one question, for which every pairing is tried; more pair in order


@dataclass(frozen=True, repr=False)
class Pair:
    """One question's two answers. A side is None where that run did not ask it."""

    before: Answer | None
    after: Answer | None
    changes: list[Change]
    earlier_routes: tuple[Sequence[Route], Sequence[Route]] = ((), ())
    """In a conversation, the routes of earlier turns that are still on each side's map."""

    @property
    def question(self) -> str | None:
        """What was asked; the newer wording, if two single answers were given different ones."""
        return next((side.question for side in (self.after, self.before) if side and side.question), None)

    @property
    def same(self) -> bool:
        """Whether both runs asked it, and its two maps look alike."""
        return not self.changes

    @property
    def is_unfinished(self) -> bool:
        """Whether neither run completed it, so that its being the same says little."""
        return all(side is None or side.status != "complete" for side in (self.before, self.after))

    def __repr__(self) -> str:
        return f"<Pair {self.question!r}: {'; '.join(map(str, self.changes[:3])) or 'same'}>"


class _Side(NamedTuple):
    answer: Answer
    found: list[Route]
    """The routes that earlier turns had left on the map."""
    kept: list[Route]
    """Those of them that this answer did not clear."""
    history: int
    """A hash of the questions before it."""


class Run(NamedTuple):
    answers: Sequence[Answer]
    is_batch: bool


def pairs_of(old: Run, new: Run, tolerance_m: float, ignore: Collection[str]) -> list[Pair]:
    """In the old run's order, then the questions that only the new one asked."""

    def paired(a: _Side | None, b: _Side | None) -> Pair:
        if a and b:
            was, now = _without(ignore, a.answer), _without(ignore, b.answer)
            found = [*differences(was, now, tolerance_m), *_clearing(a, b)]
        else:
            found = [
                Change(
                    "removed" if a else "added", "question", f"only the {'old' if a else 'new'} run asks it"
                )
            ]
        changes = [change for change in found if change.part not in ignore]
        return Pair(a and a.answer, b and b.answer, changes, (a.kept if a else (), b.kept if b else ()))

    before, after = list(_sides(old)), list(_sides(new))
    are_single = len(before) == 1 and not (old.is_batch and new.is_batch)
    is_unlabelled = any(not any(side.answer.question for side in run) for run in (before, after))
    if len(before) == len(after) and (are_single or is_unlabelled):
        return list(map(paired, before, after))

    waiting: dict[str | None, list[int]] = defaultdict(list)
    for at, side in reversed(list(enumerate(after))):
        waiting[side.answer.question].append(at)
    pairs: dict[int, Pair] = {}
    if old.is_batch:  # a repeated question's answers may come in any order
        for at, side in enumerate(before):
            twins = waiting[side.answer.question]
            for twin in reversed(twins if 1 < len(twins) <= _MOST_REPEATS else []):
                if (pair := paired(side, after[twin])).same:
                    pairs[at] = pair
                    twins.remove(twin)
                    break
    for at, side in enumerate(before):
        if at not in pairs:
            twins = waiting[side.answer.question]
            pairs[at] = paired(side, after[twins.pop()] if twins else None)
    left = sorted(at for twins in waiting.values() for at in twins)
    return [*(pairs[at] for at in range(len(before))), *(paired(None, after[at]) for at in left)]


def _sides(run: Run) -> Iterator[_Side]:
    """Made from what may be written out, so that an answer is the same as its own saved recording."""
    drawn = [answer for answer in run.answers if not Turn(answer, "").is_summary] or run.answers
    on_map: list[Route] = []
    history = 0
    for answer in map(public_answer, drawn):
        scene = scene_of([[Answer(routes=on_map)], [answer]]) if on_map else None
        kept = [route for at, route in scene.routes if at == 0] if scene else []
        yield _Side(answer, on_map, kept, history)
        if not run.is_batch:
            on_map, history = [*kept, *answer.routes], hash((history, answer.question))


def _without(ignore: Collection[str], answer: Answer) -> Answer:
    """With no fit the camera frames all that is drawn, so an ignored tram would still move it."""
    answer = replace(answer, cards=[]) if "card" in ignore else answer
    return replace(answer, layers={}) if "layer" in ignore else answer


def _clearing(a: _Side, b: _Side) -> Iterator[Change]:
    """Routes of earlier turns that one answer takes off the map and the other leaves."""
    if a.answer.status != b.answer.status:
        return
    if a.found or b.found:
        # After other questions, the two maps held other routes to begin with.
        if a.history == b.history and len(a.found) - len(a.kept) != len(b.found) - len(b.kept):
            pairing = Pairing(a.kept, b.kept).by(lambda route: route.title).by(lambda _: "any")
            yield from unpaired_ways("route", pairing, lambda route: f"{route.title}, of an earlier answer")
    elif not (a.answer.routes or b.answer.routes):
        was, now = (side.answer.clears_routes or bool(side.answer.cleared_route_ids) for side in (a, b))
        if was != now:
            yield Change("changed", "route", f"earlier routes are {'now' if now else 'no longer'} cleared")
