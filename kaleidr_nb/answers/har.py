"""Streams from a HAR file, as browsers, Playwright and proxies export it."""

from __future__ import annotations

import base64
import codecs
from contextlib import suppress
from datetime import datetime
from typing import Any
from urllib.parse import urlsplit

from ..errors import RecordingError
from ..protocol.capture import Capture
from ..protocol.decode import whole_characters
from ..protocol.leads import Leads
from ..protocol.sse import Frame
from .bodies import capture_of, frames_in, json_in, unreadable
from .leads import note_leads

_BY_PATH = {
    "/chat/control/stream": "control",
    "/chat/summary/stream": "summary",
    "/chat/button/stream": "button",
    "/spot/overview/stream": "overview",
    "/mapaprop-chat-ai-v1/chat/stream": "mapaprop",
}
# Browsers read the five bytes that Windows-1252 leaves undefined as Latin-1 does.
_TO_LATIN_1 = {ord(bytes([byte]).decode("cp1252", "ignore") or chr(byte)): byte for byte in range(128, 160)}
_LONGEST_S = 86_400  # a later time is from another clock than the request's


def streams_in_har(entries: Any, name: str) -> list[Capture]:
    captures: list[Capture] = []
    leads = Leads()  # shared, since any turn may name a lead that another one's request gave
    for number, entry in enumerate(entries if isinstance(entries, list) else [], 1):
        try:
            url = urlsplit(entry["request"]["url"])
            path = url.path.rstrip("/")
            dialect = next((kind for ending, kind in _BY_PATH.items() if path.endswith(ending)), None)
            is_stream = "event-stream" in str(entry["response"].get("content", {}).get("mimeType"))
            is_preflight = entry["request"].get("method") == "OPTIONS"
        except (LookupError, TypeError, AttributeError, ValueError):
            continue
        if is_preflight or not (dialect or is_stream) or entry["response"].get("status") in (307, 308):
            continue
        try:
            capture = _from_entry(entry, f"{name} (entry {number})", dialect)
        except RecordingError as problem:
            if dialect is None:  # the page's stream from some other service
                continue
            capture = unreadable(problem, dialect)
        capture.endpoint = whole_characters(f"{url.scheme}://{url.netloc.rpartition('@')[2]}{url.path}")
        body = _request_body(entry)
        capture.question = _question(body)
        capture.leads = leads
        note_leads(capture, body)
        capture.started_at = _started_at(entry)
        captures.append(capture)
    if not captures:
        advice = "Record while a question is asked, and export it with content."
        raise RecordingError(f"{name} is a HAR file with no chat stream in it.", advice)
    return captures


def _from_entry(entry: dict[str, Any], name: str, dialect: str | None) -> Capture:
    response = entry["response"]
    body, logged = _body(response, name), _logged_frames(entry)
    frames = frames_in(body, name)
    if len(logged) > len(frames) and all(data for _, data, _ in logged):
        frames = logged  # Chrome keeps no body for a connection that dropped
    elif [frame[0] for frame in frames] == [frame[0] for frame in logged[: len(frames)]]:
        frames = [(event, data, time) for (event, data, _), (_, _, time) in zip(frames, logged, strict=False)]
    if not frames and not body:
        facts = ", ".join(map(str, filter(None, [f"HTTP {response.get('status')}", response.get("_error")])))
        advice = "Export the HAR with content once the stream has ended, or capture it with curl -N."
        raise RecordingError(whole_characters(f"{name} has no response body ({facts})."), advice)
    return capture_of(frames, body, name, dialect, response.get("status"))


def _body(response: dict[str, Any], name: str) -> str:
    content = response.get("content", {})
    text = content.get("text")
    if not isinstance(text, str):
        return ""
    if content.get("encoding") == "base64":
        try:
            return base64.b64decode(text).decode("utf-8", "replace")
        except ValueError:
            raise RecordingError(f"{name} has a damaged base64 body.", "Export it again.") from None
    if "charset=utf-8" not in f"{content.get('mimeType')} {response.get('headers')}".lower():
        # An event stream is always UTF-8, but with no charset exporters read it as Windows-1252.
        # Text that they read rightly does not survive the way back, and stays as it is.
        with suppress(UnicodeError):
            return codecs.getincrementaldecoder("utf-8")().decode(
                text.translate(_TO_LATIN_1).encode("latin-1")
            )
    return text


def _logged_frames(entry: dict[str, Any]) -> list[Frame]:
    """Chrome's own list of the frames, with their times. A sanitised export leaves their data out."""
    with suppress(LookupError, TypeError, AttributeError, OverflowError):
        messages, started_at = entry["_eventSourceMessages"], _started_at(entry)
        began = started_at.timestamp() if started_at else messages[0]["time"]
        times = [round(message["time"] - began, 4) for message in messages]
        is_timed = all(-1 < time < _LONGEST_S for time in times)
        return [
            (
                "" if message["eventName"] == "message" else whole_characters(message["eventName"]),
                whole_characters(message.get("data", "")),
                max(time, 0.0) if is_timed else None,
            )
            for message, time in zip(messages, times, strict=True)
        ]
    return []


def _started_at(entry: dict[str, Any]) -> datetime | None:
    with suppress(LookupError, TypeError, ValueError):
        return datetime.fromisoformat(entry["startedDateTime"])
    return None


def _request_body(entry: dict[str, Any]) -> dict[str, Any]:
    with suppress(LookupError, TypeError):
        if isinstance(body := json_in(entry["request"]["postData"]["text"]), dict):
            return body
    return {}


def _question(body: dict[str, Any]) -> str | None:
    with suppress(LookupError, TypeError, AttributeError):
        return whole_characters(body.get("message") or body["messages"][-1]["content"])
    return None
