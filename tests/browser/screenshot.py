"""Takes the README's picture."""

import tempfile
from pathlib import Path

from ..streams import ROOT, WALK
from .hosts import Host, chromium, fresh_page, helsinki_tiles
from .seen import answered

CELL = "from kaleidr_nb import KaleidrMap\n\nm = KaleidrMap.demo(height=580)\nm"

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, helsinki_tiles() as tiles, chromium() as browser:
        host = Host(Path(folder), tiles)
        try:
            with fresh_page(browser, viewport={"width": 1160, "height": 900}, device_scale_factor=2) as page:
                notebook = host.open(page, CELL)
                notebook.run(0)
                page.get_by_role("button", name=WALK).click()
                answered(page)
                page.wait_for_timeout(1000)
                page.locator(".jp-Notebook .jp-Cell").screenshot(path=ROOT / "docs/screenshot.png")
        finally:
            host.close()
