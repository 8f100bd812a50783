import pytest
from playwright.sync_api import expect

from ..streams import CAFES, WALK
from .hosts import Host
from .seen import answered, pins_in_view


@pytest.mark.everywhere
def test_voila_streams_two_questions_with_no_duplicate(page, tiles, tmp_path):
    voila = Host(tmp_path, tiles, app="voila")
    try:
        name = voila.write(["from kaleidr_nb import KaleidrMap\nKaleidrMap.demo(pace=300)"])
        page.goto(f"{voila.url}/voila/render/{name}")
        page.get_by_role("button", name=WALK).click()
        answered(page)
        page.get_by_label("Your question").fill(CAFES)
        page.get_by_role("button", name="Ask", exact=True).click()
        answered(page, 2)
        expect(page.locator(".kal-question")).to_have_text([WALK, CAFES])
        expect(page.get_by_text("in a straight line").filter(visible=True)).to_have_count(1)
        pins_in_view(page, 6)
        page.get_by_role("button", name="Clear", exact=True).click()
        expect(page.locator(".kal-entry, .kal-pin")).to_have_count(0)
        page.outside = [url for url in page.outside if "fontawesome" not in url]  # Voilà's own template
    finally:
        voila.close()


def test_the_widget_takes_the_colours_of_a_vs_code_theme(chat, page):
    page.add_style_tag(
        content=":root { --vscode-editor-background: #1f1f1f; --vscode-editor-foreground: #ccc; }"
    )
    page.evaluate("document.body.classList.add('vscode-dark')")
    for part in (".kal-panel", ".leaflet-control-zoom-in"):
        expect(page.locator(part)).to_have_css("background-color", "rgb(31, 31, 31)")
        expect(page.locator(part)).to_have_css("color", "rgb(204, 204, 204)")
    expect(page.locator(".leaflet-tile-pane")).not_to_have_css("filter", "none")
