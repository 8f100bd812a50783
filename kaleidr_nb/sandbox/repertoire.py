"""The questions that one service answered in a recording, and which answer a question gets now."""

from __future__ import annotations

import json
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, NamedTuple

from pydantic.alias_generators import to_camel

from ..answers.answer import Answer
from ..answers.turn import Turn
from ..client.about import is_same_area
from ..protocol import whereabouts
from ..protocol.geo import metres_between
from .mapaprop import _is_search
from .script import Payload
from .wordings import Wordings, spelling_of

_SAME_SPOT_M = 50  # no one clicks the same point twice
_REFERS_BACK = re.compile(
    r"\b(?:which (?:is|are|of)|ones?|them|they|those|these|(?:from|to|get|go|near) there|(?:from|to|near) it"
    r"|cheaper|closer|instead|else)\b",
    re.I,
)
_NOT_RECORDED = "That question is not in the recording. These are:"
_NOT_COMPLETE = "The recording has no complete answer to that. It has these:"
_WHICH = "That could be more than one recorded question. Which do you mean?"
_FOLLOWS = "That was recorded more than once, as a follow-up. Ask one of these first:"


@dataclass(eq=False)
class Take:
    """A question in one context, with the last complete answer that it got there."""

    question: str
    answer: Answer
    parent: Take | None = field(repr=False)

    @property
    def search(self) -> Mapping[str, Any]:
        """Mapaprop's search fields, as they were sent."""
        return {to_camel(key): value for key, value in self.answer.capture.context.get("search", {}).items()}


class Offer(NamedTuple):
    """What is said in place of an answer."""

    prompt: str
    questions: Sequence[str]


class Repertoire:
    def __init__(self, turns: Sequence[Turn]) -> None:
        self.takes = _takes(turns)
        self._by_spelling: dict[str, list[Take]] = {}
        for take in self.takes:
            self._by_spelling.setdefault(spelling_of(_words(take.question)), []).append(take)
        self.questions = _shortest([take.question for take in self.takes])
        """Each once, in the order in which they were asked."""
        # A failed question, or a choice that was not taken, must not pass for a slip of a recorded one.
        answers = [turn.answer for turn in turns]
        unanswered = [answer.question or "" for answer in answers]
        unanswered += [option.send_text for answer in answers for option in answer.options]
        wordings = Wordings(
            map(_words, [*unanswered, *(take.question for take in self.takes)]),
            {place.name for answer in answers for place in answer.places},
        )
        self._closest = lru_cache(1024)(wordings.closest)  # each request repeats the whole history

    def played(self, questions: Sequence[str]) -> list[Take]:
        """The takes that these questions got, asked one after another."""
        history: list[Take] = []
        for question in questions:
            if isinstance(take := self.find(question, history, {}), Take):
                history.append(take)
        return history

    def find(self, question: str, history: Sequence[Take], body: Payload) -> Take | Offer:
        """The take for a question that follows `history`, or else what can be asked."""
        spellings, _ = self._closest(_words(question))
        takes = [take for spelling in spellings for take in self._by_spelling.get(spelling, ())]
        if not takes:
            return Offer(_NOT_COMPLETE if spellings else _NOT_RECORDED, self.questions)
        takes = _for_search(_about_the_same_place(takes, question), history, body)
        if not takes:
            return Offer(_NOT_RECORDED, self.questions)
        if len(spellings) > 1 or len({whereabouts.split(take.question)[1] for take in takes}) > 1:
            return Offer(_WHICH, list(dict.fromkeys(take.question for take in takes)))
        return _in_context(takes, history, question)

    def caveats(self, question: str, earlier: Sequence[str]) -> list[str]:
        """What to own up to. No rule tells every slip from another word, or every follow-up from the rest."""
        history = self.played(earlier)
        if not isinstance(take := self.find(question, history, {}), Take):
            return []
        notes = [f"Recorded as “{_words(take.question)}”"] if self._closest(_words(question))[1] else []
        if take.parent and take.parent not in history[-1:] and _REFERS_BACK.search(take.question):
            notes.append(f"Recorded after “{_words(take.parent.question)}”")
        return notes


def _words(question: str) -> str:
    return whereabouts.split(question)[0]


def _takes(turns: Sequence[Turn]) -> list[Take]:
    takes: dict[object, Take] = {}
    leads_to: dict[str | None, Take | None] = {}
    for number, turn in enumerate(turns, 1):
        parent = None if turn.batch else leads_to.get(turn.parent)
        leads_to[turn.id] = parent  # what follows a failure goes on from the turn before it
        if turn.answer.status == "complete":
            take = Take(turn.answer.question or f"Recorded answer {number}", turn.answer, parent)
            take = takes.setdefault((take.question, parent, json.dumps(take.search)), take)
            take.answer = turn.answer
            if turn.answer.text or turn.answer.prompt:  # or else a client leaves it out of the history
                leads_to[turn.id] = take
    return list(takes.values())


def _shortest(questions: Sequence[str]) -> list[str]:
    """Each once, and without its position unless the same words were asked about another."""
    distinct = dict.fromkeys(questions)
    counts = Counter(spelling_of(_words(question)) for question in distinct)
    return [
        question if counts[spelling_of(_words(question))] > 1 else _words(question) for question in distinct
    ]


def _about_the_same_place(takes: list[Take], question: str) -> list[Take]:
    _, sentence, box = whereabouts.split(question)
    exact = [take for take in takes if whereabouts.split(take.question)[1] == sentence]
    if exact or box is None:
        return exact or takes

    def is_close(take: Take) -> bool:
        other = whereabouts.split(take.question)[2]
        if other and other.west == other.east and box.west == box.east:
            return metres_between(other[:2], box[:2]) <= _SAME_SPOT_M
        return is_same_area(take.question, question)

    return list(filter(is_close, takes))


def _for_search(takes: list[Take], history: Sequence[Take], body: Payload) -> list[Take]:
    """Mapaprop answers the same words differently as a chat and as a search."""
    alike = [take for take in takes if bool(take.search) == _is_search(body)]
    if not alike and _is_search(body) and history and history[-1] in takes and history[-1].answer.options:
        return []  # its offer to search was taken up, and that was not recorded
    exact = [take for take in alike if all(body.get(key) == value for key, value in take.search.items())]
    return exact or alike or takes


def _in_context(takes: list[Take], history: Sequence[Take], question: str) -> Take | Offer:
    """The one that followed the latest of the answers so far, or that needs none of them."""
    verbatim = [take for take in takes if take.question == question] or takes
    by_parent = {take.parent: take for take in takes if take.parent} | {t.parent: t for t in verbatim}
    for earlier in (*reversed(history), None):
        if earlier in by_parent:
            return by_parent[earlier]
    firsts = [take for take in verbatim if take.parent not in verbatim]  # the rest are the same asked again
    if all(_content(take) == _content(firsts[0]) for take in firsts):
        return firsts[0]
    return Offer(_FOLLOWS, list(dict.fromkeys(take.parent.question for take in firsts if take.parent)))


def _content(take: Take) -> object:
    answer = take.answer
    return answer.text, answer.places, answer.routes, answer.cards, answer.layers, answer.options
