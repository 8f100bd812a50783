"""Files as browsers and curl really write them."""

import copy
import gzip
import io
import json
import zipfile

import pytest

from kaleidr_nb import check, errors, load
from kaleidr_nb.answers.loading import read
from kaleidr_nb.cli import main

from .streams import DATA, OPENING, body, end, place, text

CAPTURES = DATA / "captures"
CLEAN = (DATA / "conformance/two-places.sse").read_bytes()
HEAD = b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\n\r\n"
REFUSAL = b'{"detail": {"code": "rate_limited"}}'
METER = (
    b"  % Total    % Received % Xferd  Average Speed   Time    Time     Time  Current\n"
    b"                                 Dload  Upload   Total   Spent    Left  Speed\n"
)
METER_ROW = b"\r100   526    0   477  100    49   1774    182 --:--:--  0:00:01 --:--:--  1955"
DONE = "", {"type": "done", "questionId": 1}
DELTA = "", {"type": "text-delta", "text": "Hola"}
SUMMARY = body(("address", {"address": "a"}), ("start", {"poi_type": "x"}), text("a"), end())


def opened(content):
    return read(io.BytesIO(content), "capture")


def edited(name, edit):
    har = json.loads((CAPTURES / name).read_text("utf-8"))
    edit(har["log"]["entries"][0])
    return opened(json.dumps(har).encode())


def test_a_body_with_no_charset_is_utf_8():
    assert load(CAPTURES / "chrome-mapaprop.har").answer.text == "En qué puedo ayudarte hoy?"


@pytest.mark.parametrize("misread", [True, False])
@pytest.mark.parametrize("said", ["Á “qué” Í", "東京 ☕🙂", "qué"])
def test_a_body_reads_the_same_whether_or_not_the_exporter_misread_it(said, misread):
    sent = f'data: {{"type": "text-delta", "text": "{said}"}}\n\n'
    as_1252 = "".join(bytes([byte]).decode("cp1252", "ignore") or chr(byte) for byte in sent.encode())
    content = {"text": as_1252 if misread else sent}
    assert (
        edited("chrome-mapaprop.har", lambda e: e["response"]["content"].update(content)).answer.text == said
    )


def test_a_body_declared_as_utf_8_is_left_as_it_is():
    def declare(entry):
        entry["response"]["headers"][0]["value"] += "; charset=UTF-8"

    assert "quÃ©" in edited("chrome-mapaprop.har", declare).answer.text


def test_chromes_log_gives_the_times():
    times = [time for _, _, time in load(CAPTURES / "chrome-complete.har").frames]
    assert times == [0.0004, 0.0004, 0.0004, 0.1704, 0.22]


def test_chromes_log_gives_the_frames_of_a_dropped_connection():
    recording = load(CAPTURES / "chrome-dropped.har")
    assert recording.answer.text == "Café Musée d’Orsay 東京 ☕🙂"
    assert recording.frames[-1][2] == 0.2141


@pytest.mark.parametrize("log", [[], 7, [{}], [{"time": 1, "eventName": "other"}] * 5, [{"time": "x"}]])
def test_a_log_that_does_not_match_the_body_gives_no_times(log):
    recording = edited("chrome-complete.har", lambda entry: entry.update(_eventSourceMessages=log))
    assert [time for _, _, time in recording.frames] == [None] * 5


def test_a_stream_that_cannot_be_read_is_a_finding_and_stays_one_when_saved(tmp_path):
    load(CAPTURES / "chrome-one-unreadable.har").save(tmp_path / "r")
    (finding,) = check(tmp_path / "r").findings
    assert (finding.code, finding.turn, finding.question) == ("unreadable-stream", 1, "cafés")
    assert (
        "(entry 2) has no response body (HTTP 200, net::ERR_INCOMPLETE_CHUNKED_ENCODING)" in finding.message
    )
    assert main(["check", str(CAPTURES / "chrome-one-unreadable.har")]) == 1


def test_two_appended_streams_are_two():
    recording = load(CAPTURES / "two-appended.sse")
    assert [len(capture.frames) for capture in recording.captures] == [10, 4]
    assert check(recording).findings == []


@pytest.mark.parametrize(
    ("content", "lengths"),
    [
        (HEAD + CLEAN + HEAD + CLEAN, [10, 10]),
        (CLEAN + body(place("V", source="vendor")) + CLEAN, [10, 11]),
        (body(*OPENING, text("cut")) + CLEAN, [3, 10]),
        (CLEAN + body(*OPENING, text("cut")), [10, 3]),
        (CLEAN + SUMMARY + SUMMARY, [10, 4, 4]),
        (body(DELTA, DONE, DELTA, DONE), [2, 2]),
        (CLEAN + REFUSAL + CLEAN, [10, 0, 10]),
        (HEAD + CLEAN + b"HTTP/2 429\r\n\r\n" + REFUSAL + HEAD + CLEAN, [10, 0, 10]),
        (CLEAN + body(OPENING[0]), [11]),
        (body(DELTA, DONE, DELTA), [3]),
        (body(*OPENING, text("a"), OPENING[0], end()), [5]),
    ],
    ids=lambda value: str(value) if isinstance(value, list) else "",
)
def test_where_one_call_ends_and_the_next_begins(content, lengths):
    assert [len(capture.frames) for capture in opened(content).captures] == lengths


def zipped():
    with zipfile.ZipFile(archive := io.BytesIO(), "w") as packed:
        packed.write(CAPTURES / "chrome-complete.har", "har.har")
    return archive.getvalue()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (METER + METER_ROW + CLEAN, "progress meter.*curl -sS"),
        (CLEAN[:200] + METER_ROW + CLEAN[200:], "progress meter"),
        (zipped(), "zip archive.*Unzip"),
        (gzip.compress(CLEAN), "gzip.*--compressed"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_spoilt_file_gets_its_cause(content, cause):
    with pytest.raises(errors.RecordingError, match=cause):
        opened(content)


@pytest.mark.parametrize("named_in", [0, 1])
def test_a_lead_in_a_har_is_blanked_in_what_is_written_out(tmp_path, named_in):
    har = json.loads((CAPTURES / "chrome-mapaprop.har").read_text("utf-8"))
    entries = har["log"]["entries"] = [copy.deepcopy(har["log"]["entries"][0]) for _ in range(2)]
    asked = {"message": "Soy Ximena", "leadName": "Ximena"}
    entries[named_in]["request"]["postData"]["text"] = json.dumps(asked)
    for entry in entries:
        entry["response"]["content"]["text"] = body(("", {**DELTA[1], "text": "Hola Ximena"})).decode()
    recording = opened(json.dumps(har).encode())
    recording.save(tmp_path / "r")
    assert recording.answer.text == "Hola Ximena"
    assert "Ximena" not in (tmp_path / "r").read_text("utf-8")
    assert "Ximena" not in repr(check(recording).findings)
