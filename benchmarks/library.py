"""The waits that need no browser."""

import json
import os
import random
import subprocess
import sys
from contextlib import contextmanager

import httpx
from httpx_sse import EventSource

from kaleidr_nb import Client
from kaleidr_nb.answers.reader import Reader
from kaleidr_nb.protocol.control import ControlFold
from kaleidr_nb.protocol.sse import Splitter
from kaleidr_nb.trace.timeline import Timeline
from tests.streams import ROOT, body, recording_of

from . import inputs, report
from .report import better, seconds, side_by_side, within

COLUMNS = report.COLUMNS


def mixed_stream(count):
    """Prose with a place after every fifty tokens."""
    *frames, ending = inputs.prose_stream(count * 49 // 50)
    for n, spot in enumerate(inputs.place_stream(count // 50)[2:-1]):
        frames.insert(2 + 50 * n, spot)
    return [*frames, ending]


def parsing(label, chunks):
    def ours():
        splitter, decode = Splitter(), ControlFold.decoder().decode
        return [decode(name, data) for chunk in chunks for name, data, _ in splitter.feed(chunk)]

    def theirs():
        models = {name or "message": model for name, model in ControlFold.events.items()}
        reply = httpx.Response(200, headers={"Content-Type": "text/event-stream"}, content=iter(chunks))
        return [
            models[frame.event].model_validate(json.loads(frame.data))
            for frame in EventSource(reply).iter_sse()
        ]

    assert ours() == theirs()
    times = side_by_side(lambda: seconds(ours), lambda: seconds(theirs), rounds=15)
    return better(f"20,000 frames to typed events, {label}", "httpx-sse", *times, 2)


def seeking():
    capture = recording_of(*mixed_stream(10_000), opening=[]).captures[0]
    timeline, targets = Timeline(capture), random.Random(4).sample(range(10_000), 30)

    def replay(count):
        reader = Reader(capture.emptied())
        for frame in capture.frames[:count]:
            reader.read(frame)
        return reader.answer

    measures = (
        lambda seek=seek: seconds(lambda: list(map(seek, targets))) / 30 for seek in (timeline.after, replay)
    )
    return better(
        "A seek in 10,000 events", "Replaying from the start", *side_by_side(*measures, rounds=3), 20
    )


@contextmanager
def remote_sandbox(options):
    """In another process, as a real service is, so that it does not share our interpreter lock."""
    program = (
        f"import kaleidr_nb as k; s = k.Sandbox({options}); print(s.api_key, s.url, flush=True); input()"
    )
    with subprocess.Popen(
        [sys.executable, "-c", program], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as server:
        yield Client(*server.stdout.readline().split())
        server.communicate("\n")


def batch():
    questions = [f"Trees in Esplanadi park{'?' * n}" for n in range(200)]  # twins would be asked once
    with remote_sandbox("delay=0.2") as client:
        client.ask_many(questions[:1], progress=False)
        ours = seconds(lambda: client.ask_many(questions, concurrency=16, progress=False))
        theirs = seconds(lambda: [client.ask(question) for question in questions])
    return better("200 questions of 200 ms, 16 at a time", "One after another", ours, theirs, 14)


def importing():
    def timed(statement):
        program = f"import time, sys; t = time.perf_counter(); {statement}; print(time.perf_counter() - t)"
        environment = {**os.environ, "PYTHONDONTWRITEBYTECODE": ""}
        return lambda: float(
            subprocess.check_output([sys.executable, "-c", program], cwd=ROOT, env=environment)
        )

    ours = timed("from kaleidr_nb import KaleidrMap; KaleidrMap()")
    times = side_by_side(ours, timed("from ipyleaflet import Map; Map()"), rounds=15)
    return within("Importing and building a `KaleidrMap`", "`ipyleaflet.Map`", *times, 2)


def rows():
    frames = [body(frame) for frame in mixed_stream(20_000)]
    whole = b"".join(frames)
    yield parsing("in 16 kB reads", [whole[at : at + 2**14] for at in range(0, len(whole), 2**14)])
    yield parsing("a frame a read", frames)
    yield seeking()
    yield batch()
    yield importing()
