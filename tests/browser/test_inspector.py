from playwright.sync_api import expect

from ..streams import OPENING, ROOT, end, text


def test_scrubbing_back_brings_a_dropped_pin_back(lab, page):
    lab("m.ask('Every kind of pin')\nm.inspect()").run(0)
    dropped, slider = page.get_by_title("Helsingin tuomiokirkko"), page.get_by_label("Events applied")
    expect(page.locator(".kal-pin")).to_have_count(3)
    expect(dropped).to_have_count(0)
    slider.press("ArrowLeft")
    expect(page.locator(".kal-detail")).to_contain_text("place dropped")
    slider.press("ArrowLeft")
    expect(dropped).to_be_visible()
    slider.fill("0")
    expect(page.locator(".kal-pin")).to_have_count(0)
    page.get_by_role("button", name="Play", exact=True).click()
    expect(page.locator(".kal-facts")).to_be_visible()


def test_a_finding_jumps_to_its_event(lab, page):
    lab(f"Inspector({str(ROOT / 'notebooks/faulty_capture.sse')!r})").run(0)
    page.get_by_role("button", name="swapped-coordinates").click()
    expect(page.locator(".kal-detail")).to_contain_text("pin added: “Ateneum”")
    expect(page.locator('.kal-event[aria-selected="true"]')).to_contain_text("Ateneum")
    page.get_by_label("Events applied").press("End")
    page.locator(".kal-prose .kal-place", has_text="Ateneum").click()
    page.wait_for_function("maps[0].getCenter().lat < 30")
    page.get_by_role("button", name="moved-place").click()
    page.wait_for_function("maps[0].getCenter().lat > 60")
    expect(page.locator(".kal-ghost")).to_be_visible()


def test_ten_thousand_events_fold_and_filter(lab, page, sandbox):
    sandbox.scripts["q"] = [*OPENING, *(text(f"w{n} ") for n in range(10_000)), end()]
    lab("Inspector(client.ask('q'))").run(0)
    rows = page.locator(".kal-event")
    expect(rows).to_have_count(4)
    page.get_by_label("Fold text").uncheck()
    expect(rows).to_have_count(20)
    page.get_by_label("Filter events").fill("w7777")
    rows.click()
    expect(page.locator(".kal-count")).to_have_text("7780 / 10003")
    assert page.locator(".kal-prose").inner_text().endswith("w7776 w7777")
