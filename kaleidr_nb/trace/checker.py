"""Findings about a recording. The fold reports broken rules; `plausibility` looks at the geometry."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from ..answers.loading import Recorded, as_recording
from ..protocol.dialects import DIALECTS
from ..protocol.markers import marked_names
from ..units import counted
from .plausibility import Suspicion, implausible
from .timeline import Timeline

Severity = Literal["error", "warning", "info"]

SEVERITIES: dict[str, Severity] = {
    "no-terminal": "error",
    "after-terminal": "error",
    "out-of-order": "error",
    "bad-payload": "error",
    "bad-coordinates": "error",
    "missing-attribution": "error",
    "moved-place": "warning",
    "unknown-place": "warning",
    "unlinked-marker": "warning",
    "swapped-coordinates": "warning",
    "null-island": "warning",
    "outside-bounds": "warning",
    "distance-mismatch": "warning",
    "unknown-event": "info",
    "unknown-action": "info",
}


@dataclass(frozen=True)
class Finding:
    code: str
    severity: Severity
    index: int
    """Of the event within its stream, from 0."""
    message: str
    turn: int = 0
    """Of the stream within the recording, from 0."""

    def __str__(self) -> str:
        return f"{self.severity} {self.code}: {self.message}"


@dataclass(frozen=True, repr=False)
class Report:
    findings: list[Finding]

    @property
    def ok(self) -> bool:
        """Whether there is no error. Warnings do not count."""
        return all(finding.severity != "error" for finding in self.findings)

    @property
    def summary(self) -> str:
        counts = Counter(finding.severity for finding in self.findings)
        nouns: dict[Severity, str] = {"error": "error", "warning": "warning", "info": "note"}
        return (
            ", ".join(counted(counts[key], noun) for key, noun in nouns.items() if counts[key])
            or "no findings"
        )

    def __repr__(self) -> str:
        return "\n".join([*map(str, self.findings), self.summary])


def check(recording: Recorded) -> Report:
    """Check a recording, an answer or a file against the contract and against common sense.

    >>> [finding.code for finding in check("capture.sse").findings]
    """
    return report_on([Timeline(capture) for capture in as_recording(recording).captures])


def report_on(timelines: Sequence[Timeline]) -> Report:
    findings = []
    for turn, timeline in enumerate(timelines):
        for index, code, text in sorted(_suspicions(timeline), key=lambda found: found[0]):
            where = f"Event {index} ({event_name(timeline, index)})" if timeline.events else "No events"
            where = f"Stream {turn}, {where[0].lower()}{where[1:]}" if len(timelines) > 1 else where
            findings.append(Finding(code, SEVERITIES[code], index, f"{where}: {text.rstrip('.')}.", turn))
    return Report(findings)


def event_name(timeline: Timeline, index: int) -> str:
    event = timeline.events[index]
    return (getattr(event, "name", "") or "text") if event.type in ("unknown", "unreadable") else event.type


def _suspicions(timeline: Timeline) -> Iterator[Suspicion]:
    for index, effects in enumerate(timeline.effects):
        yield from ((index, effect.code, effect.text) for effect in effects if effect.code)
    answer, last = timeline.answer, max(len(timeline) - 1, 0)
    failed_in_stream = answer.status == "failed" and bool(timeline.events)
    if not timeline.ended and not failed_in_stream and answer.status != "stopped":
        names = DIALECTS[timeline.capture.dialect].terminal_names
        yield last, "no-terminal", f"no {names} came. {answer.error.message if answer.error else ''}".strip()
    if answer.status == "complete" and timeline.capture.dialect == "control":
        known = {place.name for place in answer.places}
        end = next(index for index, event in enumerate(timeline.events) if event.type == "end")
        for name in marked_names(answer.raw_text):
            if name not in known:
                yield end, "unlinked-marker", f"the final text links [[{name}]], but there is no such place"
    yield from implausible(timeline)
