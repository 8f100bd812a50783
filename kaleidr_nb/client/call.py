"""One question on its way to an answer, and the blocking, awaitable and iterator forms of it."""

from __future__ import annotations

import asyncio
import warnings
from collections import deque
from collections.abc import Awaitable, Callable
from contextvars import ContextVar
from datetime import UTC, datetime
from typing import Any, Generic, Self, TypeVar, cast

from ..answers.answer import Answer
from ..answers.reader import Reader
from ..errors import CacheError, KaleidrError, QuotaExceededError, StreamFailedError, StreamTruncatedError
from ..protocol.capture import CLOSED, STOPPED, Capture, Failure, Outcome
from ..protocol.decode import whole_characters
from ..protocol.sse import Frame
from ..protocol.wire import Event
from .loop import Job
from .refusals import quota_in
from .transport import Deliver

A = TypeVar("A", bound=Answer, covariant=True)
E = TypeVar("E", bound=Event, covariant=True)
Source = Callable[[Deliver], Awaitable[None]]

_UNTIMED_GAP_S = 0.03  # the replay pace of a capture that has no times

running_call: ContextVar[Call[Answer]] = ContextVar("running_call")
"""The call whose frames the current task fetches, so that the meter can follow it to its end."""


def new_capture(dialect: str, question: str | None, endpoint: str | None = None) -> Capture:
    now = datetime.now(UTC)
    now = now.replace(microsecond=now.microsecond // 1000 * 1000)  # a GeoPackage holds no finer time
    return Capture(dialect, question and whole_characters(question), endpoint, now)


def _warn_not_cached(error: CacheError) -> None:
    warnings.warn(f"The answer was not cached. {error}", stacklevel=1)


class Call(Generic[A]):
    """Runs a source of frames through a reader. Nothing is sent until it is run."""

    def __init__(
        self, capture: Capture, source: Source, prepare: Callable[[Event], None] | None = None
    ) -> None:
        self.reader = Reader(capture, prepare)
        self._source = source
        self.error: KaleidrError | None = None
        self.on_close: list[Callable[[Answer], None]] = []
        self.save: Callable[[Capture], None] | None = None
        """Puts a complete answer in the cache."""
        self.on_not_saved: Callable[[CacheError], None] = _warn_not_cached
        self._closed_as = CLOSED

    @classmethod
    def refused(cls, question: str | None, error: Exception) -> Call[Answer]:
        """A call that fails without being sent, so that the failure is an answer like any other."""

        async def fail(deliver: Deliver) -> None:
            raise error

        return Call(new_capture("control", question), fail)

    @classmethod
    def replaying(cls, recorded: Capture, speed: float | None = None) -> Call[Answer]:
        """Recorded frames at `speed` times their pace, or at once."""

        async def play(deliver: Deliver) -> None:
            if speed is None:
                await deliver(recorded.frames)
                return
            clock = asyncio.get_running_loop().time
            began = clock()
            for frame, due in zip(recorded.frames, replay_times(recorded), strict=True):
                await asyncio.sleep(began + due / speed - clock())
                await deliver([frame])

        call: Call[Answer] = Call(recorded.emptied(), play)
        call._closed_as = recorded.outcome or CLOSED
        return call

    @property
    def answer(self) -> A:
        return cast(A, self.reader.answer)

    async def source(self, deliver: Deliver) -> None:
        """Fetch the frames, without reading them."""
        running_call.set(self)
        await self._source(deliver)

    async def run(self, on_event: Callable[[Event], Awaitable[None] | None] | None = None) -> None:
        """Read to the end. A failure is kept for `result`, not raised."""
        read = self.reader.read

        async def deliver(frames: list[Frame]) -> None:
            for frame in frames:
                event = read(frame)
                if on_event and (pending := on_event(event)):
                    await pending

        try:
            await self.source(deliver)
        except Exception as error:
            self.conclude(error)
        except BaseException:
            self.close(STOPPED)
            raise
        else:
            self.conclude(None)

    def conclude(self, fault: Exception | None) -> None:
        outcome, error = self._closed_as, _as_ours(fault) if fault else None
        if error and self.answer.status == "streaming":  # a terminal event outranks a later fault
            self.error = error
            failure = Failure(error.message, error.code, error.advice)
            outcome = Outcome("truncated" if isinstance(error, StreamTruncatedError) else "failed", failure)
            if isinstance(error, QuotaExceededError) and (quota := quota_in(error.body or "")):
                self.reader.fold.apply(quota)
        self.close(outcome)

    def close(self, outcome: Outcome) -> None:
        self.reader.close(outcome)
        while self.on_close:
            self.on_close.pop()(self.answer)
        if self.save and self.answer.status == "complete":
            try:
                self.save(self.reader.capture)
            except CacheError as error:  # the answer is paid for: still hand it over
                self.on_not_saved(error)

    def result(self) -> A:
        answer = self.answer
        if answer.error is None:
            return answer
        kind = StreamTruncatedError if answer.status == "truncated" else StreamFailedError
        error = self.error or kind(answer.error.message, answer.error.advice, code=answer.error.code)
        error.answer = answer
        raise error.with_traceback(None)

    def wait(self) -> A:
        Job(self.run()).wait()
        return self.result()

    async def wait_async(self) -> A:
        await Job(self.run()).wait_async()
        return self.result()

    def stream(self) -> Stream[A, Any]:
        return Stream(self)


def _as_ours(fault: Exception) -> KaleidrError:
    """The user's `auth`, say, may raise anything, and that must not take a batch down with it."""
    if isinstance(fault, KaleidrError):
        return fault
    error = KaleidrError(
        f"The call raised {type(fault).__name__}.", "Ask from a cell to see the traceback.", code="exception"
    )
    error.__cause__ = fault
    return error


def replay_times(capture: Capture) -> list[float]:
    return [
        index * _UNTIMED_GAP_S if time is None else time for index, (_, _, time) in enumerate(capture.frames)
    ]


class Stream(Generic[A, E]):
    """Typed events as they come. Leaving the block closes the connection.

    >>> with client.stream("trams near the station") as stream:
    ...     for event in stream:
    ...         print(event.type, len(stream.answer.places))
    """

    def __init__(self, call: Call[A]) -> None:
        self._call = call
        self._job: Job[None] | None = None
        self._inbox = _Inbox()
        self._closed = False

    @property
    def answer(self) -> A:
        """The state after the last event that was handed out."""
        return self._call.answer

    def close(self) -> None:
        if self._job:
            self._job.stop()
        if not self._closed:
            self._closed = True
            self._call.close(STOPPED)

    def __del__(self) -> None:
        if self._job and not self._closed:
            self._job.cancel()
            self._call.close(STOPPED)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        self.close()

    def __iter__(self) -> Self:
        return self

    def __aiter__(self) -> Self:
        return self

    def __next__(self) -> E:
        if not self._inbox.frames and (refill := self._refill()):
            try:
                refill.wait()
            except BaseException:
                self.close()
                raise
        return self._take(StopIteration)

    async def __anext__(self) -> E:
        if not self._inbox.frames and (refill := self._refill()):
            try:
                await refill.wait_async()
            except BaseException:
                self.close()
                raise
        return self._take(StopAsyncIteration)

    def _refill(self) -> Job[None] | None:
        if self._closed:
            return None
        self._job = self._job or Job(self._inbox.fill_from(self._call.source))
        return Job(self._inbox.ready())

    def _take(self, exhausted: type[Exception]) -> E:
        if self._closed:
            raise exhausted
        if self._inbox.frames:
            return cast(E, self._call.reader.read(self._inbox.frames.popleft()))
        self._closed = True
        self._call.conclude(self._inbox.error)
        self._call.result()
        raise exhausted


class _Inbox:
    """Frames that the loop has read and the iterator has not."""

    def __init__(self) -> None:
        self.frames: deque[Frame] = deque()
        self.error: Exception | None = None
        self._finished = False
        self._changed = asyncio.Event()

    async def fill_from(self, source: Source) -> None:
        try:
            await source(self._deliver)
        except Exception as error:
            self.error = error
        finally:
            self._finished = True
            self._changed.set()

    async def _deliver(self, frames: list[Frame]) -> None:
        self.frames.extend(frames)
        self._changed.set()

    async def ready(self) -> None:
        while not self.frames and not self._finished:
            self._changed.clear()
            await self._changed.wait()
