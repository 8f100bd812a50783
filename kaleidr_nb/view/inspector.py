"""The inspector: a recording's map and transcript at any event, with what that event did."""

from __future__ import annotations

import asyncio
from bisect import bisect_left, bisect_right
from dataclasses import replace
from itertools import accumulate
from typing import Any

import anywidget
import traitlets

from ..answers.answer import Answer
from ..answers.loading import Recorded, as_recording
from ..answers.turn import Snapshot, Turn, turns_of
from ..arguments import positive
from ..client.base import BaseClient
from ..client.call import replay_times
from ..client.loop import Job
from ..client.pacing import PAINT_INTERVAL_S
from ..render.events import detail_html, event_marks, event_rows, timing_text
from ..render.sheet import Group
from ..render.transcript import entries_of
from ..trace.checker import report_on
from ..trace.timeline import Timeline
from .basemap import DEFAULT
from .panel import static
from .stage import Stage


class _Scrubber(anywidget.AnyWidget):
    _esm = static("inspector.js")
    _css = static("inspector.css")

    rows: Any = traitlets.List().tag(sync=True)
    findings: Any = traitlets.List().tag(sync=True)
    verdict = traitlets.Unicode().tag(sync=True)
    cursor = traitlets.Dict().tag(sync=True)


class Inspector(Stage):
    """Step through a recording, an answer or a file. Weather tiles are fetched only with `client`.

    >>> inspector = Inspector("capture.sse")
    >>> inspector.seek(12)
    """

    def __init__(
        self,
        recording: Recorded,
        *,
        client: BaseClient | None = None,
        basemap: Any = DEFAULT,
        height: int | str = 400,
    ) -> None:
        self.recording = as_recording(recording)
        self._timelines = [Timeline(capture) for capture in self.recording.captures]
        self._starts = [0, *accumulate(map(len, self._timelines))]
        self.report = report_on(self._timelines)
        self._client = client
        self._shown: list[Turn] = []
        self._player: Job[None] | None = None
        self._position = self._seeks = 0
        super().__init__(basemap=basemap, height=height)
        findings = [
            [self._starts[f.turn] + f.index, f.severity, f.code, f.message] for f in self.report.findings
        ]
        rows = [row for turn, timeline in enumerate(self._timelines) for row in event_rows(timeline, turn)]
        self._scrubber = _Scrubber(rows=rows, findings=findings, verdict=self.report.summary)
        self._scrubber.on_msg(self._on_browser_message)
        self.children += (self._scrubber,)
        self.seek(self.length)

    @property
    def length(self) -> int:
        """How many events there are, over all streams."""
        return self._starts[-1]

    @property
    def position(self) -> int:
        """How many events have been applied. The last of them is the selected one."""
        return self._position

    @property
    def answer(self) -> Answer:
        """The state on show."""
        return self._shown[-1].answer

    def seek(self, position: int) -> None:
        """Show the state after the first `position` events."""
        self._paint(lambda: self._go(position))

    def step(self, events: int = 1) -> None:
        self.seek(self._position + events)

    def play(self, speed: float = 1) -> None:
        """Play on in the background, from the start if it is at the end."""
        speed = positive("speed", speed)
        self._paint(lambda: self._go(self._position if self._position < self.length else 0, speed))

    def pause(self) -> None:
        self._paint(self._halt)

    def _go(self, position: int, speed: float | None = None) -> None:
        self._halt()
        self._controller.take_camera_back()
        self._position = max(0, min(int(position), self.length))
        self._player = Job(self._play(speed)) if speed else None

    def close(self) -> None:
        if self.comm is not None:
            self._halt()
            super().close()
            self._scrubber.layout.close()
            self._scrubber.close()

    def _halt(self) -> None:
        if self._player:
            self._player.cancel()
        self._player = None

    async def _play(self, speed: float) -> None:
        times: list[float] = []
        for timeline in self._timelines:
            offset = times[-1] if times else 0
            times += [offset + time for time in replay_times(timeline.capture)]
        clock = asyncio.get_running_loop().time
        began = clock() - (times[self._position - 1] if self._position else 0) / speed
        await asyncio.sleep(PAINT_INTERVAL_S)
        me = self._player

        def advance() -> None:
            if self._player is me:
                self._position = max(bisect_right(times, (clock() - began) * speed), self._position)
                self._player = me if self._position < self.length else None

        while self._player is me:
            self._paint(advance)
            await asyncio.sleep(PAINT_INTERVAL_S)

    def _draw(self) -> None:
        position = self._position
        last = len(self._timelines) - 1
        turn = last if position == self.length else max(bisect_left(self._starts, position) - 1, 0)
        timeline, count = self._timelines[turn], position - self._starts[turn]
        answers = [*(earlier.answer for earlier in self._timelines[:turn]), timeline.after(count)]
        self._shown = turns_of(answers, self.recording.batch)
        sheet = self._controller.sheet_for(self._shown)
        notes = Group(event_marks(timeline, count - 1) if count else [])
        self._controller.draw(replace(sheet, groups={**sheet.groups, "Notes": notes}), self._client)
        controls = {"title": "Inspector", "badge": "sample data" if timeline.capture.sample else ""}
        self._panel.show(entries_of(Snapshot(self._shown)), controls)
        self._scrubber.cursor = {
            "position": position,
            "playing": self._player is not None,
            "seeks": self._seeks,
            "timing": timing_text(timeline),
            "detail": str(detail_html(timeline, count - 1)) if count else "",
        }

    def _answers_on_show(self) -> list[Answer]:
        return [turn.answer for turn in self._shown]

    def _on_click(self, act: str, turn_id: str, value: Any) -> None:
        if act == "seek":
            self._seeks += 1  # the browser waits for this to change before it sends the next
            self.seek(value)
        elif act == "play":
            self.play(value)
        elif act == "pause":
            self.pause()
