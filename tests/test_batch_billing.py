"""However a batch ends, each row gets its own answer and nothing finished is paid for twice."""

import _thread
import errno
import os
import socket
import tempfile
import time
import warnings
from collections import Counter
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

import pandas
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kaleidr_nb import Client, Sandbox, errors
from kaleidr_nb.client import batch as batching
from kaleidr_nb.sandbox.faults import REFUSALS

from .streams import OPENING, Gate, end, eventually, place, text

WORDS = [f"q{n}" for n in range(12)]


def reply(word):
    return [text(word), place(word), end(total_tokens=10)]


@pytest.fixture(autouse=True)
def _echoes(sandbox):
    sandbox.scripts.update({word: [*OPENING, *reply(word)] for word in WORDS})


def billed(sandbox):
    return Counter(request.question for request in sandbox.requests if request.outcome != "refused")


def statuses(batch):
    return [answer.status for answer in batch]


def when_halted(patch, action):
    """Act once the batch has stopped starting requests, so that no test depends on timing."""
    halt = batching.BatchRun._halt
    patch.setattr(batching.BatchRun, "_halt", lambda run, error=None: (halt(run, error), error or action()))


@pytest.mark.filterwarnings("ignore:.*got no whole answer")
@pytest.mark.parametrize("fault", [None, "stall"])
@pytest.mark.parametrize("refresh", [False, True])
def test_a_question_in_several_rows_is_asked_once(sandbox, client, fault, refresh):
    sandbox.fault = fault
    batch = client.ask_many(["q0", "q1"] * 5, refresh=refresh)
    assert billed(sandbox) == {"q0": 1, "q1": 1}
    assert batch[:2] * 5 == batch


def test_saved_answers_are_given_though_new_questions_in_front_are_refused(sandbox, tmp_path):
    sandbox.client(cache=tmp_path).ask_many(WORDS[4:])
    sandbox.fault = "quota"
    with pytest.warns(UserWarning, match="stopped early"):
        batch = sandbox.client(cache=tmp_path).ask_many(WORDS)
    assert [answer.text for answer in batch[4:]] == WORDS[4:]


def interrupted_with_two_open(sandbox, client, monkeypatch, then):
    gates = {word: Gate(OPENING, reply(word)) for word in WORDS[2:4]}
    sandbox.scripts.update(gates)
    sandbox.fault = lambda _: _thread.interrupt_main() if len(sandbox.requests) == 4 else None
    when_halted(monkeypatch, lambda: then(gates.values()))
    with pytest.raises(KeyboardInterrupt):
        client.ask_many(WORDS[:6], concurrency=2, progress=False)
    return client.last_batch


def open_all(gates):
    for gate in gates:
        gate.open()


def test_an_interrupt_lets_open_streams_finish_and_a_rerun_reuses_them(sandbox, client, monkeypatch, capsys):
    batch = interrupted_with_two_open(sandbox, client, monkeypatch, open_all)
    assert statuses(batch) == ["complete"] * 4 + ["stopped"] * 2
    (line,) = capsys.readouterr().err.splitlines()
    assert line.startswith("Interrupted: 4 complete, 2 not asked.")
    assert [answer.text for answer in client.ask_many(WORDS[:6])] == WORDS[:6]
    assert billed(sandbox) == Counter(WORDS[:6])
    assert not client.ask_many(WORDS[:1])[0].cached  # with no cache, a finished batch leaves nothing behind


def test_a_second_interrupt_cuts_the_open_streams(sandbox, client, monkeypatch):
    batch = interrupted_with_two_open(sandbox, client, monkeypatch, lambda _: _thread.interrupt_main())
    assert statuses(batch) == ["complete"] * 2 + ["stopped"] * 4
    assert client.usage.unmetered == 2
    eventually(lambda: [request.outcome for request in sandbox.requests][2:] == ["abandoned"] * 2)


@pytest.mark.parametrize("options", [{"refresh": True}, {"extra_body": {"locale": "fi"}}])
def test_what_an_interrupt_left_is_not_given_for_another_request(sandbox, client, monkeypatch, options):
    interrupted_with_two_open(sandbox, client, monkeypatch, open_all)
    assert not client.ask_many(WORDS[:1], **options)[0].cached


def test_failures_give_one_warning_with_the_counts_at_the_callers_line(sandbox, client, capsys):
    faults = {"q0": 503, "q1": 503, "q2": "cut"}
    sandbox.fault = lambda request: faults.get(request.question)
    with pytest.warns(UserWarning) as caught:
        client.ask_many(WORDS)
    (warning,) = caught
    assert "3 of 12 questions got no whole answer: 9 complete, 2 failed, 1 truncated." in str(warning.message)
    assert warning.filename == __file__
    assert "3 not complete" in capsys.readouterr().err


def test_a_server_that_is_down_stops_the_batch():
    with socket.socket() as deaf:  # bound, so that no server can take the port, but not listening
        deaf.bind(("127.0.0.1", 0))
        client = Client("key", f"http://127.0.0.1:{deaf.getsockname()[1]}")
        with pytest.warns(UserWarning, match="stopped early: 9 not asked, 3 failed. Could not connect"):
            client.ask_many(WORDS, concurrency=1)


def test_a_retry_after_of_zero_still_backs_off(sandbox, client, monkeypatch):
    monkeypatch.setitem(REFUSALS["rate_limit"].headers, "Retry-After", "0")
    monkeypatch.setattr(batching, "_FIRST_WAIT_S", 0.05)
    times = []
    sandbox.fault = lambda _: times.append(time.monotonic()) or ("rate_limit" if len(times) < 4 else None)
    assert statuses(client.ask_many(["q0"])) == ["complete"]
    gaps = [later - earlier for earlier, later in pairwise(times)]
    assert [gap >= least for gap, least in zip(gaps, [0.05, 0.1, 0.2], strict=True)] == [True] * 3


def failing(code):
    def fail(*_, **__):
        raise OSError(code, os.strerror(code))

    return fail


@pytest.mark.parametrize(
    ("owner", "name", "code"),
    [(os, "fsync", errno.ENOSPC), (Path, "open", errno.EROFS), (Path, "stat", errno.EACCES)],
)
def test_an_unusable_cache_is_refused_before_billing(sandbox, tmp_path, monkeypatch, owner, name, code):
    client = sandbox.client(cache=tmp_path)
    with pytest.raises(errors.CacheError, match=os.strerror(code)), monkeypatch.context() as patch:
        patch.setattr(owner, name, failing(code))
        client.ask_many(WORDS, progress=False)
    assert not sandbox.requests
    assert list(tmp_path.iterdir()) == []


def test_a_cache_that_cannot_be_written_still_gives_what_it_has(sandbox, tmp_path, monkeypatch):
    sandbox.client(cache=tmp_path).ask_many(WORDS)
    monkeypatch.setattr(os, "fsync", failing(errno.ENOSPC))
    assert statuses(sandbox.client(cache=tmp_path).ask_many(WORDS)) == ["complete"] * 12


def test_a_batch_stops_at_the_first_failed_write_and_loses_nothing(sandbox, tmp_path, monkeypatch):
    client = sandbox.client(cache=tmp_path)
    with monkeypatch.context() as patch, pytest.warns(UserWarning, match="No space left") as caught:
        sandbox.fault = lambda request: (
            (request.question == "q2" and patch.setattr(os, "fsync", failing(errno.ENOSPC))) or None
        )
        batch = client.ask_many(WORDS, concurrency=1)
    assert len(caught) == 1
    assert statuses(batch) == ["complete"] * 3 + ["stopped"] * 9
    client.ask_many(WORDS)
    assert billed(sandbox) == Counter(WORDS)
    assert [path.suffix for path in tmp_path.iterdir()] == [".jsonl"] * 12


LABELS = st.one_of(
    st.lists(kind, min_size=1, max_size=16)
    for kind in (
        st.integers(-3, 9),
        st.text("ab塔", max_size=2),
        st.dates(),
        st.tuples(st.booleans(), st.integers(0, 3)),
    )
)
FAULTS = st.sampled_from([None, None, None, "cut", "stall", 503, "rate_limit", "quota", "interrupt"])


@settings(max_examples=60)
@given(
    labels=LABELS,
    questions=st.lists(st.sampled_from([*WORDS, "", " ", None]), min_size=16, max_size=16),
    runs=st.lists(st.lists(FAULTS, min_size=3, max_size=12), min_size=1, max_size=3),
    concurrency=st.integers(1, 5),
    has_cache=st.booleans(),
)
def test_each_label_gets_its_own_answer_and_no_finished_one_is_billed_twice(
    labels, questions, runs, concurrency, has_cache
):
    column = pandas.Series(questions[: len(labels)], index=pandas.Index(labels), dtype=object)
    with Sandbox() as sandbox, tempfile.TemporaryDirectory() as folder:
        client = sandbox.client(cache=folder if has_cache else None)
        finished = set()
        for faults in [*runs, []]:
            was_cut_short = run_with_faults(sandbox, client, column, concurrency, faults)
            batch = client.last_batch
            answers, places = batch.to_dataframe("answers"), batch.to_dataframe()
            assert answers.index.equals(column.index)
            for question, answer in zip(column, batch, strict=True):
                assert answer.question == question
                assert answer.text == question or answer.status != "complete"
            assert set(zip(places.row, places.name, strict=True)) <= set(column.items())
            assert [word for word, times in billed(sandbox).items() if times > 1 or word in finished] == []
            whole = {request.question for request in sandbox.requests if request.is_whole}
            assert finished | whole == {answer.question for answer in batch if answer.status == "complete"}
            finished = finished | whole if has_cache or was_cut_short else set()
        assert statuses(batch) == ["complete" if question in WORDS else "failed" for question in column]


def run_with_faults(sandbox, client, column, concurrency, faults):
    """Ask with one of `faults` for each request in turn, and say whether the batch was cut short."""
    waiting, gates = iter(faults), []

    def fault_for(request):
        fault, word = next(waiting, None), request.question
        request.is_whole = fault in (None, "interrupt")
        sandbox.scripts[word] = [*OPENING, *reply(word)]
        if fault == "interrupt" and not gates:
            gates.append(Gate(OPENING, reply(word)))
            sandbox.scripts[word] = gates[0]
            _thread.interrupt_main()
        return None if request.is_whole else fault

    sandbox.requests.clear()
    sandbox.fault = fault_for
    with pytest.MonkeyPatch.context() as patch, warnings.catch_warnings(), suppress(KeyboardInterrupt):
        warnings.simplefilter("ignore", UserWarning)
        patch.setattr(batching, "MAX_WAIT_S", 0.001)
        when_halted(patch, lambda: open_all(gates))
        return client.ask_many(column, concurrency, progress=False).error is not None
    return True
