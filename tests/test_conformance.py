import json
import random

import pytest

from kaleidr_nb import KaleidrError, check, load
from kaleidr_nb.protocol.sse import Splitter

from .streams import DATA

EXPECTED = json.loads((DATA / "conformance/expected.json").read_text("utf-8"))
pytestmark = pytest.mark.parametrize("name", EXPECTED)


def stream(name):
    return DATA / f"conformance/{name}.sse"


def assert_holds(actual, expected):
    if isinstance(expected, dict):
        for key, wanted in expected.items():
            found = getattr(actual, key)
            summaries = {
                "highlights": lambda spots: [spot.name for spot in spots],
                "options": lambda options: [option.send_text for option in options],
                "cards": lambda cards: [card.kind for card in cards],
                "layers": sorted,
                "alternatives": len,
                "attribution": lambda credit: credit.text,
            }
            assert_holds(summaries[key](found) if key in summaries else found, wanted)
    elif isinstance(expected, list):
        for found, wanted in zip(actual, expected, strict=True):
            assert_holds(found, wanted)
    else:
        assert actual == expected


def answer_facts(name):
    return {key: value for key, value in EXPECTED[name].items() if key != "findings"}


def test_from_a_file(name):
    assert_holds(load(stream(name)).answer, answer_facts(name))


def test_over_http_in_pieces(name, sandbox, client):
    content = stream(name).read_bytes()
    for size in (1, 7, random.Random(name).randint(20, 300), len(content)):
        sandbox.scripts["q"] = [content[at : at + size] for at in range(0, len(content), size)]
        try:
            answer = client.ask("q")
        except KaleidrError as error:
            answer = error.answer
        assert_holds(answer, answer_facts(name))


def test_frames_are_the_same_for_every_split(name):
    content = stream(name).read_bytes()
    whole = Splitter().feed(content)
    assert whole
    for at in range(len(content)):
        splitter = Splitter()
        assert splitter.feed(content[:at]) + splitter.feed(content[at:]) == whole


def test_findings(name):
    found = {finding.code for finding in check(stream(name)).findings if finding.severity != "info"}
    wanted = set(EXPECTED[name].get("findings", ["no-terminal"]))
    assert found == wanted
