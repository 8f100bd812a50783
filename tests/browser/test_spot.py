"""Asking about a spot on the map."""

import pytest
from playwright.sync_api import expect

from .seen import answered


def test_a_spot_goes_with_the_next_question_unless_it_is_removed(chat, page, sandbox):
    chip, box = page.get_by_role("button", name="Remove the spot"), page.get_by_label("Your question")

    def mark_a_spot():
        page.locator(".leaflet-container").click(button="right", position={"x": 150, "y": 200})
        page.get_by_role("button", name="Ask about this spot").click()
        expect(box).to_be_focused()

    chat.evaluate("[setattr(m.map, 'center', [60.17, 24.944]), setattr(m.map, 'zoom', 16)]")
    page.wait_for_function("maps[0].getZoom() === 16 && maps[0].getCenter().lat > 60")
    mark_a_spot()
    chip.click()
    expect(page.locator(".kal-spot")).to_have_count(0)
    mark_a_spot()
    spot = page.evaluate("maps[0].containerPointToLatLng([150, 200])")
    page.keyboard.type("Cafés here")
    assert not sandbox.requests
    page.keyboard.press("Enter")
    answered(page)
    expect(chip).to_be_hidden()
    expect(page.locator(".kal-spot")).to_have_count(0)

    about = chat.evaluate("m._keeper.snapshot.turns[0].about['coordinates']")
    assert about == pytest.approx([spot["lng"], spot["lat"]], abs=1e-4)
    page.locator(".kal-where summary").click()
    sentence = chat.evaluate("m.answers[0].question").removeprefix("Cafés here\n\n")
    expect(page.locator(".kal-where")).to_contain_text(sentence, use_inner_text=True)
