"""The `[[Name]]` markers in prose."""

from __future__ import annotations

import re

_NAME = r"(?:[^\[\]\n]|\[[^\[\]\n]{0,100}+\]){1,300}+"
MARKER = re.compile(rf"\[\[({_NAME})\]\]")
UNFINISHED_MARKER = re.compile(rf"\[\[({_NAME})?(?:\[[^\[\]\n]{{0,100}}|\])?\Z|\[\Z")
_CODE_OR_MARKER = re.compile(rf"```(?s:.*?)(?:```|\Z)|`[^`\n]++`|{MARKER.pattern}")
_LONGEST = 1000


def marked_names(text: str) -> list[str]:
    """Each marked name once, in order. Brackets in code are not markers."""
    return list(dict.fromkeys(name for name in _CODE_OR_MARKER.findall(text) if name))


def without_markers(text: str) -> str:
    return _CODE_OR_MARKER.sub(lambda found: found[1] or found[0], text) if "[[" in text else text


def unfinished_marker(text: str) -> re.Match[str] | None:
    """A marker that the end of `text` cuts short. Group 1 is the name so far."""
    return UNFINISHED_MARKER.search(text, max(len(text) - _LONGEST, 0))


def without_unfinished_marker(text: str) -> str:
    cut = unfinished_marker(text)
    return text[: cut.start()] + (cut[1] or "") if cut else text
