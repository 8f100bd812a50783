"""The code and message in the JSON body of a refusal."""

from __future__ import annotations

import json
import re

from .decode import whole_characters

QUOTA_EXCEEDED = "quota_exceeded"
_LONGEST_MESSAGE = 300


def code_and_message(body: str) -> tuple[str | None, str | None]:
    """Error bodies are unpublished: look at the top level, then in `detail` and `error`."""
    try:
        top = json.loads(body)
    except (ValueError, RecursionError):
        return None, None
    if not isinstance(top, dict):
        return None, None
    inner = [
        value[0] if isinstance(value, list) and value else value
        for value in map(top.get, ("detail", "error"))
    ]
    found = [
        (key, whole_characters(value)[:_LONGEST_MESSAGE])
        for part in (top, *inner)
        if isinstance(part, dict)
        for key in ("code", "error", "message", "msg", "detail")
        if isinstance(value := part.get(key), str) and value
    ]
    codes = [
        text for key, text in found if key in ("code", "error", "detail") and re.fullmatch(r"[\w.-]+", text)
    ]
    messages = [text for _, text in found if text not in codes]
    return next(iter(codes), None), next(iter(messages), None)
