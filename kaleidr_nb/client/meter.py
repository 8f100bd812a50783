"""What a client has spent, and the budget that caps it."""

from __future__ import annotations

import threading
from dataclasses import dataclass
from functools import partial
from numbers import Real
from typing import Any

from ..answers.answer import Answer
from ..answers.usage import Usage
from ..errors import BudgetSpentError, UsageError
from ..protocol.capture import Capture
from ..units import counted
from .call import Call, running_call
from .transport import Deliver, Transport

_BYTES_PER_TOKEN = 4  # the usual rule of thumb for English


class Meter:
    """Adds up a client's calls as they end, from any thread."""

    def __init__(self) -> None:
        self._budget: float | None = None
        self._ended = Usage()
        self._counted_streams = 0
        self._estimated = 0
        self._open: dict[int, Capture] = {}
        self._lock = threading.Lock()

    @property
    def budget(self) -> float | None:
        return self._budget

    @budget.setter
    def budget(self, tokens: float | None) -> None:
        if tokens is not None and (
            isinstance(tokens, bool) or not isinstance(tokens, Real) or not tokens >= 0
        ):
            raise UsageError(f"budget is {tokens!r}.", "Pass a number of tokens, 0 or more, or None.")
        self._budget = tokens

    @property
    def usage(self) -> Usage:
        with self._lock:
            return self._ended + Usage(requests=sum(capture.requests for capture in self._open.values()))

    def check(self) -> None:
        """Raise if the budget allows no further request."""
        budget, usage = self._budget, self._ended
        if budget is None or usage.tokens + self._estimated < budget:
            return
        message = f"The budget of {counted(budget, 'token')} is spent: {usage.tokens:,} used"
        if usage.unmetered:
            streams = counted(usage.unmetered, "stream")
            message += f", and about {self._estimated:,} for {streams} billed with no count"
        raise BudgetSpentError(
            f"{message}." if budget else "The budget is 0, and this answer is not saved.",
            "Raise client.budget to ask more. Nothing was sent.",
            code="budget_spent",
        )

    def admit(self, call: Call[Answer], request_bytes: int) -> None:
        """Let a call send its request, if the budget allows, and count it when it ends."""
        self.check()
        with self._lock:
            self._open[id(call.reader.capture)] = call.reader.capture
        call.on_close.append(partial(self.count, request_bytes=request_bytes))

    def count(self, answer: Answer, request_bytes: int = 0) -> None:
        """Add an answer that has ended, or a saved one that was reused."""
        cost = Usage.of([answer])
        with self._lock:
            self._open.pop(id(answer.capture), None)
            self._ended += cost
            self._counted_streams += bool(cost.tokens)
            if cost.unmetered:  # the service bills at least what was sent, and does not say how much
                average = self._ended.tokens // max(self._counted_streams, 1)
                self._estimated += max(average, request_bytes // _BYTES_PER_TOKEN)

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy starts from what has been spent, with a lock of its own and no open calls."""
        return Meter, (), {name: kept for name, kept in vars(self).items() if name not in ("_lock", "_open")}


@dataclass(frozen=True)
class MeteredTransport(Transport):
    """The one gate through which every client's calls start, so that none escapes the count."""

    meter: Meter

    async def stream(self, path: str, content: bytes, capture: Capture, deliver: Deliver) -> None:
        self.meter.admit(running_call.get(), len(content))
        await super().stream(path, content, capture, deliver)
