"""The `kaleidr-nb` command. It loads no widget library."""

from __future__ import annotations

import argparse
import io
import json
import os
import re
import sys
import time
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO

from .errors import ConfigurationError, KaleidrError, UsageError

if TYPE_CHECKING:
    from .client.call import Stream
    from .protocol.answer import Answer

_CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")  # a service must not steer the terminal


def main(argv: Sequence[str] | None = None) -> int:
    options = _parser().parse_args(argv)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a narrow console must not cost a paid answer
    try:
        return int(options.run(options))
    except KaleidrError as error:
        _say(f"kaleidr-nb: {error}", sys.stderr)
        return 2 if isinstance(error, ValueError) else 1
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python fails again as it exits
        return 141


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="kaleidr-nb", description="Ask, check and rehearse map-assistant streams."
    )
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    ask = commands.add_parser("ask", help="stream an answer, using KALEIDR_API_KEY and KALEIDR_BASE_URL")
    ask.add_argument("question")
    ask.add_argument("--geojson", metavar="FILE", help="write the answer's places, routes and vehicles")
    ask.add_argument("--record", metavar="FILE", help="write a recording, even if the stream fails")
    ask.add_argument("--demo", action="store_true", help="ask a sandbox: sample data and no key")
    ask.set_defaults(run=_ask)

    check = commands.add_parser(
        "check", help="check captures: exit 0 for no error, 1 for errors, 2 if unreadable"
    )
    check.add_argument(
        "files", nargs="+", metavar="FILE", help="a recording, curl capture or HAR; - is standard input"
    )
    check.add_argument("--json", action="store_true", help="print the findings as JSON")
    check.add_argument("--strict", action="store_true", help="fail on warnings too")
    check.set_defaults(run=_check)

    sandbox = commands.add_parser("sandbox", help="serve sample answers on loopback")
    sandbox.add_argument("--port", type=int, default=0, help="default: any free one")
    sandbox.add_argument(
        "--pace", type=float, default=45, help="tokens a second; 0 is full speed (default: 45)"
    )
    sandbox.add_argument("--fault", help="a fault to rehearse, such as stall, reset or 503")
    sandbox.add_argument("--no-streaming", action="store_true", help="turn Mapaprop's streaming off")
    sandbox.set_defaults(run=_sandbox)
    return parser


def _say(text: str, file: TextIO | None = None, end: str = "\n") -> None:
    print(_CONTROL_CHARACTERS.sub("", text), file=file, end=end, flush=True)


def _ask(options: argparse.Namespace) -> int:
    from . import Client, Sandbox
    from .files import replace_file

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
    from .protocol.events import Text
    from .protocol.markers import unfinished_marker, without_markers

    printed, held = [], ""
    try:
        for event in stream:
            if isinstance(event, Text):
                held += event.text
                cut = found.start() if (found := unfinished_marker(held)) else len(held)
                if held.count("`") % 2 == 0:  # brackets in code stay, so wait for the code to close
                    printed.append(without_markers(held[:cut]))
                    held = held[cut:]
                    _say(printed[-1], end="")
    finally:
        answer, so_far = stream.answer, "".join(printed)
        if answer.text.startswith(so_far):
            _say(answer.text[len(so_far) :], end="\n" * bool(answer.text))
        else:
            _say(f"\n\n[The service revised its answer:]\n{answer.text}")
        for line in filter(None, [answer.prompt, *(f"- {option.send_text}" for option in answer.options)]):
            _say(line)


def _check(options: argparse.Namespace) -> int:
    from .trace.checker import check
    from .trace.loading import load, read

    failing = ("error", "warning") if options.strict else ("error",)
    results: list[dict[str, Any]] = []
    status = 0
    for name in options.files:
        try:
            report = check(read(sys.stdin.buffer, "standard input") if name == "-" else load(name))
        except KaleidrError as error:
            _say(f"kaleidr-nb: {error}", sys.stderr)
            results.append({"file": name, "error": str(error), "findings": []})
            status = 2
            continue
        results.append(
            {"file": name, "error": None, "findings": [asdict(finding) for finding in report.findings]}
        )
        status = max(status, int(any(finding.severity in failing for finding in report.findings)))
        if not options.json:
            _say(
                "\n".join(
                    f"{name}: {' '.join(str(line).splitlines())}"
                    for line in (*report.findings, report.summary)
                )
            )
    if options.json:
        print(json.dumps(results, indent=2))
    return status


def _sandbox(options: argparse.Namespace) -> int:
    from . import Sandbox

    settings = {"pace": options.pace or None, "fault": options.fault, "streaming": not options.no_streaming}
    with Sandbox(port=options.port, **settings) as sandbox, suppress(KeyboardInterrupt):
        _say(f"export KALEIDR_BASE_URL={sandbox.url}\nexport KALEIDR_API_KEY={sandbox.api_key}")
        _say("Serving sample data. Ctrl-C stops it.", sys.stderr)
        while True:
            time.sleep(3600)
    return 0
