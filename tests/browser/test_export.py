from playwright.sync_api import expect

from ..streams import CAFES, OPENING, WALK, end, text
from .pages import open_export
from .seen import answered, pins_in_view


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


def test_saving_leaves_the_live_map_as_it_was(lab, page):
    notebook = lab(f"m.ask({CAFES!r})\nm", "m.save_html('page.html'); print('saved')")
    notebook.run(0)
    pins_in_view(page, 6)
    notebook.run(1)
    expect(notebook.output(1)).to_have_text("saved")
    notebook.ask("Parks near Oodi")
    answered(page, 2)
    pins_in_view(page, 6)
    page.locator(".kal-pin.kal-highlighted").click()
    expect(page.get_by_role("button", name="More about this place")).to_be_visible()
    expect(page.locator(".kal-toggles")).to_have_count(1)
