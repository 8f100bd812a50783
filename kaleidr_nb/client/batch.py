"""Many questions at once, each billed at most once.

Saved answers are looked up first, on the caller's thread. The other questions are asked on the loop, each
distinct one once, until they are done or something halts the run.
"""

from __future__ import annotations

import asyncio
import sys
import warnings
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from queue import SimpleQueue
from typing import Any

from tqdm.auto import tqdm

from .. import errors
from ..answers.answer import Answer
from ..answers.batch import Batch
from ..answers.digest import NOT_ASKED, status_counts
from ..answers.labels import for_row
from ..answers.reader import answer_of
from ..protocol.capture import Capture, Failure, Outcome
from ..units import counted
from .call import Call, new_capture
from .loop import Errands, Job, loop
from .meter import Meter
from .questions import RowQuestion

MAX_CONCURRENCY = 64
MAX_WAIT_S = 60.0
MAX_TRIES = 6  # refusals of one question while no other got through
_FIRST_WAIT_S = 0.5
_MOST_TURNED_AWAY = 3  # questions in a row; after that the limit will not lift, or the server is down
_TURNED_AWAY = (errors.RateLimitError, errors.ConnectionFailedError)
_FATAL = (
    errors.QuotaExceededError,
    errors.AuthenticationError,
    errors.ScopeError,
    errors.ConfigurationError,
    errors.BudgetSpentError,
)
_AMBER = "#d9822b"


class _ProgressBar(tqdm):  # type: ignore[type-arg]
    monitor_interval = 0  # tqdm's monitor is a thread that would outlive the batch
    incomplete = 0

    def count(self, answer: Answer, rows: int) -> None:
        if answer.status != "complete":
            self.incomplete += rows
            self.colour = _AMBER
            self.set_postfix_str(f"{self.incomplete:,} not complete", refresh=False)
        self.update(rows)


@dataclass(frozen=True)
class Asker:
    """What a batch needs of its client."""

    cached: Callable[[Any], Capture | None]
    """Checks a question, and gives its answer from the cache if it may."""
    call: Callable[[Any], Call[Answer]]
    check_ready: Callable[[], None]
    """Raises if nothing can be asked, or kept once it is paid for."""
    meter: Meter
    left_over: dict[str, Capture]
    """The complete answers of batches that did not finish, by question, for their reruns."""
    refresh: bool


class BatchRun:
    def __init__(self, rows: Sequence[RowQuestion], asker: Asker, concurrency: int) -> None:
        if concurrency not in range(1, MAX_CONCURRENCY + 1):
            raise errors.UsageError(f"concurrency is {concurrency!r}.", f"Pass 1 to {MAX_CONCURRENCY}.")
        self._rows = [(row, _key(question)) for row, question in rows]
        self._questions = {key: question for (_, key), (_, question) in zip(self._rows, rows, strict=True)}
        self._asker = asker
        self._concurrency = int(concurrency)
        self._answers: dict[str, Answer] = {}
        self._admitted = 0
        self._turned_away = 0
        self._resume_at = 0.0
        self._error: errors.KaleidrError | None = None
        self._halted = asyncio.Event()

    def ask(self, progress: bool, keep: Callable[[Batch], None]) -> Batch:
        """Run the batch. Once anything may have been billed, `keep` gets it however the run ends."""
        twins = Counter(key for _, key in self._rows)
        with _ProgressBar(total=len(self._rows), unit="question", disable=not progress) as bar:

            def tick(key: str) -> None:
                bar.count(self._answers[key], twins[key])

            missing = self._look_up(tick)
            try:
                if missing:
                    self._wait(missing, tick, bar)
            except BaseException:
                keep(batch := self._batch(is_finished=False))
                bar.set_description("Interrupted")
                bar.close()
                print(_interruption(batch), file=sys.stderr)
                raise
        keep(batch := self._batch(is_finished=self._error is None))
        if self._error or any(answer.status != "complete" for answer in batch):
            warnings.warn(self._warning(batch), stacklevel=4)
        return batch

    def _look_up(self, tick: Callable[[str], None]) -> list[str]:
        """Settle each question that needs no request, and give those that are to be asked."""
        missing = []
        for key, question in self._questions.items():
            if answer := self._without_asking(key, question):
                self._answers[key] = answer
                tick(key)
            else:
                missing.append(key)
        try:
            if missing:
                self._asker.check_ready()
        except errors.KaleidrError as error:
            has_saved = any(answer.cached for answer in self._answers.values())
            if isinstance(error, errors.ConfigurationError) and not has_saved:
                raise
            self._error = error
            return []
        return missing

    def _without_asking(self, key: str, question: object) -> Answer | None:
        try:
            if isinstance(question, errors.UsageError):
                raise question
            saved = self._asker.cached(question)
            saved = None if self._asker.refresh else saved or self._asker.left_over.get(key)
        except (errors.UsageError, errors.RecordingError) as error:
            return _unsent(question, Outcome("failed", Failure(error.message, error.code, error.advice)))
        if saved is None:
            return None
        answer = answer_of(replace(saved, origin="cache"))
        self._asker.meter.count(answer)
        return answer

    def _wait(self, missing: list[str], tick: Callable[[str], None], bar: _ProgressBar) -> None:
        errands: Errands = SimpleQueue()
        job = Job(self._run(missing, lambda key: errands.put(partial(tick, key))))
        try:
            try:
                job.wait(errands, cancel=False)
            except KeyboardInterrupt:  # the open streams are billed either way, so let them finish
                loop().call_soon_threadsafe(self._halt)
                bar.set_description("Finishing the open streams; interrupt again to cut them")
                job.wait(errands, cancel=False)
                raise
        finally:
            job.stop()

    async def _run(self, missing: list[str], tick: Callable[[str], None]) -> None:
        waiting = iter(missing)

        async def work() -> None:
            for key in waiting:
                if self._halted.is_set():
                    return
                await self._ask(key)
                if key in self._answers:
                    tick(key)

        async with asyncio.TaskGroup() as workers:
            for _ in range(self._concurrency):
                workers.create_task(work())

    async def _ask(self, key: str) -> None:
        """Ask, and ask again only after a rate limit, since only then is it sure that nothing began."""
        clock = asyncio.get_running_loop().time
        tries, admitted = 0, self._admitted
        while True:
            while not self._halted.is_set() and (pause := self._resume_at - clock()) > 0:
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._halted.wait(), pause)
            if self._halted.is_set():
                return
            error = await self._send(key)
            tries, admitted = tries + 1 if admitted == self._admitted else 1, self._admitted
            if not isinstance(error, errors.RateLimitError) or tries == MAX_TRIES:
                break
            wait = max(_FIRST_WAIT_S * 2 ** (tries - 1), error.retry_after or 0)
            self._resume_at = max(self._resume_at, clock() + min(wait, MAX_WAIT_S))
        if isinstance(error, _TURNED_AWAY):
            self._turned_away += 1
        else:
            self._admitted, self._turned_away = self._admitted + 1, 0
        if isinstance(error, _FATAL) or self._turned_away >= _MOST_TURNED_AWAY:
            self._halt(error)

    async def _send(self, key: str) -> errors.KaleidrError | None:
        call = self._asker.call(self._questions[key])
        call.on_not_saved = self._halt
        try:
            await call.run()
        finally:
            if not isinstance(call.error, errors.BudgetSpentError):  # then it was not asked at all
                if refused := self._answers.get(key):
                    call.answer.capture.requests += refused.capture.requests
                self._answers[key] = call.answer
        return call.error

    def _halt(self, error: errors.KaleidrError | None = None) -> None:
        """Start no further request. Open streams are paid for, so they go on."""
        self._error = self._error or error
        self._halted.set()

    def _batch(self, is_finished: bool) -> Batch:
        reason = self._error.message if self._error else "The batch was interrupted."
        not_asked = Outcome("stopped", Failure(f"Not asked. {reason}", NOT_ASKED))
        answers = {
            key: self._answers.get(key) or _unsent(question, not_asked)
            for key, question in self._questions.items()
        }
        for key, answer in answers.items():
            if is_finished:
                self._asker.left_over.pop(key, None)
            elif answer.status == "complete":
                self._asker.left_over[key] = answer.capture
        return Batch((for_row(answers[key], row) for row, key in self._rows), self._error)

    def _warning(self, batch: Batch) -> str:
        if self._error:
            return f"The batch stopped early: {status_counts(batch)}. {self._error}"
        first = next((f" The first error: {answer.error.message}" for answer in batch if answer.error), "")
        return (
            f"{sum(answer.status != 'complete' for answer in batch):,} of {counted(len(batch), 'question')} "
            f'got no whole answer: {status_counts(batch)}.{first} See to_dataframe("answers") for each.'
        )


def _interruption(batch: Batch) -> str:
    return (
        f"Interrupted: {status_counts(batch)}. They are kept in client.last_batch, "
        "and this client's rerun will reuse the complete ones."
    )


def _key(question: object) -> str:
    """The same for rows that ask the same."""
    return repr(str(question) if isinstance(question, str) else question)


def _unsent(question: object, outcome: Outcome) -> Answer:
    capture = new_capture("control", question if isinstance(question, str) else None)
    capture.outcome = outcome
    return answer_of(capture)
