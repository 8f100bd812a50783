"""Checks on what callers pass, so that a slip gets a message and not a traceback."""

from __future__ import annotations

import math
import os
from collections.abc import Iterable
from difflib import get_close_matches
from numbers import Real
from pathlib import Path

from .errors import UsageError


def positive(name: str, value: object) -> float:
    if isinstance(value, Real) and 0 < float(value) < math.inf:
        return float(value)
    raise UsageError(f"{name} is {value!r}.", "Pass a positive number.")


def did_you_mean(given: str, known: Iterable[str], cutoff: float = 0.6) -> str | None:
    """Advice that names the one of `known` that `given` looks like a slip for, if any."""
    spellings = {name.casefold(): name for name in known}
    close = get_close_matches(given.casefold(), spellings, n=1, cutoff=cutoff)
    return f"Did you mean {spellings[close[0]]}?" if close else None


def as_path(value: object) -> Path:
    if isinstance(value, str | os.PathLike):
        return Path(os.path.expanduser(value))  # Path.expanduser raises for a name such as "~draft.jsonl"
    raise UsageError(f"A {type(value).__name__} is not a path.", "Pass a string or a Path.")
