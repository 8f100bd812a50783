"""The client behind pytest's `kaleidr` fixture. It answers from recordings, and bills only when told to."""

from __future__ import annotations

import asyncio
import hashlib
import json
import os
import re
import time
import unicodedata
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal, NoReturn

import httpx

from ..answers.answer import Answer
from ..answers.loading import load
from ..answers.recording import Recording
from ..errors import ConfigurationError, KaleidrError, RecordingError, UsageError
from ..files import check_writable
from ..protocol.capture import Capture
from ..protocol.events import Quota
from .call import Call
from .conversation import Conversation
from .kaleidr import Client
from .transport import Deliver

Mode = Literal["replay", "record", "live"]

_LONGEST_NAME = 48


@dataclass
class Run:
    """What the tests of one pytest run share, so that each question is billed once."""

    mode: Mode
    claims: Path | None = None
    """While recording, a scratch folder in which the run's processes mark what they ask."""
    fresh: dict[Path, Capture] = field(default_factory=dict)
    """What the service has answered in this process, by the path of its recording."""


class RecordedClient(Client):
    """A `Client` whose answers come from a folder of recordings, with no key and no network.

    Under `--kaleidr-record` it asks the service and saves the answers; under `--kaleidr-live` it asks
    and saves nothing. Either way a run asks each question once, whatever `refresh` says.

    >>> def test_cafes(kaleidr):
    ...     expect(kaleidr.ask("Cafés near the Ateneum")).has_pins(3)
    """

    def __init__(self, folder: Path, run: Run, how_to_record: str, **options: Any) -> None:
        if run.mode == "replay":
            options = {"auth": _SendsNothing(), "base_url": "https://recordings.invalid"}
        super().__init__(**options)
        self._folder, self._run, self._how_to_record = folder, run, how_to_record
        self._given: list[tuple[Answer, Path]] = []
        self._problems: list[KaleidrError] = []
        """Such as a missing recording. A batch or a test may swallow these, and must fail all the same."""

    def conversation(self) -> Conversation:
        """A new conversation, whose follow-ups are recorded with the questions that led to them."""
        return Conversation(self)

    def recorded(self, answer: Answer) -> Answer:
        """The saved answer to the request that gave `answer`, to hold a live answer against.

        >>> expect(answer).matches(kaleidr.recorded(answer), tolerance_m=25)

        It raises `RecordingError` if none is saved, and `UsageError` for another client's answer.
        """
        for given, path in self._given:
            if given.capture.frames is answer.capture.frames:  # a batch's rows have copies of the capture
                return Recording([self._saved(path, answer.question)]).answer
        raise UsageError("This answer did not come from this test's kaleidr fixture.", "Pass one that did.")

    def _call(self, dialect: str, content: bytes, question: str | None, refresh: bool) -> Call[Answer]:
        try:
            path = self._path(dialect, content, question)
            if self._run.mode == "replay" or path in self._run.fresh:
                capture = self._run.fresh.get(path) or self._saved(path, question)
                call = Call.replaying(replace(capture, origin="cache"))
                call.on_close.append(self._meter.count)
            else:
                call = super()._call(dialect, content, question, refresh)
                if self._run.claims:
                    self._record(call, path, self._run.claims)
        except (ConfigurationError, RecordingError, UsageError) as problem:
            self._problems.append(problem)
            return Call.refused(question, problem)
        call.on_close.append(lambda answer: self._note(answer, path))
        return call

    def _note(self, answer: Answer, path: Path) -> None:
        self._given.append((answer, path))
        if answer.status == "complete" and self._run.mode != "replay":
            self._run.fresh.setdefault(path, answer.capture)

    def _path(self, dialect: str, content: bytes, question: str | None) -> Path:
        """Named after the request but not the address, which a machine with no key does not have.

        The service's own earlier replies are left out, so that a follow-up keeps its recording when the
        answer before it is worded afresh.
        """
        body = json.loads(content)
        replies = {answer.text or answer.prompt for answer, _ in self._given}
        for message in body["messages"] if dialect == "control" else ():
            if message["role"] == "assistant" and message["content"] in replies:
                message["content"] = None
        digest = hashlib.sha256(json.dumps([dialect, body], sort_keys=True).encode()).hexdigest()
        letters = unicodedata.normalize("NFKD", self._transport().redact(question or "")).encode(
            "ascii", "ignore"
        )
        words = "-".join(re.findall("[a-z0-9]+", letters.decode().lower()))[:_LONGEST_NAME].rstrip("-")
        return self._folder / f"{words or dialect}-{digest[:12]}.jsonl"

    def _saved(self, path: Path, question: str | None) -> Capture:
        advice = f"To record it, which is billed, run: {self._how_to_record}"
        if not path.exists():
            raise RecordingError(
                f"There is no recording of “{question}” at {path}.", advice, code="not_recorded"
            )
        try:
            return load(path).captures[-1]
        except RecordingError as problem:
            raise RecordingError(problem.message, advice) from None

    def _record(self, call: Call[Answer], path: Path, claims: Path) -> None:
        """Make the call save its answer, or take the one that another process of this run is saving."""
        with suppress(OSError):  # check_writable says why
            self._folder.mkdir(exist_ok=True)
        check_writable(path)
        name = hashlib.sha256(os.fsencode(path)).hexdigest()
        asking, saved, ask = claims / f"{name}.asking", claims / f"{name}.saved", call._source

        def save(answer: Answer) -> None:
            try:
                if answer.status == "complete" and not saved.exists():  # a failure leaves the old recording
                    frames = [frame for frame in answer.capture.frames if frame[0] != Quota.type]
                    Recording([replace(answer.capture, frames=frames)]).save(path)
                    saved.touch()
            except UsageError as problem:
                self._problems.append(problem)
            finally:
                asking.unlink(missing_ok=True)

        async def ask_once(deliver: Deliver) -> None:
            deadline = time.monotonic() + self.total_timeout  # for a claim whose process has died
            while not _claim(asking) and time.monotonic() < deadline:
                await asyncio.sleep(0.05)
            call.on_close.append(save)
            await (deliver(self._saved(path, None).frames) if saved.exists() else ask(deliver))

        call._source = ask_once


def _claim(marker: Path) -> bool:
    try:
        marker.touch(exist_ok=False)
    except FileExistsError:
        return False
    return True


class _SendsNothing(httpx.Auth):
    def auth_flow(self, request: httpx.Request) -> NoReturn:
        raise UsageError("This test runs from recordings, and sends no request.", "Pass --kaleidr-live.")
