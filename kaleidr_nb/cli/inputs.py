"""The files that `check` and `compare` are given."""

from __future__ import annotations

import sys
from collections.abc import Iterable

from ..answers.loading import load, read
from ..answers.recording import Recording
from ..arguments import as_path
from ..errors import UsageError


def opened(name: str) -> Recording:
    return read(sys.stdin.buffer, "standard input") if name == "-" else load(name)


def refuse_overwriting(report: str | None, inputs: Iterable[str]) -> None:
    """`check --html *.jsonl`, with the report's name forgotten, must not cost the first recording."""
    if not report:
        return
    target = as_path(report).resolve()
    is_recording = target.suffix.lower() in (".jsonl", ".sse", ".har") and target.is_file()
    if is_recording or any(as_path(name).resolve() == target for name in inputs):
        raise UsageError(f"The report would replace {report}.", "Give --html a name of its own.")
