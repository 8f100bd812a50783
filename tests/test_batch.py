import shutil
import time
from collections import Counter

import httpx
import pandas
import pytest

from kaleidr_nb import Client, KaleidrError, KaleidrMap, Sandbox, errors, load
from kaleidr_nb.client import batch as batching
from kaleidr_nb.sandbox.script import helsinki

from . import screen
from .streams import CAFES, WALK

pytestmark = pytest.mark.filterwarnings("ignore:.*got no whole answer")

QUESTIONS = [
    f"pubs near {feature['properties']['name']}" for feature in helsinki("places.geojson")["features"][:200]
]


@pytest.fixture(autouse=True)
def _short_waits(monkeypatch):
    monkeypatch.setattr(batching, "MAX_WAIT_S", 0.01)


def billed(sandbox):
    return Counter(request.question for request in sandbox.requests if request.outcome != "refused")


def test_200_questions_under_rate_limits_and_failures(sandbox, client, capsys):
    failing = dict(zip(QUESTIONS[::10], ["stall", "cut", "reset", "error", 503] * 4, strict=True))
    sandbox.delay, sandbox.max_streams = 0.005, 3
    sandbox.fault = lambda request: failing.get(request.question)
    batch = client.ask_many(pandas.Series(QUESTIONS, index=range(900, 700, -1)), concurrency=8)
    assert [answer.question for answer in batch] == QUESTIONS
    assert [answer.status == "complete" for answer in batch] == [
        question not in failing for question in QUESTIONS
    ]
    assert len(sandbox.requests) > 200 and billed(sandbox) == Counter(
        q for q in QUESTIONS if failing.get(q) != 503
    )
    assert sum(request.question == QUESTIONS[40] for request in sandbox.requests) == 1
    assert list(batch.to_dataframe("answers")["question"]) == QUESTIONS
    assert batch.to_dataframe().columns[0] == "question" and "200/200" in capsys.readouterr().err


def test_retry_after_is_waited_for(sandbox, client, monkeypatch):
    monkeypatch.setattr(batching, "MAX_WAIT_S", 60)
    times = []
    sandbox.fault = lambda _: times.append(time.monotonic()) or ("rate_limit" if len(times) == 1 else None)
    assert client.ask_many([CAFES])[0].status == "complete" and times[1] - times[0] >= 1


@pytest.mark.parametrize(("fault", "most_requests"), [("quota", 6), (401, 6), ("rate_limit", 5 + 3 * 6)])
def test_what_will_not_get_better_stops_the_batch(sandbox, client, fault, most_requests):
    sandbox.fault = lambda _: fault if len(sandbox.requests) > 5 else None
    with pytest.warns(UserWarning, match="stopped early"):
        batch = client.ask_many(QUESTIONS, concurrency=1)
    assert [answer.status for answer in batch[:6]] == ["complete"] * 5 + ["failed"]
    assert (len(batch), batch[-1].error.code, len(sandbox.requests)) == (200, "not_asked", most_requests)
    assert isinstance(batch.error, errors.RefusedError)


def test_a_blank_cell_is_a_failed_answer(client):
    batch = client.ask_many(iter([CAFES, float("nan"), ""]))
    assert [answer.status for answer in batch] == ["complete", "failed", "failed"]


@pytest.mark.parametrize("questions", ["one question", pandas.DataFrame({"q": ["a"]}), iter(str, None)])
def test_what_is_not_a_list_of_questions_is_refused(sandbox, client, questions):
    with pytest.raises(errors.UsageError):
        client.ask_many(questions)
    assert not sandbox.requests


def test_a_batch_saves_as_a_batch(client, tmp_path):
    batch = client.ask_many([WALK, "Clear the routes"])
    batch.recording.save(tmp_path / "b")
    assert load(tmp_path / "b").answers.to_geojson() == batch.to_geojson()


def test_the_cache_pays_only_for_what_is_missing(sandbox, tmp_path):
    sandbox.fault = lambda request: "cut" if request.question == WALK else None
    first = sandbox.client(cache=tmp_path).ask_many([CAFES, WALK, CAFES])
    sandbox.fault = None
    second = sandbox.client(cache=tmp_path).ask_many([CAFES, WALK])
    assert billed(sandbox) == {CAFES: 1, WALK: 2} and [answer.cached for answer in second] == [True, False]
    assert (
        second[0] == first[0]
        and second[0].cached_at == first[0].capture.started_at
        and "cached 20" in repr(second[0])
    )


def test_refresh_retry_history_and_another_host_all_ask_again(sandbox, tmp_path):
    m = KaleidrMap(sandbox.client(cache=tmp_path))
    m.client.ask(CAFES)
    assert (
        m.ask(CAFES).cached and "Cached answer from" in screen.words(m) and screen.controls(m)["cost"] == ""
    )
    assert not any(answer.cached for answer in (m.retry(), m.ask(CAFES), m.client.ask(CAFES, refresh=True)))
    m.close()
    with Sandbox() as other:
        assert not other.client(cache=tmp_path).ask(CAFES).cached


def test_a_damaged_cache_is_named_and_an_unwritable_one_loses_nothing(sandbox, tmp_path):
    client = sandbox.client(cache=tmp_path / "c")
    client.ask(CAFES)
    next((tmp_path / "c").iterdir()).write_text("junk")
    with pytest.raises(KaleidrError, match="refresh=True"):
        client.ask(CAFES)
    shutil.rmtree(tmp_path / "c")
    (tmp_path / "c").touch()
    with pytest.warns(UserWarning, match="not cached"):
        assert client.ask(WALK).status == "complete"


def test_an_auth_that_raises_costs_one_answer(sandbox):
    class Flaky(httpx.Auth):
        def auth_flow(self, request):
            request.headers["X-Api-Key"] = {True: sandbox.api_key}[b"Walk" not in request.content]
            yield request

    batch = Client(base_url=sandbox.url, auth=Flaky()).ask_many([CAFES, WALK, CAFES])
    assert [a.status for a in batch] == ["complete", "failed", "complete"] and "KeyError" in batch[
        1
    ].error.message


def test_a_stream_dropped_at_its_end_is_cached(sandbox, tmp_path):
    client = sandbox.client(cache=tmp_path)
    assert any(event.type == "end" for event in client.stream(CAFES))
    assert client.ask(CAFES).cached
