"""One question and its answer as the transcript shows them."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

from markupsafe import Markup

from .. import units
from ..answers.answer import Answer
from ..answers.kinds import MapapropAnswer, Summary
from ..protocol import whereabouts
from ..protocol.content import Place
from ..protocol.error_body import QUOTA_EXCEEDED
from ..protocol.events import Quota
from ..protocol.geo import Point
from .cards import card_html
from .html import NOTHING, dotted, folded_list, link, map_link, optional, plain, rest, tag
from .layers import layer_html
from .prose import Prose
from .routes import route_html

_MOST_LISTED_PLACES = 50


@dataclass(frozen=True)
class Entry:
    id: str
    answer: Answer
    color: str | None = None
    """Its colour in a batch."""
    batch: str | None = None
    """The batch in whose list it shows."""
    picked: Mapping[int, int] = field(default_factory=dict)
    """The way chosen for each route, both by position."""
    routes_gone: frozenset[int] = frozenset()
    """The positions of routes that a later answer has taken off the map."""
    notes: tuple[str, ...] = ()
    waiting: bool = False
    can_pick: bool = False
    can_choose: bool = False
    can_retry: bool = False
    can_copy: bool = False
    is_left_out: bool = False
    """Whether follow-ups go without it."""
    show_usage: bool = True
    is_free: bool = False
    """Whether asking costs nothing, as in a rehearsal."""
    public: bool = False
    """For other people's eyes: nothing about the organisation's plan."""


class EntryRenderer:
    """Keeps the parts of a streaming entry that have not changed."""

    def __init__(self) -> None:
        self._prose = Prose()
        self._inputs: object = None
        self._points: dict[str, Point] = {}
        self._head = self._layers = NOTHING

    def blocks(self, entry: Entry) -> list[str]:
        answer = entry.answer
        inputs = (
            answer.question,
            answer.places,
            answer.cards,
            answer.routes,
            answer.layers,
            entry.picked,
            entry.can_pick,
            entry.routes_gone,
        )
        if inputs != self._inputs:
            self._inputs = inputs
            self._points = {place.name: point for place in answer.places if (point := place.point)}
            self._head = _question(entry) + _exhibits(entry)
            self._layers = Markup().join(map(layer_html, answer.layers.values()))
        prose = self._prose.blocks(answer.raw_text, self._points, answer.status == "complete")
        ending = _progress(entry) if answer.status == "streaming" else _ending(entry)
        tail = "</div>" + str(self._layers + _choices(entry) + _notices(entry) + ending)
        return [str(self._head) + '<div class="kal-prose" dir="auto">', *prose, tail]


def swatch(color: str | None) -> Markup:
    """A dot in a question's colour, or a ring for one that drew nothing."""
    return tag("i", "swatch", style=color and f"--kal-tint: {color}")


def _question(entry: Entry) -> Markup:
    words, sentence, box = whereabouts.split(entry.answer.question or "")
    chip = NOTHING
    if box:
        label = "Within an area" if box.west < box.east else f"Near {units.position(box.south, box.west)}"
        chip = tag("details", "where", tag("summary", "", f"📍 {label}"), f"Also sent: “{sentence}”")
    return optional("div", "question", entry.color and swatch(entry.color), words, dir="auto") + chip


def _exhibits(entry: Entry) -> Markup:
    routes = [
        route_html(
            route, position, entry.picked.get(position, 0), entry.can_pick, position in entry.routes_gone
        )
        for position, route in enumerate(entry.answer.routes)
    ]
    return Markup().join([*map(card_html, entry.answer.cards), *routes])


def _progress(entry: Entry) -> Markup:
    answer = entry.answer
    doing = (
        "Writing"
        if answer.raw_text or answer.phase == "writing"
        else "Thinking"
        if answer.phase
        else "Asking"
    )
    return tag("div", "progress", "Waiting for its turn…" if entry.waiting else f"{doing}…")


def _choices(entry: Entry) -> Markup:
    disabled = None if entry.can_choose else "disabled"
    buttons = [
        tag(
            "button",
            "chip",
            option.label,
            data_act="choose",
            data_value=str(number),
            dir="auto",
            disabled=disabled,
        )
        for number, option in enumerate(entry.answer.options)
    ]
    prompt = optional("p", "prompt", entry.answer.prompt, dir="auto")
    return prompt + optional("div", "chips", *buttons, role="group", aria_label="Choices") + _contact(entry)


def _contact(entry: Entry) -> Markup:
    """The form that takes up Mapaprop's offer of a human contact."""
    bridge = entry.answer.bridge if isinstance(entry.answer, MapapropAnswer) else None
    if not (entry.can_choose and bridge and bridge.bridge_type == "offer_human_contact"):
        return NOTHING
    return Markup(
        '<form class="kal-form" data-act="contact">'
        '<label>Name<input name="lead_name" autocomplete="name" required></label>'
        '<label>Email<input name="lead_email" type="email" autocomplete="email"></label>'
        '<label>Phone<input name="lead_phone" type="tel" autocomplete="tel"></label>'
        '<button class="kal-chip">Ask to be contacted</button></form>'
    )


def _notices(entry: Entry) -> Markup:
    return Markup().join(
        tag("div", "notice", text, role="note") for text in (*entry.answer.notices, *entry.notes)
    )


def _ending(entry: Entry) -> Markup:
    answer = entry.answer
    error = answer.error
    if error and (entry.public or not entry.show_usage) and error.code == QUOTA_EXCEEDED:
        failure = tag("div", "failure", "The service did not answer.")
    else:
        failure = optional(
            "div",
            "failure",
            error and tag("b", "", error.message),
            error and f" {error.advice}",
            role="alert",
        )
    facts = dotted(
        answer.status == "stopped" and "Stopped",
        entry.show_usage and answer.total_tokens is not None and units.counted(answer.total_tokens, "token"),
        answer.cached_at and f"Cached answer from {answer.cached_at:%d %b %Y}, not billed again",
        answer.capture.sample and "sample data",
        entry.is_left_out and "not sent as history",
    )
    cost = "" if entry.is_free else " (billed again)" if answer.capture.frames else " (billed)"
    retry = entry.can_retry and tag("button", "retry", f"Retry{cost}", data_act="retry")
    copy = entry.can_copy and answer.text.strip() and _copy_button(answer.text)
    about = _about(answer) if isinstance(answer, Summary) else NOTHING
    return (
        about + _places(answer) + failure + optional("div", "facts", optional("span", "", facts), copy, retry)
    )


def _copy_button(markdown: str) -> Markup:
    return tag("button", "copy", "Copy", title="Copy the answer as markdown", data_markdown=markdown)


def _places(answer: Answer) -> Markup:
    """Open when the prose links to none of them, since this list is then the only way to each."""
    if not answer.places:
        return NOTHING
    rows = [tag("li", "", *_place_row(place)) for place in answer.places[:_MOST_LISTED_PLACES]]
    if more := len(answer.places) - len(rows):
        rows.append(tag("li", "rest", f"and {more:,} more: see the map, or answer.to_dataframe()"))
    summary = tag("summary", "", units.counted(len(answer.places), "place"))
    is_open = "[[" not in answer.raw_text and len(rows) <= 12
    return tag("details", "places", summary, tag("ol", "rows", *rows), open="open" if is_open else None)


def _place_row(place: Place) -> tuple[str, ...]:
    state = (
        "no pin: not located"
        if place.point is None
        else "location not confirmed"
        if place.unverified
        else None
    )
    name = tag("bdi", "", map_link(place.name, place.point))
    return name, " ", optional("span", "rest", dotted(place.address, state))


def _about(summary: Summary) -> Markup:
    where = dotted(summary.name, summary.address, summary.city, summary.country)
    website = summary.website and link(summary.website, summary.website)
    sources = folded_list([_source(source) for source in summary.sources if source], 3)
    parsed = summary.parsed if isinstance(summary.parsed, dict) else {"details": summary.parsed}
    parts = [optional("div", "", where), optional("div", "", website), rest(parsed)]
    return optional("div", "about", *parts, sources and tag("div", "rest", "Sources") + sources)


def _source(source: object) -> Markup:
    fields = source if isinstance(source, dict) else {"url": source}
    return link(
        plain(fields.get("title") or fields.get("name") or fields.get("url") or source), fields.get("url")
    )


def cost_html(tokens: int, quota: Quota | None, unmetered: int = 0) -> Markup:
    """What the conversation has cost, and the latest quota."""
    counted = tokens and f"{units.counted(tokens, 'token')} in all"
    uncounted = unmetered and f"{units.counted(unmetered, 'stream')} billed with no count"
    parts = [optional("span", "", dotted(counted, uncounted))]
    if quota:
        resets = quota.reset_at and f"resets {units.moment(quota.reset_at)}"
        if quota.used is not None and quota.limit:
            meter = tag(
                "meter",
                "",
                value=quota.used,
                max=quota.limit,
                high=0.9 * quota.limit,
                low=0.75 * quota.limit,
                optimum="0",
                aria_label="Quota used",
            )
            used = f"{units.number(quota.used)} of {units.number(quota.limit)} credits"
            parts.append(tag("span", "quota", meter, " ", dotted(used, resets), title=quota.tier))
        elif resets:
            parts.append(tag("span", "quota", f"Quota {resets}"))
    return Markup().join(parts)
