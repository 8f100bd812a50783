"""Every event and action of the contract has a model, a scenario, a rendering and a line in the docs."""

import json
from dataclasses import replace

import pytest

from kaleidr_nb import KaleidrError, Recording, Sandbox, check
from kaleidr_nb.protocol.actions import ACTIONS
from kaleidr_nb.protocol.control import ControlFold

from . import screen
from .streams import ROOT, WALK

EVENTS = [
    "text",
    "phase",
    "start",
    "place",
    "place_linked",
    "early_actions",
    "prompt_options",
    "route_clear",
    "route",
    "end",
    "error",
    "quota",
    "weather_card",
    "satellite_card",
    "building_card",
    "trees_card",
    "heritage_card",
    "rail_card",
    "arrivals_card",
    "streetview_card",
    "weather_layer",
    "constellation_layer",
    "vehicles_layer",
]
ACTION_TYPES = ["map.fitBounds", "places.highlight", "map.showRoute", "route.clear"]


@pytest.fixture(scope="module")
def healthy():
    with Sandbox() as sandbox:
        client = sandbox.client()
        return [client.ask(question) for question in client.samples]


@pytest.fixture(scope="module")
def captures(healthy):
    with Sandbox(fault="stall") as sandbox, pytest.raises(KaleidrError) as stalled:
        sandbox.client().ask(WALK)
    return [answer.capture for answer in (*healthy, stalled.value.answer)]


def picture(m, healthy, capture, frames):
    """All that is on show after a walk and then these frames, with the stream still open."""
    m.clear()
    m.show(healthy[1])
    answer = Recording([replace(capture, frames=frames, origin="live")]).answer
    m.show(replace(answer, status="streaming", error=None) if answer.status == "truncated" else answer)
    drawn = [
        [getattr(layer, key, 0) for key in ("locations", "data", "kaleidr")] for layer in screen.layers(m)
    ]
    looks = [screen.look(pin)["words"] for pin in screen.pins(m).values()]
    return screen.words(m), screen.controls(m)["cost"], drawn, looks, m.map.center, m.map.zoom


def test_the_models_are_exactly_the_contracts():
    assert sorted(model.type for model in ControlFold.events.values()) == sorted(EVENTS)
    assert sorted(ACTIONS) == sorted(ACTION_TYPES)


@pytest.mark.parametrize("name", EVENTS)
def test_a_scenario_sends_the_event_and_it_changes_what_is_shown(name, healthy, captures, m):
    uses = [(c, at) for c in captures for at, frame in enumerate(c.frames) if (frame[0] or "text") == name]
    assert any(
        picture(m, healthy, c, c.frames[:at]) != picture(m, healthy, c, c.frames[: at + 1]) for c, at in uses
    )


@pytest.mark.parametrize("kind", ACTION_TYPES)
def test_a_scenario_sends_the_action_and_it_changes_what_is_shown(kind, healthy, captures, m):
    def ending(actions):
        return [("end", json.dumps({"actions": actions}), None)]

    ends = [(c, json.loads(data)) for c in captures for name, data, _ in c.frames if name == "end"]
    uses = [(c, action) for c, end in ends for action in end["actions"] if action["type"] == kind]
    assert any(
        picture(m, healthy, c, ending([])) != picture(m, healthy, c, ending([action])) for c, action in uses
    )


def test_the_docs_list_each():
    page = (ROOT / "docs/events.md").read_text("utf-8")
    assert [name for name in (*EVENTS, *ACTION_TYPES) if f"| `{name}`" not in page] == []


def test_every_healthy_scenario_is_clean(healthy, sandbox, client):
    estate = sandbox.mapaprop_client()
    others = [
        client.summary(name="Kiasma"),
        client.button(name="Kiasma"),
        client.overview("Kiasma"),
        client.ask("?"),
    ]
    others += [estate.ask(q, use_vector_search=search) for q in estate.samples for search in (False, True)]
    assert check([*healthy, *others]).findings == []


def test_a_question_with_no_script_gets_choices_and_no_pretend_answer(client):
    for question in ("weather in Paris", "cafés near the Louvre", "walk to Rome"):
        answer = client.ask(question)
        assert (answer.text, [option.send_text for option in answer.options]) == ("", client.samples)
