"""Opens what people have: our recordings, bodies saved by curl, and HAR files."""

from __future__ import annotations

import os
import re
from typing import BinaryIO

from ..arguments import as_path
from ..errors import RecordingError
from .answer import Answer
from .captured import captured, text_of
from .recording import FORMAT, Recording, parse
from .turn import Turn, turns_of

MAX_FILE_BYTES = 256 * 2**20
_HEADER = re.compile(rf'^ *\{{.{{0,100}}"format": *"{FORMAT}"', re.M)

Recorded = Recording | Answer | list[Answer] | str | os.PathLike[str]
"""Anything that a recording can be had from."""


def load(path: str | os.PathLike[str]) -> Recording:
    """Open a recording, a `curl -N` capture or a HAR file. A stream that failed still loads.

    >>> load("capture.sse").answer
    """
    try:
        with as_path(path).open("rb") as file:
            return read(file, str(path))
    except OSError as problem:
        raise RecordingError(f"{path} cannot be read: {problem.strerror}.", "Check the path.") from None


def as_recording(source: Recorded) -> Recording:
    if isinstance(source, Recording):
        return source
    if isinstance(source, str | os.PathLike):
        return load(source)
    if isinstance(source, Answer):
        return source.recording
    if _is_answers(source):
        return Recording([answer.capture for answer in source], batch=True)
    raise RecordingError(
        f"A {type(source).__name__} is not a recording.", "Pass a recording, an answer or a path."
    )


def answers_in(source: Recorded) -> tuple[list[Answer], bool]:
    """The answers, without folding again those that are at hand, and whether they are a batch."""
    if isinstance(source, Answer):
        return [source], False
    if isinstance(source, list | tuple) and _is_answers(source):
        return list(source), True
    recording = as_recording(source)
    return recording.answers, recording.batch


def turns_in(source: Recorded) -> list[Turn]:
    """The turns that put `source` on a map."""
    return turns_of(*answers_in(source))


def _is_answers(source: object) -> bool:
    return isinstance(source, list | tuple) and all(isinstance(item, Answer) for item in source)


def read(file: BinaryIO, name: str) -> Recording:
    content = bytearray()
    while chunk := file.read(2**20):
        content += chunk
        if len(content) > MAX_FILE_BYTES:
            raise RecordingError(
                f"{name} is over the limit of {MAX_FILE_BYTES >> 20} MiB.", "Save fewer streams."
            )
    text = text_of(bytes(content), name)
    if header := _HEADER.search(text, 0, 4000):  # whatever stands above it is skipped, keeping line numbers
        return parse("\n" * text.count("\n", 0, header.start()) + text[header.start() :], name)
    return captured(text, name)
