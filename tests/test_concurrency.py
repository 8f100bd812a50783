import _thread
import gc
import threading
import tracemalloc

import psutil
import pytest

from kaleidr_nb import KaleidrMap

from . import screen
from .streams import CAFES, OPENING, TRAMS, WALK, WEATHER, end, eventually, half_way, place, route, text


@pytest.fixture
def gate(sandbox):
    sandbox.scripts["slow"] = half_way()
    return sandbox.scripts["slow"]


def started(m):
    answer = m.submit("slow")
    eventually(lambda: "Kiasma" in screen.pins(m) and "See" in screen.words(m))
    return answer


def test_a_question_asked_while_another_streams_waits_its_turn(sandbox, m, gate):
    started(m)
    second = m.submit(CAFES)
    assert "Waiting for its turn" in screen.words(m) and len(sandbox.requests) == 1
    gate.open()
    assert second.result(20).status == "complete"
    assert sandbox.requests[1].body["messages"][1]["content"] == "See Kiasma today."


@pytest.mark.parametrize("how", ["stop", "clear", "close"])
def test_stopping_closes_the_connection_and_sends_nothing_that_waited(sandbox, m, gate, how):
    first, second = started(m), m.submit(CAFES)
    getattr(m, how)()
    eventually(lambda: sandbox.requests[0].outcome == "abandoned")
    assert (first.result(20).status, first.result().text) == ("stopped", "See Kiasma")
    assert second.result(20).status == "stopped" and len(sandbox.requests) == 1
    assert ("See Kiasma" in screen.words(m)) == (how == "stop")


def test_a_late_stop_leaves_the_next_turn_alone(m, gate):
    m.ask(CAFES)
    finished = screen.last_turn(m)
    answer = started(m)
    screen.click(m, "stop", turn=finished)
    gate.open()
    assert answer.result(20).status == "complete"


def test_an_interrupt_closes_the_connection_and_keeps_what_came(sandbox, m, gate):
    def interrupt():
        eventually(lambda: "See" in screen.words(m) and screen.controls(m)["blocked"])
        _thread.interrupt_main()

    threading.Thread(target=interrupt).start()
    with pytest.raises(KeyboardInterrupt):
        m.ask("slow")
    eventually(lambda: sandbox.requests[0].outcome == "abandoned")
    assert (m.answers[0].status, m.answers[0].text) == ("stopped", "See Kiasma") and screen.idle(m)


def test_a_blocking_ask_paints_from_the_calling_thread(sandbox, m, monkeypatch):
    painters = []
    monkeypatch.setattr(m._panel, "_send", lambda *_, **__: painters.append(threading.current_thread()))
    sandbox.pace = 400
    m.ask(CAFES)
    assert set(painters) == {threading.current_thread()}


def test_two_widgets_keep_their_text_apart(sandbox, m):
    sandbox.pace, other = 2000, KaleidrMap(m.client)
    sandbox.scripts = {word: [*OPENING, *[text(word)] * 300, end()] for word in ("ж", "ψ")}
    for answer in (m.submit("ж"), other.submit("ψ")):
        answer.result(20)
    assert [(screen.words(w).count("ж"), screen.words(w).count("ψ")) for w in (m, other)] == [
        (301, 0),
        (0, 301),
    ]
    other.close()


def test_a_callback_may_block_on_the_client(m):
    summaries = []
    m.on_event(lambda event: event.type == "place" and summaries.append(m.client.summary(name=event.name)))
    answer = m.ask(CAFES)
    assert [summary.status for summary in summaries] == ["complete"] * len(answer.places)
    assert "raised" not in screen.words(m)


def test_stop_reaches_a_call_that_a_callback_is_blocked_on(sandbox, m, gate):
    m.on_event(lambda event: m.client.ask("slow"))
    answer = m.submit(CAFES)
    eventually(lambda: len(sandbox.requests) == 2)
    m.stop()
    assert answer.result(20).status == "stopped"
    eventually(lambda: sandbox.requests[1].outcome == "abandoned")
    assert len(sandbox.requests) == 2


def test_a_callbacks_exception_is_shown_once_and_the_answer_completes(m, capsys):
    m.on_event(lambda event: 1 / 0)
    m.on_event(lambda event: m.ask("again"))
    assert m.ask(CAFES).status == "complete"
    assert screen.words(m).count("ZeroDivisionError") == 1 and "Use submit" in screen.words(m)
    assert "Traceback" in capsys.readouterr().err


def test_closing_leaves_no_widget_thread_or_socket(client, tmp_path):
    def held():
        return screen.widget_count(), threading.active_count(), psutil.Process().num_fds()

    client.ask(CAFES)
    before = held()
    m = KaleidrMap.demo(pace=None)
    for question in (CAFES, WALK, TRAMS, WEATHER):
        m.ask(question)
    m.save_html(tmp_path / "page.html", basemap="/{z}/{x}/{y}")
    m.inspect().close()
    m.sandbox.pace = 5
    m.submit(CAFES)
    # Cancelled just as it connects, anyio leaves the unused socket to the garbage collector.
    eventually(lambda: m.sandbox.requests[-1].question == CAFES)
    m.close()
    eventually(lambda: all(now <= then for now, then in zip(held(), before, strict=True)))


@pytest.mark.once
def test_500_turns_with_clear_leave_memory_and_widgets_flat(sandbox, m):
    def rounds(count):
        for _ in range(count):
            m.ask("q")
            m.clear()
        sandbox.requests.clear()
        gc.collect()
        return screen.widget_count(), len(gc.get_objects()), tracemalloc.get_traced_memory()[0]

    sandbox.scripts["q"] = [*OPENING, route(), text("See [[A]]. " * 50), place("A"), end()]
    widgets, objects, _ = rounds(20)
    rounds(420)
    tracemalloc.start()
    settled = rounds(10)[2]
    widgets_after, objects_after, memory_after = rounds(50)
    tracemalloc.stop()
    assert widgets_after == widgets
    assert objects_after - objects < 480 and memory_after - settled < 100_000


def test_an_observer_of_the_map_may_block_on_the_client_or_raise(sandbox, m, capsys):
    sandbox.pace, summaries = 300, []
    sandbox.scripts["q"] = [*OPENING, place("A"), 0.15, end()]
    m.map.observe(lambda _: summaries.append(m.client.ask(CAFES)) or 1 / 0, "zoom")
    assert m.ask("q").status == summaries[0].status == "complete"
    assert "ZeroDivisionError" in capsys.readouterr().err and "A" in screen.pins(m)


def test_the_stop_button_drops_the_waiting_questions_too(sandbox, m, gate):
    started(m)
    running, waiting = screen.last_turn(m), m.submit(CAFES)
    screen.click(m, "stop", turn=running)
    assert waiting.result(20).status == "stopped" and len(sandbox.requests) == 1
