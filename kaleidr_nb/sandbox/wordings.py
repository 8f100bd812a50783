"""Which recorded questions a typed one may be. In doubt it is none, since a wrong answer is worse."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import pairwise

from .spelling import bare, common_ends, is_number, is_slip, words_in

_WORDS_PER_SLIP = 4  # one slip is always allowed, and one more for each so many words
_MOST_REORDERED = 40  # words; the search for an exchange takes cubic time
# Each of these gives the words after it a part to play, so they may only move together.
_BINDING = {"from", "to", "towards", "via", "than", "before", "after", "not", "no", "without", "except"}
_ENDS_A_PHRASE = {*_BINDING, "at", "by", "for", "in", "near", "on", "with"}


def spelling_of(question: str) -> str:
    """The same for questions that differ only in case, spacing or punctuation."""
    return _joined([word.casefold() for word in words_in(question)]) or question.strip()


class Wordings:
    """Some questions, by their `spelling_of`. A word of theirs, or of `names`, is never taken for a slip."""

    def __init__(self, questions: Iterable[str], names: Iterable[str] = ()) -> None:
        self._cased = {spelling_of(question): words_in(question) for question in questions}
        self._bare = {key: [bare(word) for word in words] for key, words in self._cased.items()}
        self._real_words = {word for words in self._bare.values() for word in words}
        self._real_words.update(bare(word) for name in names for word in words_in(name))

    def closest(self, question: str) -> tuple[list[str], int]:
        """The spellings that fit it with the fewest slips, and how many those are."""
        if (spelling := spelling_of(question)) in self._bare:
            return [spelling], 0
        typed = [bare(word) for word in words_in(question)]
        fits: dict[tuple[int, bool], list[str]] = {}
        for key, meant in self._bare.items() if typed else ():
            slips = self._slips_in_order(typed, meant)
            is_reordered = slips is None
            slips = self._slips_in_any_order(typed, key) if is_reordered else slips
            if slips is not None and slips <= 1 + len(meant) // _WORDS_PER_SLIP:
                fits.setdefault((slips, is_reordered), []).append(key)
        return (fits[min(fits)], min(fits)[0]) if fits else ([], 0)

    def _slips_in_order(self, typed: list[str], meant: list[str]) -> int | None:
        i = j = slips = 0
        while i < len(typed) and j < len(meant):
            if ends := _same_letters(typed, i, meant, j):
                i, j = ends
            elif is_slip(typed[i], meant[j], self._real_words):
                i, j, slips = i + 1, j + 1, slips + 1
            else:
                return None
        return slips if (i, j) == (len(typed), len(meant)) else None

    def _slips_in_any_order(self, typed: list[str], key: str) -> int | None:
        meant = self._bare[key]
        if not len(typed) == len(meant) <= _MOST_REORDERED:
            return None
        missing, mended = Counter(meant) - Counter(typed), typed.copy()
        for word in (Counter(typed) - Counter(meant)).elements():
            right = next((other for other in +missing if is_slip(word, other, self._real_words)), None)
            if right is None:
                return None
            missing[right] -= 1
            mended[mended.index(word)] = right
        slips = sum(a != b for a, b in zip(typed, mended, strict=True))
        return slips if _means_the_same(mended, meant, _names(self._cased[key])) else None


def _joined(words: Sequence[str]) -> str:
    return "".join(f" {word} " if is_number(word) else word for word in words)


def _same_letters(a: list[str], i: int, b: list[str], j: int) -> tuple[int, int] | None:
    """Where the shortest runs of words from `a[i]` and `b[j]` end that differ only in their spaces."""
    left, right = _joined(a[i : i + 1]), _joined(b[j : j + 1])
    while left != right:
        if right.startswith(left) and i + 1 < len(a):
            i += 1
            left += _joined([a[i]])
        elif left.startswith(right) and j + 1 < len(b):
            j += 1
            right += _joined([b[j]])
        else:
            return None
    return i + 1, j + 1


def _names(words: list[str]) -> set[str]:
    """Those with a capital. The first word has one anyway, so it counts only beside another."""
    capitals = [word[0].isupper() and word != "I" for word in words]
    capitals[0] = capitals[:2] == [True, True]
    return {bare(word) for word, is_name in zip(words, capitals, strict=True) if is_name}


def _means_the_same(typed: list[str], meant: list[str], names: set[str]) -> bool:
    """Whether the same words in another order still ask the same. "From B to A" does not."""
    pivot = _exchanged_around(typed, meant)
    is_harmless = not pivot or pivot in (["and"], ["or"]) or (names and pivot[0] == "near")
    if not is_harmless and pivot[0] not in _BINDING:  # whose phrases are checked next
        return False
    starts = [at for at, word in enumerate(meant) if word in _ENDS_A_PHRASE]
    rests = [f" {'  '.join(words)} " for words in (typed, meant)]
    for start, end in pairwise([*starts, len(meant)]):
        if meant[start] in _BINDING:
            phrase = f" {'  '.join(meant[start:end])} "
            if phrase not in rests[0]:
                return False
            rests = [rest.replace(phrase, "|", 1) for rest in rests]
    ours, theirs = ([word for word in rest.split() if word in names or is_number(word)] for rest in rests)
    return ours == theirs


def _exchanged_around(a: list[str], b: list[str]) -> list[str]:
    """The words in the middle, if `a` is `b` with the two phrases either side of them exchanged."""
    head, tail = common_ends(a, b)
    a, b = a[head : len(a) - tail], b[head : len(b) - tail]
    cuts = ((start, end) for start in range(1, len(a)) for end in range(start + 1, len(a)))
    return next((a[start:end] for start, end in cuts if a[end:] + a[start:end] + a[:start] == b), [])
