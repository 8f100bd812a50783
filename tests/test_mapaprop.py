import asyncio
import io
import json
import pickle

import geopandas
import pandas
import pytest

from kaleidr_nb import KaleidrMap, MapapropClient, check, errors, load
from kaleidr_nb.sandbox.script import tokens

from . import screen
from .browser.hosts import serving
from .streams import eventually, recording_of
from .test_keys import spy

LEAD = {"lead_name": "Test Leadé", "lead_email": "lead@example.invalid", "lead_phone": "+00 555 0100"}


def frame(kind, **fields):
    return "", {"type": kind, **fields}


def delta(words):
    return frame("text-delta", text=words)


def result(**payload):
    return frame("search-result", payload={"response": "Found", **payload})


DONE = frame("done", questionId=7, inputTokens=3, outputTokens=4)


@pytest.fixture
def client(sandbox):
    return sandbox.mapaprop_client()


def test_a_chat_turn_in_each_form(sandbox, monkeypatch):
    monkeypatch.setenv("MAPAPROP_TOKEN", sandbox.api_key)
    client = MapapropClient(base_url=sandbox.url)
    sandbox.scripts["q"] = [delta("Hola"), delta("!"), DONE]
    with client.stream("q") as stream:
        assert [event.type for event in stream] == ["text-delta", "text-delta", "done"]
    for answer in (stream.answer, client.ask("q"), asyncio.run(client.ask_async("q"))):
        assert (answer.status, answer.text, answer.question_id, answer.total_tokens) == (
            "complete",
            "Hola!",
            7,
            7,
        )
    assert sandbox.requests[0].path == "/api/action/mapaprop-chat-ai-v1/chat/stream"


def test_a_search_replaces_the_text_and_lists_its_properties(sandbox, m):
    found = result(
        propertyIds=[103, 999, 101.0],
        focusedPropertyId="101",
        hasMoreResults=True,
        buttons=["A", {"text": "B"}, {"label": "C"}],
    )
    sandbox.scripts["q"] = [delta("draft"), found, DONE]
    answer = m.ask("q")
    assert (answer.text, [option.send_text for option in answer.options]) == ("Found", ["A", "B", "C"])
    assert [(place.id, place.lat) for place in answer.places] == [
        ("103", 60.1655),
        ("999", None),
        ("101", 60.1668),
    ]
    assert ["highlighted" in pin.icon.html for pin in screen.pins(m).values()] == [False, True]
    assert "more results" in screen.words(m) and "Property 999 no pin" in screen.words(m)
    assert screen.pins(m)["Made-up flat 101"].kaleidr["rows"]["Price"] == "$310,000"


def test_fields_are_camel_cased_over_the_defaults_and_misspelt_ones_refused(sandbox):
    client = sandbox.mapaprop_client(use_vector_search=True, mode="a")
    client.ask("q", mode="b", property_ids=pandas.Series([7.0]), source_url=None)
    assert sandbox.requests[0].body == {
        "message": "q",
        "useVectorSearch": True,
        "mode": "b",
        "propertyIds": [7],
    }
    for wrong in ("use_vector_serch", "useVectorSearch"):
        with pytest.raises(errors.UsageError, match="Did you mean use_vector_search"):
            client.ask("q", **{wrong: True})


def test_the_conversation_id_is_carried_kept_when_unsaved_and_cleared(sandbox):
    sandbox.scripts = {"first": [DONE], "unsaved": [frame("done", questionId=-1)]}
    m = KaleidrMap(sandbox.mapaprop_client(mode="x"))
    m.ask("first")
    assert "may not be saved" in m.ask("unsaved").notices[0]
    screen.click(m, "ask", "typed")
    eventually(lambda: screen.idle(m))
    m.clear()
    m.ask("afresh")
    assert [(r.body.get("questionId"), r.body["mode"]) for r in sandbox.requests] == [
        (None, "x"),
        (7, "x"),
        (7, "x"),
        (None, "x"),
    ]
    m.close()


def test_each_bridge_is_an_offer(sandbox, m):
    m.ask("agent")
    assert "contact you?" in screen.words(m) and "lead_email" in screen.words(m)
    m.ask("flats")
    screen.click(m, "choose", "0", screen.last_turn(m))
    eventually(lambda: screen.pins(m))
    assert (sandbox.requests[-1].body["message"], sandbox.requests[-1].body["useVectorSearch"]) == (
        "flats",
        True,
    )


def test_with_streaming_off_the_same_body_goes_to_the_plain_endpoint(sandbox, client):
    sandbox.streaming = False
    answer = client.ask("q", use_vector_search=True, question_id=5)
    first, second = sandbox.requests
    assert second.path.endswith("-v1/chat") and first.body == second.body
    assert (answer.status, len(answer.places), answer.question_id, answer.total_tokens) == (
        "complete",
        5,
        5,
        104,
    )


@pytest.mark.parametrize("status", [200, 400, 503])
@pytest.mark.parametrize(("code", "calls"), [("STREAMING_DISABLED", 2), ("REQUIRED_INPUT", 1)])
def test_json_errors_on_any_status_and_the_fallback_happens_once(status, code, calls):
    server = spy(
        status, [("Content-Type", "application/json")], json.dumps({"error": code, "message": "No"}).encode()
    )
    with serving(server) as url, pytest.raises(errors.RefusedError) as caught:
        MapapropClient("token", url).ask("q")
    assert (caught.value.code, len(server.seen)) == (code, calls) and "Bearer token" in server.seen[0]


@pytest.mark.parametrize(
    ("script", "status", "cause"),
    [
        ([frame("error", errorCode="E", message="Broke"), DONE], "failed", "Broke"),
        ([frame("error", errorCode="E", message="Broke")], "failed", "Broke"),
        ([result(success=False), DONE], "failed", "did not succeed"),
        ([result(error="No index"), DONE], "failed", "No index"),
        ([delta("a")], "truncated", "closed before"),
        ([result()], "truncated", "closed before"),
    ],
)
def test_failures_are_clear_and_never_retried(sandbox, client, script, status, cause):
    sandbox.scripts["q"] = script
    with pytest.raises(errors.StreamError, match=cause) as caught:
        client.ask("q")
    assert (caught.value.answer.status, len(sandbox.requests)) == (status, 1)


ROW = {"Latitude": [-34.58], "LON": [-58.42], "Rooms": [2], "note": [None]}
POINT = geopandas.points_from_xy([-58.42], [-34.58], crs=4326)


@pytest.mark.parametrize(
    "locate",
    [
        {7: (-34.58, -58.42)},
        {"7.0": {"location": {"lat": "-34.58", "lon": "-58.42"}}},
        lambda key: {7: (-34.58, -58.42)}[key],
        pandas.DataFrame({"ID": [7.0], **ROW}),
        pandas.DataFrame(ROW, index=["7"]),
        pandas.read_csv(
            io.StringIO("\ufeffProperty Id; lat ;lng\r\n7;-34,58;-58,42\r\n;;\r\n8;0;0"), sep=";"
        ),
        geopandas.GeoDataFrame({"id": [7]}, geometry=POINT).to_crs(3857),
    ],
    ids=["tuples", "nested", "function", "id column", "index", "spreadsheet", "projected"],
)
def test_each_form_of_locate(sandbox, locate, tmp_path):
    answer = sandbox.mapaprop_client(locate).ask("q", property_ids=["7", 8])
    assert [place.point for place in answer.places] == [pytest.approx([-58.42, -34.58]), None]
    assert answer.places[0].details in ({}, {"Rooms": 2}) and answer.notices == []
    answer.recording.save(tmp_path / "r")
    assert load(tmp_path / "r").answer.places == answer.places


@pytest.mark.parametrize(
    ("table", "cause"), [({"id": [1], "x": [2]}, "no coordinate columns"), (ROW, "no id column")]
)
def test_a_table_that_cannot_locate_is_refused(sandbox, table, cause):
    with pytest.raises(errors.ConfigurationError, match=cause):
        sandbox.mapaprop_client(pandas.DataFrame(table))


@pytest.mark.parametrize(
    ("locate", "cause"),
    [
        (lambda key: 1 / 0, "ZeroDivisionError"),
        ({7: (120, 5)}, "not a latitude"),
        (pandas.DataFrame({"id": [7, 7], "lat": [1, 2], "lng": [1, 1]}), "more than once"),
    ],
)
def test_a_faulty_locate_costs_the_pin_and_says_why(sandbox, locate, cause):
    answer = sandbox.mapaprop_client(locate).ask("q", property_ids=[7])
    assert (answer.status, answer.places[0].lat) == ("complete", None) and cause in answer.notices[0]


@pytest.mark.parametrize("cut", [tokens, list, lambda whole: [whole]])
def test_lead_details_reach_the_service_and_nothing_else(sandbox, sent, tmp_path, cut):
    echo = "Thanks {lead_name}, we will use {lead_email} or {lead_phone}. Testing is over".format(**LEAD)
    sandbox.scripts["q"] = [*map(delta, cut(echo)), frame("bridge", message=echo), DONE]
    m = KaleidrMap(sandbox.mapaprop_client(**LEAD))
    answer = m.ask("q")
    m.recording.save(tmp_path / "r")
    assert sandbox.requests[0].body["leadEmail"] == LEAD["lead_email"]
    assert (
        answer.text
        == answer.prompt
        == "Thanks [redacted], we will use [redacted] or [redacted]. Testing is over"
    )
    everything = f"{sent} {m!r} {m.client!r} {pickle.dumps(answer)} {(tmp_path / 'r').read_text('utf-8')}"
    assert not any(part in everything for part in ("Test Lead", "lead@", "555 0100"))
    m.close()


@pytest.mark.parametrize(
    ("stream", "code"),
    [
        ([result(), delta("a"), DONE], "out-of-order"),
        ([result(), result(), DONE], "out-of-order"),
        ([frame("bridge"), delta("a"), DONE], "out-of-order"),
        ([DONE, delta("a")], "after-terminal"),
        ([delta("a")], "no-terminal"),
        ([frame("ping"), DONE], "unknown-event"),
    ],
)
def test_check_applies_this_dialects_order(stream, code):
    assert [finding.code for finding in check(recording_of(*stream, opening=[])).findings] == [code]


@pytest.mark.parametrize(
    ("lead", "echo", "shown"),
    [
        ({"lead_name": "田中太郎"}, "やあ田中太郎さん", "やあ[redacted]さん"),
        ({"lead_name": "Test Lead"}, "_TEST LEAD_", "_[redacted]_"),
        ({"lead_phone": "+00 555 0100"}, "On +005550100, or 00-555-0100.", "On [redacted], or [redacted]."),
        ({"lead_name": "Sol de Prueba"}, "Hola Sol, un día de sol", "Hola [redacted], un día de sol"),
        ({"lead_name": "sol prueba"}, "Sra. Prueba, una prueba", "Sra. [redacted], una prueba"),
        ({"lead_name": "done"}, "Done, abandoned", "[redacted], abandoned"),
    ],
)
def test_a_lead_is_still_hidden_in_a_later_turn(sandbox, client, lead, echo, shown):
    sandbox.scripts["later"] = [*map(delta, echo), DONE]
    client.ask("first", **lead)
    assert client.ask("later").text == shown


def test_a_phone_echoed_as_a_number_is_hidden_and_ids_are_not(sandbox, client):
    sandbox.scripts["q"] = [result(propertyIds=[5550100], searchCriteria={"phone": 5550100}), DONE]
    answer = client.ask("q", lead_phone="555 0100")
    assert (answer.search.search_criteria, answer.places[0].id) == ({"phone": "[redacted]"}, "5550100")


def test_a_failed_turn_keeps_the_conversation_and_an_offer_keeps_the_turns_fields(sandbox, m):
    sandbox.scripts["q"] = [result(success=False), DONE]
    m.submit("q").result(20)
    m.ask("flats", session_id="s")
    screen.click(m, "choose", "0", screen.last_turn(m))
    eventually(lambda: screen.pins(m))
    assert [(r.body["questionId"], r.body["sessionId"]) for r in list(sandbox.requests)[1:]] == [(7, "s")] * 2


def test_a_searchs_button_goes_on_searching(m):
    m.ask("flats", use_vector_search=True)
    screen.click(m, "choose", "0", screen.last_turn(m))
    eventually(lambda: [place.id for place in m.answers[-1].places] == ["106"])


def test_row_numbers_are_never_taken_for_ids(sandbox):
    table = pandas.DataFrame({"code": [5, 6, 7], "lat": 1, "lng": 2})
    with pytest.raises(errors.ConfigurationError, match="no id column"):
        sandbox.mapaprop_client(table[table["code"] > 5])
    assert sandbox.mapaprop_client(table.set_index("code")).ask("q", property_ids=[7]).places[0].lat == 1
