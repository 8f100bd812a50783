"""A batch as a list of questions."""

import pytest
from playwright.sync_api import expect

from ..streams import CAFES, OPENING, WALK, end, place, text
from .pages import open_export
from .seen import answered, pins_in_view

BARS = "Bars near the Ateneum"
MARKUP = "<img src=x> cut short"
QUESTIONS = [CAFES, BARS, WALK, MARKUP]
pytestmark = pytest.mark.filterwarnings("ignore:1 of 4 questions")


@pytest.fixture(autouse=True)
def one_fails(sandbox):
    sandbox.scripts[MARKUP] = [*OPENING, text("Half")]


def questions(page):
    return page.locator(".kal-row:visible > bdi")


def test_it_is_searched_filtered_and_picked_by_mouse(lab, page, sandbox):
    sandbox.scripts["next"] = [*OPENING, place("Elsewhere"), end()]
    notebook = lab(f"m.show(client.ask_many({QUESTIONS!r}, progress=False))\nm")
    notebook.run(0)
    expect(questions(page)).to_have_text(QUESTIONS)
    expect(page.locator(".kal-row .kal-rest")).to_have_text(["6 places", "6 places", "2 places, 1 route"])
    page.get_by_role("button", name="1 truncated").click()
    expect(questions(page)).to_have_text([MARKUP])
    page.get_by_role("button", name="1 truncated").click()
    page.get_by_role("searchbox").fill("roasberg CAFES")
    expect(questions(page)).to_have_text([CAFES])
    expect(page.locator(".kal-tally")).to_have_text("1 of 4 questions")
    questions(page).hover()
    expect(page.locator(".kal-found")).to_have_count(6)

    page.get_by_title("Helsinki Cathedral").hover()
    expect(page.locator(".kal-caption .kal-asked")).to_have_text(WALK)
    page.get_by_title("Helsinki Cathedral").click()
    page.locator(".kal-balloon").get_by_role("button", name=WALK).click()
    expect(page.locator(".kal-marker:visible")).to_have_count(2)
    page.locator(".kal-batch .kal-card summary").first.click()
    page.locator(".kal-steps .kal-place").nth(1).click()
    expect(page.locator('.kal-row[aria-expanded="true"] > bdi')).to_have_text(WALK)
    page.get_by_role("button", name="Show all").click()
    expect(page.locator(".kal-marker:visible")).to_have_count(13)

    questions(page).first.click()
    expect(page.locator(".kal-batch .kal-prose")).to_contain_text("Roasberg")
    notebook.ask("next")
    expect(page.get_by_title("Elsewhere")).to_be_visible()
    answered(page)  # the pick has closed
    expect(page.locator(".kal-question")).to_be_in_viewport()


def test_a_saved_page_is_read_by_keyboard(page, m, tmp_path):
    m.show(m.client.ask_many(QUESTIONS, progress=False))
    m.save_html(tmp_path / "page.html")
    open_export(page, tmp_path / "page.html")
    pins_in_view(page, 13)
    page.get_by_role("searchbox").click()
    page.keyboard.type("near")
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(page.locator(".kal-marker:visible")).to_have_count(6)
    assert page.evaluate("maps[0].getZoom()") == 16

    page.keyboard.press("ArrowDown")
    expect(page.locator(".kal-batch .kal-prose")).to_contain_text("bars")
    tint = (
        page.locator(".kal-row .kal-swatch").nth(1).evaluate("(dot) => getComputedStyle(dot).backgroundColor")
    )
    shared_pin = page.get_by_title("Ateneum", exact=True).locator("div")
    expect(shared_pin).to_have_css("border-color", tint)
    page.keyboard.press("Escape")
    expect(page.locator(".kal-marker:visible")).to_have_count(13)
    expect(page.locator(".kal-row").nth(1)).to_be_focused()
