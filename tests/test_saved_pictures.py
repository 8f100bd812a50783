"""The pictures that cells leave in a notebook."""

import base64
import io
import re
import sys

import nbclient
import nbconvert
import nbformat
import pytest
from IPython.core.formatters import DisplayFormatter
from PIL import Image

from . import loopback
from .pictures import TEAL, tile_host
from .streams import CAFES, WALK, WEATHER, answer_of, end, text


def shown(result):
    return DisplayFormatter().format(result)[0]


def picture_in(page):
    (content,) = re.findall(r'src="data:image/png;base64,([^"]+)"', page)
    return Image.open(io.BytesIO(base64.b64decode(content))).convert("RGB")


def run(folder, *cells):
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, cells)))
    return nbclient.NotebookClient(notebook, timeout=120, resources={"metadata": {"path": folder}}).execute()


def test_a_result_sends_no_request_and_uses_the_tiles_that_to_image_saved(client, sandbox, monkeypatch):
    answer = client.ask(WEATHER)
    with tile_host() as host:
        monkeypatch.setenv("KALEIDR_BASEMAP", host.url)
        bare = picture_in(shown(answer)["text/html"])
        assert (len(host.requests), len(sandbox.requests)) == (0, 1)
        answer.to_image()
        fetched = len(host.requests)
        image = picture_in(shown(answer)["text/html"])
        assert len(host.requests) == fetched
    corners = ((0, 0), (599, 0), (0, 404), (599, 380))
    assert bare.getpixel((5, 5)) != pytest.approx(TEAL, abs=8)
    assert [image.getpixel(corner) for corner in corners] == [pytest.approx(TEAL, abs=8)] * 4


def test_the_same_answer_gives_the_same_bytes(client):
    assert shown(client.ask(WALK)) == shown(client.ask(WALK))


def test_a_batch_shows_a_picture_after_its_text(client):
    batch = client.ask_many([CAFES, WALK], progress=False)
    page = shown(batch)["text/html"]
    assert batch._repr_html_() in page
    assert picture_in(page).size == (600, 405)


def test_an_answer_with_nothing_on_the_map_is_only_text():
    answer = answer_of(text("Hello."), end())
    assert shown(answer) == {"text/plain": repr(answer), "text/html": answer._repr_html_()}


def test_a_bad_basemap_setting_does_not_hide_a_result(client, monkeypatch):
    monkeypatch.setenv("KALEIDR_BASEMAP", "nonsense")
    assert "image/png" in client.ask(CAFES)._repr_mimebundle_()


@pytest.mark.parametrize(
    ("format", "types"),
    [("png", ["image/png"]), ("svg", ["image/svg+xml"]), ("gif", ["image/gif", "text/html"])],
)
def test_an_image_shows_in_a_cell(client, format, types):
    image = client.ask(WALK).to_image(format=format, width=300, height=200)
    assert sorted(shown(image)) == [*types, "text/plain"]


@pytest.mark.once
def test_an_exported_notebook_shows_the_map_and_the_text(client, tmp_path):
    client.ask(CAFES).recording.save(tmp_path / "cafes.jsonl")
    cell = "import kaleidr_nb; kaleidr_nb.load('cafes.jsonl').answer"
    notebook, again = run(tmp_path, cell), run(tmp_path, cell)
    assert notebook.cells[0].outputs == again.cells[0].outputs
    for exporter in (nbconvert.HTMLExporter(), nbconvert.MarkdownExporter()):
        page, _ = exporter.from_notebook_node(notebook)
        assert "Roasberg" in page
        assert picture_in(page).size == (600, 405)


# These raise the event that a socket would, with no socket, so that a broken guard lets nothing out.
@pytest.mark.parametrize(
    ("event", "arguments"),
    [("socket.connect", (None, ("192.0.2.1", 443))), ("socket.getaddrinfo", ("tiles.invalid", 443, 0, 0, 0))],
)
def test_the_suite_notices_a_try_to_leave_loopback(outside_log, event, arguments):
    with pytest.raises(OSError, match="Tests stay on loopback"):
        sys.audit(event, *arguments)
    assert len(loopback.taken_from(outside_log)) == 1


@pytest.mark.once
def test_it_notices_a_kernels_try_too(outside_log, tmp_path):
    run(
        tmp_path,
        "import sys\ntry: sys.audit('socket.connect', None, ('192.0.2.1', 443))\nexcept OSError: pass",
    )
    assert loopback.taken_from(outside_log) == ["socket.connect '192.0.2.1'"]
