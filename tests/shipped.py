"""What scripts/pictures runs. The tiles are the tests' own, so nothing leaves this machine."""

import os
import shutil
import tempfile
from pathlib import Path

import nbformat
from xyzservices import TileProvider

from kaleidr_nb import Sandbox

from .browser.hosts import helsinki_tiles
from .streams import ROOT, WALK
from .test_kernel import executed

WIDGET = "application/vnd.jupyter.widget-view+json"


def readme_pictures(tiles):
    basemap = TileProvider(
        name="Helsinki", url=tiles, attribution="© OpenStreetMap contributors", max_zoom=17
    )
    with Sandbox(pace=45) as sandbox:
        sandbox.client().ask(WALK).to_image(ROOT / "docs/images/walk.gif", basemap=basemap)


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
        os.environ.update(KALEIDR_BASEMAP=template, KALEIDR_TILE_CACHE=f"{scratch}/tiles")
        readme_pictures(template)
        copy = shutil.copytree(
            ROOT / "notebooks", Path(scratch) / "run", ignore=shutil.ignore_patterns("answers")
        )
        for each in sorted(ROOT.glob("notebooks/*.ipynb")):
            with_plain_outputs(each, copy)
