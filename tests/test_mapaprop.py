import asyncio
import io
import json
from datetime import date, datetime
from decimal import Decimal

import geopandas
import numpy
import pandas
import polars
import pyarrow
import pytest

from kaleidr_nb import KaleidrMap, MapapropClient, check, errors, load
from kaleidr_nb.render.places import place_mark

from . import screen
from .browser.hosts import serving
from .streams import eventually, recording_of
from .test_keys import spy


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
    assert ["highlighted" in screen.look(pin)["words"] for pin in screen.pins(m).values()] == [False, True]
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
    assert m.ask("agent").notices == []
    assert "contact you?" in screen.words(m)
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
        polars.DataFrame({"ID": [7.0], **ROW}),
        polars.LazyFrame({"property_id": ["7"], "location": [{"lat": -34.58, "lon": -58.42}]}),
        pyarrow.table({"id": [7], **ROW}),
    ],
    ids=str.split("tuples nested function column index spreadsheet projected polars lazy arrow"),
)
def test_each_form_of_locate(sandbox, locate, tmp_path):
    answer = sandbox.mapaprop_client(locate).ask("q", property_ids=["7", 8])
    assert [place.point for place in answer.places] == [pytest.approx([-58.42, -34.58]), None]
    assert answer.places[0].details in ({}, {"Rooms": 2}) and answer.notices == []
    answer.recording.save(tmp_path / "r")
    assert [place.point for place in load(tmp_path / "r").answer.places] == [p.point for p in answer.places]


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


def turn(client, question, *earlier, **fields):
    return client._turn(question, earlier, False, **fields).wait()


def reloaded(answer, folder):
    answer.recording.save(folder / "saved.jsonl")
    return load(folder / "saved.jsonl").answer


def test_a_typed_follow_up_goes_on_searching_even_from_a_file(sandbox, client, tmp_path):
    first = client.ask("flats", use_vector_search=True, search_criteria={"rooms": 2}, source_url="/page")
    more = turn(client, "more", reloaded(first, tmp_path))
    turn(client, "cheaper", first, more)
    search = {"questionId": first.question_id, "useVectorSearch": True, "searchCriteria": {"rooms": 2}}
    assert [request.body for request in sandbox.requests][1:] == [
        {"message": "more", **search},
        {"message": "cheaper", **search},
    ]


@pytest.mark.parametrize(
    ("fields", "sent"),
    [
        ({"use_vector_search": None}, {}),
        ({"property_ids": [101]}, {"propertyIds": [101]}),
        ({"lead_name": "Test Lead"}, {"leadName": "Test Lead"}),
    ],
)
def test_a_turns_own_fields_end_the_search(sandbox, client, fields, sent):
    first = client.ask("flats", use_vector_search=True)
    turn(client, "next", first, **fields)
    assert sandbox.requests[-1].body == {"message": "next", "questionId": first.question_id, **sent}


@pytest.mark.parametrize("question", ["I want to talk to an agent", "Quiero hablar con un asesor"])
def test_asking_for_a_person_ends_the_search(sandbox, client, question):
    turn(client, question, client.ask("flats", use_vector_search=True))
    assert "useVectorSearch" not in sandbox.requests[-1].body


def test_the_sandbox_takes_a_lead_and_does_not_offer_again(client):
    answer = client.ask("Please have an agent contact me", lead_email="lead@example.invalid")
    assert (answer.text[:25], answer.bridge) == ("Your details have arrived", None)


def test_the_rest_of_a_search_with_no_buttons_can_be_listed(sandbox, client):
    sandbox.scripts["q"] = [
        result(propertyIds=[101], allPropertyIds=[101, 102, 103], hasMoreResults=True),
        DONE,
    ]
    first = client.ask("q", use_vector_search=True)
    (offer,) = first.options
    rest = turn(client, offer.send_text, first, **offer.fields)
    turn(client, "cheaper", first, rest)
    assert offer.label == "List the other 2"
    assert [place.id for place in rest.places] == ["102", "103"]
    assert sandbox.requests[-1].body == {"message": "cheaper", "questionId": 7, "useVectorSearch": True}


def test_more_results_with_no_ids_are_offered_too(sandbox, client):
    sandbox.scripts["q"] = [result(propertyIds=[101], hasMoreResults=True), DONE]
    assert [option.label for option in client.ask("q").options] == ["Show more results"]


@pytest.mark.parametrize(
    ("fields", "told"), [({}, "The context is lost"), ({"question_id": 5}, "keeps the earlier context")]
)
def test_with_streaming_off_the_notice_says_what_a_follow_up_knows(sandbox, client, tmp_path, fields, told):
    sandbox.streaming = False
    (notice,) = reloaded(client.ask("Hello", **fields), tmp_path).notices
    assert notice.startswith("Streaming is turned off")
    assert told in notice


def test_the_fallback_is_two_requests_and_one_bill(sandbox, client):
    sandbox.streaming = False
    client.ask("q", use_vector_search=True)
    assert (client.usage.requests, client.usage.tokens, client.usage.unmetered) == (2, 104, 0)


def test_a_refused_fallback_is_not_billed():
    server = spy(200, [("Content-Type", "application/json")], b'{"error": "STREAMING_DISABLED"}')
    with serving(server) as url, pytest.raises(errors.RefusedError):
        (client := MapapropClient("token", url)).ask("q")
    assert (client.usage.requests, client.usage.unmetered) == (2, 0)


def test_a_budget_stops_the_next_request(sandbox):
    client = sandbox.mapaprop_client(budget=1)
    client.ask("Hello")
    with pytest.raises(errors.BudgetSpentError):
        client.ask("Hello")
    assert len(sandbox.requests) == 1


def test_extra_body_is_sent_as_it_is(sandbox):
    client = sandbox.mapaprop_client(extra_body={"some_default": 1})
    client.ask("q")
    client.ask("q", extra_body={"new_field": 2})
    assert [request.body for request in sandbox.requests] == [
        {"message": "q", "some_default": 1},
        {"message": "q", "new_field": 2},
    ]


@pytest.mark.parametrize(
    ("locate", "hint"),
    [
        (None, "Pass your listings"),
        ({"A-1": (1, 2)}, "They look like 7, 8, and its own look like A-1"),
        (lambda key: None, "none of the results' ids"),
        ({7: {"lat": 60.1}}, "no position"),
    ],
)
def test_a_result_with_no_pins_says_why(sandbox, locate, hint):
    (notice,) = sandbox.mapaprop_client(locate).ask("q", property_ids=[7, 8]).notices
    assert hint in notice


def test_a_saved_listing_with_half_a_position_is_not_located(sandbox, client, tmp_path):
    answer = client.ask("q", property_ids=[101])
    del answer.capture.context["listings"]["101"]["lng"]
    (place,) = reloaded(answer, tmp_path).places
    assert (place.lat, place.lng) == (None, None)


@pytest.mark.parametrize(
    "ids",
    [
        [7, float("nan")],
        float("inf"),
        [None],
        [" "],
        ["nan"],
        pandas.Series([7, None], dtype="Int64"),
        numpy.array([7, numpy.nan]),
        polars.Series([7, None]),
        pyarrow.array([7, None]),
    ],
)
def test_a_missing_property_id_is_refused(sandbox, client, ids):
    with pytest.raises(errors.UsageError, match="which is no id"):
        client.ask("q", property_ids=ids)
    assert not sandbox.requests


@pytest.mark.parametrize(
    ("column", "value", "shown"),
    [
        ("listed", pandas.Timestamp("2026-01-15"), "2026-01-15"),
        ("listed", numpy.datetime64("2026-01-15", "ns"), "2026-01-15"),
        ("listed", "2026-01-15 00:00:00", "2026-01-15"),
        ("listed", date(2026, 1, 15), "2026-01-15"),
        ("viewing", datetime(2026, 1, 15, 14, 30), "2026-01-15 14:30"),
        ("price", 1465000, "1,465,000"),
        ("precio", 1465000.0, "1,465,000"),
        ("price", Decimal("1465000.50"), "1,465,000.5"),
        ("share", 0.1 + 0.2, "0.3"),
        ("built", 1928, "1928"),
        ("zipCode", 90210, "90210"),
        ("agent_id", 1465000, "1465000"),
    ],
)
def test_a_popup_formats_dates_and_amounts(sandbox, column, value, shown):
    answer = sandbox.mapaprop_client({7: {"lat": 1, "lng": 2, column: value}}).ask("q", property_ids=[7])
    assert list(place_mark(answer.places[0]).popup["rows"].values()) == [shown]
