"""A recording as the sandbox's scripts: its frames at their pace, and a plain word where it has none."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from ..answers.answer import Answer
from ..answers.loading import Recorded, turns_in
from ..answers.privacy import public_answer
from ..answers.scene import framing_of
from ..client.call import replay_times
from ..errors import RecordingError
from ..protocol.camera import View, view_of
from ..protocol.events import Quota
from .repertoire import Offer, Repertoire, Take
from .script import Cue, Payload, named, reply

_LONGEST_SILENCE_S = 1.5  # long enough to read "Thinking…", and too short to look like a fault
_SAME_LATITUDE = 1e-4  # about ten metres
_SMALL_MAP_PX = (400, 300)
_NO_MORE = "The recording has nothing more about this place."


class Rehearsal:
    """What a recording can answer. It raises `RecordingError` if that is nothing."""

    def __init__(self, source: Recorded) -> None:
        turns = [replace(turn, answer=public_answer(turn.answer)) for turn in turns_in(source)]
        self.answers = [turn.answer for turn in turns if turn.answer.status == "complete"]
        if not self.answers:
            raise RecordingError("The recording has no complete answer to play.", "Record it again.")
        self.kaleidr, self.mapaprop = (
            Repertoire([turn for turn in turns if turn.answer.capture.dialect == dialect])
            for dialect in ("control", "mapaprop")
        )
        self.summaries = [turn for turn in turns if turn.is_summary and turn.answer.status == "complete"]
        self.is_sample = any(answer.capture.sample for answer in self.answers)
        self._conversations: dict[str, list[Take]] = {}

    @property
    def badge(self) -> str:
        """As in "recorded 2 Jan 2027". The day is the newest answer's, in this computer's time zone."""
        times = [time.astimezone() for answer in self.answers if (time := answer.capture.started_at)]
        day = f" {max(times).day} {max(times):%b %Y}" if times else ""
        return f"recorded{day}" + " · sample data" * self.is_sample

    @property
    def opening_view(self) -> View | None:
        """A step back from the first answer that draws anything, so that its pins are seen to come."""
        framing = next(filter(None, (framing_of([answer]) for answer in self.answers)), None)
        return framing and view_of(framing, *_SMALL_MAP_PX)

    def control(self, messages: list[dict[str, str]]) -> Answer | list[Cue]:
        """The recorded answer to a request for Kaleidr's chat, or a script that lists the questions."""
        *earlier, last = messages
        history = self.kaleidr.played([one["content"] for one in earlier if one["role"] == "user"])
        found = self.kaleidr.find(last["content"], history, {})
        if isinstance(found, Take):
            return found.answer
        options = [{"label": question, "send_text": question} for question in found.questions]
        offer = {"schema_version": 1, "kind": "recorded", "question": found.prompt, "allow_free_text": True}
        opening = reply("", before=[named("prompt_options", **offer, options=options)])[:-1]
        counts = {"response_time": 0, "total_tokens": 0}
        return [
            *opening,
            named("end", full_text="", places=[], actions=[], question_type="recorded", **counts),
        ]

    def more(self, dialect: str, body: Payload) -> Answer | list[Cue]:
        """The recorded summary or overview of a place, or a script that says that there is none."""
        question, lat = f"More about {body.get('name') or body.get('ref')}", body.get("lat")
        for turn in reversed(self.summaries):
            recorded = turn.fields.get("lat")  # two branches of a chain share a name
            is_known = isinstance(lat, int | float) and isinstance(recorded, int | float)
            if (turn.answer.capture.dialect, turn.answer.question) == (dialect, question) and not (
                is_known and abs(lat - recorded) > _SAME_LATITUDE  # type: ignore[operator]
            ):
                return turn.answer
        return [named("start"), ("", {"text": _NO_MORE}), named("end", full_text=_NO_MORE, total_tokens=0)]

    def property_chat(self, body: Payload) -> Answer | list[Cue]:
        """As `control`, for Mapaprop. Its requests carry no history, so that is kept here by their id."""
        asked_in = body.get("questionId")
        history = self._conversations.get(str(asked_in), []) if asked_in else []
        found = self.mapaprop.find(body["message"], history, body)
        if isinstance(found, Offer):
            payload = {"response": found.prompt, "buttons": [{"label": one} for one in found.questions]}
            done = {"type": "done", "questionId": asked_in or 0, "inputTokens": 0, "outputTokens": 0}
            return [("", {"type": "search-result", "payload": {**payload, "success": True}}), ("", done)]
        goes_on_in = getattr(found.answer, "question_id", None) or asked_in
        self._conversations[str(goes_on_in)] = [*(take for take in history if take is not found), found]
        return found.answer


def cues_of(answer: Answer, speed: float | None) -> Iterator[Cue]:
    """Its frames as they came, but for the quota, which would pass for today's."""
    capture, last = answer.capture, 0.0
    for (name, data, _), time in zip(capture.frames, replay_times(capture), strict=True):
        if name == Quota.type:
            continue
        if speed and time > last:
            yield min(time - last, _LONGEST_SILENCE_S) / speed
            last = time
        lines = [f"event: {name}"] * bool(name) + [f"data: {line}" for line in re.split("\r\n?|\n", data)]
        yield "\n".join([*lines, "\n"]).encode(errors="replace")


def plain_reply(found: Answer | list[Any]) -> Payload:
    """What Mapaprop's endpoint that does not stream would say for a result of `property_chat`."""
    if isinstance(found, list):
        return dict(found[0][1]["payload"])
    search = getattr(found, "search", None)
    fields = search.model_dump(mode="json", by_alias=True, exclude_none=True) if search else {}
    return {**fields, "response": found.raw_text, "success": True}
