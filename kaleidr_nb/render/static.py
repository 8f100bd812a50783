"""Answers as HTML that needs no script, style sheet or kernel, as on GitHub."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace

from markupsafe import Markup

from .. import units
from ..answers.answer import Answer
from ..answers.privacy import public_answer
from ..protocol import whereabouts
from ..protocol.content import Place, Route
from .entry import Entry, EntryRenderer
from .html import credit, dotted, optional, tag

_MOST_PLACES = 200
# These patterns read our own output, where text and attribute values hold no bare < or >.
_MAP_LINK = re.compile(r'<a class="kal-place"[^>]*>(.*?)</a>', re.S)
_CLASS = re.compile(r'(<\w+[^>]*?) class="[^"]*"')
_DOLLAR_OUTSIDE_TAGS = re.compile(r"(<[^>]*>)|\$")


def static_html(answers: Sequence[Answer]) -> str:
    html = _MAP_LINK.sub(r"\1", str(Markup().join(_answer(public_answer(answer)) for answer in answers)))
    html = _CLASS.sub(r"\1", html)  # or it would look different once a widget has loaded its styles
    # MathJax would take two prices for a formula.
    html = _DOLLAR_OUTSIDE_TAGS.sub(lambda found: found[1] or "<span>$</span>", html)
    return f'<div class="tex2jax_ignore mathjax_ignore">{html}</div>'


def _answer(answer: Answer) -> Markup:
    # These are written out below, where the transcript would have folds and buttons.
    bare = replace(answer, places=[], routes=[], options=[], capture=replace(answer.capture, question=None))
    more = len(answer.places) - _MOST_PLACES
    words, sentence, _ = whereabouts.split(answer.question or "")
    return tag(
        "div",
        "",
        optional("p", "", optional("b", "", words), dir="auto"),
        optional("p", "", optional("i", "", sentence)),
        Markup("".join(EntryRenderer().blocks(Entry("", bare, public=True)))),
        optional("ul", "", *(tag("li", "", option.label) for option in answer.options)),
        *map(_route, answer.routes),
        optional("ol", "", *map(_place, answer.places[:_MOST_PLACES])),
        more > 0 and tag("p", "", f"and {more:,} more places"),
    )


def _place(place: Place) -> Markup:
    where = units.position(place.point[1], place.point[0]) if place.point else "not located"
    return tag(
        "li", "", dotted(tag("b", "", place.name), place.address, where, place.unverified and "not confirmed")
    )


def _route(route: Route) -> Markup:
    length = route.distance_m and units.distance(route.distance_m)
    time = route.duration_s and units.duration(route.duration_s)
    return tag("p", "", dotted(tag("b", "", route.title), length, time, credit(route.attribution)))
