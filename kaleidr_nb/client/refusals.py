"""A reply that is not a stream, as an exception that says what to do."""

from __future__ import annotations

import json
import math
import re
import time
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC
from email.utils import parsedate_to_datetime

from .. import errors
from ..protocol.decode import Decoder
from ..protocol.error_body import QUOTA_EXCEEDED, code_and_message
from ..protocol.events import Quota

_LONGEST_WAIT_S = 1e15  # HTTP allows any number of digits, and a float must stay finite

_Kind = tuple[type[errors.RefusedError], str, str]

_INVALID: _Kind = (
    errors.InvalidRequestError,
    "The service rejected the request",
    "Correct it and ask again.",
)
_BY_STATUS: dict[int, _Kind] = {
    200: (
        errors.UnexpectedResponseError,
        "The reply is not an event stream",
        "A sign-in page or a proxy may be in the way: check the base URL and your network.",
    ),
    400: _INVALID,
    401: (
        errors.AuthenticationError,
        "The key was not accepted",
        "Check that it is current and for this host, then make a new client or widget with it.",
    ),
    403: (errors.ScopeError, "The key is not allowed to do this", "Use a key with the right scope."),
    404: (errors.UnexpectedResponseError, "There is no such endpoint", "Check the base URL."),
    413: (errors.RequestTooLargeError, "The request is too large", "Shorten it, or clear the conversation."),
    422: _INVALID,
    429: (errors.RateLimitError, "The rate limit was reached", "Wait a moment, then ask again."),
}
_BY_CLASS: dict[int, _Kind] = {
    3: (
        errors.UnexpectedResponseError,
        "The server sent a redirect, which is never followed",
        "Set the base URL to the service's final address.",
    ),
    5: (errors.ServerError, "The service had a fault", "Try again later."),
}
_BY_CODE: dict[str, _Kind] = {
    QUOTA_EXCEEDED: (
        errors.QuotaExceededError,
        "The quota is used up",
        "Wait for it to reset, or raise your plan's limit: asking again now will not help.",
    ),
    "REQUIRED_INPUT": _INVALID,
    "STREAMING_DISABLED": (errors.RefusedError, "Streaming is turned off", "Ask the service's support."),
}
_OTHER: _Kind = (errors.RefusedError, "The service refused the request", "Check the base URL and the key.")


def refusal(status: int, headers: Mapping[str, str], body: str) -> errors.RefusedError:
    code, detail = code_and_message(body)
    kind, summary, advice = (
        _BY_CODE.get(code or "") or _BY_STATUS.get(status) or _BY_CLASS.get(status // 100, _OTHER)
    )
    wait = _retry_after(headers)
    if wait and kind is errors.RateLimitError:
        advice = f"Wait {math.ceil(wait):,} s, then ask again."
    label = ", ".join(filter(None, [f"HTTP {status}", code]))
    message = f"{summary} ({label})" + (f": {detail.rstrip('.')}." if detail else ".")
    return kind(message, advice, code=code, status_code=status, body=body, retry_after=wait)


def quota_in(body: str) -> Quota | None:
    """The meter's reading in the JSON body of a quota refusal, wherever the body has it."""
    try:
        top = json.loads(body)
    except ValueError:  # blanking a secret in it may have broken it
        return None
    parts = [part for part in (top, *top.values()) if isinstance(part, dict)]
    reading = {key: part[key] for part in parts for key in Quota.model_fields if key in part}
    quota = Decoder({Quota.type: Quota}, None).decode(Quota.type, json.dumps(reading))
    return quota if reading and isinstance(quota, Quota) else None


def _retry_after(headers: Mapping[str, str]) -> float | None:
    """Seconds, or a date, which is measured on the server's own clock if it shows it (RFC 9110, 10.2.3)."""
    value = headers.get("retry-after", "").strip()
    if re.fullmatch(r"[0-9]+(\.[0-9]+)?", value):
        return min(float(value), _LONGEST_WAIT_S)
    if (due := _timestamp(value)) is None:
        return None
    return max(due - (_timestamp(headers.get("date", "")) or time.time()), 0)


def _timestamp(http_date: str) -> float | None:
    with suppress(ValueError, OverflowError):
        moment = parsedate_to_datetime(http_date)
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()  # the asctime form names no zone
    return None
