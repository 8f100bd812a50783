"""The `kaleidr-nb` command. It loads no widget library."""

from __future__ import annotations

import argparse
import io
import os
import sys
from collections.abc import Sequence

from ..errors import KaleidrError
from . import ask, check, compare, sandbox
from .terminal import say


def main(argv: Sequence[str] | None = None) -> int:
    options = _parser().parse_args(argv)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a narrow console must not cost a paid answer
    try:
        return int(options.run(options))
    except KaleidrError as error:
        say(f"kaleidr-nb: {error}", sys.stderr)
        return 2 if isinstance(error, ValueError) else 1
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python fails again as it exits
        return 141


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="kaleidr-nb", description="Ask, check, compare and rehearse map-assistant streams."
    )
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    for command in (ask, check, compare, sandbox):
        command.add_to(commands)
    return parser
