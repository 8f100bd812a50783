"""The API as a user's editor and `help()` see it."""

import inspect
import json
import subprocess
import sys
import typing

import pytest

import kaleidr_nb
from kaleidr_nb import events
from kaleidr_nb.protocol.dialects import DIALECTS

from .streams import ROOT
from .test_docs import PAGES, examples

RIGHT = """
from typing import assert_type
from kaleidr_nb import Client, Conversation, KaleidrMap, MapapropClient, events

m = KaleidrMap()
m.client.summary(name="Kiasma")
assert_type(KaleidrMap.demo().client, Client)
assert_type(KaleidrMap.demo("mapaprop").client, MapapropClient)
assert_type(Conversation(MapapropClient()).client, MapapropClient)
print(m.ask("Weather").cards[0].temp_c)
for event in Client().stream("q"):
    if event.type == "text":
        assert_type(event.text, str)
    elif event.type == "error":
        assert_type(event, events.Error)

@m.on_event
def watch(event: events.Event) -> None:
    if event.type == "place":
        print(event.coordinates)
"""
WRONG = [
    "import kaleidr_nb; kaleidr_nb.Clinet",
    "from kaleidr_nb import *; KaleidrMap().client.sumary()",
    "from kaleidr_nb import *; [event.name for event in Client().stream('q') if event.type == 'text']",
]


@pytest.mark.once
def test_an_editor_accepts_the_docs_and_catches_slips(tmp_path):
    files = {"right": RIGHT, **{f"wrong_{at}": code for at, code in enumerate(WRONG)}}
    for page in PAGES:
        files[page.stem] = "\n".join(code for language, code in examples(page) if language == "python")
    for name, code in files.items():
        (tmp_path / f"{name}_example.py").write_text(code, "utf-8")
    settings = {"typeCheckingMode": "standard", "extraPaths": [str(ROOT)]}
    (tmp_path / "pyrightconfig.json").write_text(json.dumps(settings))
    command = [sys.executable, "-m", "basedpyright", "--outputjson", "--pythonpath", sys.executable]
    found = json.loads(subprocess.run(command, cwd=tmp_path, capture_output=True).stdout)[
        "generalDiagnostics"
    ]
    errors = [
        (fault["file"].rpartition("/")[2], fault["message"])
        for fault in found
        if fault["severity"] == "error" and '"await" allowed only' not in fault["message"]  # a cell may await
    ]
    assert [error for error in errors if not error[0].startswith("wrong")] == []
    assert len({name for name, _ in errors}) == len(WRONG)


def test_the_unions_hold_every_event():
    offered = {*typing.get_args(events.Event), *typing.get_args(events.SummaryEvent)}
    sent = {model for fold in DIALECTS.values() for model in fold.events.values()}
    assert offered == sent | {events.UnknownEvent, events.UnreadableEvent}
    assert {model.__name__ for model in offered} <= set(events.__all__)


def public_names():
    modules = (kaleidr_nb, events)
    for value in (getattr(module, name) for module in modules for name in module.__all__):
        if inspect.isclass(value) or inspect.isfunction(value):
            yield value.__name__, value
        for owner in getattr(value, "__mro__", ()):
            members = vars(owner).items() if owner.__module__.startswith("kaleidr_nb") else ()
            for name, member in members:
                is_code = inspect.isfunction(member) or isinstance(member, property | classmethod)
                if is_code and not name.startswith("_"):
                    yield f"{owner.__name__}.{name}", member


def test_every_public_name_has_a_docstring_of_its_own():
    bare = {
        name for name, value in public_names() if not value.__doc__ or value.__doc__.startswith(f"{name}(")
    }
    assert sorted(bare) == []
