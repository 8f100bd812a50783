"""Files that other tools made: which kind one is, and why it cannot be read."""

from __future__ import annotations

from ..errors import RecordingError
from .bodies import EXPECTED, json_in, saved_by_curl
from .har import streams_in_har
from .recording import Recording

_PACKED = {
    b"PK\x03\x04": (
        "a zip archive",
        "Unzip it and open the HAR inside. Playwright keeps the bodies in it only with "
        'record_har_content="embed".',
    ),
    b"\x1f\x8b": ("compressed with gzip", "Unpack it with gunzip, or capture it with curl --compressed."),
}


def text_of(content: bytes, name: str) -> str:
    """The text of the file called `name`, with plain line ends."""
    for signature, (kind, advice) in _PACKED.items():
        if content.startswith(signature):
            raise RecordingError(f"{name} is {kind}.", advice)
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
        raise RecordingError(f"{name} is empty.", EXPECTED)
    return text


def captured(text: str, name: str) -> Recording:
    """The streams in a file that is not one of our recordings. It raises if none can be read."""
    if isinstance(har := json_in(text), dict) and isinstance(har.get("log"), dict):
        captures = streams_in_har(har["log"].get("entries"), name)
    else:
        captures = saved_by_curl(text, name)
    recording = Recording(captures)
    if not any(capture.frames for capture in captures) and (failure := recording.answers[0].error):
        raise RecordingError(failure.message, failure.advice)
    return recording
