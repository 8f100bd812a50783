"""Many questions at once, each billed at most once."""

from __future__ import annotations

import asyncio
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from contextlib import nullcontext, suppress
from queue import SimpleQueue

from tqdm.auto import tqdm

from .. import errors
from ..answers.answer import Answer
from ..answers.batch import Batch
from ..answers.reader import answer_of
from ..protocol.capture import Failure, Outcome
from .call import Call, new_capture
from .loop import Errands, Job

MAX_CONCURRENCY = 64
MAX_QUESTIONS = 100_000
MAX_WAIT_S = 60.0
MAX_TRIES = 6  # refusals of one question while no other got through
_FIRST_WAIT_S = 0.5
_MOST_GIVEN_UP = 3  # in a row; after that the limit is not going to lift
_FATAL = (errors.QuotaExceededError, errors.AuthenticationError, errors.ScopeError)


class _ProgressBar(tqdm):  # type: ignore[type-arg]
    monitor_interval = 0  # tqdm's monitor is a thread that would outlive the batch


class BatchRun:
    def __init__(
        self,
        questions: Iterable[str],
        call_for: Callable[[str], Call[Answer]],
        concurrency: int,
        cached: bool,
    ) -> None:
        self._questions = _listed(questions)
        if concurrency not in range(1, MAX_CONCURRENCY + 1):
            raise errors.UsageError(f"concurrency is {concurrency!r}.", f"Pass 1 to {MAX_CONCURRENCY}.")
        self._call_for = call_for
        self._concurrency = int(concurrency)
        # With a cache, a repeated question waits for its twin's answer and is not billed.
        self._twins: dict[str, asyncio.Lock] | None = defaultdict(asyncio.Lock) if cached else None
        self._calls: dict[int, Call[Answer]] = {}
        self._admitted = 0
        self._given_up = 0
        self._resume_at = 0.0
        self._error: errors.KaleidrError | None = None
        self._halted = asyncio.Event()

    def wait(self, progress: bool) -> None:
        errands: Errands = SimpleQueue()
        with _ProgressBar(total=len(self._questions), unit="question", disable=not progress) as bar:
            Job(self._run(lambda: errands.put(bar.update))).wait(errands)  # type: ignore[arg-type]
        if self._error:
            warnings.warn(f"The batch stopped early. {self._error}", stacklevel=3)

    def batch(self) -> Batch:
        answers = [
            self._calls[index].answer if index in self._calls else self._not_asked(question)
            for index, question in enumerate(self._questions)
        ]
        return Batch(answers, self._error)

    def _not_asked(self, question: object) -> Answer:
        capture = new_capture("control", _label(question))
        reason = self._error.message if self._error else "The batch was interrupted."
        capture.outcome = Outcome("stopped", Failure(f"Not asked. {reason}", "not_asked"))
        return answer_of(capture)

    async def _run(self, tick: Callable[[], None]) -> None:
        waiting = iter(range(len(self._questions)))

        async def work() -> None:
            for index in waiting:
                if self._error:
                    return
                async with (
                    nullcontext() if self._twins is None else self._twins[repr(self._questions[index])]
                ):
                    await self._ask(index)
                tick()
                await asyncio.sleep(0)  # cached answers never wait, and an interrupt must get in

        async with asyncio.TaskGroup() as workers:
            for _ in range(self._concurrency):
                workers.create_task(work())

    async def _ask(self, index: int) -> None:
        clock = asyncio.get_running_loop().time
        tries, admitted = 0, self._admitted
        while tries < MAX_TRIES:
            while not self._error and (pause := self._resume_at - clock()) > 0:
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._halted.wait(), pause)
            if self._error:
                return
            call = self._calls[index] = self._prepared(self._questions[index])
            await call.run()
            if not isinstance(call.error, errors.RateLimitError):  # only then is it sure that nothing began
                self._admitted, self._given_up = self._admitted + 1, 0
                if isinstance(call.error, _FATAL):
                    self._halt(call.error)
                return
            tries, admitted = tries + 1 if admitted == self._admitted else 1, self._admitted
            wait = (
                _FIRST_WAIT_S * 2 ** (tries - 1) if call.error.retry_after is None else call.error.retry_after
            )
            if tries < MAX_TRIES:
                self._resume_at = max(self._resume_at, clock() + min(wait, MAX_WAIT_S))
        self._given_up += 1
        if self._given_up >= _MOST_GIVEN_UP:
            self._halt(self._calls[index].error)

    def _prepared(self, question: str) -> Call[Answer]:
        try:
            return self._call_for(question)
        except errors.KaleidrError as error:
            return Call.refused(_label(question), error)

    def _halt(self, error: errors.KaleidrError | None) -> None:
        self._error = self._error or error
        self._halted.set()


def _label(question: object) -> str | None:
    return question if isinstance(question, str) else None


def _listed(questions: Iterable[str]) -> list[str]:
    # Each of these would iterate, but over letters or labels, and every one would be billed.
    is_misread = isinstance(questions, str | bytes | Mapping) or hasattr(type(questions), "columns")
    if is_misread or not isinstance(questions, Iterable):
        advice = "Pass a list of questions, or one column of a table."
        raise errors.UsageError(f"ask_many cannot take a {type(questions).__name__}.", advice)
    listed = [question for question, _ in zip(questions, range(MAX_QUESTIONS + 1), strict=False)]
    if len(listed) > MAX_QUESTIONS:
        raise errors.UsageError(f"A batch takes at most {MAX_QUESTIONS:,} questions.", "Split it.")
    return listed
