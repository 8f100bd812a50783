from playwright.sync_api import expect

from ..streams import CAFES, OPENING, WALK, end, text
from .pages import open_export
from .seen import IS_COVERED, answered, pins_in_view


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
    expect(page.get_by_role("img", name=f"Map: {CAFES}")).to_be_visible()
    page.outside.clear()


def test_from_disk_it_shows_the_saved_tiles_and_asks_openstreetmap_for_none(page, m, tiles, tmp_path):
    path = tmp_path / "page.html"
    m.ask(CAFES)
    m.save_html(path, basemap=tiles)
    path.write_text(
        path.read_text("utf-8").replace(tiles, "https://tile.openstreetmap.org/{z}/{x}/{y}.png"), "utf-8"
    )
    open_export(page, path)
    pins_in_view(page, 6)
    page.wait_for_function(f"maps.every({IS_COVERED})")
    expect(page.locator(".kal-name")).to_have_count(6)


def test_one_question_of_a_batch_can_be_isolated_with_no_kernel(page, m, tmp_path):
    m.show(m.client.ask_many([CAFES, "Bars near the Ateneum", WALK], progress=False))
    m.save_html(tmp_path / "page.html")
    open_export(page, tmp_path / "page.html")
    page.get_by_title("Ateneum", exact=True).press("Enter")
    expect(page.locator(".kal-asked")).to_have_text([CAFES, "Bars near the Ateneum"])
    page.locator(".kal-row").first.click()
    expect(page.locator(".kal-marker:visible")).to_have_count(6)
    expect(page.locator(".kal-name")).to_have_count(6)
    assert page.evaluate("[maps[0].getZoom(), lines().some((line) => line.options.stroke)]") == [16, False]
    page.get_by_role("button", name="Show all").click()
    pins_in_view(page, 13)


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
