"""Complete answers kept as recordings, so that asking again costs nothing."""

from __future__ import annotations

import hashlib
import json
import os
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from ..answers.loading import load
from ..answers.recording import Recording
from ..arguments import as_path
from ..errors import CacheError, KaleidrError, RecordingError
from ..files import check_writable
from ..protocol.capture import Capture


def request_name(url: str, content: bytes) -> str:
    """What a request is saved under. The order of its fields makes no difference."""
    body = json.loads(content)
    if list(body) != ["messages"]:  # a plain question is hashed as it is sent, which keeps old caches valid
        content = json.dumps(body, sort_keys=True).encode()
    return hashlib.sha256(url.encode() + content).hexdigest()[:32]


class Cache:
    """A folder with one recording for each request."""

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        self._folder = as_path(folder).absolute()
        self._unwritten: dict[str, Capture] = {}
        """Answers that are paid for, and that the folder has not taken yet."""
        self._make_folder()

    def get(self, name: str) -> Capture | None:
        if unwritten := self._unwritten.get(name):
            with suppress(CacheError):
                self.put(name, unwritten)
            return replace(unwritten, origin="cache")
        path = self._path(name)
        try:
            path.stat()
        except (FileNotFoundError, NotADirectoryError):
            return None
        except OSError as problem:
            raise self._error(f"cannot be read: {problem.strerror}.") from None
        try:
            capture = load(path).captures[-1]
        except RecordingError as problem:  # asking again would be billed, so that is the user's call
            raise RecordingError(
                problem.message, "Delete this cached answer, or pass refresh=True."
            ) from None
        capture.origin = "cache"
        return capture

    def put(self, name: str, capture: Capture) -> None:
        self._unwritten[name] = capture
        self._make_folder()
        try:
            Recording([capture]).save(self._path(name))
        except KaleidrError as problem:
            raise self._error(f"did not take an answer: {problem.message}") from None
        self._unwritten.pop(name, None)

    def check_writable(self) -> None:
        self._make_folder()
        try:
            check_writable(self._path("trial"))
        except KaleidrError as problem:
            raise self._error(f"cannot keep answers: {problem.message}") from None

    def _make_folder(self) -> None:
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
        except OSError as problem:
            raise self._error(f"cannot be made: {problem.strerror}.") from None

    def _error(self, trouble: str) -> CacheError:
        advice = "Check its permissions and free space, or choose another folder."
        return CacheError(f"The cache folder {self._folder} {trouble}", advice, code="cache_unusable")

    def _path(self, name: str) -> Path:
        return self._folder / f"{name}.jsonl"
