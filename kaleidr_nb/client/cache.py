"""Complete answers kept as recordings, so that asking again costs nothing."""

from __future__ import annotations

import hashlib
import os
import warnings
from pathlib import Path

from ..answers.loading import load
from ..answers.recording import Recording
from ..arguments import as_path
from ..errors import ConfigurationError, KaleidrError, RecordingError
from ..protocol.capture import Capture


class Cache:
    def __init__(self, folder: str | os.PathLike[str]) -> None:
        self._folder = as_path(folder).absolute()
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
        except OSError as problem:
            message = f"The cache folder {self._folder} cannot be made: {problem.strerror}."
            raise ConfigurationError(message, "Choose another folder.") from None

    def get(self, url: str, request: bytes) -> Capture | None:
        path = self._path(url, request)
        if not path.exists():
            return None
        try:
            capture = load(path).captures[-1]
        except RecordingError as problem:  # asking again would be billed, so that is the user's call
            raise RecordingError(
                problem.message, "Delete this cached answer, or pass refresh=True."
            ) from None
        capture.origin = "cache"
        return capture

    def put(self, url: str, request: bytes, capture: Capture) -> None:
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
            Recording([capture]).save(self._path(url, request))
        except (OSError, KaleidrError) as problem:  # the answer is paid for: still hand it over
            warnings.warn(f"The answer was not cached: {problem}", stacklevel=1)

    def _path(self, url: str, request: bytes) -> Path:
        return self._folder / f"{hashlib.sha256(url.encode() + request).hexdigest()[:32]}.jsonl"
