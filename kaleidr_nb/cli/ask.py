"""`kaleidr-nb ask`."""

from __future__ import annotations

import argparse
import json
import os
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING

from ..errors import ConfigurationError, UsageError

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
    from ..files import replace_file

    for path in filter(None, (options.geojson, options.record)):  # before the answer is paid for
        if not os.access(Path(path).expanduser().resolve().parent, os.W_OK) or Path(path).is_dir():
            raise UsageError(f"{path} cannot be written.", "Choose a file in a folder that exists.")
    with ExitStack() as stack:
        client = stack.enter_context(Sandbox(pace=45)).client() if options.demo else Client()
        try:
            stream = client.stream(options.question)
        except ConfigurationError as error:
            advice = "Set KALEIDR_API_KEY and KALEIDR_BASE_URL, or try sample data with --demo."
            raise ConfigurationError(error.message, advice) from None
        try:
            with stream:
                _print_stream(stream)
        finally:
            if options.record and (stream.answer.capture.frames or not Path(options.record).exists()):
                stream.answer.recording.save(options.record)
            if options.geojson and stream.answer.capture.frames:
                replace_file(
                    options.geojson, json.dumps(stream.answer.to_geojson(), ensure_ascii=False) + "\n"
                )
    return 0


def _print_stream(stream: Stream[Answer]) -> None:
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
