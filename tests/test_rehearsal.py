"""A recording as a sandbox's scripts, and the widget that stands on that."""

import signal
import subprocess
import sys
from dataclasses import replace
from datetime import datetime

import httpx
import pytest

from kaleidr_nb import (
    Client,
    Conversation,
    KaleidrError,
    KaleidrMap,
    Recording,
    Sandbox,
    check,
    load,
)
from kaleidr_nb.cli import main
from kaleidr_nb.errors import RecordingError, UsageError
from kaleidr_nb.protocol.capture import Capture
from kaleidr_nb.protocol.whereabouts import with_spot
from kaleidr_nb.sandbox.rehearsal import cues_of

from .screen import click, controls, idle, last_turn, pins, state, words
from .streams import CAFES, DATA, OPENING, WALK, WEATHER, end, eventually, place, text

NOT_RECORDED = "That question is not in the recording. These are:"
CLOSEST = "Which is the closest?"
FLATS = "Show me flats in the centre"


@pytest.fixture
def rehearse():
    made = []

    def make(recording):
        made.append(KaleidrMap.rehearse(recording, speed=None))
        return made[-1]

    yield make
    for widget in made:
        widget.close()


@pytest.fixture
def record(sandbox, client):
    """Asks a question of one conversation, and has the sandbox say `reply`."""

    def ask(question, reply, *frames, **options):
        sent = with_spot(question, *options["near"][::-1]) if options else question
        sandbox.scripts[sent] = [*OPENING, text(reply), *(frames or [end()])]
        return ask.chat.submit(question, **options).result()

    ask.chat = Conversation(client)
    return ask


def as_if_live(answer):
    noon = datetime(2026, 3, 4, 12).astimezone()
    return Recording([replace(answer.capture, sample=False, started_at=noon)])


def offered(answer):
    return [option.send_text for option in answer.options]


def test_each_sample_answer_comes_again_as_it_was_but_for_the_quota(client):
    batch = client.ask_many(client.samples, progress=False)
    with Sandbox(scripts=batch, speed=None) as sandbox:
        again = sandbox.client().ask_many(client.samples[::-1], progress=False)[::-1]
    assert list(again) == [replace(answer, quota=None) for answer in batch]


@pytest.mark.parametrize("form", ["answer", "recording", "path", "text path", "journal", "answers"])
def test_every_form_of_a_recording_plays(form, client, tmp_path, rehearse):
    chat = Conversation(client, journal=tmp_path / "journal.jsonl")
    answer = chat.ask(CAFES)
    answer.recording.save(path := tmp_path / "talk.jsonl")
    forms = {"answer": answer, "recording": chat.recording, "path": path, "text path": str(path)}
    m = rehearse({**forms, "journal": tmp_path / "journal.jsonl", "answers": chat.answers}[form])
    assert controls(m)["samples"] == [CAFES]
    assert m.ask(CAFES).places == answer.places


def test_a_version_1_recording_plays(rehearse):
    old = next(answer for answer in load(DATA / "recording-v1.jsonl").answers if answer.status == "complete")
    assert rehearse(DATA / "recording-v1.jsonl").ask(old.question).text == old.text


def test_a_capture_with_no_question_is_offered_under_a_number(rehearse):
    m = rehearse(DATA / "conformance/two-places.sse")
    assert len(m.ask("Recorded answer 1").places) == 2


def test_the_environment_cannot_lead_it_to_the_service(client, sandbox, rehearse, monkeypatch):
    answer = client.ask(CAFES)
    monkeypatch.setenv("KALEIDR_API_KEY", sandbox.api_key)
    monkeypatch.setenv("KALEIDR_BASE_URL", sandbox.url)
    m = rehearse(answer)
    m.ask(CAFES), m.ask(WALK), m.retry(), m.client.summary(name="Kiasma")
    assert len(sandbox.requests) == 1


def test_another_question_gets_the_list_and_no_sample_answer(client, rehearse):
    answer = rehearse(client.ask(CAFES)).ask(WALK)
    assert (answer.prompt, offered(answer)) == (NOT_RECORDED, [CAFES])
    assert (answer.text, answer.routes) == ("", [])
    assert check(answer).findings == []


def test_a_slip_is_owned_up_to_but_case_and_order_are_not(client, rehearse):
    m = rehearse(client.ask(CAFES))
    assert m.ask("cafes near the atenuem").notices == [f"Recorded as “{CAFES}”"]
    assert m.ask("near the ateneum, CAFES").notices == []


def test_between_two_recorded_questions_it_asks(record, rehearse):
    record("Bars in Kallio", "o"), record("Bars in Kallia", "a"), record("Parks", "p")
    answer = rehearse(record.chat.recording).ask("bars in kalliu")
    assert offered(answer) == ["Bars in Kallio", "Bars in Kallia"]


def test_a_follow_up_gets_the_answer_of_its_context(record, rehearse):
    for subject in ("Cafés", "Museums"):
        record(subject, "Here."), record(CLOSEST, f"closest {subject}"), record("Go", f"go {subject}")
    m = rehearse(record.chat.recording)
    assert m.client.samples == ["Cafés", CLOSEST, "Go", "Museums"]
    assert offered(m.ask(CLOSEST)) == ["Cafés", "Museums"]
    asked = ["musuems", "not recorded", CLOSEST, "go", "cafes", "which is the closets", "go"]
    replies = ["Here.", "", "closest Museums", "go Museums", "Here.", "closest Cafés", "go Cafés"]
    assert [m.ask(question).text for question in asked] == replies


def test_a_follow_up_out_of_its_only_context_says_what_it_followed(record, rehearse):
    record("Cafés", "c"), record(CLOSEST, "closest café"), record("Museums", "m")
    m = rehearse(record.chat.recording)
    asked = ["Museums", CLOSEST, "Cafés", CLOSEST]
    assert [m.ask(question).notices for question in asked] == [[], ["Recorded after “Cafés”"], [], []]


def test_an_answer_with_no_words_does_not_hide_a_context(record, rehearse):
    for subject in ("Cafés", "Museums"):
        record(subject, "Here."), record("Zoom in", ""), record(CLOSEST, f"closest {subject}")
    m = rehearse(record.chat.recording)
    assert [m.ask(question).text for question in ("Museums", "Zoom in", CLOSEST)][-1] == "closest Museums"


def test_a_question_asked_twice_running_gets_each_answer_in_turn(record, rehearse):
    record("Cafés", "cafés"), record("More", "second"), record("More", "third")
    m = rehearse(record.chat.recording)
    assert [m.ask("more").text for _ in range(2)] == ["second", "third"]


def test_the_last_complete_try_is_the_one_that_plays(record, sandbox, rehearse):
    record("Cafés", "first")
    sandbox.scripts["Cafés"] = [*OPENING, text("second"), end()]
    record.chat.retry()
    sandbox.scripts["Cafés"] = [*OPENING, text("third"), ("error", {"message": "No."})]
    with pytest.raises(KaleidrError, match="No"):
        record.chat.retry()
    assert rehearse(record.chat.recording).ask("Cafés").text == "second"


def test_a_failed_question_is_not_offered_nor_taken_for_its_neighbour(record, rehearse):
    record("Bars in Kallio", "bars"), record("Bars in Kallia", "half", ("error", {"message": "No."}))
    answer = rehearse(record.chat.recording).ask("Bars in Kallia")
    assert answer.prompt == "The recording has no complete answer to that. It has these:"
    assert offered(answer) == ["Bars in Kallio"]


def test_a_recording_with_nothing_complete_is_refused(record):
    with pytest.raises(RecordingError, match="no complete answer"):
        KaleidrMap.rehearse(record("Bars", "half", ("error", {"message": "No."})))


def test_a_position_must_be_the_recorded_one(record, rehearse):
    record("Cafés here", "centre", near=(60.17, 24.94))
    m = rehearse(record.chat.recording)
    assert m.client.samples == ["Cafés here"]
    assert m.ask("cafes here").text == "centre"
    assert m.ask("cafes here", near=(60.1702, 24.9402)).text == "centre"
    assert m.ask("Cafés here", near=(60.18, 24.94)).prompt == NOT_RECORDED


def test_the_same_words_at_two_positions_are_two_questions(record, rehearse):
    south = record("Cafés here", "south", near=(60.17, 24.94))
    north = record("Cafés here", "north", near=(60.18, 24.94))
    m = rehearse(record.chat.recording)
    assert offered(m.ask("Cafés here")) == [south.question, north.question]
    assert m.choose(1).text == "north"
    assert m.ask("Cafés here", near=(60.17, 24.94)).text == "south"


def test_a_position_is_not_ignored(record, rehearse):
    assert rehearse(record("Cafés", "any")).ask("Cafés", near=(1, 2)).prompt == NOT_RECORDED


def test_a_choice_plays_if_it_was_taken(m, rehearse):
    m.ask("What is near the church?")
    taken = m.choose(0)
    again = rehearse(m.recording)
    again.ask("what is near the church")
    assert again.choose(0).places == taken.places
    again.ask("what is near the church")
    assert offered(again.choose(1)) == ["What is near the church?", taken.question]


def more(m, name):
    lat = next(place.lat for answer in m.answers for place in answer.places if place.name == name)
    click(m, "more", {"title": name, "lat": lat})
    eventually(lambda: idle(m))
    return m.recording.answer.text


def test_more_about_a_place_plays_where_it_was_recorded(m, rehearse, tmp_path):
    first, second, *_ = m.ask(CAFES).places
    recorded = more(m, first.name)
    m.recording.save(tmp_path / "talk.jsonl")
    again = rehearse(tmp_path / "talk.jsonl")
    again.ask(CAFES)
    assert more(again, first.name) == recorded
    assert more(again, second.name) == "The recording has nothing more about this place."
    assert again.client.summary(name=first.name, lat=first.lat + 0.01).text != recorded


def test_with_no_summary_recorded_there_is_no_button(m, rehearse):
    again = rehearse(m.ask(CAFES))
    again.ask(CAFES)
    assert [widget.client._describes_places for widget in (m, again)] == [True, False]


def test_silences_are_shortened_and_speed_divides_the_rest():
    frames = [
        ("phase", "{}", 0.5),
        ("", "a", 30.5),
        ("", "b\nc", 30.5),
        ("end", "{}", 31),
        ("quota", "{}", 40),
    ]
    assert list(cues_of(Recording([Capture(frames=frames)]).answer, 2)) == [
        *(0.25, b"event: phase\ndata: {}\n\n"),
        *(0.75, b"data: a\n\n", b"data: b\ndata: c\n\n"),
        *(0.25, b"event: end\ndata: {}\n\n"),
    ]


def test_a_slow_answer_streams_and_can_be_stopped(record):
    capture = record("Cafés", "One", place("Kiasma"), end()).capture
    frames = [(name, data, float(name == "end")) for name, data, _ in capture.frames]
    m = KaleidrMap.rehearse(Recording([replace(capture, frames=frames)]), speed=0.001)
    answer = m.submit("Cafés")
    eventually(lambda: pins(m))
    m.close()
    assert answer.result().status == "stopped"


def test_the_badge_has_the_date_and_nothing_is_said_of_cost(client, rehearse):
    m = rehearse(as_if_live(client.ask(CAFES)))
    m.ask(CAFES), m.ask("Anything else")
    assert (controls(m)["badge"], controls(m)["cost"], controls(m)["free"]) == (
        "recorded 4 Mar 2026",
        "",
        True,
    )
    assert "sample data" not in words(m)
    assert "credits" not in state(m)


def test_recorded_sample_data_still_says_so(client, rehearse):
    m = rehearse(client.ask(CAFES))
    assert m.ask(CAFES).capture.sample
    assert controls(m)["badge"].endswith(" · sample data")


def test_the_map_opens_where_the_talk_begins(client, rehearse):
    assert rehearse(client.ask(CAFES)).map.center == pytest.approx([60.17, 24.944], abs=0.005)


@pytest.mark.parametrize("is_absolute", [False, True])
def test_weather_tiles_are_neither_made_up_nor_fetched(is_absolute, client, sandbox, rehearse):
    capture = client.ask(WEATHER).capture
    root = f"{sandbox.url}/inference-api/b2b/v1" * is_absolute
    frames = [(n, data.replace('"/weather/', f'"{root}/weather/'), t) for n, data, t in capture.frames]
    m = rehearse(Recording([replace(capture, frames=frames)]))
    (layer,) = m.ask(WEATHER).layers.values()
    assert layer.tile_path_template.startswith(f"{root}/weather/")
    eventually(lambda: "a recording does not hold them" in state(m))
    assert [len(server.requests) for server in (sandbox, m.sandbox)] == [1, 1]


def test_another_client_gets_no_weather_tiles_either(client):
    with Sandbox(scripts=client.ask(WEATHER)) as sandbox:
        url = f"{sandbox.url}/inference-api/b2b/v1/weather/tiles/temperature/1/1/1.png"
        assert httpx.get(url, headers={"X-Api-Key": sandbox.api_key}, trust_env=False).status_code == 404


def test_a_mapaprop_talk_keeps_its_search_and_its_pins(sandbox, rehearse, tmp_path):
    chat = Conversation(sandbox.mapaprop_client(public_columns=["price"]))
    chat.ask(FLATS), chat.choose(0), chat.choose(0)
    chat.recording.save(tmp_path / "flats.jsonl")
    m = rehearse(tmp_path / "flats.jsonl")
    assert controls(m)["samples"] == [FLATS, "Show more flats"]
    assert offered(m.ask("Houses")) == [FLATS, "Show more flats"]
    again = [m.ask("show me flast in the centre"), m.choose(0), m.choose(0)]
    recorded = load(tmp_path / "flats.jsonl").answers
    assert [(one.text, one.places) for one in again] == [(one.text, one.places) for one in recorded]
    assert again[1].places[0].details == {"price": "$310,000"}


def test_a_mapaprop_search_that_was_not_taken_up_is_not_pretended(sandbox, rehearse):
    m = rehearse(sandbox.mapaprop_client().ask(FLATS))
    m.ask(FLATS)
    click(m, "choose", "0", last_turn(m))
    eventually(lambda: idle(m))
    assert m.answers[-1].text == NOT_RECORDED


def test_a_mapaprop_follow_up_gets_the_answer_of_its_context(sandbox, rehearse):
    chat = Conversation(sandbox.mapaprop_client())
    for question, reply in [("Palermo", "p"), ("Cheaper", "cheap p"), ("Boedo", "b"), ("Cheaper", "cheap b")]:
        sandbox.scripts[question] = [
            ("", {"type": "text-delta", "text": reply}),
            ("", {"type": "done", "questionId": 7}),
        ]
        chat.ask(question)
    m = rehearse(chat.recording)
    asked = ["Boedo", "Cheaper", "Palermo", "Cheaper"]
    assert [m.ask(question).text for question in asked] == ["b", "cheap b", "p", "cheap p"]


def test_mapaprop_plays_with_streaming_off(sandbox):
    recorded = sandbox.mapaprop_client().ask(FLATS, use_vector_search=True)
    with Sandbox(scripts=recorded, streaming=False) as playing:
        client = playing.mapaprop_client()
        assert [one.point for one in client.ask(FLATS).places] == [one.point for one in recorded.places]
        assert client.ask("Houses").text == NOT_RECORDED


def test_a_lead_is_not_served(sandbox):
    sandbox.scripts["I am Aino Virta"] = [
        ("", {"type": "text-delta", "text": "Aino Virta"}),
        ("", {"type": "done"}),
    ]
    recorded = sandbox.mapaprop_client().ask("I am Aino Virta", lead_name="Aino Virta")
    with Sandbox(scripts=recorded) as playing:
        client = playing.mapaprop_client()
        assert client.ask(client.samples[0]).text == "[redacted]"


@pytest.mark.parametrize(
    ("options", "message"), [({"speed": 0}, "speed is 0"), ({"journal": "j.jsonl"}, "keeps no journal")]
)
def test_a_bad_option_is_named(options, message, client):
    with pytest.raises(UsageError, match=message):
        KaleidrMap.rehearse(client.ask(CAFES), **options)


@pytest.mark.parametrize("source", [None, {}, 3])
def test_what_is_no_recording_never_becomes_the_sample_data(source):
    with pytest.raises(RecordingError, match="is not a recording"):
        KaleidrMap.rehearse(source)


def test_the_command_serves_a_recording_to_any_client(client, tmp_path):
    recorded = client.ask(CAFES)
    as_if_live(recorded).save(tmp_path / "talk.jsonl")
    program = (
        "import signal, sys, kaleidr_nb.cli as c; signal.signal(2, signal.default_int_handler); "
        "sys.exit(c.main())"
    )
    command = [sys.executable, "-c", program, "sandbox", "--from", tmp_path / "talk.jsonl", "--speed=0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            url, key = (server.stdout.readline().strip().partition("=")[2] for _ in range(2))
            answer = Client(key, url).ask("cafes near the atenuem")
        finally:
            server.send_signal(signal.SIGINT)
    assert answer.places == recorded.places
    assert not answer.capture.sample


def test_the_command_names_a_missing_file(tmp_path, capsys):
    assert main(["sandbox", "--from", str(tmp_path / "gone.jsonl")]) == 2
    assert "gone.jsonl cannot be read" in capsys.readouterr().err
