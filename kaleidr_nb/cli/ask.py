"""`kaleidr-nb ask`."""

from __future__ import annotations

import argparse
import json
import os
import sys
from contextlib import ExitStack, redirect_stdout, suppress
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

from ..arguments import as_path
from ..errors import ConfigurationError, UsageError
from ..files import check_writable, is_special, replace_file
from ..protocol.unions import KaleidrEvent

if TYPE_CHECKING:
    from ..answers.answer import Answer
    from ..client.call import Stream

from .terminal import Commands, say


def add_to(commands: Commands) -> None:
    ask = commands.add_parser("ask", help="stream an answer, using KALEIDR_API_KEY and KALEIDR_BASE_URL")
    ask.add_argument("question")
    ask.add_argument("--geojson", metavar="FILE", help="write the answer's places, routes and vehicles")
    ask.add_argument("--record", metavar="FILE", help="write a recording, even if the stream fails")
    ask.add_argument("--demo", action="store_true", help="ask a sandbox: sample data and no key")
    ask.set_defaults(run=_ask)


def _ask(options: argparse.Namespace) -> int:
    from .. import Client, Sandbox

    paths = [as_path(path) for path in (options.geojson, options.record) if path]
    for path in paths:  # before the answer is paid for
        check_writable(path)
    if len({os.path.realpath(path) for path in paths}) < len(paths):
        raise UsageError("--geojson and --record name the same file.", "Give each its own.")
    with ExitStack() as stack:
        if any(map(_is_standard_output, paths)):  # a program that reads it must get the file alone
            stack.enter_context(redirect_stdout(sys.stderr))
        client = stack.enter_context(Sandbox(pace=45)).client() if options.demo else Client()
        try:
            stream = client.stream(options.question)
        except ConfigurationError as error:
            advice = "Set KALEIDR_API_KEY and KALEIDR_BASE_URL, or try sample data with --demo."
            raise ConfigurationError(error.message, advice) from None
        # As callbacks, each file is written however the stream ends, and even if the other cannot be.
        if options.geojson:
            stack.callback(lambda: _write_geojson(stream.answer, as_path(options.geojson)))
        if options.record:
            stack.callback(lambda: _write_recording(stream.answer, as_path(options.record)))
        with stream:
            _print_stream(stream)
    return 0


def _is_standard_output(path: Path) -> bool:
    with suppress(OSError):
        return os.path.samestat(path.stat(), os.fstat(1))
    return False


def _would_lose_data(answer: Answer, path: Path) -> bool:
    """Only a complete answer may take the place of a file that holds something."""
    return answer.status != "complete" and not is_special(path) and path.exists() and path.stat().st_size > 0


def _write_geojson(answer: Answer, path: Path) -> None:
    if _would_lose_data(answer, path):
        say(f"kaleidr-nb: {path} is left as it was.", sys.stderr)
    elif answer.capture.frames or is_special(path):  # a pipe's reader waits until it is written to
        replace_file(path, json.dumps(answer.to_geojson(), ensure_ascii=False) + "\n")


def _write_recording(answer: Answer, path: Path) -> None:
    if not _would_lose_data(answer, path):
        answer.recording.save(path)
    elif answer.capture.frames:
        names = (path.with_stem(f"{path.stem}.incomplete-{number}") for number in count(1))
        beside = next(name for name in names if not name.exists())
        answer.recording.save(beside)
        say(f"kaleidr-nb: {path} is left as it was, and what came is in {beside}.", sys.stderr)


def _print_stream(stream: Stream[Answer, KaleidrEvent]) -> None:
    from ..protocol.events import Text
    from ..protocol.markers import unfinished_marker, without_markers

    printed, held = [], ""
    try:
        for event in stream:
            if isinstance(event, Text):
                held += event.text
                cut = found.start() if (found := unfinished_marker(held)) else len(held)
                if held.count("`") % 2 == 0:  # brackets in code stay, so wait for the code to close
                    printed.append(without_markers(held[:cut]))
                    held = held[cut:]
                    say(printed[-1], end="")
    finally:
        answer, so_far = stream.answer, "".join(printed)
        if answer.text.startswith(so_far):
            say(answer.text[len(so_far) :], end="\n" * bool(answer.text))
        else:
            say(f"\n\n[The service revised its answer:]\n{answer.text}")
        for line in filter(None, [answer.prompt, *(f"- {option.send_text}" for option in answer.options)]):
            say(line)
