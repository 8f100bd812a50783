"""Showing the widget to a room."""

import pytest
from playwright.sync_api import expect

from ..streams import CAFES, OPENING, end, place
from .pages import open_export
from .seen import answered, pins_in_view


@pytest.fixture
def cafes(chat, page):
    chat.ask(CAFES)
    answered(page)
    pins_in_view(page, 6)
    return chat


def test_text_and_pins_grow_and_the_divider_moves(cafes, page):
    prose, facts, pin = (
        page.locator(".kal-panel .kal-prose"),
        page.locator(".kal-panel .kal-facts"),
        page.get_by_title("Roasberg"),
    )
    page.get_by_role("button", name="Full screen", exact=True).click()
    expect(prose).to_have_css("font-size", "18.2px")
    expect(facts).to_have_css("font-size", "15.6px")
    assert page.locator(".kal-panel").bounding_box()["height"] == page.viewport_size["height"]
    pins_in_view(page, 6)

    divider = page.get_by_role("separator", name="The map's share")
    divider.hover()
    page.mouse.down()
    page.mouse.move(0.4 * page.viewport_size["width"], 300, steps=3)
    page.mouse.up()
    expect(divider).to_have_attribute("aria-valuenow", "40")
    page.keyboard.press("ArrowRight")
    expect(divider).to_have_attribute("aria-valuenow", "45")
    page.wait_for_function("Math.abs(maps[0].getSize().x - 0.45 * innerWidth) < 3")
    pins_in_view(page, 6)

    page.get_by_role("button", name="Leave full screen").press("Enter")
    expect(prose).to_have_css("font-size", "14px")
    cafes.command("application:toggle-presentation-mode")
    expect(prose).to_have_css("font-size", "17.5px")
    expect(pin).to_have_css("width", "40px")


def test_names_and_pins_light_each_other_and_an_answer_is_copied(cafes, page):
    name = page.locator(".kal-prose .kal-place", has_text="Roasberg")
    name.hover()
    expect(page.locator(".kal-marker.kal-lit")).to_have_attribute("title", "Roasberg")
    page.get_by_label("Your question").hover()
    expect(page.locator(".kal-lit")).to_have_count(0)
    name.press("Tab")
    expect(page.locator(".kal-marker.kal-lit")).to_have_attribute("title", "Jääpuiston kahvila")
    page.get_by_title("Roasberg").hover()
    expect(page.locator(".kal-prose .kal-lit")).to_have_text("Roasberg")

    box, markdown = page.get_by_label("Your question"), cafes.evaluate("m.answers[0].text")
    for has_clipboard_api in (True, False):
        box.fill("something else")
        box.press("ControlOrMeta+a")
        box.press("ControlOrMeta+x")
        if not has_clipboard_api:
            page.evaluate("delete Navigator.prototype.clipboard")
        page.locator(".kal-panel").get_by_role("button", name="Copy").click()
        expect(page.locator(".kal-copy")).to_have_text("Copied")
        box.press("ControlOrMeta+v")
        expect(box).to_have_value(markdown)


def test_a_crowd_of_pins_is_dots_until_there_is_room(page, m, sandbox, tmp_path):
    crowd = [place(f"Stall {n}", 60.17, 24.94 + n / 5000) for n in range(20)]
    sandbox.scripts["q"] = [*OPENING, *crowd, place("Far", 60.17, 25), end()]
    m.ask("q")
    m.save_html(tmp_path / "page.html")
    open_export(page, tmp_path / "page.html")
    expect(page.locator(".kal-shrunk")).to_have_count(21)
    page.get_by_title("Far", exact=True).click()
    expect(page.locator(".kal-balloon")).to_contain_text("Far")
    page.evaluate("void maps[0].setView([60.17, 24.942], 18, { animate: false })")
    expect(page.locator(".kal-pin")).to_have_count(21)
