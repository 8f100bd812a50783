"""Opens an exported page from disk, answering its CDN requests from local copies."""

import os
import re
import sys
import tarfile
from pathlib import Path

import pytest

from ..streams import ROOT

EXTENSIONS = Path(sys.prefix) / "share/jupyter/nbextensions"


def _packed(pattern, member):
    archive = next((ROOT / ".cache/page-scripts").glob(pattern), None)
    if archive is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs npm, and scripts/test to have run")
    with tarfile.open(archive) as files:
        return files.extractfile(f"package/{member}").read()


def open_export(page, path):
    scripts = {
        "require.min.js": _packed("requirejs-*", "require.js"),
        "embed-amd.js": _packed("jupyter-widgets-html-manager-*", "dist/embed-amd.js"),
        "npm/jupyter-leaflet@": (EXTENSIONS / "jupyter-leaflet/index.js").read_bytes(),
        "npm/anywidget@": (EXTENSIONS / "anywidget/index.js").read_bytes(),
    }

    def answer(route):
        script = next((script for name, script in scripts.items() if name in route.request.url), None)
        if script is None:
            return route.abort()
        page.outside.remove(route.request.url)
        return route.fulfill(
            body=script,
            content_type="text/javascript; charset=utf-8",
            headers={"Access-Control-Allow-Origin": "*"},
        )

    # The local require.js is not minified, so it cannot match the page's hash.
    path.write_text(re.sub(r' integrity="[^"]*"', "", path.read_text("utf-8")), "utf-8")
    page.route(re.compile("^https:"), answer)
    page.goto(path.as_uri())
