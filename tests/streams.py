"""Shorthand for writing streams in tests."""

import io
import threading
import time
from pathlib import Path

from kaleidr_nb.answers.loading import read
from kaleidr_nb.sandbox.connection import encode

DATA = Path(__file__).parent / "data"
ROOT = Path(__file__).parents[1]
CAFES = "Cafés near the Ateneum"
WALK = "Walk from Kiasma to the Cathedral"
WEATHER = "What is the weather like?"
TRAMS = "Where are the trams?"
OSM = {"text": "© OpenStreetMap contributors", "url": "https://www.openstreetmap.org/copyright"}
LINE = [[24.94, 60.17], [24.95, 60.17]]
OPENING = [("phase", {"phase": "thinking", "session_id": "s"}), ("start", {"session_id": "s"})]


def text(words):
    return "", {"text": words}


def spot(name, lat=60.17, lng=24.94, **fields):
    return {"name": name, "coordinates": {"lat": lat, "lng": lng}, **fields}


def place(*args, **fields):
    return "place", spot(*args, **fields)


def route(id="r", line=LINE, **fields):
    return "route", {"id": id, "primary": {"coordinates": line}, "attribution": OSM, **fields}


def action(kind, **payload):
    return {"type": kind, "payload": payload}


def fit(*points, **options):
    return action("map.fitBounds", coordinates=list(points), **options)


def early(*actions):
    return "early_actions", {"actions": list(actions)}


def end(**fields):
    """With no `actions` unless they are given, so that early ones stand."""
    return "end", {"full_text": "", "places": [], "question_type": "test", "response_time": 1, **fields}


def body(*frames):
    return b"".join(frame if isinstance(frame, bytes) else encode(*frame) for frame in frames)


def recording_of(*frames, opening=OPENING):
    return read(io.BytesIO(body(*opening, *frames)), "test")


def answer_of(*frames):
    return recording_of(*frames).answer


def grid(count):
    return [spot(f"Place {n}", 60.165 + n % 50 / 5000, 24.936 + n // 50 % 100 / 6000) for n in range(count)]


class Gate:
    """A script that stops part-way until it is opened, so that no test depends on timing."""

    def __init__(self, before, after):
        self.before, self.after, self._opened = before, after, threading.Event()

    def open(self):
        self._opened.set()

    def __iter__(self):
        yield from self.before
        while not self._opened.is_set():
            yield 0.01
        yield from self.after


def half_way():
    return Gate([*OPENING, text("See [[Kiasma]]"), place("Kiasma")], [text(" today."), end()])


def eventually(condition, seconds=20):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.005)
    return result
