"""Writing a file so that a failure never leaves half of one."""

from __future__ import annotations

import errno
import os
import re
import shutil
import stat
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from .arguments import as_path
from .errors import UsageError

# These stand for something already open, which may be a regular file that the shell redirected to.
_OPEN_STREAM = re.compile(r"/dev/(stdout|stderr|fd/\d+)|/proc/[^/]+/fd/\d+")


def replace_file(path: str | os.PathLike[str], content: str | bytes) -> None:
    """Put `content` in place of the file, whole or not at all. A pipe or a device is written to instead."""
    data = content.encode(errors="replace") if isinstance(content, str) else content
    with _explained(path) as given:
        if is_special(given):
            with given.open("ab") as stream:
                stream.write(data)
            return
        target = Path(os.path.realpath(given))
        with _draft_of(target, data) as draft:
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)


def check_writable(path: str | os.PathLike[str]) -> None:
    """Raise now what `replace_file` would raise later, on a full disk too, and change nothing."""
    with _explained(path) as given:
        if not is_special(given):
            with _draft_of(Path(os.path.realpath(given)), b"trial"):
                pass


def is_special(path: Path) -> bool:
    """Whether the path is a pipe, a device or an open stream, which cannot be replaced."""
    return bool(_OPEN_STREAM.fullmatch(os.path.abspath(path))) or (path.exists() and not path.is_file())


@contextmanager
def _explained(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Refuse what is not the user's to write, and give any failure as our own error."""
    given = as_path(path)
    try:
        with suppress(FileNotFoundError):
            mode = given.stat().st_mode
            if stat.S_ISDIR(mode) or not os.access(given, os.W_OK):
                code = errno.EISDIR if stat.S_ISDIR(mode) else errno.EACCES
                raise OSError(code, os.strerror(code))
        yield given
    except (OSError, ValueError) as problem:
        reason = getattr(problem, "strerror", None) or problem
        raise UsageError(f"{path} cannot be written: {reason}.", "Choose another path.") from None


@contextmanager
def _draft_of(target: Path, data: bytes) -> Iterator[Path]:
    draft = target.parent / f".{uuid.uuid4().hex}.tmp"
    try:
        with draft.open("xb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        yield draft
    finally:
        with suppress(OSError):  # it is gone if it took the file's place, or was never made
            draft.unlink()
