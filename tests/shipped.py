"""What scripts/pictures runs. The tiles are the tests' own, so nothing leaves this machine."""

import os
import shutil
import tempfile
from pathlib import Path

import nbformat

from kaleidr_nb import Conversation, Sandbox, compare

from .browser.hosts import Host, chromium, fresh_page, helsinki_tiles
from .browser.seen import answered, pins_in_view
from .streams import CAFES, ROOT, TRAMS, WALK
from .test_kernel import executed

WIDGET = "application/vnd.jupyter.widget-view+json"
IMAGES = ROOT / "docs/images"
# The tests' tiles are OpenStreetMap's, and an address on loopback cannot say so itself.
CREDIT_THE_TILES = """import kaleidr_nb.render.basemap
kaleidr_nb.render.basemap._known_credit = lambda url: "© OpenStreetMap contributors"
"""
HOTELS = """from kaleidr_nb import *
from kaleidr_nb.sandbox.script import helsinki
known = (feature["properties"] for feature in helsinki("places.geojson")["features"])
hotels = [place for place in known if place["category"] == "hotel"]
m = KaleidrMap.demo(pace=None, height=500)
m.show(m.client.ask_rows(hotels, "Cafés near {name}", progress=False))
m"""


def batch(host, page):
    host.open(page, HOTELS).run(0)
    page.locator(".kal-name").first.wait_for()
    page.wait_for_timeout(2000)  # for the tiles
    page.locator(".kaleidr").screenshot(path=IMAGES / "batch.png")


def talk(host, page, client):
    chat = Conversation(client, host.folder / "talk.jsonl")
    for question in (CAFES, WALK, TRAMS):
        chat.ask(question)
    notebook = host.open(
        page, "from kaleidr_nb import *\nKaleidrMap.rehearse('talk.jsonl', show_usage=False)"
    )
    notebook.run(0)
    page.get_by_role("button", name="Full screen", exact=True).click()
    notebook.ask(CAFES)
    answered(page)
    pins_in_view(page, 6)
    page.wait_for_timeout(2000)
    page.screenshot(path=IMAGES / "talk.png")


def report(page, sandbox, folder):
    approved = sandbox.client().ask_many([CAFES, WALK, TRAMS], progress=False)
    stream = "".join(f"event: {name}\ndata: {data}\n\n" for name, data, _ in approved[0].recording.frames)
    latitude = approved[0].places[-1].lat
    sandbox.scripts[CAFES] = stream.replace(str(latitude), str(latitude + 0.001)).encode()
    comparison = compare(approved, sandbox.client().ask_many([CAFES, WALK, TRAMS], progress=False), 10)
    for answer in (comparison.pairs[0].before, comparison.pairs[0].after):
        answer.to_image()  # a report uses only the tiles that are saved
    comparison.save_html(folder / "report.html")
    page.goto((folder / "report.html").as_uri())
    page.screenshot(path=IMAGES / "report.png", clip={"x": 0, "y": 0, "width": 1280, "height": 600})


def readme_pictures(tiles, folder):
    with Sandbox(pace=45) as sandbox, chromium() as browser:
        sandbox.client().ask(CAFES).to_image(IMAGES / "cafes.gif")
        host = Host(folder, tiles)
        try:
            with fresh_page(browser, viewport={"width": 1280, "height": 720}) as page:
                batch(host, page)
                talk(host, page, sandbox.client())
                report(page, sandbox, folder)
        finally:
            host.close()


def with_plain_outputs(path, folder):
    """A widget's own output is left out, since with no kernel it is only an error message."""
    notebook = executed(nbformat.read(path, as_version=4), folder)
    notebook.metadata = {"kernelspec": notebook.metadata["kernelspec"], "language_info": {"name": "python"}}
    for cell in notebook.cells:
        if cell.cell_type == "code":
            cell.metadata = {}
            cell.outputs = [output for output in cell.outputs if WIDGET not in output.get("data", {})]
    nbformat.write(notebook, path)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, helsinki_tiles() as template:
        exec(CREDIT_THE_TILES)
        (startup := Path(scratch) / "startup.py").write_text(CREDIT_THE_TILES, "utf-8")
        os.environ.update(
            KALEIDR_BASEMAP=template, KALEIDR_TILE_CACHE=f"{scratch}/tiles", PYTHONSTARTUP=str(startup)
        )
        readme_pictures(template, Path(scratch))
        copy = shutil.copytree(
            ROOT / "notebooks", Path(scratch) / "run", ignore=shutil.ignore_patterns("answers")
        )
        for each in sorted(ROOT.glob("notebooks/*.ipynb")):
            with_plain_outputs(each, copy)
