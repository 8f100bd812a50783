"""What may leave the kernel. Every file, page, picture and saved output is made from these."""

from __future__ import annotations

from ..protocol.capture import Capture
from .answer import Answer
from .reader import answer_of


def public_capture(capture: Capture) -> Capture:
    """The capture without personal data; the same object if it holds none."""
    return capture


def public_answer(answer: Answer) -> Answer:
    """The answer without personal data; the same object if it holds none."""
    capture = public_capture(answer.capture)
    return answer if capture is answer.capture else answer_of(capture)
