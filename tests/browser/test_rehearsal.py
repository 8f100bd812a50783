"""A recorded talk, given with the service gone."""

from dataclasses import replace
from datetime import datetime

import pytest
from playwright.sync_api import expect

from kaleidr_nb import KaleidrMap, Recording, Sandbox

from ..screen import click, idle
from ..streams import CAFES, WALK, WEATHER, eventually
from .seen import answered, pins_in_view

CHURCH = "What is near the church?"
CHOICE = "Cafés near the Cathedral"


@pytest.fixture
def talk(tmp_path):
    """Cells that rehearse a talk, whose service has gone but is still named in the environment."""
    with Sandbox(pace=400) as service:
        live = KaleidrMap(service.client())
        place = live.ask(CAFES).places[0]
        click(live, "more", {"title": place.name, "lat": place.lat})
        eventually(lambda: idle(live))
        for question in (WALK, CHURCH, CHOICE, WEATHER):
            live.ask(question)
        noon = datetime(2026, 3, 4, 12).astimezone()
        captures = [replace(one, sample=False, started_at=noon) for one in live.recording.captures]
        live.close()
    Recording(captures).save(path := tmp_path / "talk.jsonl")
    return [
        f"%env KALEIDR_BASE_URL={service.url}\n%env KALEIDR_API_KEY={service.api_key}\n"
        f"from kaleidr_nb import KaleidrMap\nKaleidrMap.rehearse({str(path)!r}, show_usage=False)"
    ]


@pytest.fixture
def stage(host, page, talk):
    notebook = host.open(page, *talk)
    notebook.run(0)
    yield notebook
    host.end_kernels()


def test_a_talk_is_typed_with_slips(stage, page):
    last = page.locator(".kal-entry").last
    expect(page.locator(".kal-badge")).to_have_text("recorded 4 Mar 2026")
    expect(page.locator(".kal-samples button")).to_have_text([CAFES, WALK, CHURCH, CHOICE, WEATHER])

    stage.ask("cafes near teh atenuem")
    answered(page)
    pins_in_view(page, 6)
    expect(last.locator(".kal-notice")).to_have_text(f"Recorded as “{CAFES}”")
    last.locator(".kal-prose .kal-place").first.click()
    page.get_by_role("button", name="More about this place").click()
    expect(last).to_contain_text("is mapped as")
    answered(page, 2)

    stage.ask("walk from the cathedral to kiasma")
    answered(page, 3)
    expect(last.locator(".kal-prompt")).to_have_text("That question is not in the recording. These are:")
    assert page.evaluate("lines().length") == 0
    last.get_by_role("button", name=WALK).click()
    answered(page, 4)
    page.wait_for_function("lines().length > 0")

    stage.ask("WHAT IS NEAR THE CHRUCH")
    answered(page, 5)
    last.get_by_role("button", name=CHOICE).click()
    answered(page, 6)
    expect(last.locator(".kal-prose")).to_contain_text("Cafe Engel")

    stage.ask("what is the wether like")
    answered(page, 7)
    expect(page.get_by_text("a recording does not hold them")).to_be_visible()
    for word in ("sample data", "credits", "token"):
        expect(page.locator(".kaleidr")).not_to_contain_text(word)
