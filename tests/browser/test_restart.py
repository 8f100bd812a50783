import json

import nbconvert
import nbformat
from playwright.sync_api import expect

from ..streams import CAFES, TRAMS, WALK, eventually
from ..test_history import asked
from .seen import answered, pins_in_view

SCREEN = """() => ({
  text: [...document.querySelectorAll(".kal-question, .kal-prose, .kal-figures")].map((n) => n.textContent),
  pins: pins().map((pin) => pin.options.title).sort(),
  lines: lines().map((line) => line.getLatLngs().length),
  view: [...Object.values(maps.at(-1).getCenter()).map((n) => n.toFixed(4)), maps.at(-1).getZoom()],
})"""


def restart(notebook):
    notebook.page.evaluate("jupyterapp.shell.currentWidget.sessionContext.restartKernel()")
    notebook.wait_for_kernel()


def test_a_restart_and_run_all_give_the_same_screen_for_nothing(lab, page, sandbox, tmp_path):
    make = f"m = KaleidrMap(client, journal={str(tmp_path / 'trip.jsonl')!r})\nm"
    notebook = lab(make, f"m.ask({WALK!r});", "print('ran')")
    notebook.run(0), notebook.run(1)
    answered(page)
    page.get_by_role("button", name="Alternative 2").click()
    page.get_by_label("Your question").click()
    page.keyboard.type(CAFES + "\n")
    answered(page, 2)
    pins_in_view(page, 6)
    page.wait_for_timeout(1500)  # for the camera to come to rest
    before = page.evaluate(SCREEN)

    restart(notebook)
    notebook.run_all()
    expect(notebook.output(2)).to_have_text("ran")
    expect(page.locator(".kal-log").get_by_text("not billed again")).to_have_count(2)
    eventually(lambda: page.evaluate(SCREEN) == before)
    assert len(sandbox.requests) == 2

    notebook.ask(TRAMS)
    answered(page, 3)
    assert asked(sandbox) == [WALK, CAFES, TRAMS]


def test_a_notebook_reopened_with_no_kernel_shows_what_was_typed(host, chat, page):
    plain = page.locator('[class^="kal-saved"]')
    chat.ask(CAFES)
    expect(plain).to_contain_text("in a straight line")
    expect(plain).to_be_hidden()
    chat.command("docmanager:save")
    eventually(lambda: "in a straight line" in chat.path.read_text("utf-8"))
    assert "widgets" not in json.loads(chat.path.read_text("utf-8"))["metadata"]

    host.end_kernels()
    page.reload()
    expect(plain.get_by_text("in a straight line")).to_be_visible()
    expect(plain.locator("img")).to_be_visible()
    assert plain.locator("img").evaluate("image => image.naturalWidth") == 800
    markdown = nbconvert.MarkdownExporter().from_notebook_node(nbformat.read(chat.path, as_version=4))[0]
    assert "data:image/png" in markdown
