import re

import pytest
from playwright.sync_api import expect

from ..streams import (
    CAFES,
    OPENING,
    TRAMS,
    WALK,
    WEATHER,
    Gate,
    end,
    eventually,
    fit,
    half_way,
    place,
    route,
    text,
)
from .seen import IS_COVERED, answered, click_dot, pins_in_view


@pytest.mark.everywhere
def test_text_a_pin_and_a_popup_show_before_the_stream_ends(chat, page, sandbox):
    linked = Gate([("place_linked", {"name": "Kiasma", "address": "Mannerheiminaukio 2"})], [end()])
    sandbox.scripts["q"] = gate = Gate(half_way().before, linked)
    chat.ask("q")
    popup, link = page.locator(".kal-popup"), page.locator(".kal-prose .kal-place")
    expect(page.locator(".kal-prose")).to_have_text("See Kiasma")
    pins_in_view(page, 1)
    link.click()
    expect(popup).to_contain_text("Kiasma")
    gate.open()
    expect(popup).to_contain_text("Mannerheiminaukio 2")
    assert sandbox.requests[0].outcome == "open"

    linked.open()
    answered(page)
    page.locator(".leaflet-popup-close-button").click()
    expect(popup).to_have_count(0)
    page.locator(".kal-pin").click()
    page.get_by_role("button", name="More about this place").click()
    expect(page.locator(".kal-about")).to_contain_text("kiasma.fi")


def test_directions_and_the_credit_that_comes_and_goes(lab, page):
    chat = lab(f"m.ask({WALK!r})\nm")  # there at first render, which is when Leaflet would keep it
    chat.run(0)
    credit = page.locator('.leaflet-control-attribution a[href="https://www.openstreetmap.org/copyright"]')
    expect(credit).to_be_visible()
    page.get_by_role("button", name="Alternative 2").click()
    expect(page.locator(".kal-figures")).to_contain_text("19 min")
    page.locator(".kal-log").get_by_text("8 steps").click()
    page.locator(".kal-steps .kal-place").nth(1).click()
    expect(page.locator(".kal-popup")).to_have_text("Turn left onto Mannerheimintie")
    page.wait_for_function("maps[0].getCenter().distanceTo([60.171337, 24.935811]) < 5")

    chat.ask("Clear the routes")
    expect(credit).to_have_count(0)
    page.wait_for_function("lines().length === 0")
    expect(page.locator(".kal-popup")).to_have_count(0)
    expect(page.locator(".kal-figures")).to_contain_text("no longer on the map")
    expect(page.get_by_role("button", name="Alternative 1")).to_be_disabled()
    chat.ask(WALK)
    expect(credit).to_be_visible()


@pytest.mark.everywhere
@pytest.mark.parametrize("app", ["lab", "notebook"])
def test_run_all_ends_with_every_pin_in_view_and_every_cell_run(lab, page, sandbox, app):
    sandbox.pace = 300
    asks = ["m.ask('parks near Oodi');", f"await m.ask_async({WALK!r});", f"m.ask({CAFES!r});"]
    notebook = lab("m", *asks, *(f"print('cell', {n})" for n in range(5)), app=app)
    notebook.run_all()
    for n in range(5):
        expect(notebook.output(4 + n)).to_have_text(f"cell {n}")
    pins_in_view(page, 6)
    view = "[maps[0].getCenter().lat, maps[0].getCenter().lng, maps[0].getZoom()]"
    in_kernel = "[*m.map.center, m.map.zoom]"
    eventually(lambda: notebook.evaluate(in_kernel) == pytest.approx(page.evaluate(view), abs=1e-4))
    page.wait_for_timeout(500)  # a stale report would arrive late
    eventually(lambda: notebook.evaluate(in_kernel) == pytest.approx(page.evaluate(view), abs=1e-4))

    notebook.run(3)
    answered(page, 4)
    assert sandbox.requests[-1].body == sandbox.requests[-2].body


def test_the_fit_holds_when_revealed_and_resized_until_the_user_moves(lab, page):
    tabs = "import ipywidgets as w\ntabs = w.Tab([w.Label('first'), m], titles=['First', 'Second'])\ntabs"
    lab(f"m.ask({CAFES!r})\n{tabs}").run(0)
    page.get_by_role("tab", name="Second").click()
    pins_in_view(page, 6)
    page.set_viewport_size({"width": 560, "height": 1000})
    page.wait_for_function(
        "maps[0].getSize().x === maps[0].getContainer().clientWidth && maps[0].getSize().x < 520"
    )
    pins_in_view(page, 6)
    assert (
        page.locator(".kal-panel").bounding_box()["y"]
        > page.locator(".leaflet-container").bounding_box()["y"] + 400
    )

    zoom = page.evaluate("maps[0].getZoom()")
    page.locator(".leaflet-control-zoom-out").click()
    page.wait_for_function(f"maps[0].getZoom() === {zoom - 1} && !maps[0]._animatingZoom")
    page.set_viewport_size({"width": 1280, "height": 1000})
    page.wait_for_function("maps[0].getSize().x > 520")
    assert page.evaluate("maps[0].getZoom()") == zoom - 1


def test_weather_and_vehicles_are_drawn_and_toggled(chat, page, sandbox):
    covered = f"maps.every({IS_COVERED})"
    chat.ask(WEATHER)
    answered(page)
    page.wait_for_function(covered)
    page.evaluate("void maps[0].setView([61, 26], 12, { animate: false })")
    page.wait_for_function(covered)
    page.get_by_role("button", name="🌡️ Weather").click()
    expect(page.locator(".leaflet-image-layer")).to_have_count(0)

    chat.ask(TRAMS)
    expect(page.locator(".kal-marker .kal-filled")).to_have_count(12)
    page.get_by_title("Line 9").last.press("Enter")
    expect(page.locator(".kal-popup")).to_contain_text("Headsign")
    expect(page.locator(".leaflet-control-attribution")).to_contain_text("Vehicles")
    page.get_by_role("button", name="🚋 Vehicles").click()
    expect(page.locator(".kal-marker .kal-filled, .kal-popup")).to_have_count(0)

    fleet = [{"id": f"bus-{n}", "lat": 60 + n // 20 / 100, "lng": 25 + n % 20 / 50} for n in range(400)]
    sandbox.scripts["fleet"] = [*OPENING, end(vehicles_layer={"vehicles": fleet})]
    chat.ask("fleet")
    answered(page, 3)
    page.wait_for_function("dots().length === 400")
    click_dot(page, 210)
    expect(page.locator(".kal-popup")).to_contain_text("bus-210")


@pytest.mark.everywhere
def test_stop_and_interrupt_each_close_the_connection(lab, page, sandbox):
    sandbox.scripts["q"] = half_way()
    chat = lab("m", "m.ask('q')")
    chat.run(0)
    chat.ask("q")
    expect(page.locator(".kal-prose")).to_have_text("See Kiasma")
    page.get_by_role("button", name="Stop", exact=True).click()
    answered(page)
    eventually(lambda: sandbox.requests[0].outcome == "abandoned")

    chat.run(1)
    expect(page.locator(".kal-prose")).to_have_text(["See Kiasma"] * 2)
    expect(page.locator(".kal-hint")).to_contain_text("interrupt the kernel")
    chat.command("notebook:interrupt-kernel")
    answered(page, 2)
    eventually(lambda: sandbox.requests[1].outcome == "abandoned")
    expect(page.locator(".kal-prose")).to_have_text(["See Kiasma"] * 2)
    sandbox.scripts["q"].open()
    page.get_by_role("button", name="Retry").click()
    expect(page.locator(".kal-prose").nth(2)).to_have_text("See Kiasma today.")


def test_quick_replacements_and_180_end_as_python_has_them(chat, page, sandbox):
    replacements = [
        cue
        for n in range(200)
        for cue in (route(line=[[24, 60], [25, 60 + n / 100]], color=f"#{n:06}"), 0.004)
    ]
    pacific = [[179, -17], [-179, -16]]
    sandbox.scripts = {
        "quick": [*OPENING, *replacements, end()],
        "far": [
            *OPENING,
            route(line=pacific),
            place("W", -17, 179),
            place("E", -16, -179),
            end(actions=[fit(*pacific)]),
        ],
    }
    chat.ask("quick")
    answered(page)
    page.wait_for_function(
        "lines().length === 1 && lines()[0].options.color === '#000199' && dots().length === 2"
    )
    chat.ask("far")
    pins_in_view(page, 2)
    assert page.evaluate(
        "[maps[0].getBounds().getEast() - maps[0].getBounds().getWest() < 10, "
        "maps[0].getBounds().contains(lines()[0].getBounds())]"
    ) == [True, True]


def test_the_transcript_follows_only_a_reader_at_the_bottom(chat, page, sandbox):
    def paragraphs(word):
        return [text(f"{word} costs $5 to $10, rated $$\n\n")] * 40

    last = Gate(paragraphs("Second"), [*paragraphs("Third"), end()])
    sandbox.scripts["q"] = first = Gate([*OPENING, *paragraphs("First")], last)
    log, at_bottom = (
        page.locator(".kal-log"),
        "(log) => log.scrollHeight - log.scrollTop - log.clientHeight < 2",
    )
    chat.ask("q")
    expect(log.locator("p")).to_have_count(40)
    assert log.evaluate(at_bottom)
    log.evaluate("(log) => { log.scrollTop = 100; }")
    first.open()
    expect(log.locator("p")).to_have_count(80)
    assert log.evaluate("(log) => log.scrollTop") == 100
    log.evaluate("(log) => { log.scrollTop = log.scrollHeight; }")
    last.open()
    answered(page)
    assert log.evaluate(at_bottom)
    expect(log.locator("p").last).to_have_text("Third costs $5 to $10, rated $$")


def test_it_works_from_the_keyboard_and_in_any_script(chat, page, sandbox):
    sandbox.scripts["שלום 東京"] = [*OPENING, text("ראו את [[קיאסמה]]"), place("קיאסמה"), end()]
    page.get_by_label("Your question").focus()
    page.keyboard.type("שלום 東京\n")
    answered(page)
    assert page.locator(".kal-prose").evaluate("(prose) => getComputedStyle(prose).direction") == "rtl"
    link = page.locator(".kal-prose .kal-place")
    page.get_by_role("log").focus()
    page.keyboard.press("Tab")
    expect(link).to_be_focused()
    page.keyboard.press("Enter")
    expect(page.get_by_role("dialog", name="קיאסמה")).to_be_focused()
    page.keyboard.press("Escape")
    expect(link).to_be_focused()
    expect(page.get_by_role("img", name="קיאסמה")).to_be_visible()

    chat.ask("What is near the church?")
    expect(page.get_by_role("button", name="Ask", exact=True)).to_be_disabled()
    answered(page, 2)
    page.keyboard.press("Shift+Tab")  # Retry
    page.keyboard.press("Shift+Tab")
    page.keyboard.press("Shift+Tab")
    expect(page.get_by_role("button", name="Cafés near the Cathedral")).to_be_focused()
    page.keyboard.press("Enter")
    answered(page, 3)
    expect(page.get_by_role("button", name="Cafés near Vanha kirkko")).to_be_disabled()
    expect(page.get_by_label("Your question")).to_be_focused()


def test_two_views_two_widgets_and_a_reload_mid_stream(lab, page, sandbox):
    sandbox.scripts["q"] = gate = half_way()
    chat = lab(
        "m", "m", "other = KaleidrMap(client)\nother", "m.submit('q'); other.ask('trams'); print('own')"
    )
    chat.run_all()
    expect(chat.output(3)).to_have_text("own")
    expect(page.locator(".kal-prose")).to_have_text(["See Kiasma", "See Kiasma", re.compile("^12 trams")])
    chat.command("docmanager:save")
    eventually(lambda: "model_id" in chat.path.read_text("utf-8"))
    page.reload()
    expect(page.locator(".kal-prose")).to_have_text(["See Kiasma", "See Kiasma", re.compile("^12 trams")])
    gate.open()
    expect(page.locator(".kal-prose")).to_have_text(["See Kiasma today."] * 2 + [re.compile("^12 trams")])
    chat.output(1).locator(".kal-prose .kal-place").click()
    expect(chat.output(1).locator(".kal-popup")).to_be_visible()
    expect(page.locator(".kal-popup")).to_have_count(1)


def test_a_mapaprop_search_shows_its_pins(lab, page):
    lab("KaleidrMap.demo('mapaprop', pace=None)").run(0)
    page.get_by_role("button", name="Show me flats").click()
    page.get_by_role("button", name="Search properties").click()
    pins_in_view(page, 4)
    page.get_by_title("Made-up flat 102").click()
    expect(page.locator(".kal-popup")).to_contain_text("$465,000")


def test_a_click_on_clear_can_be_undone(chat, page):
    chat.ask(CAFES)
    answered(page)
    page.get_by_role("button", name="Clear", exact=True).dblclick()
    expect(page.locator(".kal-pin")).to_have_count(0)
    page.get_by_role("button", name="Undo").click()
    pins_in_view(page, 6)
    expect(page.get_by_role("button", name="Undo")).to_be_hidden()
