"""Findings about a recording: what the fold refused, and what the rules beside this module suspect."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, get_args

from ..answers.bodies import UNREADABLE
from ..answers.loading import Recorded, as_recording
from ..answers.privacy import public_capture
from ..answers.recording import Recording
from ..protocol.cards import Card
from ..protocol.content import Route
from ..protocol.dialects import DIALECTS
from ..protocol.events import End, PlaceEvent, RouteEvent
from ..protocol.fold import Effect
from ..protocol.geo import Point
from ..protocol.markers import marked_names
from ..protocol.wire import Event
from ..units import counted
from .agreement import disagreements
from .contract import breaches
from .plausibility import implausible
from .suspicion import Pointer, Suspicion
from .timeline import Timeline

Severity = Literal["error", "warning", "info"]

SEVERITIES: dict[str, Severity] = {
    "unreadable-stream": "error",
    "no-terminal": "error",
    "after-terminal": "error",
    "missing-event": "error",
    "out-of-order": "error",
    "bad-payload": "error",
    "bad-coordinates": "error",
    "missing-attribution": "error",
    "missing-field": "warning",
    "unusual-order": "warning",
    "moved-place": "warning",
    "unknown-place": "warning",
    "unlinked-marker": "warning",
    "swapped-coordinates": "warning",
    "null-island": "warning",
    "outside-bounds": "warning",
    "wide-camera": "warning",
    "stray-highlight": "warning",
    "route-misses-place": "warning",
    "distance-mismatch": "warning",
    "omitted-field": "info",
    "early-event": "info",
    "unknown-event": "info",
    "unknown-action": "info",
}
_LONGEST_QUESTION = 80


@dataclass(frozen=True)
class Finding:
    """One fault in one stream. `message` names the question and the event, and says what is wrong."""

    code: str
    severity: Severity
    index: int
    """Of the event that completes the fault, within its stream, from 0."""
    message: str
    turn: int = 0
    """Of the stream within the recording, from 0."""
    question: str | None = None
    """What was asked, if the recording says."""
    pointers: tuple[Pointer, ...] = ()
    """Where on the map the fault is, if it is anywhere."""
    reason: str = ""
    """What is wrong: the message without its question and event."""

    def __str__(self) -> str:
        return f"{self.severity} {self.code}: {self.message}"


@dataclass(frozen=True, repr=False)
class Report:
    """What `check` found, in the order of the streams and their events."""

    findings: list[Finding]

    @property
    def ok(self) -> bool:
        """Whether there is no error. Warnings do not count."""
        return all(finding.severity != "error" for finding in self.findings)

    @property
    def summary(self) -> str:
        """The counts in words, such as "1 error, 2 warnings"."""
        counts = Counter(finding.severity for finding in self.findings)
        nouns: dict[Severity, str] = {"error": "error", "warning": "warning", "info": "note"}
        return (
            ", ".join(counted(counts[key], noun) for key, noun in nouns.items() if counts[key])
            or "no findings"
        )

    @property
    def worst_first(self) -> list[Finding]:
        """The errors, then the warnings, then the notes."""
        return sorted(self.findings, key=lambda finding: get_args(Severity).index(finding.severity))

    def __repr__(self) -> str:
        return "\n".join([*map(str, self.findings), self.summary])


def check(recording: Recorded) -> Report:
    """Check a recording, an answer, a batch or a file against the contract and against common sense.

    Gives a `Report`, and raises `RecordingError` if a file cannot be read at all.

    >>> [finding.code for finding in check("capture.sse").findings]
    """
    return report_on(timelines_of(as_recording(recording)))


def timelines_of(recording: Recording) -> list[Timeline]:
    """Without personal data, since findings quote their streams and end up in logs and notebooks."""
    return [Timeline(public_capture(capture)) for capture in recording.captures]


def report_on(timelines: Sequence[Timeline]) -> Report:
    findings = []
    for turn, timeline in enumerate(timelines):
        question = timeline.capture.question
        stream = [f"stream {turn}"] * (len(timelines) > 1) + [f"“{shortened(question)}”"] * bool(question)
        for index, code, text, pointers in sorted(_suspicions(timeline), key=lambda found: found.at):
            event = f"event {index} ({event_name(timeline, index)})" if timeline.events else "no events"
            where = ", ".join([*stream, event])
            reason = f"{text.rstrip('.')}."
            message = f"{where[0].upper()}{where[1:]}: {reason}"
            findings.append(Finding(code, SEVERITIES[code], index, message, turn, question, pointers, reason))
    return Report(findings)


def shortened(question: str | None) -> str:
    """On one line, and cut where it would crowd out the rest."""
    line = " ".join((question or "").split())
    return line if len(line) <= _LONGEST_QUESTION else line[: _LONGEST_QUESTION - 1] + "…"


def event_name(timeline: Timeline, index: int) -> str:
    event = timeline.events[index]
    return (getattr(event, "name", "") or "text") if event.type in ("unknown", "unreadable") else event.type


def _suspicions(timeline: Timeline) -> Iterator[Suspicion]:
    for found in (*_broken_rules(timeline), *breaches(timeline), *_ending(timeline)):
        is_about_its_event = not found.pointers and found.code not in ("no-terminal", "missing-event")
        if is_about_its_event and timeline.events and (point := _position(timeline.events[found.at])):
            found = found._replace(pointers=(Pointer.at(point, f"Event {found.at}"),))
        yield found
    yield from _without_consequences([*implausible(timeline), *disagreements(timeline)])


def _broken_rules(timeline: Timeline) -> Iterator[Suspicion]:
    """What the decoder and the fold reported."""
    pins = {place.name: place.point for place in timeline.answer.places}
    for index, effects in enumerate(timeline.effects):
        if not any(effect.code for effect in effects):
            continue
        event, subject = timeline.events[index], None
        places = event.places if isinstance(event, End) else [event] if isinstance(event, PlaceEvent) else []
        pin_by_sent = {tuple(_position(place) or ()): pins.get(place.name) for place in places}
        for effect in effects:
            subject = effect.subject or subject
            if effect.code:
                yield Suspicion(index, effect.code, effect.text, _pointers(effect, subject, pin_by_sent))


def _pointers(
    effect: Effect, last_drawn: object, pin_by_sent: dict[tuple[float, ...], list[float] | None]
) -> tuple[Pointer, ...]:
    if effect.ghost:
        ends = (effect.ghost, "Sent later"), (pin_by_sent.get(tuple(effect.ghost)), "The pin stays")
        return tuple(Pointer.at(point, label) for point, label in ends if point)
    if effect.code == "missing-attribution" and isinstance(last_drawn, Route) and last_drawn.coordinates:
        return (Pointer.at(last_drawn.coordinates[len(last_drawn.coordinates) // 2], "No credit"),)
    return ()


def _position(event: Event) -> Point | None:
    """Where on the map an event is about, if that is one place."""
    if isinstance(event, PlaceEvent) and event.coordinates:
        return [event.coordinates.lng, event.coordinates.lat]
    if isinstance(event, RouteEvent) and (line := event.primary.coordinates):
        return line[len(line) // 2]
    return event.point if isinstance(event, Card) else None


def _ending(timeline: Timeline) -> Iterator[Suspicion]:
    answer, error = timeline.answer, timeline.answer.error
    failed_in_stream = answer.status == "failed" and bool(timeline.events)
    if error and error.code == UNREADABLE and not timeline.events:
        yield Suspicion(0, "unreadable-stream", str(error))
    elif not timeline.ended and not failed_in_stream and answer.status != "stopped":
        lacking = DIALECTS[timeline.capture.dialect].terminal_names if timeline.events else "stream"
        yield Suspicion(
            timeline.end, "no-terminal", f"no {lacking} came. {error.message if error else ''}".strip()
        )
    if answer.status == "complete" and timeline.capture.dialect == "control":
        known = {place.name for place in answer.places}
        for name in marked_names(answer.raw_text):
            if name not in known:
                text = f"the final text links [[{name}]], but there is no such place"
                yield Suspicion(timeline.end, "unlinked-marker", text)


def _without_consequences(found: list[Suspicion]) -> list[Suspicion]:
    """A point that is swapped or at 0,0 throws lengths off too, and is reported once, as the cause."""
    causes = [suspicion for suspicion in found if suspicion.code in ("swapped-coordinates", "null-island")]
    events = {cause.at for cause in causes}
    areas = {_area(pointer) for cause in causes for pointer in cause.pointers}
    return [
        suspicion
        for suspicion in found
        if suspicion.code not in ("distance-mismatch", "route-misses-place", "stray-highlight", "wide-camera")
        or (suspicion.at not in events and areas.isdisjoint(map(_area, suspicion.pointers)))
    ]


def _area(pointer: Pointer) -> tuple[int, int]:
    return round(pointer.lat), round(pointer.lng)
