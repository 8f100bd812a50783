"""Small pieces of safe HTML. `Markup.format` and `Markup.join` escape whatever is not `Markup`."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Any

from markupsafe import Markup, escape

from ..protocol.geo import Point
from ..protocol.wire import Attribution

NOTHING = Markup()
_NEEDS_ESCAPING = re.compile("[&<>'\"]")
_WEB_ADDRESS = re.compile(r"https?://[^\s<>\"]+", re.I)
_COLOR = re.compile(r"#(?:[\da-f]{3,4}|[\da-f]{6}|[\da-f]{8})|(?:rgb|hsl)a?\([\d\s.,%]+\)|[a-z]{3,20}", re.I)
_UNITS = {"m": "m", "km": "km", "s": "s", "min": "min", "kmh": "km/h", "c": "°C", "f": "°F", "m2": "m²"}
_MIDNIGHT = re.compile(r"(\d{4}-\d\d-\d\d)[ T]00:00(?::00(?:\.0+)?)?")
# The labels of numbers that name a thing, in English and in Mapaprop's Spanish.
_NOT_AN_AMOUNT = re.compile(
    r"\b(?:ids?|no|num|nro|ref\w*|mls|zip\w*|cp|post\w*|tel\w*|fax|cell|cel\w*|mobile|whatsapp|timestamp|date)\b"
    r"|(?:code|c[oó]digo|number|n[uú]mero|phone)\b",
    re.I,
)
_LONGEST_VALUE = 300
_MOST_VALUES = 24


def tag(name: str, css: str, *children: object, **attributes: object) -> Markup:
    """An element. Children that are None or empty are left out, and so are such attributes."""
    html = _opening(name, css)
    for key, value in attributes.items():
        if value is not None and value != "":
            html += f' {key.replace("_", "-")}="{_escaped(value)}"'
    return Markup(f"{html}>{''.join([_escaped(child) for child in children if child])}</{name}>")


@lru_cache(maxsize=512)
def _opening(name: str, css: str) -> str:
    return f'<{name} class="kal-{escape(css.replace(" ", " kal-"))}"' if css else f"<{name}"


def _escaped(value: object) -> str:
    """Most values have nothing to escape, and making a `Markup` of each was most of the cost of a tag."""
    if type(value) is Markup or (type(value) is str and not _NEEDS_ESCAPING.search(value)):
        return value
    return escape(value)


def optional(name: str, css: str, *children: object, **attributes: object) -> Markup:
    """An element, unless it would be empty."""
    return tag(name, css, *children, **attributes) if any(children) else NOTHING


def dotted(*parts: object) -> Markup:
    return Markup(" · ".join([f"<bdi>{_escaped(part)}</bdi>" for part in parts if part]))


def is_web_address(url: object) -> bool:
    return isinstance(url, str) and bool(_WEB_ADDRESS.fullmatch(url))


def link(text: object, url: object) -> Markup:
    if not is_web_address(url):
        return escape(text)
    return tag("a", "", text, href=url, target="_blank", rel="noopener noreferrer")


def map_link(content: object, point: Point | None, title: str | None = None) -> Markup:
    """Pans to `point` and opens the popup called `title`. Plain text where there is no point."""
    if point is None:
        return escape(content)
    # Written out, since a batch has thousands of these.
    where = f'data-at="{point[1]},{point[0]}" data-title="{_escaped(title or content)}"'
    return Markup(f'<a class="kal-place" role="button" tabindex="0" {where}>{_escaped(content)}</a>')


def credit(attribution: Attribution | None) -> Markup:
    """A source's credit as a link, with its licence."""
    if attribution is None:
        return NOTHING
    return link(attribution.text, attribution.url) + attribution.full_text.removeprefix(attribution.text)


def safe_color(value: object) -> str | None:
    if isinstance(value, str) and re.fullmatch(r"[\da-fA-F]{6}", value):
        return f"#{value}"  # as transit feeds write it
    return value if isinstance(value, str) and _COLOR.fullmatch(value) else None


@lru_cache(maxsize=512)
def label(key: str) -> str:
    """ "delay_s" reads as "Delay (s)"."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", key[:60]).replace("_", " ").lower().split()
    if len(words) > 1 and words[-1] in _UNITS:
        words[-1] = f"({_UNITS[words[-1]]})"
    text = " ".join(words)
    return text[:1].upper() + text[1:]


def plain(value: Any, depth: int = 0, name: str = "") -> str:
    """Any JSON value as one short line. The field's `name` tells an amount from a number such as an id."""
    if isinstance(value, str):
        text = day[1] if (day := _MIDNIGHT.fullmatch(value)) else value
    elif isinstance(value, bool):
        text = "yes" if value else "no"
    elif isinstance(value, dict | list) and depth > 2:
        text = "…"
    elif isinstance(value, dict):
        text = ", ".join(
            f"{label(key)}: {plain(item, depth + 1, key)}" for key, item in value.items() if item is not None
        )
    elif isinstance(value, list):
        text = "; ".join(plain(item, depth + 1, name) for item in value[:_MOST_VALUES] if item is not None)
    elif isinstance(value, int | float):
        number = float(f"{value:.15g}") if isinstance(value, float) else value  # 0.1 + 0.2 is 0.3
        is_large_amount = abs(number) >= 10_000 and not _NOT_AN_AMOUNT.search(label(name))  # no year is
        text = (f"{number:,}" if is_large_amount else str(number)).removesuffix(".0")
    else:
        text = str(value)
    return text if len(text) <= _LONGEST_VALUE else text[:_LONGEST_VALUE] + "…"


def labelled(fields: Mapping[str, Any], shown: Iterable[str] = ()) -> dict[str, str]:
    """The fields not yet shown, as labels and values."""
    rows = {
        label(key): plain(value, name=key)
        for key, value in fields.items()
        if value is not None and key not in shown
    }
    return rows if len(rows) <= _MOST_VALUES else dict(list(rows.items())[:_MOST_VALUES])


def rest(fields: Mapping[str, Any], *shown: str) -> Markup:
    rows = labelled(fields, (*shown, "type", "schema_version"))
    return optional("div", "rest", dotted(*(f"{key}: {value}" for key, value in rows.items() if value)))


def folded_list(items: list[Markup], visible: int = 5, most: int = 200) -> Markup:
    """A list whose tail folds away."""
    rows = [tag("li", "", item) for item in items[:most]]
    if len(items) > most:
        rows.append(tag("li", "rest", f"and {len(items) - most:,} more, which the answer holds"))
    if len(rows) <= visible + 1:
        return optional("ul", "rows", *rows)
    tail = tag(
        "details",
        "",
        tag("summary", "", f"{len(items) - visible:,} more"),
        tag("ul", "rows", *rows[visible:]),
    )
    return tag("ul", "rows", *rows[:visible]) + tail
