"""The client against a server and a proxy that we did not write: sse-starlette, behind nginx with TLS."""

import asyncio
import getpass
import json
import socket
import threading
from contextlib import ExitStack

import pytest
import trustme
import uvicorn
from sse_starlette import EventSourceResponse
from starlette.applications import Starlette
from starlette.routing import Route

from kaleidr_nb import Client, Conversation, errors

from ..streams import OPENING, end, eventually, place, text
from .servers import PATIENCE_S, listening

KEY = "loopback-test-key"
NGINX = """
user %(user)s;  # the default group, nobody, is not on every system
daemon off;
master_process off;
pid nginx.pid;
events {}
http {
    access_log off;
    client_body_temp_path body;
    proxy_temp_path proxy;
    fastcgi_temp_path fastcgi;
    uwsgi_temp_path uwsgi;
    scgi_temp_path scgi;
    server {
        listen 127.0.0.1:%(port)d ssl;
        ssl_certificate server.pem;
        ssl_certificate_key server.pem;
        location / {
            proxy_pass http://127.0.0.1:%(upstream)d;
            %(settings)s
        }
    }
}
"""
UNBUFFERED = "proxy_buffering off;"
# sse-starlette sends a header that turns nginx's buffering off, unless nginx is told to ignore it.
BUFFERED = "proxy_buffering on; proxy_ignore_headers X-Accel-Buffering;"

either_way = pytest.mark.parametrize("settings", [UNBUFFERED, BUFFERED], ids=["unbuffered", "buffered"])


class Service:
    """Sends `first`, waits for `may_finish`, and sends the rest. `outcomes` has one item a request."""

    def __init__(self):
        self.first = [*OPENING, text("See [[Kiasma]]\u2028ja kahvilá"), place("Kiasma")]
        self.may_finish = threading.Event()
        self.ping_s = 0.1
        self.headers = {}
        self.outcomes = []

    async def answer(self, request):
        self.headers = request.headers
        await request.json()
        return EventSourceResponse(self._events(), ping=self.ping_s)

    async def _events(self):
        outcome = "abandoned"
        try:
            for frame in self.first:
                yield _event(*frame)
            self.outcomes.append("half-way")
            while not self.may_finish.is_set():
                await asyncio.sleep(0.01)
            yield _event(*end(full_text="See [[Kiasma]] today.", total_tokens=7))
            outcome = "finished"
        finally:
            self.outcomes[-1:] = [outcome]

    def reaches(self, outcome):
        eventually(lambda: self.outcomes == [outcome], PATIENCE_S)


def _event(name, payload):
    return {"event": name or None, "data": json.dumps(payload, ensure_ascii=False)}


@pytest.fixture
def service():
    service = Service()
    app = Starlette(routes=[Route("/{path:path}", service.answer, methods=["POST"])])
    server = uvicorn.Server(uvicorn.Config(app, log_config=None, ws="none", timeout_graceful_shutdown=1))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        service.port = listener.getsockname()[1]
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        eventually(lambda: server.started, PATIENCE_S)
        yield service
        service.may_finish.set()
        server.should_exit = True
        thread.join(PATIENCE_S)


@pytest.fixture
def behind_nginx(service, tmp_path, monkeypatch):
    """Starts nginx with these settings, and gives a client that trusts its certificate."""
    authority = trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "authority.pem")
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(tmp_path / "server.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "authority.pem"))

    def start(settings, **options):
        def command(port):
            values = {"user": getpass.getuser(), "port": port, "upstream": service.port, "settings": settings}
            (tmp_path / "nginx.conf").write_text(NGINX % values)
            return ["nginx", "-p", tmp_path, "-c", tmp_path / "nginx.conf", "-e", "stderr"]

        port = running.enter_context(listening(command, tmp_path / "nginx.log"))
        return Client(KEY, f"https://127.0.0.1:{port}", **options)

    with ExitStack() as running:
        yield start


@either_way
def test_an_answer_arrives_whole(behind_nginx, service, settings):
    service.may_finish.set()
    answer = behind_nginx(settings).ask("q")
    assert answer.status == "complete"
    assert answer.text == "See Kiasma today."
    assert [(place.name, place.lat, place.lng) for place in answer.places] == [("Kiasma", 60.17, 24.94)]
    assert answer.total_tokens == 7
    assert service.headers["x-api-key"] == KEY


@pytest.mark.parametrize("settings", [UNBUFFERED, "", UNBUFFERED + "gzip on; gzip_types *;"])
def test_text_and_a_place_arrive_while_the_server_is_still_at_work(behind_nginx, service, settings):
    with behind_nginx(settings).stream("q") as stream:
        next(event for event in stream if event.type == "place")
        assert stream.answer.text == "See Kiasma\u2028ja kahvilá"
        service.reaches("half-way")


@either_way
def test_stop_reaches_the_server(behind_nginx, service, settings):
    service.ping_s = 3600  # or nginx could learn of the stop from a write that fails
    chat = Conversation(behind_nginx(settings))
    asked = chat.submit("q")
    service.reaches("half-way")
    chat.stop()
    service.reaches("abandoned")
    assert asked.result(PATIENCE_S).status == "stopped"


@either_way
def test_leaving_a_long_stream_reaches_the_server(behind_nginx, service, settings):
    service.first += [text("word ")] * 5000  # more than nginx's buffers hold
    with behind_nginx(settings).stream("q") as stream:
        next(event for event in stream if event.type == "place")
    service.reaches("abandoned")


def test_a_stream_that_nginx_holds_back_times_out_with_that_advice(behind_nginx, service):
    service.ping_s = 3600
    with pytest.raises(errors.StreamTimeoutError) as raised:
        behind_nginx(BUFFERED, idle_timeout=3).ask("q")
    assert raised.value.answer.text == ""
    assert "If a proxy holds streams back" in raised.value.advice
    service.reaches("abandoned")


def test_nginx_giving_up_keeps_what_came(behind_nginx, service):
    service.ping_s = 3600
    with pytest.raises(errors.StreamTruncatedError) as raised:
        behind_nginx(UNBUFFERED + "proxy_read_timeout 3s;").ask("q")
    assert [place.name for place in raised.value.answer.places] == ["Kiasma"]
    service.reaches("abandoned")


def test_the_error_page_of_nginx_is_a_refusal(behind_nginx, service):
    with pytest.raises(errors.RefusedError) as raised:
        behind_nginx("client_max_body_size 1k;").ask("q" * 2000)
    assert raised.value.status_code == 413
    assert service.outcomes == []


def test_a_certificate_that_is_not_trusted_gets_no_request(behind_nginx, service, monkeypatch):
    monkeypatch.delenv("SSL_CERT_FILE")
    with pytest.raises(errors.ConnectionFailedError, match="The TLS handshake"):
        behind_nginx(UNBUFFERED).ask("q")
    assert service.headers == {}
