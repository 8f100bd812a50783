"""What the commands share."""

from __future__ import annotations

import argparse
import re
from typing import TextIO, TypeAlias

Commands: TypeAlias = "argparse._SubParsersAction[argparse.ArgumentParser]"
_CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")  # a service must not steer the terminal


def say(text: str, file: TextIO | None = None, end: str = "\n") -> None:
    print(_CONTROL_CHARACTERS.sub("", text), file=file, end=end, flush=True)
