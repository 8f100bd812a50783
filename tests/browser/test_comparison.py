from playwright.sync_api import expect

from kaleidr_nb import compare

from ..regressions import TOLERANCE_M, run
from ..streams import answer_of, end, grid


def test_a_long_list_of_changes_opens_at_its_top_and_leads_to_the_map(lab, page, tmp_path):
    old, new = tmp_path / "old.jsonl", tmp_path / "new.jsonl"
    answer_of(end(places=grid(80))).recording.save(old)
    answer_of(end(places=grid(2))).recording.save(new)
    lab(f"compare({str(old)!r}, {str(new)!r})").run(0)
    log = page.locator(".kal-log")
    expect(log.get_by_text("79 differences on the map")).to_be_in_viewport()
    log.get_by_role("button", name="Place 79").click()
    expect(page.locator(".leaflet-popup")).to_contain_text("Removed place")


def test_the_report_opens_from_disk_and_fits_a_phone(page, tmp_path):
    compare(run(3, 1), run(3, 2, {0: "a pin moves", 2: "a stop goes"}), TOLERANCE_M).save_html(
        tmp_path / "r.html"
    )
    page.set_viewport_size({"width": 380, "height": 700})
    page.goto((tmp_path / "r.html").as_uri())
    page.get_by_role("link", name="Question 0").click()
    expect(page.get_by_role("heading", name="changed Question 0")).to_be_in_viewport()
    assert page.evaluate("document.documentElement.scrollWidth") <= 380
