import base64
import io
import json
import os
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kaleidr_nb import KaleidrError, KaleidrMap, errors, load
from kaleidr_nb.answers import loading

from . import screen
from .streams import CAFES, DATA, OPENING, WALK, body, end, eventually, half_way, text

CLEAN = (DATA / "conformance/two-places.sse").read_bytes()
V1 = (DATA / "recording-v1.jsonl").read_bytes()
HEADERS = b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\n\r\n"


def opened(content):
    return loading.read(io.BytesIO(content), "capture")


def har(*contents, path="/inference-api/b2b/v1/chat/control/stream", status=200):
    asked = {"text": json.dumps({"messages": [{"role": "user", "content": "Where?"}]})}
    request = {"method": "POST", "url": f"https://u:secret@h.invalid{path}?key=secret", "postData": asked}
    request["headers"] = [{"name": "X-Api-Key", "value": "secret"}]
    entries = [{"request": {**request, "method": "OPTIONS"}, "response": {"status": 204, "content": {}}}]
    entries += [
        {"request": request, "response": {"status": status, "content": content}} for content in contents
    ]
    return json.dumps({"log": {"entries": entries}}).encode()


def test_the_version_1_fixture_opens_whole():
    cafes, cut, flats, summary = load(DATA / "recording-v1.jsonl").answers
    assert (cafes.question, len(cafes.places), cafes.total_tokens, cafes.quota.used) == (CAFES, 6, 119, 119)
    assert (cut.status, cut.error.code, cut.cards[0].name) == ("truncated", "closed", "ISS")
    assert (flats.places[0].lat, flats.places[0].details["rooms"], flats.question_id) == (60.1668, 2, 1003)
    assert summary.website == "https://kiasma.fi/" and cafes.capture.started_at.year == 2027


def test_a_conversation_with_every_kind_of_ending_survives_saving(sandbox, m, tmp_path):
    sandbox.scripts = {
        "slow": half_way(),
        "odd": [*OPENING, ("new", {}), text("\u2028\ud83c"), b"data: {\n\n", end()],
    }
    for sandbox.fault, question in (
        (None, WALK),
        (None, "odd"),
        ("stall", CAFES),
        ("reset", CAFES),
        (429, CAFES),
    ):
        m.submit(question).result(20)
    sandbox.fault = None
    m.submit("slow")
    eventually(lambda: m.answers[-1].places)
    m.stop()
    m.recording.save(tmp_path / "all.jsonl")
    loaded = load(tmp_path / "all.jsonl")
    assert loaded.answers == m.answers
    assert [a.status for a in loaded.answers] == [
        "complete",
        "complete",
        "failed",
        "truncated",
        "failed",
        "stopped",
    ]
    assert (loaded[1].question, loaded[1].frames[2][0], loaded.endpoint[: len(sandbox.url)]) == (
        "odd",
        "new",
        sandbox.url,
    )


def test_a_failed_save_leaves_the_old_file(client, tmp_path, monkeypatch):
    def disk_full(_):
        raise OSError(28, "No space left on device")

    (tmp_path / "r").write_text("old")
    recording = client.ask(CAFES).recording
    monkeypatch.setattr(os, "fsync", disk_full)
    with pytest.raises(KaleidrError, match="No space"):
        recording.save(tmp_path / "r")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize(
    "content",
    [
        HEADERS + CLEAN,
        b"HTTP/1.1 100 Continue\r\n\r\nHTTP/2 200 \r\ncontent-type: text/event-stream\r\n\r\n" + CLEAN,
        b"\xef\xbb\xbf" + CLEAN.replace(b"\n", b"\r\n"),
        CLEAN.rstrip(),
        CLEAN.replace(b"\n", b"  \n"),
        b"\n\n" + CLEAN.rstrip() + b"\n",
        b"$ curl -N https://h.invalid\n" + CLEAN,
        har({"text": CLEAN.decode()}),
        b"\xef\xbb\xbf" + har({"text": base64.b64encode(CLEAN).decode(), "encoding": "base64"}),
    ],
    ids=[
        "curl -i",
        "two heads",
        "BOM and CRLF",
        "trimmed",
        "padded",
        "blank lines",
        "a command on top",
        "HAR",
        "base64 HAR",
    ],
)
def test_a_capture_as_people_save_it(content):
    assert opened(content).answer == opened(CLEAN).answer


def test_a_recording_saved_by_an_editor():
    assert (
        opened(b"\xef\xbb\xbf# A note\r\n" + V1.replace(b"\n", b"\r\n\r\n").rstrip()).answers
        == opened(V1).answers
    )


def test_a_har_with_several_streams_keeps_no_credentials_and_says_what_it_could_not_read(tmp_path):
    recording = opened(har({"text": CLEAN.decode()}, {}, {"text": CLEAN.decode()}))
    recording.save(tmp_path / "r")
    assert [answer.status for answer in recording.answers] == ["complete", "failed", "complete"]
    assert "entry 3" in recording.answers[1].error.message
    assert "secret" not in (tmp_path / "r").read_text("utf-8")


def test_the_dialect_of_a_bare_capture_is_recognised(sandbox, client):
    answers = [client.summary(name="Kiasma"), client.button(name="Kiasma"), client.overview("Kiasma")]
    for answer in [*answers, sandbox.mapaprop_client().ask("flats")]:
        loaded = opened(body(*((name, json.loads(data)) for name, data, _ in answer.recording.frames)))
        assert loaded.captures[0].dialect == answer.capture.dialect and loaded.answer.text == answer.text


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        (b'{"detail": {"code": "quota_exceeded"}}', "error reply.*quota_exceeded"),
        (b"HTTP/1.1 502 Bad Gateway\r\n\r\n<html>", "error reply.*HTTP 502"),
        (har({"size": 0}), "no response body"),
        (har({"text": '{"error": "bad_key"}'}, status=401), "HTTP 401, bad_key"),
        (har({"text": "<html>"}, path="/index.html"), "no chat stream"),
        (har({"text": CLEAN.decode()})[:-40], "damaged or cut short"),
        (b"name,lat\nKiasma,60\n", "no stream events"),
        (b'data: {"choices": []}\n\n', "not Kaleidr's or Mapaprop's"),
        (CLEAN.decode().encode("utf-16"), "UTF-16"),
        (b'data: {"text": "caf\xe9"}\n\n', "not UTF-8"),
        (V1.replace(b'"version": 1', b'"version": 3'), "newer format.*Upgrade"),
        (V1[: V1.rindex(b'{"t"')], "cut short"),
        (V1.replace(b'"event": "start"', b'"event": 7', 1), "damaged at line 4"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unusable_file_gets_its_cause(content, cause):
    with pytest.raises(errors.RecordingError, match=cause):
        opened(content)


def test_a_missing_or_huge_file_gets_its_cause(tmp_path, monkeypatch):
    with pytest.raises(errors.RecordingError, match="No such file"):
        load(tmp_path / "gone")
    monkeypatch.setattr(loading, "MAX_FILE_BYTES", 2**20)
    with pytest.raises(errors.RecordingError, match="over the limit"):
        opened(CLEAN * 1000)


@given(
    st.sampled_from([CLEAN, V1[:3000], har({"text": CLEAN.decode()})]),
    st.integers(0, 3000),
    st.binary(max_size=9),
)
def test_a_damaged_file_loads_or_is_refused(content, at, junk):
    try:
        assert opened(content[:at] + junk + content[at + 3 :]).answer.status != "streaming"
    except errors.RecordingError as error:
        assert error.advice


@pytest.mark.parametrize("speed", [None, 50])
def test_a_replay_shows_what_the_live_stream_did_with_no_key(m, speed):
    live, seen = m.ask(WALK), []
    player = KaleidrMap()
    player.on_event(seen.append)
    assert player.replay(live.recording, speed) == live and len(seen) == len(live.recording.frames)
    assert [line.locations for line in screen.lines(player)] == [line.locations for line in screen.lines(m)]
    assert "Retry" not in screen.words(player)
    player.close()


def test_a_replay_is_no_faster_than_asked(sandbox, m):
    sandbox.delay = 0.3
    recording, began = m.client.ask(CAFES).recording, time.monotonic()
    m.replay(recording, speed=2)
    assert time.monotonic() - began >= 0.15
