"""The faults that a sandbox can rehearse."""

from __future__ import annotations

import json
import re
from typing import NamedTuple

from ..errors import UsageError

IN_STREAM = ("stall", "error", "cut", "reset", "silence", "keep_alive", "buffer", "gzip")
_JSON, _HTML = {"Content-Type": "application/json"}, {"Content-Type": "text/html"}
_STATUS = re.compile(r"([45]\d\d)(?:-(html|empty))?")


class Reply(NamedTuple):
    status: int
    headers: dict[str, str]
    body: bytes


def json_reply(status: int, body: object, **headers: str) -> Reply:
    return Reply(
        status,
        _JSON | {key.replace("_", "-"): value for key, value in headers.items()},
        json.dumps(body).encode(),
    )


def refuse(status: int, code: str, message: str, **headers: str) -> Reply:
    return json_reply(status, {"detail": {"code": code, "message": message}}, **headers)


REFUSALS = {
    "rate_limit": refuse(429, "rate_limited", "Too many requests", Retry_After="1"),
    "quota": json_reply(
        429, {"error": "quota_exceeded", "message": "No credits are left", "used": 5000, "limit": 5000}
    ),
    "sign_in_page": Reply(
        200, _HTML, b"<!DOCTYPE html><title>Sign in</title><form>Sign in to this network</form>"
    ),
    "redirect": Reply(307, {"Location": "/moved"}, b""),
}


def refusal_for(fault: str | None) -> Reply | None:
    """The reply of a fault that stops a stream from beginning. It raises if the name is unknown."""
    if fault is None or fault in IN_STREAM:
        return None
    if fault in REFUSALS:
        return REFUSALS[fault]
    if not (found := _STATUS.fullmatch(fault)):
        names = ", ".join([*IN_STREAM, *REFUSALS])
        raise UsageError(
            f"There is no fault called {fault!r}.", f"Use {names}, or a status: 503, 503-html, 503-empty."
        )
    status = int(found[1])
    if found[2]:
        return Reply(status, _HTML, b"<html><h1>Error</h1></html>" if found[2] == "html" else b"")
    return refuse(status, "sandbox_fault", "A rehearsed refusal")
