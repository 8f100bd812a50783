import asyncio
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

import kaleidr_nb
from kaleidr_nb import Client, errors
from kaleidr_nb.client import transport

from .streams import CAFES, OPENING, Gate, end, eventually, half_way


def test_the_three_forms_give_the_same_answer(client):
    async def awaited():
        async with client.stream(CAFES) as stream:
            kinds = [event.type async for event in stream]
        return await client.ask_async(CAFES), stream.answer, kinds

    blocking = client.ask(CAFES)
    with client.stream(CAFES) as stream:
        kinds = [event.type for event in stream]
    direct, streamed, async_kinds = asyncio.run(awaited())
    assert kinds == async_kinds
    assert kinds[:2] + kinds[-2:] == ["phase", "start", "end", "quota"]
    for answer in (stream.answer, direct, streamed):
        assert (answer.status, answer.text, answer.places) == ("complete", blocking.text, blocking.places)


def test_a_blocking_call_works_inside_a_running_loop_and_from_threads(client):
    async def inside():
        return client.ask(CAFES)

    with ThreadPoolExecutor(4) as pool:
        answers = [asyncio.run(inside()), *pool.map(client.ask, [CAFES] * 8)]
    assert {answer.status for answer in answers} == {"complete"}
    assert not hasattr(asyncio, "_nest_patched")


def test_a_streams_answer_is_the_state_after_the_event_just_given(client):
    with client.stream(CAFES) as stream:
        counts = [len(stream.answer.places) for event in stream if event.type == "place"]
    assert counts == [1, 2, 3, 4, 5, 6]


def test_leaving_a_stream_closes_the_connection(sandbox, client):
    sandbox.scripts["q"] = half_way()
    with client.stream("q") as stream:
        next(event for event in stream if event.type == "place")
    assert (stream.answer.status, stream.answer.text) == ("stopped", "See Kiasma")
    eventually(lambda: sandbox.requests[0].outcome == "abandoned")


def test_dropping_a_stream_closes_the_connection(sandbox, client):
    sandbox.scripts["q"] = half_way()
    next(client.stream("q"))
    eventually(lambda: sandbox.requests[0].outcome == "abandoned")


def test_cancelling_an_await_closes_the_connection(sandbox, client):
    async def give_up():
        task = asyncio.create_task(client.ask_async("q"))
        await asyncio.to_thread(eventually, lambda: sandbox.requests)
        task.cancel()
        await task

    sandbox.scripts["q"] = half_way()
    with pytest.raises(asyncio.CancelledError):
        asyncio.run(give_up())
    eventually(lambda: sandbox.requests[0].outcome == "abandoned")


@pytest.mark.timeout(40)  # under the idle timeout, which would also end it
def test_a_server_that_stays_open_after_end_still_gives_a_complete_answer(sandbox, client, monkeypatch):
    monkeypatch.setattr(transport, "_QUOTA_WAIT_S", 0.05)
    sandbox.scripts["q"] = Gate([*OPENING, end(full_text="Done")], [])
    assert client.ask("q").status == "complete"
    with client.stream("q") as stream:
        assert [event.type for event in stream] == ["phase", "start", "end"]


@pytest.mark.parametrize("suffix", ["", "/", "/inference-api/b2b/v1", "/inference-api/b2b/v1/\n"])
def test_the_base_url_may_or_may_not_hold_the_prefix(sandbox, suffix):
    Client(sandbox.api_key, sandbox.url + suffix).ask(CAFES)
    assert sandbox.requests[0].path == "/inference-api/b2b/v1/chat/control/stream"
    assert sandbox.requests[0].body == {"messages": [{"role": "user", "content": CAFES}]}


def test_the_environment_is_needed_only_at_the_first_question(sandbox, monkeypatch):
    client = Client()
    with pytest.raises(errors.ConfigurationError, match=r"KALEIDR_API_KEY.*KaleidrMap.demo\(\)"):
        client.ask(CAFES)
    monkeypatch.setenv("KALEIDR_API_KEY", sandbox.api_key)
    with pytest.raises(errors.ConfigurationError, match="KALEIDR_BASE_URL"):
        client.ask(CAFES)
    monkeypatch.setenv("KALEIDR_BASE_URL", sandbox.url)
    assert client.ask(CAFES).status == "complete"


def test_any_httpx_auth_can_carry_the_credentials(sandbox):
    class Session(httpx.Auth):
        def auth_flow(self, request):
            request.headers["X-Api-Key"] = sandbox.api_key
            yield request

    assert Client(base_url=sandbox.url, auth=Session()).ask(CAFES).status == "complete"


def messages(count, size):
    return [{"role": "user", "content": "x" * size}] * count


@pytest.mark.parametrize(
    ("question", "cause"),
    [
        (" ", "empty"),
        (None, "must be text"),
        (["hi"], "not a list of roles"),
        (messages(1, 64_001), "64,001 characters"),
        (messages(401, 1), "401 messages"),
        (messages(4, 50_001), "200,004 characters"),
        ([{"role": "user", "content": "x", "extra": "x" * 2**21}], "2 MiB"),
    ],
)
def test_limits_are_checked_before_sending(sandbox, client, question, cause):
    with pytest.raises(errors.UsageError, match=cause):
        client.ask(question)
    assert not sandbox.requests


def test_a_request_right_at_the_limits_is_sent(client):
    assert client.ask(messages(400, 500)).status == client.ask("\x01" * 64_000).status == "complete"


def test_a_summary_of_a_place_and_of_a_building(client):
    kiasma, torni = client.summary(name="Kiasma"), client.summary(type="building", name="Hotelli Torni")
    assert (kiasma.status, kiasma.website, kiasma.city) == ("complete", "https://kiasma.fi/", "Helsinki")
    assert kiasma.address.startswith("Mannerheiminaukio") and kiasma.sources and kiasma.quota
    assert (torni.parsed["height_m"], torni.address[:10]) == (70, "Yrjönkatu ")


def test_an_overviews_place_is_a_title_and_no_pin(client):
    overview = client.overview("Kiasma")
    assert (overview.name, overview.places) == ("Kiasma, Helsinki, Finland", [])
    with pytest.raises(errors.StreamFailedError, match="no sample data"):
        client.overview("Atlantis")


@pytest.mark.parametrize(
    ("name", "fields"),
    [("summary", {"name": "Oodi"}), ("button", {"name": "Oodi"}), ("overview", {"ref": "Oodi"})],
)
def test_each_smaller_stream_has_three_forms(sandbox, client, name, fields):
    with getattr(client, f"{name}_stream")(**fields) as stream:
        streamed = "".join(event.text for event in stream if event.type == "text")
    awaited = asyncio.run(getattr(client, f"{name}_async")(**fields))
    assert streamed == awaited.text == getattr(client, name)(**fields).text != ""
    assert [request.body for request in sandbox.requests] == [fields] * 3


def test_the_smaller_streams_refusals_and_failures(sandbox, client):
    with pytest.raises(errors.InvalidRequestError) as refused:
        client.summary(name="x" * 5000)
    assert refused.value.code == "field_too_long"
    sandbox.fault = "cut"
    with pytest.raises(errors.StreamTruncatedError) as cut:
        client.button(name="Kiasma", query_type="hours")
    assert cut.value.answer.query_type == "hours"


def test_scripts_and_the_command_line_load_no_widget_library():
    program = """
import sys, kaleidr_nb as k, kaleidr_nb.cli
with k.Sandbox() as sandbox:
    answer = sandbox.client().ask("weather")
    k.check(answer), k.compare(answer, answer), answer._repr_html_(), sandbox.client().ask_many(["trams"])
print(list({"ipywidgets", "ipyleaflet", "anywidget", "IPython", "pandas"} & set(sys.modules)))
"""
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stdout == "[]\n"


def test_the_public_names():
    assert {name for name in kaleidr_nb.__all__ if getattr(kaleidr_nb, name)} == {
        *("KaleidrMap", "Client", "MapapropClient", "Sandbox", "Inspector", "load", "check", "compare"),
        *("Answer", "Batch", "Place", "Recording", "Route", "KaleidrError", "errors", "events"),
        *("expect", "Conversation", "MapImage"),
    }


def test_the_sandbox_gives_no_route_for_the_opposite_direction(client):
    assert client.ask("How to walk from Kiasma to the cathedral?").routes
    assert not client.ask("Walk from the Cathedral to Kiasma").routes
