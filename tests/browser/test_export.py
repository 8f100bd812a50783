from playwright.sync_api import expect

from ..streams import CAFES, OPENING, WALK, end, text
from .pages import open_export
from .seen import pins_in_view


def test_an_exported_page_shows_its_pins_and_popups(page, m, sandbox, tiles, tmp_path):
    sandbox.scripts["price"] = [*OPENING, text("$5 to $10, rated $$"), end()]
    for question in ("price", WALK, CAFES):
        m.ask(question)
    m.save_html(tmp_path / "page.html", basemap=tiles)
    open_export(page, tmp_path / "page.html")
    pins_in_view(page, 6)
    expect(page.locator(".kal-panel .kal-prose").first).to_have_text("$5 to $10, rated $$")
    page.locator(".kal-prose .kal-place", has_text="Roasberg").click()
    expect(page.locator(".kal-popup")).to_have_text("RoasbergCafe")
    expect(page.locator(".leaflet-tile-loaded").first).to_be_visible()
    expect(page.locator("main")).to_be_hidden()
    expect(page.get_by_label("Your question")).to_be_hidden()


def test_its_text_is_readable_when_its_scripts_cannot_load(page, m, tmp_path):
    m.ask(CAFES)
    m.save_html(tmp_path / "page.html")
    page.goto((tmp_path / "page.html").as_uri())
    expect(page.get_by_text("in a straight line")).to_be_visible()
    page.outside.clear()
