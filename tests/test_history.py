from contextlib import contextmanager

import pytest
from IPython.core.interactiveshell import InteractiveShell

from kaleidr_nb import KaleidrError, errors
from kaleidr_nb.client.loop import watch_cells
from kaleidr_nb.client.messages import checked_messages, with_history

from . import screen
from .streams import CAFES, OPENING, answer_of, end


def asked(sandbox):
    return [
        message["content"] for message in sandbox.requests[-1].body["messages"] if message["role"] == "user"
    ]


@contextmanager
def cells(**names):
    shell = InteractiveShell.instance()
    shell.user_ns.update(names)
    watch_cells()
    try:
        yield lambda cell, code: shell.run_cell(code + ";", cell_id=cell).raise_error()
    finally:
        InteractiveShell.clear_instance()


@pytest.fixture
def run_cell(m):
    with cells(m=m) as run:
        yield run


def test_a_follow_up_sends_completed_turns_only(sandbox, m):
    first = m.ask(CAFES)
    m.ask("alone", history=False)
    assert asked(sandbox) == ["alone"]
    sandbox.fault = "cut"
    with pytest.raises(KaleidrError):
        m.ask("broken")
    sandbox.fault = None
    m.ask("next")
    assert asked(sandbox) == [CAFES, "next"]
    assert sandbox.requests[-1].body["messages"][1] == {"role": "assistant", "content": first.text}
    m.clear()
    m.ask("afresh")
    assert asked(sandbox) == ["afresh"]


def test_retry_takes_the_old_turns_place(sandbox, m):
    m.ask("a"), m.ask("b"), m.retry()
    assert asked(sandbox) == ["a", "b"]
    m.ask("c")
    assert asked(sandbox) == ["a", "b", "c"]


def test_running_a_cell_again_does_not_grow_the_history(sandbox, m, run_cell):
    run_cell("one", "m.ask('a')")
    for _ in range(3):
        run_cell("two", "m.ask('b'); m.ask('b')")
        assert asked(sandbox) == ["a", "b", "b"]
    run_cell("one", "m.ask('edited')")
    assert asked(sandbox) == ["edited"]
    run_cell("two", "m.ask('b')")
    assert asked(sandbox) == ["edited", "b"]
    assert len(m.answers) == 9 and screen.words(m).count("no longer sent as history") == 7


def test_an_overlong_answer_is_clipped_and_old_turns_left_out(sandbox, m):
    sandbox.scripts["long"] = [*OPENING, end(full_text="x" * 70_000)]
    for _ in range(4):
        m.ask("long")
    notices = m.ask(CAFES).notices
    assert asked(sandbox) == ["long"] * 3 + [CAFES]
    assert "oldest 1 turn" in notices[0] and "3 long answers" in notices[1] and notices[0] in screen.words(m)


def test_history_stops_at_400_messages():
    turn = answer_of(end(full_text="yes"))
    turn.capture.question = "q"
    messages, notices = with_history("last", [turn] * 250)
    assert len(checked_messages(messages)) == 399 and "oldest 51 turns" in notices[0]


def test_a_question_that_is_too_long_is_refused_and_forgotten(sandbox, m):
    with pytest.raises(errors.UsageError, match="64,000"):
        m.ask("x" * 64_001)
    m.ask("short")
    assert asked(sandbox) == ["short"] and len(sandbox.requests) == 1


def test_a_cell_run_out_of_order_gains_no_later_context(sandbox, run_cell):
    for cell in "abcacb":
        run_cell(cell, f"m.ask({cell!r})")
    assert asked(sandbox) == ["a", "b"]


def test_colabs_cell_id_is_read_from_the_request(sandbox, run_cell):
    InteractiveShell.instance().parent_header = {"metadata": {"colab": {"cell_id": "one"}}}
    for _ in range(3):
        run_cell(None, "m.ask('a')")
    assert [len(request.body["messages"]) for request in sandbox.requests] == [1, 1, 1]
