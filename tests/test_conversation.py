import _thread
import pickle
import random
import subprocess
import sys
import threading
import time

import pandas
import pytest

from kaleidr_nb import Conversation, KaleidrMap, errors, load
from kaleidr_nb.answers import loading

from . import screen
from .streams import CAFES, OPENING, TRAMS, WALK, end, eventually, half_way, text
from .test_history import asked

CHURCH = "What is near the church?"


def failed(m, sandbox, fault, question):
    sandbox.fault = fault
    answer = m.submit(question).result(20)
    sandbox.fault = None
    return answer


def test_it_loads_no_widget_library(sandbox):
    code = (
        "import sys; from kaleidr_nb import Client, Conversation\n"
        f"chat = Conversation(Client(*sys.argv[1:])); chat.ask({CHURCH!r}); chat.choose(0); chat.retry()\n"
        "print([name for name in ('ipywidgets', 'ipyleaflet', 'anywidget') if name in sys.modules])"
    )
    assert (
        subprocess.check_output([sys.executable, "-c", code, sandbox.api_key, sandbox.url]).strip() == b"[]"
    )
    assert asked(sandbox) == [CHURCH, "Cafés near the Cathedral"]


def test_a_widget_is_a_view_of_its_conversation(m):
    m.conversation.ask(CAFES)
    assert len(screen.pins(m)) == 6


def test_an_option_that_is_not_on_offer_is_refused(client):
    chat = Conversation(client)
    chat.ask(CHURCH)
    with pytest.raises(errors.UsageError, match="Cafés near Vanha kirkko"):
        chat.choose(2)


@pytest.mark.parametrize("how", ["alone", "stalled"])
def test_a_choice_follows_the_turn_that_offered_it(sandbox, m, how):
    m.ask(WALK)
    offer = ("prompt_options", {"question": "Which?", "options": [{"send_text": "This one"}]})
    sandbox.scripts["q"] = [OPENING[0], offer, end() if how == "alone" else ("error", {"message": "Stalled"})]
    m.submit("q", history=how != "alone").result(20)
    assert screen.words(m).count("sent as history") == 1
    screen.click(m, "choose", "0", screen.last_turn(m))
    eventually(lambda: screen.idle(m))
    assert asked(sandbox) == [WALK] * (how != "alone") + ["q", "This one"]
    assert screen.words(m).count("sent as history") == (how == "alone")


def test_a_replayed_recording_is_as_it_was(m, tmp_path):
    kiasma = m.ask(WALK).places[0]
    screen.click(m, "pick", "0:2", screen.last_turn(m))
    screen.click(m, "more", {"title": kiasma.name, "lat": kiasma.lat})
    eventually(lambda: screen.idle(m))
    m.show(m.client.ask_many([CAFES, "parks near Oodi"], progress=False))
    m.recording.save(tmp_path / "talk.jsonl")
    player = KaleidrMap()
    player.replay(tmp_path / "talk.jsonl", None)
    assert "Sources" in screen.words(player)
    assert [line.locations for line in screen.lines(player)] == [line.locations for line in screen.lines(m)]
    assert screen.html(player).count("kal-swatch") == 2
    assert sorted(screen.pins(player)) == sorted(screen.pins(m))
    player.close()


def test_a_replay_keeps_mapaprops_title(sandbox, m):
    m.replay(sandbox.mapaprop_client().ask("Hello"), None)
    assert screen.controls(m)["title"] == "Mapaprop"


def test_the_footer_counts_what_was_billed_with_no_count(sandbox, m):
    tokens = m.ask(CAFES).total_tokens
    sandbox.scripts["slow"] = half_way()
    m.submit("slow")
    eventually(lambda: "See" in screen.words(m))
    m.stop()
    for fault in ("stall", "reset", 503, "quota"):
        failed(m, sandbox, fault, WALK)
    assert f"{tokens} tokens in all" in screen.controls(m)["cost"]
    assert "3 streams billed with no count" in screen.controls(m)["cost"]
    assert (m.client.usage.tokens, m.client.usage.unmetered) == (tokens, 3)
    assert "5,000 of 5,000" in screen.controls(m)["cost"]


@pytest.mark.parametrize("how", ["ask", "retry"])
def test_a_refusal_changes_nothing_else(sandbox, m, how):
    m.ask(TRAMS)
    before, sandbox.fault = sorted(screen.pins(m)), 429
    with pytest.raises(errors.RefusedError):
        m.ask(CAFES) if how == "ask" else m.retry()
    assert sorted(screen.pins(m)) == before
    sandbox.fault = None
    m.ask("next")
    assert asked(sandbox) == [TRAMS, "next"]


def test_a_refused_choice_can_be_taken_again(sandbox, m):
    m.ask(CHURCH)
    failed(m, sandbox, 429, "Cafés near the Cathedral")
    assert m.choose(1).places


def test_a_conversation_shown_again_stays_one(m):
    m.ask(WALK), m.ask("Clear the routes")
    other = KaleidrMap()
    for widget in (m, other, other):
        widget.show(m.answers)
        assert screen.lines(widget) == []
        assert len(widget.answers) == 2
    other.close()


def test_an_answer_shown_twice_is_listed_once_and_comes_last_on_the_map(m, tmp_path):
    own, shown = m.ask(CAFES), m.client.ask("parks near Oodi")
    shown.recording.save(tmp_path / "parks.jsonl")
    for source in (shown, shown, tmp_path / "parks.jsonl", own):
        m.show(source)
    assert [answer.question for answer in m.answers] == [CAFES, "parks near Oodi"]
    assert "highlighted" in screen.look(screen.pins(m)[own.highlights[0].name])["words"]


def test_an_early_answer_stays_a_snapshot(client):
    with client.stream(CAFES) as stream:
        next(stream)
        early = stream.answer
        list(stream)
    assert len(early.recording.frames) == 1


def test_a_misspelt_keyword_makes_no_turn(m):
    with pytest.raises(errors.UsageError, match="histroy"):
        m.ask(CAFES, histroy=False)
    assert m.answers == []


def test_a_conversations_answers_pickle(m):
    m.ask(WALK), m.ask("Clear the routes")
    assert not pickle.loads(pickle.dumps(m.answers)).recording.batch


def test_a_saved_batch_keeps_its_rows_labels(client, tmp_path):
    labels = [("b", pandas.Timestamp("2026-01-02")), ("a", pandas.Timestamp("2026-01-01"))]
    client.ask_many(pandas.Series([CAFES, WALK], labels), progress=False).recording.save(tmp_path / "b")
    assert load(tmp_path / "b").answers.labels == labels


def test_whatever_save_writes_load_opens(client, tmp_path, monkeypatch):
    monkeypatch.setattr(loading, "MAX_FILE_BYTES", 1000)
    client.ask(WALK).recording.save(tmp_path / "large.jsonl")
    assert load(tmp_path / "large.jsonl").answer.routes


def test_the_contact_form_sends_the_lead(sandbox):
    m = KaleidrMap(sandbox.mapaprop_client())
    m.ask("agent")
    assert 'name="lead_email"' in screen.html(m)
    lead = {"lead_name": "Test Lead", "lead_email": " lead@example.invalid ", "lead_phone": ""}
    screen.click(m, "contact", lead, screen.last_turn(m))
    eventually(lambda: screen.idle(m))
    sent = {key: value for key, value in sandbox.requests[-1].body.items() if key.startswith("lead")}
    assert sent == {"leadName": "Test Lead", "leadEmail": "lead@example.invalid"}
    m.close()


def test_a_redraw_sends_the_whole_transcript_again(m, sent):
    m.ask(CAFES), m.ask(WALK)
    sent.clear()
    screen.click(m, "redraw")
    keys = {key for message in sent for key in (message or {}).get("state", {})}
    assert {"html_0_0", "html_1_0", "entries", "controls"} <= keys


@pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")  # one may land in a finaliser
def test_interrupts_and_stops_at_random_moments_hang_nothing(sandbox, m):
    sandbox.scripts["q"] = [*OPENING, text("a"), 0.002, end()]
    chance = random.Random(12)
    for _ in range(150):
        timer = threading.Timer(chance.random() / 60, chance.choice([_thread.interrupt_main, m.stop]))
        try:
            timer.start()
            m.ask("q")
            timer.join()
            time.sleep(0.001)  # an interrupt that came late is raised here
        except KeyboardInterrupt:
            timer.join()
    assert m.ask(CAFES).status == "complete"
    assert screen.idle(m)
    assert screen.html(m).count("<article") == len(m.answers)
    assert 'aria-busy="true"' not in screen.html(m)


def test_no_lead_is_in_the_repr_of_the_answers(sandbox):
    chat = Conversation(sandbox.mapaprop_client())
    chat.ask("I am Test Leadé", lead_name="Test Leadé")
    assert "Leadé" not in repr(chat.answers) + str(chat.answers._repr_mimebundle_())
