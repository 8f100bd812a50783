"""What a client counts, what its budget allows, and what it need not pay for."""

import copy
import hashlib
import json
import pickle

import pytest

from kaleidr_nb import Client, errors
from kaleidr_nb.answers.usage import Usage

from .streams import CAFES, OPENING, WALK, end, half_way


@pytest.fixture(autouse=True)
def _ten_tokens_each(sandbox):
    sandbox.scripts.update({word: [*OPENING, end(total_tokens=10)] for word in "abcde"})


def test_usage_counts_each_way_that_a_call_ends(sandbox, tmp_path):
    client = sandbox.client(cache=tmp_path)
    client.ask("a")
    client.ask("a")
    for sandbox.fault in ("cut", 503):
        with pytest.raises(errors.KaleidrError):
            client.ask(CAFES)
    sandbox.fault, sandbox.scripts["slow"] = None, half_way()
    with client.stream("slow") as stream:
        next(stream)
        assert client.usage == Usage(requests=4, tokens=10, unmetered=1, reused=1)
    client.stream("b").close()
    assert client.usage == Usage(requests=4, tokens=10, unmetered=2, reused=1)


def test_mapaprop_is_counted_and_capped_too(sandbox):
    client = sandbox.mapaprop_client()
    answer = client.ask(client.samples[0])
    assert client.usage == Usage(requests=1, tokens=answer.total_tokens)
    client.budget = 1
    with pytest.raises(errors.BudgetSpentError):
        client.ask(client.samples[0])


def test_a_batch_and_its_client_tell_the_same_cost(sandbox, tmp_path, monkeypatch):
    monkeypatch.setattr("kaleidr_nb.client.batch.MAX_WAIT_S", 0.01)
    sandbox.client(cache=tmp_path).ask("a")
    sandbox.fault = lambda request: {2: "rate_limit", 4: "cut"}.get(len(sandbox.requests))
    client = sandbox.client(cache=tmp_path)
    with pytest.warns(UserWarning):
        batch = client.ask_many(["a", "a", "b", "b", CAFES], concurrency=1)
    assert batch.usage == client.usage == Usage(requests=3, tokens=10, unmetered=1, reused=1)
    assert "; 10 tokens, 1 stream billed with no count, 1 answer reused>" in repr(batch)


def test_the_budget_is_checked_when_a_request_would_start(sandbox):
    client = sandbox.client(budget=10)
    made_in_time = client.stream("b")
    client.ask("a")
    with pytest.raises(errors.BudgetSpentError, match="budget of 10 tokens is spent: 10 used"):
        next(made_in_time)
    assert len(sandbox.requests) == 1
    client.budget = 11
    assert client.ask("b").status == "complete"


def test_streams_with_no_count_use_the_budget_up_too(sandbox):
    client = sandbox.client(budget=25)
    client.ask("a")
    sandbox.fault = "cut"
    with pytest.warns(UserWarning, match="10 used, and about 24 for 2 streams billed with no count"):
        client.ask_many(list("bcde"), concurrency=1)
    assert len(sandbox.requests) == 3


def test_a_batch_stops_cleanly_at_the_budget_and_goes_on_when_it_is_raised(sandbox):
    client = sandbox.client(budget=15)
    with pytest.warns(UserWarning, match="stopped early: 3 not asked, 2 complete. The budget"):
        batch = client.ask_many(list("abcde"), concurrency=1)
    assert isinstance(batch.error, errors.BudgetSpentError)
    client.budget = None
    assert [answer.cached for answer in client.ask_many(list("abcde"))] == [True, True, False, False, False]


@pytest.mark.parametrize(
    ("budget", "cause"), [(0, errors.BudgetSpentError), (None, errors.ConfigurationError)]
)
def test_saved_answers_need_no_key_and_no_budget(sandbox, tmp_path, budget, cause):
    payer = sandbox.client(cache=tmp_path)
    payer.ask("a")
    payer.summary(name="Kiasma")
    client = Client(base_url=sandbox.url, cache=tmp_path, budget=budget)
    assert client.ask("a").cached
    assert client.summary(name="Kiasma").website == "https://kiasma.fi/"
    with pytest.raises(cause):
        client.ask("b")
    with pytest.warns(UserWarning, match="stopped early"):
        batch = client.ask_many(["b", "a"])
    assert [answer.status for answer in batch] == ["stopped", "complete"]
    assert isinstance(batch.error, cause)
    assert len(sandbox.requests) == 2


@pytest.mark.parametrize("budget", [-1, "100", float("nan"), True])
def test_a_budget_must_be_a_count(budget):
    with pytest.raises(errors.UsageError, match="budget is"):
        Client(budget=budget)


@pytest.mark.parametrize("name", ["summary", "overview", "button"])
def test_the_smaller_streams_are_cached_whatever_the_order_of_their_fields(sandbox, tmp_path, name):
    ask = getattr(sandbox.client(cache=tmp_path), name)
    first = ask(ref="Oodi", name="Oodi", lat=60)
    again = ask(lat=60, name="Oodi", ref="Oodi")
    assert again == first
    assert again.cached
    assert not ask(ref="Oodi", name="Oodi", lat=60, refresh=True).cached
    assert [request.body for request in sandbox.requests] == [{"ref": "Oodi", "name": "Oodi", "lat": 60}] * 2


def test_a_plain_question_keeps_the_file_name_of_the_first_release(sandbox, tmp_path):
    url = sandbox.client(cache=tmp_path).ask(CAFES).capture.endpoint
    request = json.dumps({"messages": [{"role": "user", "content": CAFES}]}, ensure_ascii=False)
    assert [path.stem for path in tmp_path.iterdir()] == [
        hashlib.sha256((url + request).encode()).hexdigest()[:32]
    ]


def test_extra_body_is_sent_and_tells_cached_answers_apart(sandbox, tmp_path):
    client = sandbox.client(cache=tmp_path)
    client.ask("a")
    client.ask("a", extra_body={"locale": "fi", "n": 1})
    client.ask_many(["a", "b"], extra_body={"n": 1, "locale": "fi"})
    client.summary(name="Oodi", extra_body={"locale": "sv"})
    client._turn("a", [], False, extra_body={"locale": "en"}).wait()
    assert [request.body.get("locale") for request in sandbox.requests] == [None, "fi", "fi", "sv", "en"]


@pytest.mark.parametrize(
    ("mistake", "cause"),
    [
        (lambda client: client.ask("a", extra_body={"messages": []}), "replace the request's own messages"),
        (lambda client: client.ask("a", extra_body="x"), "not a dict"),
        (lambda client: client.ask_many(["a"], extra_body={"x": {1}}), "cannot be sent as JSON"),
        (lambda client: client.summary(name="Oodi", refersh=True), "Did you mean refresh"),
        (lambda client: client.button_stream(name="Oodi", extrabody={}), "Did you mean extra_body"),
        (lambda client: client._check_fields({"extra_bdy": {}}), "Did you mean extra_body"),
    ],
)
def test_a_slip_in_the_options_sends_nothing(sandbox, client, mistake, cause):
    with pytest.raises(errors.UsageError, match=cause):
        mistake(client)
    assert not sandbox.requests


def test_a_quota_refusal_leaves_its_reading_in_the_answer(sandbox, client):
    sandbox.fault = "quota"
    with pytest.raises(errors.QuotaExceededError) as caught:
        client.ask(WALK)
    assert (caught.value.answer.quota.used, caught.value.answer.quota.limit) == (5000, 5000)


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
def test_a_copy_of_a_client_has_no_key_and_a_count_of_its_own(sandbox, client, duplicate, monkeypatch):
    client.ask_many(["a"])
    twin = duplicate(client)
    assert sandbox.api_key.encode() not in pickle.dumps(client)
    with pytest.raises(errors.ConfigurationError, match="no Kaleidr key"):
        twin.ask("a")
    monkeypatch.setenv("KALEIDR_API_KEY", sandbox.api_key)
    twin.ask("a")
    assert (client.usage.tokens, twin.usage.tokens) == (10, 20)


def test_every_public_method_has_a_docstring():
    members = {name: getattr(Client, name) for name in dir(Client) if not name.startswith("_")}
    assert [name for name, member in members.items() if callable(member) and not member.__doc__] == []
