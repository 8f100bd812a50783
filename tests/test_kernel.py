"""In a real kernel with no browser, as under nbclient and nbconvert."""

import json
import re
import shutil

import nbclient
import nbformat
import pytest

from .streams import CAFES, ROOT, WEATHER
from .test_contract import EVENTS


def executed(notebook, folder):
    return nbclient.NotebookClient(notebook, timeout=120, resources={"metadata": {"path": folder}}).execute()


def printed(cell):
    return "".join(output.get("text", "") for output in cell.outputs)


LAST_WORDS = {
    "quickstart": ("[a.status for a in m.answers]", ["complete", "complete"]),
    "tour": ("sorted({f[0] or 'text' for a in answers for f in a.recording.frames})", sorted(EVENTS)),
    "check_map_actions": (
        "['Ateneum' in swapped.message, inspector.answer.places[-1].lat]",
        [True, 24.944071],
    ),
    "analysis": ("[len(ranked) == len(m.answers) > 20, bool(ranked['mean'].notna().all())]", [True, True]),
    "mapaprop": ("[place.lat for place in answer.places]", [60.1668, 60.1729, 60.1655, 60.1707, None]),
}


@pytest.mark.once
@pytest.mark.parametrize("path", sorted(ROOT.glob("notebooks/*.ipynb")), ids=lambda path: path.stem)
def test_each_notebook_runs(path, tmp_path):
    expression, expected = LAST_WORDS[path.stem]
    notebook = nbformat.read(path, as_version=4)
    notebook.cells.append(nbformat.v4.new_code_cell(f"import json; print(json.dumps({expression}))"))
    executed(
        notebook, shutil.copytree(path.parent, tmp_path / "run", ignore=shutil.ignore_patterns("answers"))
    )
    assert json.loads(printed(notebook.cells[-1])) == expected
    assert "Warning" not in "".join(printed(cell) for cell in notebook.cells if cell.cell_type == "code")
    if path.stem == "analysis":  # in this test, since the notebook's port is fixed
        again = executed(nbformat.read(path, as_version=4), tmp_path / "run")
        assert again.cells[-1].outputs[0].data["text/plain"].startswith("Usage(requests=0, tokens=0")


@pytest.mark.parametrize("path", sorted(ROOT.glob("notebooks/*.ipynb")), ids=lambda path: path.stem)
def test_each_notebook_ships_with_a_map(path):
    assert "data:image/png" in path.read_text("utf-8")


def test_a_saved_notebook_has_the_answer_and_its_view_but_no_key(sandbox, monkeypatch, tmp_path):
    monkeypatch.setenv("KALEIDR_API_KEY", sandbox.api_key)
    monkeypatch.setenv("KALEIDR_BASE_URL", sandbox.url)
    cells = [
        "import asyncio, kaleidr_nb; m = kaleidr_nb.KaleidrMap(); m",
        f"m.on_event(lambda e: e.type == 'end' and m.client.summary(name='Kiasma')); m.ask({WEATHER!r})",
        f"await m.ask_async({CAFES!r})",
        "async with asyncio.timeout(5): print(hasattr(asyncio, '_nest_patched'), m.map.zoom >= 16)",
    ]
    notebook = executed(nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, cells))), tmp_path)
    assert sandbox.api_key not in json.dumps(notebook) and "raised" not in json.dumps(notebook.cells)
    assert re.search("html_1_0.*Roasberg", json.dumps(notebook.metadata["widgets"]))
    assert "Roasberg" in notebook.cells[2].outputs[0].data["text/html"]
    assert printed(notebook.cells[3]) == "False True\n"
