"""Checks on what callers pass, so that a slip gets a message and not a traceback."""

from __future__ import annotations

import math
import os
from numbers import Real
from pathlib import Path

from .errors import UsageError


def positive(name: str, value: object) -> float:
    if isinstance(value, Real) and 0 < float(value) < math.inf:
        return float(value)
    raise UsageError(f"{name} is {value!r}.", "Pass a positive number.")


def as_path(value: object) -> Path:
    if isinstance(value, str | os.PathLike):
        return Path(value).expanduser()
    raise UsageError(f"A {type(value).__name__} is not a path.", "Pass a string or a Path.")
