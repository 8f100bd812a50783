"""The user's event callbacks."""

from __future__ import annotations

import asyncio
import inspect
import traceback
from collections.abc import Callable

from ..client.conversation import Turn
from ..protocol.wire import Event

Callback = Callable[[Event], object]


async def call_back(callbacks: list[Callback], event: Event, turn: Turn) -> None:
    """A callback's exception is shown under the answer and printed, once, and the stream goes on."""
    for callback in callbacks.copy():
        try:
            if inspect.isawaitable(result := callback(event)):
                await result
        except (Exception, SystemExit) as fault:  # SystemExit would end the loop for every widget
            name = getattr(callback, "__name__", type(callback).__name__)
            lead = f"The callback {name} raised {type(fault).__name__}"
            if not any(note.startswith(lead) for note in turn.notes):
                turn.notes.append(f"{lead}: {fault}")
                traceback.print_exception(fault)
    await asyncio.sleep(0)  # lets a paint or a Stop in between two events
