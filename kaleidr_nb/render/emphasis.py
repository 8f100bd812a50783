"""Where `*`, `_` and `~~` may open or close emphasis.

CommonMark wants a space outside emphasis that begins or ends with punctuation. Japanese, Chinese, Korean and
Thai put none there, and Arabic and Hebrew join small words on, so their bold text would show its asterisks.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache
from unicodedata import category, east_asian_width

from markdown_it.rules_inline import StateInline

InlineRule = Callable[[StateInline, bool], bool]

_CASELESS = ("Lo", "Lm", "Mn", "Mc")  # letters and their marks
_EAST_ASIAN_WIDTHS = ("W", "F", "H")


def opens_and_closes(text: str, start: int, stop: int) -> tuple[bool, bool]:
    """Whether the run of marks at `text[start:stop]` may open emphasis, and whether it may close it."""
    before, after = text[start - 1 : start] or " ", text[stop : stop + 1] or " "
    by_marker = text.startswith("[[", stop), text.endswith("]]", 0, start)
    return _judged(before, text[start:stop][:2], after, *by_marker)


@lru_cache(maxsize=1024)
def _judged(
    before: str, marks: str, after: str, marker_follows: bool, follows_marker: bool
) -> tuple[bool, bool]:
    opens, closes = _flanks(after, before), _flanks(before, after)
    opens_tightly = marker_follows or _needs_no_space(after, before, "Pe")
    closes_tightly = follows_marker or _needs_no_space(before, after, "Ps")
    if marks[0] != "_":
        return opens or opens_tightly, closes or closes_tightly
    # An underscore between letters is part of a name, as in snake_case or 東京_地図_2.
    opens_after_letter = _is_caseless(before) and (opens_tightly or (opens and marks == "__"))
    closes_before_letter = _is_caseless(after) and (closes_tightly or closes)
    return (
        (opens and (not closes or _is_punctuation(before))) or opens_after_letter,
        (closes and (not opens or _is_punctuation(after))) or closes_before_letter,
    )


def _flanks(inside: str, outside: str) -> bool:
    """CommonMark's own rule."""
    return not inside.isspace() and (
        not _is_punctuation(inside) or outside.isspace() or _is_punctuation(outside)
    )


def _needs_no_space(inside: str, outside: str, bracket_facing_out: str) -> bool:
    if not _is_punctuation(inside) or category(inside) == bracket_facing_out:
        return False
    return _is_caseless(outside) or any(
        east_asian_width(side) in _EAST_ASIAN_WIDTHS for side in (inside, outside)
    )


def _is_punctuation(character: str) -> bool:
    return category(character)[0] in "PS"


def _is_caseless(character: str) -> bool:
    return category(character) in _CASELESS


def in_every_script(rule: InlineRule) -> InlineRule:
    """markdown-it's rule for emphasis or strikethrough, with `opens_and_closes` judging its marks."""

    def tokenize(state: StateInline, silent: bool) -> bool:
        start, known = state.pos, len(state.delimiters)
        if not rule(state, silent):
            return False
        opens, closes = opens_and_closes(state.src, start, state.pos)
        for delimiter in state.delimiters[known:]:
            delimiter.open, delimiter.close = opens, closes
        return True

    return tokenize
