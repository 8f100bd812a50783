"""A picture beside the live map, and in a notebook that is opened again."""

import json

import nbformat
import pytest
from playwright.sync_api import expect

from kaleidr_nb.sandbox.scenarios import questions

from ..pictures import points_in, svg_tree
from ..streams import CAFES, OPENING, end, place
from ..test_saved_pictures import run
from .hosts import TOKEN
from .seen import answered

ACROSS_180 = "Suva and Apia"
# A pin is found where its element is on screen, and a dot where Leaflet paints it on the canvas.
LIVE_POINTS = """() => {
  const map = maps.at(-1), frame = map.getContainer().getBoundingClientRect();
  const onScreen = (pin) => {
    const box = pin.getElement().getBoundingClientRect(), [x, y] = pin.options.icon.options.iconAnchor;
    return [box.left - frame.left + x, box.top - frame.top + y];
  };
  const painted = (dot) => { const { x, y } = map.latLngToContainerPoint(dot.getLatLng()); return [x, y]; };
  const named = pins().filter((pin) => pin.options.kaleidr);
  return [...named.map(onScreen), ...dots().map(painted)]
    .filter(([x, y]) => x > 0 && y > 0 && x < frame.width && y < frame.height);
}"""


def unmatched(points, others):
    return [(x, y) for x, y in points if not any(abs(complex(x - a, y - b)) <= 2 for a, b in others)]


def test_each_pin_is_within_two_pixels_of_where_the_live_map_has_it(chat, page, sandbox, client):
    sandbox.scripts[ACROSS_180] = [
        *OPENING,
        place("Suva", -18.14, 178.44),
        place("Apia", -13.83, -171.76),
        end(),
    ]
    compared = 0
    for question in [*questions(), ACROSS_180]:
        chat.evaluate("bool(m.clear())")
        answered(page, 0)
        chat.evaluate(f"bool(m.ask({question!r}))")
        answered(page)
        width, height = page.evaluate("() => { const { x, y } = maps.at(-1).getSize(); return [x, y]; }")
        tree = svg_tree(client.ask(question), width=width, height=height)
        drawn = [(x, y) for _, x, y in points_in(tree) if 0 < x < width and 0 < y < height]
        for _ in range(100):  # the map's layers come after the text
            live = page.evaluate(LIVE_POINTS)
            if not (astray := unmatched(drawn, live) + unmatched(live, drawn)):
                break
            page.wait_for_timeout(100)
        assert astray == [], question
        compared += len(drawn)
    assert compared > 50


@pytest.mark.parametrize("format", ["png", "gif"])
def test_a_notebook_from_elsewhere_shows_its_pictures_unrun(host, page, client, format):
    client.ask(CAFES).recording.save(host.folder / "cafes.jsonl")
    cells = (
        "import kaleidr_nb; (a := kaleidr_nb.load('cafes.jsonl').answer)",
        f"a.to_image(format={format!r})",
    )
    notebook = run(host.folder, *cells)
    assert "trusted" not in json.dumps(notebook)
    nbformat.write(notebook, host.folder / f"{format}.ipynb")
    page.goto(f"{host.url}/lab/workspaces/{format}/tree/{format}.ipynb?token={TOKEN}")
    outputs = page.locator(".jp-OutputArea-output")
    expect(outputs.first).to_contain_text("Roasberg")
    expect(outputs.first.locator("img")).to_have_js_property("naturalWidth", 600)
    expect(outputs.last.locator("img")).to_have_js_property("naturalWidth", 800)
    host.end_kernels()
