"""Opens what people have: our recordings, bodies saved by curl, and HAR files."""

from __future__ import annotations

import os
from typing import BinaryIO

from ..arguments import as_path
from ..errors import RecordingError
from .answer import Answer
from .captured import captured, text_of
from .dialogue import Dialogue
from .fileformat import has_header, parse
from .recording import Recording, recording_of_batch
from .turn import Turn, superseded, turns_of

MAX_FILE_BYTES = 256 * 2**20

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
        return source.recording if isinstance(source, Dialogue) else recording_of_batch(source)
    raise RecordingError(
        f"A {type(source).__name__} is not a recording.", "Pass a recording, an answer or a path."
    )


def answers_in(source: Recorded) -> tuple[list[Answer], bool]:
    """The answers, without folding again those that are at hand, and whether they are a batch.

    Of a conversation's tries at one question, only the one that stands is given.
    """
    if isinstance(source, Answer):
        return [source], False
    if isinstance(source, Dialogue) and source.turns:
        turns = source.turns
    elif isinstance(source, list | tuple) and _is_answers(source):
        return list(source), True
    elif (recording := as_recording(source)).batch:
        return recording.answers, True
    else:
        turns = recording.turns
    left_out = superseded(turns)
    return [turn.answer for turn in turns if turn.id not in left_out], False


def turns_in(source: Recorded) -> list[Turn]:
    """The turns that put `source` on a map."""
    if isinstance(source, Dialogue) and source.turns:
        return source.turns
    if isinstance(source, Answer) or _is_answers(source):
        return turns_of(*answers_in(source))
    return as_recording(source).turns


def _is_answers(source: object) -> bool:
    return isinstance(source, list | tuple) and all(isinstance(item, Answer) for item in source)


def read(file: BinaryIO, name: str) -> Recording:
    content = bytearray()
    while chunk := file.read(2**20):
        content += chunk
        if len(content) > MAX_FILE_BYTES and not has_header(content):  # whatever we saved, we open
            raise RecordingError(
                f"{name} is over the limit of {MAX_FILE_BYTES >> 20} MiB.", "Capture fewer streams."
            )
    if not has_header(content):
        return captured(text_of(bytes(content), name), name)
    captures, facts, is_batch = parse(bytes(content), name)
    if not captures:
        raise RecordingError(f"{name} is a journal with no turn in it yet.", "Ask a question first.")
    return Recording(captures, is_batch, facts)
