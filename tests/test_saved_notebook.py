"""What is left of a widget in a notebook that is saved with no widget state."""

import base64
import io
import json
import re

import nbconvert
import nbformat
import pytest
from PIL import Image

from .browser.hosts import helsinki_tiles
from .streams import CAFES, ROOT, WALK, WEATHER
from .test_kernel import executed


def run(folder, *cells):
    notebook = executed(nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, cells))), folder)
    del notebook.metadata["widgets"]
    return notebook


def plain(cell):
    return cell.outputs[1].data["text/html"]


@pytest.fixture
def environment(sandbox, monkeypatch):
    with helsinki_tiles() as tiles:
        for name, value in {"API_KEY": sandbox.api_key, "BASE_URL": sandbox.url, "BASEMAP": tiles}.items():
            monkeypatch.setenv(f"KALEIDR_{name}", value)
        yield


def test_nbclient_leaves_the_text_and_the_map_for_every_export(sandbox, environment, tmp_path):
    cells = [
        "from kaleidr_nb import *\nm = KaleidrMap()\nm",
        *(f"m.ask({q!r});" for q in (WEATHER, WALK, CAFES)),
    ]
    notebook = run(tmp_path, *cells)
    for exporter in (nbconvert.HTMLExporter, nbconvert.MarkdownExporter):
        page = exporter().from_notebook_node(notebook)[0]
        assert page.count("in a straight line") == 1
        (picture,) = re.findall(r'<img[^>]* src="data:image/png;base64,([^"]+)"', page)
        assert Image.open(io.BytesIO(base64.b64decode(picture))).size == (800, 540)
    saved = json.dumps(notebook.cells[0].outputs)
    assert len(saved) < 200_000
    assert not re.search(f"{sandbox.api_key}|credits", saved)
    assert plain(run(tmp_path, *cells).cells[0]) == plain(notebook.cells[0])


def test_a_long_conversation_stays_small(environment, tmp_path):
    cell = f"from kaleidr_nb import *\nm = KaleidrMap()\nfor _ in range(60): m.ask({CAFES!r})\nm"
    outputs = run(tmp_path, cell).cells[0].outputs
    assert len(json.dumps(outputs)) < 205_000
    assert "earlier answers" in outputs[1].data["text/html"]


def test_an_inspector_leaves_its_findings_and_a_picture(environment, tmp_path):
    capture = str(ROOT / "notebooks/faulty_capture.sse")
    html = plain(run(tmp_path, f"from kaleidr_nb import *\nInspector({capture!r})").cells[0])
    assert "swapped-coordinates" in html
    assert "<img" in html


def test_in_marimo_an_empty_widget_says_what_to_do(m):
    assert "Call ask" in m._display_().data
    m.ask("Parks near Oodi")
    assert "Call ask" not in m._display_().data
