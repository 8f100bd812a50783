"""Each field of each event is broken in turn. Nothing may raise, and the rest of the answer must survive."""

import copy
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kaleidr_nb import Inspector, KaleidrMap, Recording, Sandbox, check, compare
from kaleidr_nb.answers.scene import framing_of
from kaleidr_nb.protocol.capture import CLOSED, Capture
from kaleidr_nb.render.cards import card_marks
from kaleidr_nb.render.entry import Entry, EntryRenderer, cost_html
from kaleidr_nb.render.layers import layer_marks
from kaleidr_nb.render.routes import route_marks

from . import screen

MISSING = object()
BAD = [
    MISSING,
    None,
    True,
    "",
    "word",
    "\ud83c",
    -1,
    1e308,
    10**400,
    float("nan"),
    [],
    [[]],
    {},
    {"a": [None]},
    "x" * 70_000,
]


def shortened(value):
    if isinstance(value, list):
        return [shortened(item) for item in value[:2]]
    return {key: shortened(item) for key, item in value.items()} if isinstance(value, dict) else value


def paths(value, path=()):
    yield path
    children = (
        value.items() if isinstance(value, dict) else enumerate(value[:1]) if isinstance(value, list) else ()
    )
    for key, child in children:
        yield from paths(child, (*path, key))


def samples():
    """One payload for each field of each event that the sandbox sends."""
    with Sandbox() as sandbox:
        client, estate = sandbox.client(), sandbox.mapaprop_client()
        answers = [*map(client.ask, client.samples), client.overview("Kiasma"), client.button(name="Kiasma")]
        answers += [estate.ask("flats"), estate.ask("flats", use_vector_search=True)]
    frames = [
        (a.capture.dialect, name, json.loads(data)) for a in answers for name, data, _ in a.capture.frames
    ]
    frames.append(("control", "error", {"message": "m", "code": "c", "partial_text": "p"}))
    frames.append(("mapaprop", "", {"type": "error", "errorCode": "c", "message": "m"}))
    return {
        (dialect, name or payload.get("type", ""), path): (dialect, name, shortened(payload), path)
        for dialect, name, payload in frames
        for path in paths(payload)
    }


FIELDS = samples()


def broken(dialect, name, payload, path, value):
    root = {"payload": copy.deepcopy(payload)}
    holder, path = root, ("payload", *path)
    for key in path[:-1]:
        holder = holder[key]
    if value is MISSING:
        del holder[path[-1]]
    else:
        holder[path[-1]] = value
    kept = ("", '{"type": "text-delta", "text": "kept"}', None)
    pin = ("place", '{"name": "Kept", "coordinates": {"lat": 60, "lng": 25}}', None)
    frames = [kept, pin, (name, json.dumps(root["payload"]) if root else "", None)]
    return Recording([Capture(dialect, frames=frames, outcome=CLOSED, origin="file")])


@pytest.mark.parametrize("event", sorted({key[:2] for key in FIELDS}), ids="-".join)
def test_every_field_broken_in_every_way(event):
    for field in (field for key, field in FIELDS.items() if key[:2] == event):
        for value in BAD:
            recording = broken(*field, value)
            answer = recording.answer
            assert event[0] != "control" or "Kept" in [place.name for place in answer.places]
            assert answer.text.startswith("kept") or event[1] in ("end", "error", "search-result")
            marks = [
                *map(card_marks, answer.cards),
                *map(route_marks, answer.routes),
                *map(layer_marks, answer.layers.values()),
            ]
            html = [
                *EntryRenderer().blocks(Entry(0, answer)),
                cost_html(0, answer.quota),
                repr(check(recording)),
            ]
            json.dumps(
                [marks, html, framing_of([answer]), answer.to_geojson()], allow_nan=False, ensure_ascii=False
            ).encode()


@pytest.mark.once
@settings(max_examples=150)
@given(st.sampled_from(list(FIELDS.values())), st.sampled_from(BAD))
def test_the_widgets_survive_them(field, value):
    recording = broken(*field, value)
    m, inspector = KaleidrMap(basemap=None), Inspector(recording, basemap=None)
    m.show(recording)
    overlay = compare(recording, broken(*field, MISSING)).show(basemap=None)
    for widget in (m, inspector, overlay):
        assert screen.state(widget).encode()
        widget.close()
    assert field[0] != "control" or "Kept" in set(recording.answer.to_dataframe()["name"])
