"""The inspector: a recording's map and transcript at any event, with what that event did."""

from __future__ import annotations

import asyncio
import os
from bisect import bisect_right
from dataclasses import replace
from functools import partial
from typing import Any

import anywidget
import traitlets
from markupsafe import Markup

from ..answers.answer import Answer
from ..answers.loading import Recorded, as_recording
from ..answers.turn import Snapshot, Turn
from ..arguments import positive
from ..client.base import BaseClient
from ..client.call import replay_times
from ..client.loop import Job
from ..client.pacing import PAINT_INTERVAL_S
from ..client.pictures import image_of
from ..errors import UsageError
from ..render.events import detail_html, event_marks, event_rows, events_holding, stream_rows, timing_text
from ..render.findings import POINTERS, pointing_at, report_html
from ..render.image import MapImage
from ..render.sheet import Group
from ..render.transcript import entries_of
from ..trace.checker import Finding
from ..trace.reel import Moment, Reel
from .basemap import DEFAULT
from .panel import static
from .pictured import Pictured


class _Scrubber(anywidget.AnyWidget):
    _esm = static("inspector.js")
    _css = static("inspector.css")

    rows: Any = traitlets.List().tag(sync=True)
    streams: Any = traitlets.List().tag(sync=True)
    findings: Any = traitlets.List().tag(sync=True)
    verdict = traitlets.Unicode().tag(sync=True)
    cursor = traitlets.Dict().tag(sync=True)
    matches = traitlets.Dict().tag(sync=True)


class Inspector(Pictured):
    """Step through a recording, an answer, a batch or a file, beside what `check` finds in it.

    Weather tiles are fetched only with `client`. It raises `RecordingError` if a file cannot be read.

    >>> inspector = Inspector("suite.jsonl")
    >>> inspector.select("Cafés near the Ateneum")
    >>> inspector.point_at(inspector.report.findings[0])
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
        """What is being inspected."""
        self._reel = reel = Reel(self.recording)
        self.report = reel.report
        """What `check` finds in it."""
        self._listed = self.report.worst_first
        self._client = client
        self._moment = reel.moment_at(reel.length)
        self._shown: list[Turn] = []
        self._pointed_at: Finding | None = None
        self._whole_payload_at: Moment | None = None
        self._player: Job[None] | None = None
        self._speed = 0.0
        self._seeks = 0
        super().__init__(basemap=basemap, height=height)
        fields = ("turn", "index", "severity", "code", "reason")
        self._scrubber = _Scrubber(
            rows=[row for turn, timeline in enumerate(reel.timelines) for row in event_rows(timeline, turn)],
            streams=stream_rows(reel),
            findings=[{field: getattr(finding, field) for field in fields} for finding in self._listed],
            verdict=self.report.summary,
        )
        self._scrubber.on_msg(self._on_browser_message)
        self.children += (self._scrubber,)
        self._paint()

    @property
    def length(self) -> int:
        """How many events there are, over all streams."""
        return self._reel.length

    @property
    def position(self) -> int:
        """How many events have been applied, over all streams. The last of them is the selected one."""
        return self._reel.position_of(self._moment)

    @property
    def questions(self) -> list[str | None]:
        """Each stream's question, or None where the recording does not say."""
        return [timeline.capture.question for timeline in self._reel.timelines]

    @property
    def answer(self) -> Answer:
        """The state on show."""
        return self._shown[-1].answer

    def seek(self, position: int) -> None:
        """Show the state after the first `position` events, counted over all streams."""
        moment = self._reel.moment_at(position)
        self._paint(lambda: self._go(moment))

    def step(self, events: int = 1) -> None:
        """Go on by this many events, or back if it is negative."""
        self.seek(self.position + events)

    def select(self, question: str | int) -> None:
        """Show the end of one stream: by its question, by words that only it holds, or by its number from 0.

        It raises `UsageError` if no stream matches, or several do.
        """
        turn = self._reel.turn_of(question)
        self._paint(lambda: self._go(Moment(turn, len(self._reel.timelines[turn]))))

    def point_at(self, finding: Finding) -> None:
        """Go to a finding's event, and frame its fault with a pointer, as a click on it does.

        It raises `UsageError` if the finding is not one of this recording's.
        """
        if finding not in self._listed:
            raise UsageError("That is not a finding of this recording.", "Pass one of report.findings.")
        own = self._listed[self._listed.index(finding)]
        self._paint(lambda: self._go(self._reel.moment_of(own), finding=own))

    def play(self, speed: float = 1) -> None:
        """Play on in the background at `speed` times the recorded pace. At the end, it starts again."""
        speed = positive("speed", speed)
        self._paint(lambda: self._go(self._moment if self.position < self.length else Moment(0, 0), speed))

    def pause(self) -> None:
        """Stop playing, and stay at this event."""
        self._paint(self._halt)

    def _go(self, moment: Moment, speed: float = 0, finding: Finding | None = None) -> None:
        self._halt()
        self._controller.take_camera_back()
        self._moment, self._speed, self._pointed_at = moment, speed, finding
        self._player = Job(self._play(moment, speed)) if speed else None

    def _halt(self) -> None:
        if self._player:
            self._player.cancel()
        self._player, self._speed = None, 0

    def _close_widgets(self) -> None:
        self._halt()
        super()._close_widgets()
        self._scrubber.layout.close()
        self._scrubber.close()

    async def _play(self, start: Moment, speed: float) -> None:
        clock = asyncio.get_running_loop().time
        began = clock()
        await asyncio.sleep(PAINT_INTERVAL_S)
        me, count = self._player, start.events

        def advance(moment: Moment) -> None:
            if self._player is me:
                self._moment = moment
                if moment == self._reel.moment_at(self.length):
                    self._player, self._speed = None, 0

        for turn in range(start.turn, len(self._reel.timelines)):
            times = replay_times(self._reel.timelines[turn].capture)
            began -= times[count - 1] / speed if count else 0
            while True:
                count = max(bisect_right(times, (clock() - began) * speed), count)
                self._paint(partial(advance, Moment(turn, count)))
                await asyncio.sleep(PAINT_INTERVAL_S)
                if count == len(times):
                    break
            began, count = clock(), 0

    def _draw(self) -> None:
        (turn, count), finding = self._moment, self._pointed_at
        timeline = self._reel.timelines[turn]
        self._shown = self._reel.turns_at(self._moment)
        sheet = self._controller.sheet_for(self._shown)
        groups = {name: group for name, group in sheet.groups.items() if name != POINTERS}
        groups["Notes"] = Group(event_marks(timeline, count - 1) if count else [])
        sheet = replace(sheet, groups=groups, framing=self._reel.framing_at(self._shown))
        self._controller.draw(pointing_at(finding, sheet, self.answer) if finding else sheet, self._client)
        badge = "sample data" if timeline.capture.sample else ""
        controls = {"title": "Inspector", "badge": badge, "plain": self._plain.names}
        self._panel.show(entries_of(Snapshot(self._shown)), controls)
        findings, is_whole = self._reel.findings_at(self._moment), self._whole_payload_at == self._moment
        self._scrubber.cursor = {
            "turn": turn,
            "count": count,
            "position": self.position,
            "time": self._reel.time_at(self._moment),
            "speed": self._speed,
            "seeks": self._seeks,
            "finding": self._listed.index(finding) if finding else None,
            "timing": timing_text(timeline),
            "detail": str(detail_html(timeline, count, findings, finding, is_whole)),
        }
        if not self._player:
            self._plain.follow((self._moment, finding))

    def _turns_on_show(self) -> list[Turn]:
        return self._shown

    def _weather_client(self) -> BaseClient | None:
        return self._client

    def _image(self, path: str | os.PathLike[str] | None, **options: Any) -> MapImage:
        """From the sheet, which also has the inspector's own marks and camera."""
        return image_of(self._controller.sheet, path, client=self._client, turns=self._shown, **options)

    def _plain_html(self) -> Markup:
        return report_html(self.report) + super()._plain_html()

    def _on_click(self, act: str, turn_id: str, value: Any) -> None:
        if act == "seek":
            self._seeks += 1  # the browser waits for this to change before it sends the next
            self.seek(value)
        elif act == "stream":
            self.select(value)
        elif act == "point":
            self.point_at(self._listed[value])
        elif act == "play":
            self.play(value)
        elif act == "pause":
            self.pause()
        elif act == "whole":
            self._whole_payload_at = self._moment
            self._paint()
        elif act == "search":
            self._scrubber.matches = {"words": value, "events": events_holding(self._reel, value)}
