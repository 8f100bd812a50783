import copy
import json
import pickle

import pandas
import pytest

from kaleidr_nb import MapapropClient, errors, load
from kaleidr_nb.answers.leads import note_leads
from kaleidr_nb.answers.privacy import public_answer, public_capture
from kaleidr_nb.protocol.capture import Capture
from kaleidr_nb.sandbox.script import tokens

from .browser.hosts import serving
from .streams import CAFES
from .test_keys import spy
from .test_mapaprop import DONE, delta, frame, result

LEAD = {"lead_name": "Test Leadé", "lead_email": "lead@example.invalid", "lead_phone": "+00 555 0100"}
ECHO = "Thanks {lead_name}, we will use {lead_email} or {lead_phone}. Testing is over".format(**LEAD)
BLANKED = "Thanks [redacted], we will use [redacted] or [redacted]. Testing is over"
TABLE = pandas.DataFrame(
    {"id": [7], "title": "Loft", "lat": 1, "lng": 2, "Address": "Calle 1", "price": 9, "owner": "hush"}
)


def saved(answer, folder):
    answer.recording.save(folder / "saved.jsonl")
    return load(folder / "saved.jsonl").answer


def written_out(answer, folder):
    saved(answer, folder)
    held = (answer, answer.capture, answer.recording)
    parts = [*map(repr, held), *map(str, map(pickle.dumps, held)), answer._repr_html_()]
    return " ".join([*parts, (folder / "saved.jsonl").read_text("utf-8")])


@pytest.mark.parametrize("cut", [tokens, list, lambda whole: [whole]])
def test_a_lead_is_in_the_live_answer_and_in_nothing_written_out(sandbox, tmp_path, cut):
    sandbox.scripts[ECHO] = [*map(delta, cut(ECHO)), frame("bridge", message=ECHO), DONE]
    answer = sandbox.mapaprop_client(**LEAD).ask(ECHO)
    again, everything = saved(answer, tmp_path), written_out(answer, tmp_path)
    assert sandbox.requests[0].body["leadEmail"] == LEAD["lead_email"]
    assert (answer.question, answer.text, answer.prompt) == (ECHO,) * 3
    assert (again.question, again.text, again.prompt) == (BLANKED,) * 3
    assert [part for part in ("Test Lead", "lead@", "555 0100") if part in everything] == []


@pytest.mark.parametrize("name", ["None", "null", "True", "Kim Show", "Done Error", "Search Result", "101"])
def test_no_name_changes_the_shape_of_an_answer(sandbox, tmp_path, name):
    found = result(propertyIds=["101"], error=None, success=True, buttons=["Show more flats"])
    sandbox.scripts["q"] = [found, DONE]
    client = sandbox.mapaprop_client()
    plain, answer = client.ask("q"), client.ask("q", lead_name=name)
    again = saved(answer, tmp_path)
    assert answer == plain
    assert (again.status, again.question_id, again.places[0].point) == ("complete", 7, plain.places[0].point)


@pytest.mark.parametrize(
    ("lead", "echo", "shown"),
    [
        ({"lead_name": "田中太郎"}, "やあ田中太郎さん、田中様", "やあ[redacted]さん、[redacted]様"),
        ({"lead_name": "Test Lead"}, "_TEST LEAD_とtest lead", "_[redacted]_と[redacted]"),
        ({"lead_name": "Nguyễn Thử"}, "Chào NGUYEN, Nguyên liệu", "Chào [redacted], [redacted] liệu"),
        ({"lead_name": "राम नमूना"}, "नमस्ते राम, रामायण", "नमस्ते [redacted], रामायण"),
        ({"lead_name": "Sol de Prueba"}, "Hola Sol. De día, sol", "Hola [redacted]. De día, sol"),
        ({"lead_name": "sol de la prueba"}, "De La Plata, Sra. Prueba", "De La Plata, Sra. [redacted]"),
        ({"lead_name": "done"}, "Done, abandoned", "[redacted], abandoned"),
        ({"lead_phone": "+00 11 555 0100"}, "+00115550100 or (011) 555-0100.", "[redacted] or [redacted]."),
        ({"lead_phone": 5550100.0}, "５５５０１００, not 5550101", "[redacted], not 5550101"),
        ({"lead_email": "a.b@example.invalid"}, "?to=A.B%40example.invalid", "?to=[redacted]"),
    ],
)
def test_a_lead_is_still_blanked_in_a_later_turn(sandbox, tmp_path, lead, echo, shown):
    sandbox.scripts["later"] = [*map(delta, echo), DONE]
    client = sandbox.mapaprop_client()
    client.ask("first", **lead)
    assert saved(client.ask("later"), tmp_path).text == shown


def test_an_earlier_turn_is_blanked_once_its_lead_is_known(sandbox, tmp_path):
    client = sandbox.mapaprop_client()
    first = client.ask("I am Test Leadé")
    client.ask("Call me", **LEAD)
    assert saved(first, tmp_path).question == "I am [redacted]"


def test_only_strings_are_blanked(sandbox, tmp_path):
    criteria = {"price": 5550100, "phone": "5550100"}
    sandbox.scripts["q"] = [result(propertyIds=["5550100"], searchCriteria=criteria), DONE]
    again = saved(sandbox.mapaprop_client().ask("q", lead_phone="555 0100"), tmp_path)
    assert again.search.search_criteria == {"price": 5550100, "phone": "[redacted]"}
    assert again.places[0].id == "5550100"


def test_the_users_own_data_loses_whole_details_only(sandbox, tmp_path):
    client = sandbox.mapaprop_client({7: {"name": "San Martín 100", "lat": 1, "lng": 2}})
    answer = client.ask("q", property_ids=[7], search_context="Ana San Martín", lead_name="Ana San Martín")
    again = saved(answer, tmp_path)
    assert again.places[0].name == "San Martín 100"
    assert again.capture.context["search"]["search_context"] == "[redacted]"


def test_a_failed_stream_names_no_lead(sandbox, tmp_path):
    sandbox.scripts["q"] = [frame("error", message=ECHO), DONE]
    with pytest.raises(errors.StreamFailedError) as caught:
        sandbox.mapaprop_client(**LEAD).ask("q")
    assert caught.value.message == BLANKED
    assert caught.value.answer.error.message == ECHO
    assert "lead@" not in str(caught.value) + written_out(caught.value.answer, tmp_path)


def test_a_refusal_names_no_lead(tmp_path):
    server = spy(400, content=json.dumps({"error": "BAD", "message": ECHO}).encode())
    with serving(server) as url, pytest.raises(errors.RefusedError) as caught:
        MapapropClient("token", url).ask("q", **LEAD)
    assert json.loads(caught.value.body)["message"] == BLANKED
    assert "lead@" not in str(caught.value) + written_out(caught.value.answer, tmp_path)


def test_a_damaged_frame_names_no_lead():
    capture = Capture("mapaprop", frames=[("", '{"text": "Hi\\nLead\\u00e9', None)])
    note_leads(capture, {"message": "q", "leadName": "Test Leadé"})
    assert public_capture(capture).frames == [("", '{"text": "Hi\n[redacted]', None)]


@pytest.mark.parametrize("body", [None, "text", [], {"message": "q"}, {"leadName": ""}])
def test_a_body_with_no_lead_changes_nothing(body):
    capture = Capture("mapaprop")
    note_leads(capture, body)
    assert public_capture(capture) is capture


def test_an_answer_with_nothing_private_is_its_own_public_form(client):
    answer = client.ask(CAFES)
    assert public_answer(answer) is answer


def test_a_snapshot_of_an_open_stream_stays_one(sandbox):
    sandbox.scripts["q"] = [delta("Hi Test"), delta(", bye"), DONE]
    with sandbox.mapaprop_client(**LEAD).stream("q") as stream:
        first = [stream.answer for _ in stream][0]  # noqa: RUF015
    assert (public_answer(first).status, public_answer(first).text) == ("streaming", "Hi [redacted]")


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy])
def test_a_copy_is_live_and_still_knows_its_lead(sandbox, duplicate):
    sandbox.scripts["q"] = [delta(ECHO), DONE]
    twin = duplicate(sandbox.mapaprop_client(**LEAD).ask("q"))
    assert (twin.text, public_answer(twin).text) == (ECHO, BLANKED)


def test_a_pickled_client_holds_no_lead(sandbox):
    client = sandbox.mapaprop_client(**LEAD)
    client.ask("q")
    assert b"example" not in pickle.dumps(client)


def test_a_live_call_never_searches_for_leads(sandbox, monkeypatch):
    monkeypatch.delattr("kaleidr_nb.protocol.leads.Leads._spans")
    assert sandbox.mapaprop_client(**LEAD).ask("Hello").status == "complete"


def test_only_the_id_name_and_position_of_a_listing_are_written_out(sandbox, tmp_path):
    answer = sandbox.mapaprop_client(TABLE).ask("q", property_ids=[7])
    (live,), (kept,) = answer.places, saved(answer, tmp_path).places
    assert (live.address, live.details) == ("Calle 1", {"price": 9, "owner": "hush"})
    assert (kept.id, kept.name, kept.point, kept.address, kept.details) == ("7", "Loft", [2, 1], None, {})
    assert "hush" not in written_out(answer, tmp_path)


def test_named_columns_are_written_out_too(sandbox, tmp_path):
    answer = sandbox.mapaprop_client(TABLE, public_columns=["address", "Price"]).ask("q", property_ids=[7])
    (kept,) = saved(answer, tmp_path).places
    assert (kept.address, kept.details) == ("Calle 1", {"price": 9})


def test_a_misspelt_public_column_is_refused(sandbox):
    with pytest.raises(errors.ConfigurationError, match="public_columns names prise"):
        sandbox.mapaprop_client(TABLE, public_columns="prise")
