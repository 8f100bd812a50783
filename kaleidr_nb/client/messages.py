"""The `messages` of a control request, kept within the service's limits."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from ..answers.answer import Answer
from ..errors import UsageError
from ..units import counted

MAX_MESSAGES = 400
MAX_MESSAGE_CHARS = 64_000
MAX_TOTAL_CHARS = 200_000  # at six bytes for the worst character, this also keeps under 2 MiB

Message = Mapping[str, str]


def checked_question(question: object) -> str:
    if not isinstance(question, str):
        raise UsageError(f"A question must be text, not {type(question).__name__}.", "Pass a string.")
    if not question.strip():
        raise UsageError("The question is empty.", "Type something to ask.")
    return question


def checked_messages(question: str | Sequence[Message]) -> list[dict[str, str]]:
    given = question if isinstance(question, list | tuple) else [_user(checked_question(question))]
    if not given or not all(_is_message(message) for message in given):
        advice = 'Pass a string, or a list such as [{"role": "user", "content": "…"}].'
        raise UsageError("The messages are not a list of roles with text.", advice)
    sizes = [len(message["content"]) for message in given]
    for amount, limit, what, code in (
        (max(sizes), MAX_MESSAGE_CHARS, "A message has {} characters", "message_too_long"),
        (len(sizes), MAX_MESSAGES, "The conversation has {} messages", "too_many_messages"),
        (sum(sizes), MAX_TOTAL_CHARS, "The conversation has {} characters", "conversation_too_long"),
    ):
        if amount > limit:
            message = f"{what.format(f'{amount:,}')}, over the limit of {limit:,}."
            raise UsageError(message, "Shorten it. Nothing was sent.", code=code)
    return [dict(message) for message in given]


def with_extra(body: Mapping[str, Any], extra_body: object) -> dict[str, Any]:
    """The request's own fields, and then the caller's, which may not replace them."""
    extra = {} if extra_body is None else extra_body
    if not isinstance(extra, Mapping) or not all(isinstance(name, str) for name in extra):
        raise UsageError("extra_body is not a dict of named fields.", 'Pass one such as {"locale": "fi"}.')
    if taken := [name for name in extra if name in body]:
        raise UsageError(f"extra_body would replace the request's own {taken[0]}.", "Leave that field out.")
    return {**body, **extra}


def with_history(question: str, earlier: Sequence[Answer]) -> tuple[list[Message], list[str]]:
    """The newest whole turns that fit before the question, and what the user must be told."""
    turns = [(answer.question, reply) for answer in earlier if (reply := answer.text or answer.prompt)]
    backwards: list[Message] = [_user(checked_question(question))]
    room, clipped = MAX_TOTAL_CHARS - len(question), 0
    for asked, reply in reversed(turns):
        room -= len(asked or "") + min(len(reply), MAX_MESSAGE_CHARS)
        if room < 0 or len(backwards) + 2 > MAX_MESSAGES:
            break
        clipped += len(reply) > MAX_MESSAGE_CHARS
        backwards += [{"role": "assistant", "content": reply[:MAX_MESSAGE_CHARS]}, _user(asked or "")]

    notices = []
    if left_out := len(turns) - len(backwards) // 2:
        notices.append(
            f"History left out to fit the service's limits: the oldest {counted(left_out, 'turn')}."
        )
    if clipped:
        notices.append(
            f"History clipped to {MAX_MESSAGE_CHARS:,} characters: {counted(clipped, 'long answer')}."
        )
    return backwards[::-1], notices


def _user(content: str) -> Message:
    return {"role": "user", "content": content}


def _is_message(message: object) -> bool:
    return isinstance(message, Mapping) and all(
        isinstance(message.get(key), str) for key in ("role", "content")
    )
