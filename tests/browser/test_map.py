"""The map's scripts, on our own map and on the user's."""

import pytest
from playwright.sync_api import expect

from ..streams import CAFES, OPENING, WALK, WEATHER, end, eventually, fit, place, route
from .seen import IS_COVERED, answered, pins_in_view

PLAIN = "import ipyleaflet as L\nmine = L.Map(layers=[], center=(48.85, 2.35), zoom=11)"
LEAFMAP = "import leafmap\nmine = leafmap.Map()\nmine.layers = []"
SIDE = "document.querySelector('.kaleidr').kalSide"
LISTEN = """() => {
    window.heard = [];
    for (const name of ["kal-spot", "kal-point"]) {
      document.querySelector(".kal-panel").addEventListener(name, (event) => heard.push(event.detail));
    }
}"""


@pytest.mark.parametrize("making", [PLAIN, LEAFMAP], ids=["ipyleaflet", "leafmap"])
def test_40_camera_moves_on_the_users_map_end_in_the_right_view(lab, page, sandbox, making):
    views = [(60 + n % 7 / 50, 25 + n % 5 / 20, 9 + n % 6) for n in range(40)]
    for n, (lat, lng, zoom) in enumerate(views):
        last = end(actions=[fit([lng, lat], maxZoom=zoom, padding=40, duration=150 * (n % 2))])
        sandbox.scripts[str(n)] = [
            *OPENING,
            place("First", lat + 0.01, lng),
            0.06,
            place("Last", lat, lng),
            last,
        ]
    notebook = lab(f"{making}\nm = KaleidrMap(client, map=mine)\nmine")
    notebook.run(0)
    page.locator(".kal-gauge").wait_for(state="attached")
    is_there = "([lat, lng, zoom]) => maps[0].getZoom() === zoom && maps[0].project([lat, lng]).distanceTo(maps[0].project(maps[0].getCenter())) < 2"  # noqa: E501
    for n, view in enumerate(views):
        notebook.evaluate(f"m.ask('{n}', history=False).status")
        page.wait_for_function(is_there, arg=view)
        page.wait_for_timeout(150)  # a stale centre would come back late
        in_kernel = notebook.evaluate("[*mine.center, mine.zoom]")
        assert (n, page.evaluate(is_there, view), in_kernel) == (n, True, pytest.approx(view, abs=0.005))


def test_the_users_map_by_itself_has_popups_and_credits_and_is_left_as_found(lab, page):
    notebook = lab(f"{PLAIN}\nm = KaleidrMap(client, map=mine)\nm.ask({WALK!r})\nmine")
    notebook.run(0)
    pins_in_view(page, 2, ".leaflet-widgets")
    expect(page.locator(".leaflet-control-attribution")).to_contain_text("Route: © OpenStreetMap")
    page.get_by_title("Helsinki Cathedral").click()
    expect(page.locator(".kal-popup")).to_contain_text("Unioninkatu")
    eventually(lambda: notebook.evaluate("m.selected and m.selected.name") == "Helsinki Cathedral")
    page.locator(".leaflet-popup-close-button").click()
    eventually(lambda: notebook.evaluate("m.selected is None"))
    notebook.evaluate(f"m.ask({CAFES!r}).status")
    pins_in_view(page, 6, ".leaflet-widgets")
    notebook.evaluate("setattr(mine, 'zoom', 5)")
    page.wait_for_function("maps[0].getZoom() === 5")
    notebook.evaluate("m.close()")
    expect(page.locator('.leaflet-container [class*="kal-"]')).to_have_count(0)
    expect(page.locator(".leaflet-control-attribution")).not_to_contain_text("Route")
    notebook.evaluate("setattr(mine, 'zoom', 7)")
    page.wait_for_function("maps[0].getZoom() === 7")


def test_the_users_controls_work_and_an_unticked_group_comes_back(lab, page, sandbox, tiles):
    sandbox.scripts["q"] = [
        *OPENING,
        route("other"),
        end(vehicles_layer={"vehicles": [{"lat": 60, "lng": 25}]}),
    ]
    credit = '&copy; <a href="https://www.openstreetmap.org/copyright">OpenStreetMap</a> contributors'
    notebook = lab(
        f"import ipyleaflet as L\ntiles = L.TileLayer(url={tiles!r}, attribution={credit!r})\n"
        "m = KaleidrMap(client, basemap=tiles)\n"
        "m.map.add(L.LayersControl(position='topright', collapsed=False)).add(L.DrawControl())\n"
        f"m.ask({WALK!r})\nm"
    )
    notebook.run(0)
    expect(page.locator(".leaflet-draw-draw-polygon")).not_to_have_css("background-image", "none")
    expect(page.locator(".leaflet-control-attribution")).to_have_text(
        "© OpenStreetMap contributors, Route: ODbL 1.0"
    )
    page.get_by_label("Routes").uncheck()
    page.wait_for_function("lines().length === 0")
    notebook.ask("q")
    page.wait_for_function("lines().length === 6")
    page.get_by_role("button", name="🚋 Vehicles").click(trial=True)
    page.get_by_label("Routes").click(trial=True)


def test_places_at_one_spot_are_counted_and_listed(chat, page, sandbox):
    sandbox.scripts["q"] = [*OPENING, place("A"), place("B"), place("C", address="Third floor"), end()]
    chat.ask("q")
    expect(page.locator(".kal-count")).to_have_text("3")
    page.locator(".kal-marker").last.click()
    expect(page.locator(".kal-choice")).to_have_text(["A", "B", "C"])
    page.locator(".kal-choice").last.click()
    expect(page.locator(".kal-popup")).to_contain_text("Third floor")
    chat.ask(CAFES)
    expect(page.locator(".kal-popup, .kal-count")).to_have_count(0)


def test_names_pointing_scale_and_a_spot(chat, page, sandbox):
    chat.ask(CAFES)
    answered(page)
    expect(page.locator(".kal-name:visible")).to_have_count(6)
    page.evaluate(LISTEN)
    page.get_by_title("Roasberg").hover()
    pointed = page.evaluate("heard.pop()")
    assert pointed["title"] == "Roasberg"
    page.evaluate(f"({{ title, lat }}) => {SIDE}.light(title, lat)", pointed)
    expect(page.locator(".kal-marker.kal-lit")).to_have_attribute("title", "Roasberg")

    page.locator(".leaflet-container").press("Enter")
    page.keyboard.press("Enter")
    assert page.evaluate("heard.pop()") == pytest.approx(page.evaluate("maps[0].getCenter()"))
    page.evaluate(f"{SIDE}.clearSpot()")
    expect(page.locator(".kal-names .kal-spot")).to_have_count(0)
    page.locator(".leaflet-container").click(button="right", position={"x": 150, "y": 200})
    page.get_by_role("button", name="Ask about this spot").click()
    expect(page.locator(".kal-names .kal-spot")).to_be_visible()
    assert len(sandbox.requests) == 1

    page.locator(".kaleidr").evaluate("(root) => root.style.setProperty('--kal-scale', 1.5)")
    expect(page.get_by_title("Roasberg")).to_have_css("width", "48px")
    expect(page.locator(".kal-name").first).to_have_css("font-size", "18px")


@pytest.mark.parametrize(("motion", "is_gradual"), [("no-preference", True), ("reduce", False)])
def test_a_fit_moves_gradually_unless_motion_is_unwanted(chat, page, sandbox, motion, is_gradual):
    sandbox.scripts["q"] = [*OPENING, end(actions=[fit([25, 60], maxZoom=6, duration=1500)])]
    page.emulate_media(reduced_motion=motion)
    page.evaluate("window.zooms = []; void maps[0].on('zoom', () => zooms.push(maps[0].getZoom()))")
    chat.ask("q")
    page.wait_for_function("maps[0].getZoom() === 6 && maps[0].getCenter().distanceTo([60, 25]) < 2000")
    assert page.evaluate("zooms.some((zoom) => zoom % 1)") == is_gradual


def test_weather_covers_two_displays_of_unequal_width(lab, page):
    narrow = "import ipywidgets as w\nw.Box([m], layout=w.Layout(width='300px'))"
    notebook = lab("m.map", narrow)
    notebook.run_all()
    expect(page.locator(".kal-gauge")).to_have_count(2)
    notebook.ask(WEATHER)
    answered(page)
    page.wait_for_function(f"maps.every({IS_COVERED})")
