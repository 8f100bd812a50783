"""A batch at a glance: how its questions ended, what they cost, and its first and last rows."""

from __future__ import annotations

import html
import unicodedata
from collections import Counter
from collections.abc import Sequence

from .answer import Answer
from .labels import rows_of
from .privacy import public_answer
from .usage import Usage

NOT_ASKED = "not_asked"
"""The error code of a question that a batch did not reach."""

_WIDTHS = {"row": 16, "question": 36, "status": 9, "places": 6, "answer": 36}  # the most, in terminal cells
_ROWS_AT_EACH_END = 5


def status_counts(answers: Sequence[Answer]) -> str:
    """Such as "45 complete, 9 failed, 6 not asked"."""
    return ", ".join(
        f"{count:,} {status}" for status, count in Counter(map(status_of, answers)).most_common()
    )


def digest_text(answers: Sequence[Answer]) -> str:
    lines = [list(_WIDTHS), *_lines(answers)] if answers else []
    widths = [max(map(_width, column)) for column in zip(*lines, strict=True)]
    padded = (
        "  ".join(cell + " " * (width - _width(cell)) for cell, width in zip(line, widths, strict=True))
        for line in lines
    )
    return "\n".join([f"<{_headline(answers)}>", *map(str.rstrip, padded)])


def digest_html(answers: Sequence[Answer]) -> str:
    def tr(kind: str, cells: Sequence[str]) -> str:
        # In a span of its own, a dollar sign cannot begin a formula.
        texts = (html.escape(cell).replace("$", "<span>$</span>") for cell in cells)
        return (
            "<tr>" + "".join(f'<{kind} style="text-align:start">{text}</{kind}>' for text in texts) + "</tr>"
        )

    body = "".join(tr("td", line) for line in _lines(answers))
    table = f"<table><thead>{tr('th', list(_WIDTHS))}</thead><tbody>{body}</tbody></table>"
    return f"<p>{_headline(answers)}</p>{table if answers else ''}"


def _headline(answers: Sequence[Answer]) -> str:
    if not answers:
        return "Batch of 0"
    return f"Batch of {len(answers):,}: {status_counts(answers)}; {Usage.of(answers)}"


def status_of(answer: Answer) -> str:
    """Its status, or "not asked"."""
    return "not asked" if answer.error and answer.error.code == NOT_ASKED else answer.status


def _lines(answers: Sequence[Answer]) -> list[list[str]]:
    rows = rows_of(answers)

    def line(at: int) -> list[str]:
        answer = public_answer(answers[at])
        said = answer.error.message if answer.error else answer.text or answer.prompt
        cells = (rows[at].label, answer.question or "", status_of(answer), len(answer.places), said or "")
        return [_clipped(str(cell), width) for cell, width in zip(cells, _WIDTHS.values(), strict=True)]

    if len(answers) <= 2 * _ROWS_AT_EACH_END:
        return [line(at) for at in range(len(answers))]
    ends = [line(at) for at in range(-_ROWS_AT_EACH_END, _ROWS_AT_EACH_END)]
    return [*ends[_ROWS_AT_EACH_END:], ["…"] * len(_WIDTHS), *ends[:_ROWS_AT_EACH_END]]


def _clipped(text: str, width: int) -> str:
    """One line, with nothing in it that could steer a terminal."""
    text = "".join(filter(str.isprintable, " ".join(text.split())[: 4 * width]))
    if _width(text) <= width:
        return text
    while _width(text) >= width:
        text = text[:-1]
    return text + "…"


def _width(text: str) -> int:
    return sum(
        0 if unicodedata.combining(letter) else 1 + (unicodedata.east_asian_width(letter) in "WF")
        for letter in text
    )
