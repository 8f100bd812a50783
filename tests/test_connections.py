"""Proxies, compression and hanging up. Every proxy here is a local one that leads to a local server."""

import gzip
import multiprocessing
import os
import pickle
import select
import socket
import socketserver
import ssl
import threading
import tracemalloc
import zlib
from contextlib import contextmanager, suppress

import httpx
import pytest
import trustme

from kaleidr_nb import Client, errors
from kaleidr_nb.client.loop import Job
from kaleidr_nb.client.proxies import proxy_for
from kaleidr_nb.client.transport import read_up_to

from .browser.hosts import serving
from .streams import OPENING, body, end, text
from .test_keys import spy, with_locals

HOST = "api.example.invalid"
STREAM = body(*OPENING, text("word " * 50_000), end())
EVENTS = ("Content-Type", "text/event-stream")


@pytest.fixture(autouse=True)
def _no_proxy_settings(monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)


@contextmanager
def listening(handle):
    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            with suppress(OSError):
                handle(self.request)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"127.0.0.1:{server.server_address[1]}"
        finally:
            server.shutdown()


@pytest.fixture
def proxy(tmp_path, monkeypatch):
    """The address of a SOCKS and HTTP proxy in front of a TLS server for HOST, and what it was told."""
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert(HOST).configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
    told = []

    def relay(near):
        greeting = near.recv(4096)
        if greeting.startswith(b"CONNECT"):
            told.append(greeting)
            near.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
        else:
            near.sendall(b"\5" + greeting[2:3])
            if greeting[2] == 2:
                told.append(near.recv(4096))
                near.sendall(b"\1\0")
            told.append(near.recv(4096))
            near.sendall(b"\5\0\0\1" + bytes(6))
        with socket.create_connection(("127.0.0.1", httpx.URL(url).port)) as far:
            while data := (ready := select.select([near, far], [], [])[0][0]).recv(2**16):
                (far if ready is near else near).sendall(data)

    service = spy(headers=[EVENTS, ("Content-Length", len(STREAM))], content=STREAM)
    with (
        serving(service, lambda sock: context.wrap_socket(sock, server_side=True)) as url,
        listening(relay) as at,
    ):
        yield at, told


@pytest.mark.parametrize(
    ("variable", "opening"),
    [
        ("ALL_PROXY", "socks5://"),
        ("all_proxy", "socks://"),
        ("https_proxy", " SOCKS5H://"),
        ("HTTPS_PROXY", "http://"),
        ("HTTPS_PROXY", ""),
    ],
)
def test_a_question_goes_through_the_proxy(proxy, monkeypatch, variable, opening):
    monkeypatch.setenv(variable, opening + proxy[0])
    monkeypatch.setenv("HTTP_PROXY", "socks4://a setting that does not apply")
    monkeypatch.setenv("NO_PROXY", "[::1],fe80::/10,*.local")
    client = Client("key", f"https://{HOST}")
    assert client.ask("q").status == "complete"
    assert HOST.encode() in proxy[1][0]
    assert client.usage.requests == 1


@pytest.mark.parametrize("password", ["p/a#s@s", "p%2Fa%23s%40s"])
def test_a_proxys_password_may_hold_any_character(proxy, monkeypatch, password):
    monkeypatch.setenv("ALL_PROXY", f"socks5://me:{password}@{proxy[0]}")
    Client("key", f"https://{HOST}").ask("q")
    assert proxy[1][0] == b"\1\2me\7p/a#s@s"


def replying(reply):
    def handle(connection):
        connection.recv(4096)
        connection.sendall(reply)
        if not reply:
            connection.recv(1)

    return handle


@pytest.mark.parametrize(
    ("setting", "reply", "named"),
    [
        ("socks4://me:hush@{}", b"", "socks4://{} .*only http, https and socks5"),
        ("socks5://me:hush@{}", b"HTTP/1.1 400 What\r\n\r\n", "socks5://{} .*Malformed"),
        ("socks5://me:hush@{}", b"", "socks5://{} .*did not answer"),
        ("http://me:hush@{}", b"", "http://{} .*did not answer"),
        ("http://me:hush@{}", b"HTTP/1.1 407 Who\r\n\r\n", "http://{} .*407"),
        ("https://me:hush@{}", b"HTTP/1.1 400 What\r\n\r\n", "https://{} .*SSL"),
        ("http://me:hush@127.0.0.1:99999", b"", "not of the form"),
        ("{}:me:hush", b"", "not of the form"),
    ],
)
def test_a_failure_names_the_proxy_and_not_its_password(monkeypatch, setting, reply, named):
    client = Client("key", f"https://{HOST}", idle_timeout=5 if reply else 0.1)
    with listening(replying(reply)) as address:
        monkeypatch.setenv("all_proxy", setting.format(address))
        with pytest.raises(errors.ConnectionFailedError, match=named.format(address)) as caught:
            client.ask("q")
    frames = with_locals(caught.value).partition("kaleidr_nb/client")[2]
    assert "all_proxy" in caught.value.message
    assert "hush" not in frames + str(caught.value)
    assert client.usage.requests == 0


@pytest.mark.parametrize(
    ("exempt", "url", "is_direct"),
    [
        ("*", "https://a.example", True),
        ("other, .example", "https://a.example", True),
        ("*.EXAMPLE", "https://a.example", True),
        ("example", "https://anexample", False),
        ("a.example:443", "https://a.example", True),
        ("a.example:8443", "https://a.example", False),
        ("192.0.2.0/24", "https://192.0.2.7", True),
        ("192.0.2.0/24", "https://a.example", False),
        ("2001:db8::/32", "https://[2001:db8::1]", True),
        ("[2001:db8::1]", "https://[2001:db8::1]", True),
        ("", "http://localhost:1", True),
    ],
)
def test_no_proxy_exempts_a_host(monkeypatch, exempt, url, is_direct):
    monkeypatch.setenv("ALL_PROXY", "proxy.invalid")
    monkeypatch.setenv("no_proxy", exempt)
    assert (proxy_for(httpx.URL(url)) is None) == is_direct


def test_the_lower_case_variable_wins_and_is_the_one_named(monkeypatch):
    monkeypatch.setenv("HTTPS_PROXY", "upper.invalid")
    monkeypatch.setenv("https_proxy", "lower.invalid")
    name = proxy_for(httpx.URL("https://a.example")).name
    assert name.lower() == "the proxy http://lower.invalid (https_proxy)"


@pytest.mark.parametrize(
    ("encoding", "content"),
    [
        ("gzip", gzip.compress(STREAM)),
        ("GZIP, identity", gzip.compress(STREAM[:99]) + gzip.compress(STREAM[99:])),
        ("deflate", zlib.compress(STREAM)),
        ("deflate", zlib.compress(STREAM, wbits=-15)),
        ("utf-8", STREAM),
    ],
    ids=["gzip", "two parts", "deflate", "bare deflate", "no encoding"],
)
def test_a_reply_that_is_compressed_once_is_read(encoding, content):
    with serving(spy(headers=[EVENTS, ("Content-Encoding", encoding)], content=content)) as url:
        assert Client("key", url).ask("q").text == "word " * 50_000


@pytest.mark.parametrize("encodings", [["gzip, gzip"], ["gzip", "deflate"], ["br"], ["zstd"]])
def test_stacked_and_unreadable_compression_is_refused(encodings):
    headers = [EVENTS, *(("Content-Encoding", encoding) for encoding in encodings)]
    with (
        serving(spy(headers=headers, content=gzip.compress(gzip.compress(STREAM)))) as url,
        pytest.raises(errors.UnexpectedResponseError, match=f"compressed .*: {', '.join(encodings)}"),
    ):
        Client("key", url).ask("q")


def test_damaged_compression_is_named():
    with (
        serving(spy(headers=[EVENTS, ("Content-Encoding", "gzip")], content=STREAM[:99])) as url,
        pytest.raises(errors.StreamTruncatedError, match="compressed data is damaged"),
    ):
        Client("key", url).ask("q")


@contextmanager
def within_megabytes(most):
    tracemalloc.start()
    try:
        yield
        assert tracemalloc.get_traced_memory()[1] < most * 2**20
    finally:
        tracemalloc.stop()


@pytest.fixture(scope="module")
def packed():
    return gzip.compress(bytes(60 * 2**20))


def test_a_refusal_is_not_unpacked_past_its_limit(packed):
    with serving(spy(500, [("Content-Encoding", "gzip")], packed)) as url:
        client = Client("key", url)
        with within_megabytes(20), pytest.raises(errors.ServerError):
            client.ask("q")


@pytest.mark.parametrize("is_redirect", [False, True])
def test_a_tile_is_not_unpacked_past_its_limit(client, packed, is_redirect):
    async def fetch(url):
        async with (
            client._transport().session() as session,
            session.stream("GET", url, follow_redirects=True) as reply,
        ):
            return await read_up_to(reply, 1000)

    with (
        serving(spy(200, [("Content-Encoding", "gzip")], packed)) as tile,
        serving(spy(302, [("Content-Encoding", "gzip"), ("Location", tile)], packed)) as redirect,
        within_megabytes(20),
    ):
        assert Job(fetch(redirect if is_redirect else tile)).wait() == bytes(1001)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_stopping_hangs_up_even_while_a_forked_child_holds_the_socket():
    hung_up = threading.Event()

    def stream_until_hung_up(connection):
        connection.sendall(b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\n\r\n" + body(*OPENING))
        try:
            while connection.recv(4096):
                pass
        finally:
            hung_up.set()

    with listening(stream_until_hung_up) as address, Client("key", f"http://{address}").stream("q") as stream:
        next(stream)
        with multiprocessing.get_context("fork").Pool(1):
            stream.close()
            assert hung_up.wait(10)


def test_a_key_is_in_no_pickle(sandbox, client):
    assert sandbox.api_key.encode() not in pickle.dumps(client)
    with pytest.raises(errors.UsageError, match="cannot be pickled"):
        pickle.dumps(client._auth)
