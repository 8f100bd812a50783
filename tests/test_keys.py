import json
import logging
import pickle
import traceback
from http.server import BaseHTTPRequestHandler

import ipyleaflet
import pytest

from kaleidr_nb import Client, KaleidrError, KaleidrMap, Sandbox, errors

from . import screen
from .browser.hosts import serving
from .streams import CAFES, OPENING, WEATHER, end, eventually, text


def spy(status=200, headers=(), content=b""):
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.rfile.read(int(self.headers.get("Content-Length", 0)))
            Handler.seen.append(f"{self.path}\n{self.headers}")
            self.send_response(status)
            for header in headers:
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(content)

        do_POST = do_GET

    Handler.seen = []
    return Handler


def with_locals(error):
    """The package's frames of a traceback, with their variables, as IPython's verbose mode prints them."""
    report = traceback.TracebackException.from_exception(error, capture_locals=True)
    report.stack[:] = [frame for frame in report.stack if "test_keys" not in frame.filename]
    return "".join(report.format())


def test_a_planted_key_turns_up_nowhere(sent, caplog, tmp_path):
    caplog.set_level(logging.DEBUG)
    with Sandbox() as sandbox:
        key = sandbox.api_key
        sandbox.scripts["echo"] = [*OPENING, *map(text, f"Your key is {key}."), ("error", {"message": key})]
        m = KaleidrMap(sandbox.client(cache=tmp_path / "cache"))
        m.ask(WEATHER)
        eventually(lambda: screen.layers(m, ipyleaflet.ImageOverlay))
        traces = []
        for sandbox.fault, question in ((None, "echo"), ("reset", CAFES), (401, CAFES)):
            with pytest.raises(KaleidrError) as caught:
                m.ask(question)
            traces.append(with_locals(caught.value))
        m.save_html(tmp_path / "page.html")
        m.recording.save(tmp_path / "all.jsonl")
        files = [path.read_text("utf-8") for path in tmp_path.rglob("*.*")]
        reprs = [repr(x) for x in (m, m.client, vars(m.client), m.client._transport(), m.answers, sandbox)]
        places = [*traces, *files, *reprs, json.dumps(sent), caplog.text, str(pickle.dumps(m.answers))]
        m.close()
    assert len(files) == 3 and "Your key is [redacted]" in json.dumps(sent)
    assert [place for place in places if key in place] == []


def test_a_refusal_that_echoes_the_key_does_not_show_it():
    with (
        serving(spy(401, content=b'{"message": "bad key secret-123456"}')) as url,
        pytest.raises(KaleidrError) as caught,
    ):
        Client("secret-123456", url).ask("q")
    assert "secret-123456" not in with_locals(caught.value) + caught.value.body


def test_a_pasted_key_works(sandbox):
    assert Client(f"  {sandbox.api_key}\r\n", sandbox.url).ask(CAFES).status == "complete"


@pytest.mark.parametrize("key", ["secret\n123456", "secret 123456", "secreté123456"])
def test_a_mangled_key_is_refused_without_being_shown(key):
    with pytest.raises(errors.ConfigurationError) as caught:
        Client(key, "https://example.invalid")
    assert "123456" not in with_locals(caught.value)


@pytest.mark.parametrize(
    "url",
    [
        "http://example.invalid",
        "http://127.0.0.1.example.invalid",
        "example.invalid",
        "https://a:b@example.invalid",
    ],
)
def test_an_unsafe_address_is_refused_before_any_connection(url):
    with pytest.raises(errors.ConfigurationError):
        Client("key", url)


def test_a_redirect_is_not_followed():
    elsewhere = spy()
    with (
        serving(elsewhere) as target,
        serving(spy(307, [("Location", target)])) as url,
        pytest.raises(errors.UnexpectedResponseError, match="redirect"),
    ):
        Client("key", url).ask("q")
    assert elsewhere.seen == []


def test_a_proxy_never_sees_a_plain_http_key(client, monkeypatch):
    proxy = spy()
    with serving(proxy) as url:
        monkeypatch.setenv("HTTP_PROXY", url)
        client.ask(CAFES)
    assert proxy.seen == []


@pytest.mark.parametrize("scheme", ["http:", ""])
def test_tiles_from_another_origin_are_fetched_without_the_key(sandbox, m, scheme):
    other = spy(headers=[("Content-Type", "image/png")], content=b"png")
    with serving(other) as url:
        template = url.replace("http:", scheme) + "/{z}/{x}/{y}"
        sandbox.scripts["q"] = [*OPENING, end(weather_layer={"tile_path_template": template})]
        m.ask("q")
        eventually(lambda: screen.layers(m, ipyleaflet.ImageOverlay))
    assert other.seen and not any("api-key" in request.lower() for request in other.seen)


@pytest.mark.parametrize(
    ("server", "cause"),
    [
        (spy(headers=[("Content-Type", "image/png")], content=b"x" * (2**21 + 1)), "limit of 2 MiB"),
        (spy(headers=[("Content-Type", "image/svg+xml")], content=b"<svg/>"), "no image"),
        (spy(302, [("Location", "/elsewhere")]), "HTTP 302"),
    ],
)
def test_a_bad_tile_is_refused_with_its_cause(sandbox, m, server, cause):
    with serving(server) as url:
        sandbox.scripts["q"] = [*OPENING, end(weather_layer={"tile_path_template": url + "/{z}/{x}/{y}"})]
        m.ask("q")
        assert cause in eventually(lambda: screen.companion(m).toggles[0]["problem"])
    assert not screen.layers(m, ipyleaflet.ImageOverlay)
