import json
import os
import shutil
import signal
import subprocess
import sys

import pytest

from kaleidr_nb import (
    Client,
    Conversation,
    Inspector,
    KaleidrMap,
    MapapropClient,
    Sandbox,
    check,
    compare,
    errors,
    load,
)

from . import screen
from .streams import CAFES, DATA, TRAMS, WALK, eventually, half_way
from .test_history import asked, cells


@pytest.fixture
def path(tmp_path):
    return tmp_path / "trip.jsonl"


@pytest.fixture
def reopen(sandbox, path):
    opened = []

    def open_again(client=None):
        opened.append(KaleidrMap(client or sandbox.client(), journal=path))
        return opened[-1]

    yield open_again
    for widget in opened:
        widget.close()


def questions(chat):
    return [answer.question for answer in chat.answers]


def typed(m, question):
    screen.click(m, "ask", question)
    eventually(lambda: screen.idle(m))


def test_the_same_script_needs_no_key_and_adds_nothing(sandbox, client, path):
    def script(chat):
        return [chat.ask(CAFES), chat.ask("more"), chat.ask("more"), chat.ask(WALK, history=False)]

    first, saved = script(Conversation(client, path)), path.read_bytes()
    keyless = Conversation(Client(), path)
    again = script(keyless)
    assert again == first
    assert [answer.cached_at for answer in again] == [answer.capture.started_at for answer in first]
    assert questions(keyless) == [CAFES, "more", "more", WALK]
    assert keyless.client.usage.reused == 4
    assert len(sandbox.requests) == 4
    assert path.read_bytes() == saved


def test_a_new_question_follows_on_from_the_last_turn(sandbox, reopen):
    m = reopen()
    m.ask(CAFES)
    typed(m, WALK)
    m = reopen()
    m.ask(CAFES)
    m.ask("new")
    assert asked(sandbox) == [CAFES, WALK, "new"]
    assert len(sandbox.requests) == 3


def test_a_follow_up_is_not_reused_in_another_context(sandbox, client, path):
    chat = Conversation(client, path)
    chat.ask(CAFES), chat.ask("Which is nearest?")
    for _ in range(2):
        chat = Conversation(client, path)
        chat.ask(TRAMS), chat.ask("Which is nearest?")
        assert len(sandbox.requests) == 4
    assert asked(sandbox)[-2:] == [TRAMS, "Which is nearest?"]


def test_a_second_script_on_the_file_is_reused_too(sandbox, client, path):
    for question in (CAFES, WALK, CAFES, WALK):
        Conversation(client, path).ask(question)
    assert [request.question for request in sandbox.requests] == [CAFES, WALK]


def test_other_fields_are_another_question(sandbox, client, path):
    for language in ("fi", "sv", "fi"):
        Conversation(client, path).ask(CAFES, extra_body={"language": language})
    assert [request.body["language"] for request in sandbox.requests] == ["fi", "sv"]


def test_a_failed_turn_is_asked_again_and_the_next_is_not(sandbox, client, path):
    for sandbox.fault in (lambda request: "cut" if request.question == WALK else None, None, None):
        chat = Conversation(client, path)
        for question in (CAFES, WALK, TRAMS):
            chat.submit(question).result(20)
    assert [request.question for request in sandbox.requests] == [CAFES, WALK, TRAMS, WALK]


def test_refresh_and_retry_ask_again_and_their_answer_is_the_one_reused(sandbox, client, path):
    Conversation(client, path).ask(CAFES)
    chat = Conversation(client, path)
    chat.ask(CAFES, refresh=True)
    assert asked(sandbox) == [CAFES]
    newest = chat.retry()
    assert Conversation(client, path).ask(CAFES).cached_at == newest.capture.started_at
    assert len(sandbox.requests) == 3


def test_a_rerun_cell_is_reused_and_an_edited_one_takes_its_place(sandbox, reopen):
    with cells(m=reopen()) as run:
        run("one", "m.ask('a')"), run("two", "m.ask('b')"), run("two", "m.ask('b')")
    with cells(m=reopen()) as run:
        run("two", "m.ask('b')")
        assert len(sandbox.requests) == 2
        run("one", "m.ask('edited')"), run("two", "m.ask('b')")
        assert asked(sandbox) == ["edited", "b"]
        run("one", "m.ask('a')"), run("two", "m.ask('b')"), run("three", "m.ask('c')")
        assert asked(sandbox) == ["a", "b", "c"]
    assert len(sandbox.requests) == 5


def test_callbacks_see_a_reused_answers_events(client, path):
    seen = [], []
    for events in seen:
        chat = Conversation(client, path)
        chat.on_event(events.append)
        chat.ask(CAFES)
    assert seen[1] == seen[0] != []


def test_a_summary_and_the_chosen_route_come_back(sandbox, reopen):
    m = reopen()
    kiasma = m.ask(WALK).places[0]
    screen.click(m, "pick", "0:2", screen.last_turn(m))
    for widget in (lambda: m, reopen):
        screen.click(m := widget(), "more", {"title": kiasma.name, "lat": kiasma.lat})
        eventually(lambda m=m: screen.idle(m))
    assert len(sandbox.requests) == 2
    assert "Sources" in screen.words(m)
    assert screen.lines(m)[-1].locations[5] == tuple(
        m.answers[0].routes[0].alternatives[1].coordinates[5][::-1]
    )
    assert f"{m.answers[0].cached_at:%d %b %Y}" in screen.words(m)


def test_clear_starts_afresh_and_destroys_nothing(sandbox, client, path):
    for _ in range(2):
        chat = Conversation(client, path)
        chat.ask(CAFES), chat.clear(), chat.ask(WALK)
        assert questions(chat) == [WALK]
    assert asked(sandbox) == [WALK]
    assert len(sandbox.requests) == 2
    assert questions(Conversation(client, path)) == [WALK]
    assert questions(load(path)) == [CAFES, WALK]


def test_a_journal_is_a_recording(client, path):
    answer = Conversation(client, path).ask(CAFES)
    assert load(path).answer.places == answer.places
    assert check(path).findings == []
    inspector = Inspector(path)
    assert inspector.answer.text == answer.text
    inspector.close()


def test_a_version_1_recording_can_be_gone_on_from(sandbox, client, path):
    lines = (DATA / "recording-v1.jsonl").read_text("utf-8").splitlines()[:100]
    path.write_text("\n".join(lines).replace('"streams": 4', '"streams": 1'), "utf-8")
    chat = Conversation(client, path)
    assert chat.ask(CAFES).cached
    chat.ask("next")
    assert asked(sandbox) == [CAFES, "next"]
    assert questions(load(path)) == [CAFES, "next"]


@pytest.mark.parametrize(
    "content", [b"name,lat\nKiasma,60\n", b"\x89PNG\0", b'data: {"text": "hi"}\n\n', None]
)
def test_another_file_is_refused_and_left_alone(client, path, content):
    client.ask_many([CAFES, WALK], progress=False).recording.save(path)
    path.write_bytes(content := content or path.read_bytes())
    with pytest.raises(errors.RecordingError, match="left as it is"):
        Conversation(client, path)
    assert path.read_bytes() == content


def test_the_other_services_journal_is_refused(sandbox, client, path):
    Conversation(client, path).ask(CAFES)
    with pytest.raises(errors.RecordingError, match="another service"):
        Conversation(sandbox.mapaprop_client(), path)


def test_a_sample_answer_never_passes_for_the_real_services(client, path):
    Conversation(client, path).ask(CAFES)
    with Sandbox() as restarted:
        assert Conversation(restarted.client(), path).ask(CAFES).cached
    with pytest.raises(errors.BudgetSpentError):
        Conversation(Client("some-key", "https://example.invalid", budget=0), path).ask(CAFES)


@pytest.mark.parametrize("kept", [1, 90, 91, 92, 93, 94, 500, -2])
def test_a_torn_last_line_costs_that_turn_only(client, path, kept):
    chat = Conversation(client, path)
    chat.ask(WALK)
    whole = path.read_bytes()
    chat.ask("東京" * 30)
    path.write_bytes(whole + path.read_bytes()[len(whole) :][:kept])
    Conversation(client, path).ask(TRAMS)
    assert questions(load(path)) == [WALK, TRAMS]


def test_damage_in_the_middle_is_named(client, path):
    chat = Conversation(client, path)
    chat.ask(WALK), chat.ask(CAFES)
    path.write_bytes(path.read_bytes().replace(b'"stream":', b"", 1))
    with pytest.raises(errors.RecordingError, match="damaged at line 2"):
        Conversation(client, path)


def test_a_journal_saved_by_an_editor_opens(client, path):
    Conversation(client, path).ask(WALK)
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n\r\n").rstrip())
    Conversation(client, path).ask(CAFES)
    assert questions(load(path)) == [WALK, CAFES]


def test_a_journal_that_cannot_be_written_stops_the_bill_and_loses_nothing(sandbox, client, tmp_path):
    folder = tmp_path / "kept"
    chat = Conversation(client, folder / "trip.jsonl")
    sandbox.scripts["slow"] = gate = half_way()
    answer = chat.submit("slow")
    eventually(lambda: sandbox.requests)
    shutil.rmtree(folder), folder.touch()
    with pytest.warns(UserWarning, match="not saved yet"):
        gate.open(), answer.result(20)
    with pytest.raises(errors.ConfigurationError, match="journal"):
        chat.ask(CAFES)
    assert len(sandbox.requests) == 1
    folder.unlink()
    chat.ask(WALK)
    assert questions(load(folder / "trip.jsonl")) == ["slow", CAFES, WALK]


def test_no_lead_is_saved_and_a_rerun_still_matches(sandbox, path):
    for _ in range(2):
        Conversation(sandbox.mapaprop_client(), path).ask("I am Test Leadé", lead_name="Test Leadé")
    assert len(sandbox.requests) == 1
    assert "Lead" not in path.read_text("utf-8")


def script(sandbox, path, questions):
    code = (
        "import json, sys; from kaleidr_nb import Client, Conversation\n"
        "chat = Conversation(Client(*sys.argv[1:3]), sys.argv[3])\n"
        "for question in json.loads(sys.argv[4]): chat.ask(question)"
    )
    return subprocess.Popen(
        [sys.executable, "-c", code, sandbox.api_key, sandbox.url, path, json.dumps(questions)]
    )


def test_it_survives_kill_9(sandbox, path):
    sandbox.scripts["slow"] = half_way()
    with script(sandbox, path, [CAFES, WALK, "slow"]) as process:
        eventually(lambda: len(sandbox.requests) == 3, 60)
        os.kill(process.pid, signal.SIGKILL)
    assert questions(load(path)) == [CAFES, WALK]


def test_two_processes_lose_nothing(sandbox, path):
    wanted = [[f"{name} {n}" for n in range(20)] for name in "ab"]
    assert [process.wait() for process in [script(sandbox, path, part) for part in wanted]] == [0, 0]
    assert sorted(questions(load(path))) == sorted(wanted[0] + wanted[1])


CHURCH = "What is near the church?"


def test_a_rerun_takes_the_choices_of_the_answer_that_it_has_reached(sandbox, client, path):
    def script(chat):
        return [chat.ask(CHURCH), chat.choose(0), chat.ask(WALK), chat.ask(CHURCH), chat.choose(1)]

    first = script(Conversation(client, path))
    assert script(Conversation(sandbox.client(budget=0), path)) == first


def test_a_choice_that_was_edited_follows_the_reused_answer_that_offered_it(sandbox, client, path):
    for choice in (0, 1):
        chat = Conversation(client, path)
        offer = chat.ask(CHURCH)
        chat.choose(choice)
    sent = [message["content"] for message in sandbox.requests[-1].body["messages"]]
    assert sent[::2] == [CHURCH, offer.options[1].send_text]


def test_a_choice_on_the_screen_can_be_taken_after_a_rerun_of_an_earlier_question(client, path):
    chat = Conversation(client, path)
    chat.ask(CAFES)
    offer = chat.ask(CHURCH)
    again = Conversation(client, path)
    again.ask(CAFES)
    assert again.choose(0).question == offer.options[0].send_text


def test_a_rerun_retries_the_question_that_it_has_reached(sandbox, client, path):
    for _ in range(2):
        chat = Conversation(client, path)
        chat.ask(CAFES)
        chat.retry()
        chat.ask(WALK)
    assert [request.question for request in sandbox.requests] == [CAFES, CAFES, WALK, CAFES]


def retried_after_a_failed_retry(sandbox, chat):
    chat.ask(CAFES)
    sandbox.fault = "cut"
    with pytest.raises(errors.StreamTruncatedError):
        chat.retry()
    sandbox.fault = None
    return chat.retry()


def test_a_retry_after_a_failed_one_is_the_answer_reused(sandbox, client, path):
    newest = retried_after_a_failed_retry(sandbox, Conversation(client, path))
    assert Conversation(client, path).ask(CAFES).cached_at == newest.capture.started_at


def test_compare_takes_only_the_retry_that_stands(sandbox, client, path):
    chat = Conversation(client, path)
    newest = retried_after_a_failed_retry(sandbox, chat)
    assert [pair.before for pair in compare(path, newest).pairs] == [newest]
    assert compare(chat.answers, newest).same


def test_compare_leaves_out_a_failure_that_a_rerun_mended(sandbox, client, path):
    def script(chat, fault):
        sandbox.fault = fault
        chat.submit(CAFES).result()
        sandbox.fault = None
        chat.ask(WALK)
        return chat

    script(Conversation(client, path), "cut")
    clean = script(Conversation(client), None).answers
    assert "status" in [change.part for change in compare(clean, path).changes]
    script(Conversation(client, path), None)
    assert compare(clean, path).same


def test_a_lead_of_a_reused_turn_is_blanked_in_the_next(sandbox, path):
    for later in ([], ["Zelda here again"]):
        chat = Conversation(sandbox.mapaprop_client(), path)
        chat.ask("Call me", lead_name="Zelda Quixote")
        for question in later:
            chat.ask(question)
    assert load(path).question == "[redacted] here again"


def test_a_lead_is_blanked_in_a_turn_that_was_never_sent(sandbox, path):
    chat = Conversation(MapapropClient(base_url=sandbox.url), path)
    with pytest.raises(errors.ConfigurationError):
        chat.ask("I am Zelda", lead_name="Zelda Quixote")
    assert load(path).question == "I am [redacted]"


def test_a_lead_is_blanked_in_a_turn_that_was_stopped_while_it_waited(sandbox, path):
    sandbox.fault = "silence"
    chat = Conversation(sandbox.mapaprop_client(), path)
    chat.submit("Hello")
    chat.submit("I am Zelda", lead_name="Zelda Quixote")
    chat.stop()
    assert load(path).question == "I am [redacted]"


def test_a_rerun_puts_what_it_shows_where_the_first_run_did(client, reopen):
    shown = client.ask(TRAMS)
    for _ in range(2):
        m = reopen()
        m.ask(CAFES)
        m.show(shown)
        m.ask(WALK)
    assert questions(m) == [CAFES, TRAMS, WALK]
