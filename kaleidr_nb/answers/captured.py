"""Streams that other tools captured: bodies saved by curl, and HAR files."""

from __future__ import annotations

import base64
import json
import re
from contextlib import suppress
from datetime import datetime
from typing import Any
from urllib.parse import urlsplit

from ..errors import RecordingError, StreamTooLargeError
from ..protocol.capture import CLOSED, Capture
from ..protocol.decode import whole_characters
from ..protocol.dialects import DIALECTS
from ..protocol.error_body import code_and_message
from ..protocol.mapaprop import MapapropFold, frame_type
from ..protocol.sse import Frame, Splitter
from .recording import Recording

_EXPECTED = "Expected a kaleidr_nb recording, a stream saved with curl -N, or a HAR file."
_HTTP_HEAD = re.compile(r"\s*HTTP/[\d.]+ (\d{3})[^\n]*(?:\n[^\n]+)*+\n*")
_BY_PATH = {
    "/chat/control/stream": "control",
    "/chat/summary/stream": "summary",
    "/chat/button/stream": "button",
    "/spot/overview/stream": "overview",
    "/mapaprop-chat-ai-v1/chat/stream": "mapaprop",
}


def text_of(content: bytes, name: str) -> str:
    """The text of the file called `name`, with plain line ends."""
    if b"\0" in content[:200]:
        raise RecordingError(f"{name} is not UTF-8 text: it is UTF-16 or binary.", "Save it as UTF-8.")
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError as problem:
        if problem.reason != "unexpected end of data":  # a capture may be cut inside a character
            raise RecordingError(
                f"{name} is not UTF-8 text (byte {problem.start:,}).", "Save it as UTF-8."
            ) from None
        text = content.decode("utf-8-sig", "ignore")
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    if not text.strip():
        raise RecordingError(f"{name} is empty.", _EXPECTED)
    return text


def captured(text: str, name: str) -> Recording:
    """The streams in a file that is not one of our recordings."""
    if isinstance(har := _json(text), dict) and isinstance(har.get("log"), dict):
        return _from_har(har["log"].get("entries"), name)
    return Recording([_from_body(text, name)])


def _json(text: object) -> Any:
    with suppress(ValueError, RecursionError):
        return json.loads(text) if isinstance(text, str) else None
    return None


def _from_body(body: str, name: str, dialect: str | None = None, status: object = None) -> Capture:
    body, start = "\n".join(line.rstrip(" \t") for line in body.split("\n")), 0  # editors pad lines
    while head := _HTTP_HEAD.match(body, start):  # curl -i prints one for each hop
        status, start = head[1], head.end()
    body = body[start:].removeprefix("\ufeff")
    splitter = Splitter()
    try:
        frames = splitter.feed(whole_characters(body).encode())
        # An editor may trim the last blank line. A frame that was really cut is not whole JSON.
        frames += [frame for frame in splitter.feed(b"\n\n") if isinstance(_json(frame[1]), dict)]
    except StreamTooLargeError as problem:
        raise RecordingError(f"{name}: {problem.message}", problem.advice) from None
    if frames and (dialect := dialect or _dialect_of(frames)):
        return Capture(dialect, frames=frames, outcome=CLOSED, origin="file")

    facts = [f"HTTP {status}" if status and str(status) != "200" else None, *code_and_message(body)]
    if any(facts):
        message = f"{name} holds an error reply, not a stream: {', '.join(filter(None, facts)).rstrip('.')}."
        raise RecordingError(message, "The request was refused: fix that, then capture it again.")
    if frames:
        raise RecordingError(f"{name} is an event stream, but not Kaleidr's or Mapaprop's.", _EXPECTED)
    if body.lstrip().startswith(("{", "[")) and _json(body) is None:
        raise RecordingError(f"{name} looks like JSON, but is damaged or cut short.", _EXPECTED)
    raise RecordingError(f"{name} holds no stream events.", _EXPECTED)


def _dialect_of(frames: list[Frame]) -> str | None:
    names = {name for name, _, _ in frames}
    unnamed = [data for name, data, _ in frames if not name][:20]
    if not any(names) and any(
        '"type"' in data and frame_type("", data) in MapapropFold.events for data in unnamed
    ):
        return "mapaprop"
    payloads = [_json(data) for name, data, _ in frames if name in ("start", "end", "error")][:4]
    keys = {key for payload in payloads if isinstance(payload, dict) for key in payload}
    if "phase" not in names:
        if "query_type" in keys:
            return "button"
        if keys & {"poi_type", "parsed", "address", "ref"} or names & {"address", "url"}:
            return "overview" if "place" in names else "summary"
    is_prose = any(isinstance(payload := _json(data), dict) and "text" in payload for data in unnamed)
    return "control" if is_prose or (names - {""}) & set(DIALECTS["control"].events) else None


def _from_har(entries: Any, name: str) -> Recording:
    captures, problems = [], []
    for number, entry in enumerate(entries if isinstance(entries, list) else [], 1):
        try:
            url = urlsplit(entry["request"]["url"])
            dialect = next((kind for path, kind in _BY_PATH.items() if url.path.endswith(path)), None)
            is_stream = "event-stream" in str(entry["response"].get("content", {}).get("mimeType"))
            is_preflight = entry["request"].get("method") == "OPTIONS"
        except (LookupError, TypeError, AttributeError, ValueError):
            continue
        if is_preflight or not (dialect or is_stream):
            continue
        try:
            capture = _from_entry(entry["response"], f"{name} (entry {number})", dialect)
        except RecordingError as problem:
            problems.append((problem, dialect))
            continue
        capture.endpoint = whole_characters(f"{url.scheme}://{url.netloc.rpartition('@')[2]}{url.path}")
        capture.question = _question(entry["request"])
        with suppress(LookupError, TypeError, ValueError):
            capture.started_at = datetime.fromisoformat(entry["startedDateTime"])
        captures.append(capture)
    if not captures:
        raise (
            problems[0][0]
            if problems
            else RecordingError(
                f"{name} is a HAR file with no chat stream in it.", "Record while a question is asked."
            )
        )
    captures[0].notices += [f"Left out: {problem.message}" for problem, dialect in problems if dialect]
    return Recording(captures)


def _from_entry(response: dict[str, Any], name: str, dialect: str | None) -> Capture:
    content = response.get("content", {})
    body = content.get("text")
    if not body or not isinstance(body, str):
        advice = "Export the HAR with content once the stream has ended, or capture it with curl -N."
        raise RecordingError(f"{name} has no response body (HTTP {response.get('status')}).", advice)
    if content.get("encoding") == "base64":
        try:
            body = base64.b64decode(body).decode("utf-8", "replace")
        except ValueError:
            raise RecordingError(f"{name} has a damaged base64 body.", "Export it again.") from None
    return _from_body(body, name, dialect, response.get("status"))


def _question(request: dict[str, Any]) -> str | None:
    with suppress(LookupError, TypeError, AttributeError):
        body = _json(request["postData"]["text"])
        return whole_characters(body.get("message") or body["messages"][-1]["content"])
    return None
