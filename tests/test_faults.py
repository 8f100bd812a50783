import json
import pickle
import socket
import ssl
import time
from http.server import BaseHTTPRequestHandler

import psutil
import pytest
import trustme

from kaleidr_nb import Client, KaleidrError, KaleidrMap, errors
from kaleidr_nb.client.refusals import refusal

from . import screen
from .browser.hosts import serving
from .streams import CAFES, OPENING, body, end, eventually, place, text

STATUSES = {
    401: errors.AuthenticationError,
    403: errors.ScopeError,
    413: errors.RequestTooLargeError,
    422: errors.InvalidRequestError,
    429: errors.RateLimitError,
    500: errors.ServerError,
    503: errors.ServerError,
}
REFUSALS = {f"{status}{form}": kind for status, kind in STATUSES.items() for form in ("", "-html", "-empty")}
REFUSALS |= {"quota": errors.QuotaExceededError, "rate_limit": errors.RateLimitError}
REFUSALS |= dict.fromkeys(["redirect", "sign_in_page"], errors.UnexpectedResponseError)
BREAKS = {
    "stall": ("failed", "upstream_stall"),
    "error": ("failed", None),
    "cut": ("truncated", "closed"),
    "reset": ("truncated", "connection_lost"),
    "silence": ("truncated", "idle_timeout"),
    "keep_alive": ("truncated", "total_timeout"),
}


def assert_shown_and_recoverable(m, sandbox, error):
    assert error.advice and f"{error.message} {error.advice}" in screen.words(m)
    assert len(sandbox.requests) == 1
    eventually(lambda: not sandbox._server.connections)
    sandbox.fault = None
    m.client.idle_timeout = m.client.total_timeout = 60
    assert m.retry().status == "complete"


@pytest.mark.parametrize("fault", REFUSALS)
def test_a_refusal_is_typed_shown_and_not_retried(fault, sandbox, m):
    sandbox.fault = fault
    with pytest.raises(REFUSALS[fault]) as caught:
        m.ask(CAFES)
    assert f"HTTP {caught.value.status_code}" in str(caught.value) and "<" not in str(caught.value)
    assert caught.value.answer.status == "failed"
    assert_shown_and_recoverable(m, sandbox, caught.value)


@pytest.mark.parametrize("fault", BREAKS)
def test_a_broken_stream_keeps_what_came(fault, sandbox, m):
    sandbox.fault = fault
    if fault in ("silence", "keep_alive"):
        m.client.idle_timeout, m.client.total_timeout = 1.5, 2.5
    with pytest.raises(errors.StreamError) as caught:
        m.ask(CAFES)
    answer = caught.value.answer
    assert (answer.status, caught.value.code) == BREAKS[fault]
    assert answer.text.startswith("These are the cafés") and "Ateneum" in screen.pins(m)
    assert pickle.loads(pickle.dumps(caught.value)).answer == answer
    assert_shown_and_recoverable(m, sandbox, caught.value)


@pytest.mark.parametrize("fault", ["buffer", "gzip"])
def test_a_proxy_that_buffers_or_compresses_changes_nothing(fault, sandbox, client):
    expected = client.ask(CAFES).text
    sandbox.fault = fault
    assert client.ask(CAFES).text == expected


def test_a_proxy_that_buffers_too_long_is_named(sandbox):
    sandbox.fault, sandbox.pace = "buffer", 5
    with pytest.raises(errors.StreamTimeoutError, match="proxy"):
        sandbox.client(idle_timeout=0.3).ask(CAFES)


def test_an_iterator_raises_after_the_events_that_came(sandbox, client):
    sandbox.fault, seen = "cut", []
    with pytest.raises(errors.StreamTruncatedError), client.stream(CAFES) as stream:
        seen.extend(stream)
    assert seen and stream.answer.status == "truncated"


def test_a_refused_connection():
    with socket.socket() as deaf:  # bound, so that no server can take the port, but not listening
        deaf.bind(("127.0.0.1", 0))
        m = KaleidrMap(Client("key", f"http://127.0.0.1:{deaf.getsockname()[1]}"))
        with pytest.raises(errors.ConnectionFailedError, match=r"Could not connect.*Nothing was billed"):
            m.ask(CAFES)
    assert "Could not connect" in screen.words(m)
    m.close()


def test_tls_to_a_plain_server(sandbox):
    with pytest.raises(errors.ConnectionFailedError, match="TLS handshake"):
        Client(sandbox.api_key, sandbox.url.replace("http", "https")).ask(CAFES)


def test_a_certificate_must_be_trusted(tmp_path, monkeypatch):
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            self.wfile.write(b"HTTP/1.0 200 OK\r\nContent-Type: text/event-stream\r\n\r\n" + body(end()))

    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    with serving(Handler, lambda sock: context.wrap_socket(sock, server_side=True)) as url:
        client = Client("key", url.replace("http", "https"))
        with pytest.raises(errors.ConnectionFailedError, match=r"CERTIFICATE_VERIFY_FAILED.*SSL_CERT_FILE"):
            client.ask("q")
        authority.cert_pem.write_to_path(tmp_path / "ca.pem")
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
        assert client.ask("q").status == "complete"


def test_a_stream_cut_at_any_byte_is_complete_only_after_its_end(sandbox, client):
    answer_part = body(*OPENING, text("é🍕"), place("A"), end(full_text="é🍕"))
    whole = answer_part + body(("quota", {"meter": "m"}))
    files = psutil.Process().num_fds()
    for length in range(len(whole) + 1):
        sandbox.scripts["q"] = whole[:length]
        try:
            status = client.ask("q").status
        except KaleidrError as error:
            status = error.answer.status
        assert status == ("complete" if length >= len(answer_part) else "truncated")
    eventually(lambda: psutil.Process().num_fds() <= files + 3)  # three are the loop's own


def test_a_reset_after_the_end_leaves_the_answer_complete(sandbox, client):
    sandbox.fault, sandbox.scripts["q"] = "reset", [*OPENING, end(), *[text("never sent")] * 3]
    assert client.ask("q").status == "complete"


def test_an_oversized_frame_is_refused_and_the_rest_kept(sandbox, client):
    sandbox.scripts["q"] = [*OPENING, text("kept"), b"data: ", *[b"x" * 2**20] * 200]
    with pytest.raises(errors.StreamTooLargeError) as caught:
        client.ask("q")
    assert caught.value.answer.text == "kept"
    eventually(lambda: sandbox.requests[0].outcome == "abandoned")


@pytest.mark.parametrize(
    "sent",
    [
        {"code": "too_odd", "message": "It is odd"},
        {"error": "too_odd", "message": "It is odd"},
        {"error": {"code": "too_odd", "message": "It is odd"}},
        {"detail": {"error": "too_odd", "message": "It is odd"}},
        {"code": "too_odd", "detail": [{"msg": "It is odd"}]},
    ],
)
def test_a_code_and_message_are_found_wherever_the_body_has_them(sent):
    error = refusal(422, {}, json.dumps(sent))
    assert (error.code, json.loads(error.body)) == ("too_odd", sent)
    assert "It is odd" in str(error)


@pytest.mark.parametrize(
    ("header", "wait"), [("7", 7), ("Wed, 21 Oct 2015 07:28:00 GMT", 0), ("soon", None), ("-1", None)]
)
def test_retry_after(header, wait):
    assert refusal(429, {"retry-after": header}, "").retry_after == wait


@pytest.mark.parametrize(
    "header",
    [
        "Sun, 06 Nov 1994 08:49:37 GMT",
        "Sunday, 06-Nov-94 08:49:37 GMT",
        "Sun Nov  6 08:49:37 1994",
        "0" * 20 + "30",
    ],
)
def test_every_form_of_retry_after_is_read_on_the_servers_clock(header):
    assert (
        refusal(429, {"retry-after": header, "date": "Sun, 06 Nov 1994 08:49:07 GMT"}, "").retry_after == 30
    )


@pytest.mark.skipif(not hasattr(time, "tzset"), reason="the zone cannot be changed")
def test_a_date_that_names_no_zone_is_in_utc(monkeypatch):
    headers = {"retry-after": "Sun Nov  6 08:49:37 1994", "date": "Sun, 06 Nov 1994 08:49:07 GMT"}
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "XXX+8")
        time.tzset()
        wait = refusal(429, headers, "").retry_after
    time.tzset()
    assert wait == 30
