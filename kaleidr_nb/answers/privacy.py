"""What may leave the kernel. Every file, page, picture and saved output is made from these."""

from __future__ import annotations

from ..protocol.capture import Capture
from .answer import Answer
from .reader import Reader, answer_of


def public_capture(capture: Capture) -> Capture:
    """The capture without personal data; the same object if it holds none."""
    return capture.public()


def public_answer(answer: Answer) -> Answer:
    """The answer without personal data; the same object if it holds none."""
    capture = public_capture(answer.capture)
    if capture is answer.capture:
        return answer
    if answer.events_read is None and answer.status != "streaming":
        return answer_of(capture)
    reader = Reader(capture.emptied())  # a snapshot of an open stream stays one
    for frame in capture.frames[: answer.events_read]:
        reader.read(frame)
    return reader.answer
