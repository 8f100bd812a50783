import re

from playwright.sync_api import expect

from ..faulty import FAULTY, every_fault
from ..streams import CAFES, OPENING, ROOT, WALK, end, recording_of, text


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


def on_the_map(page, count):
    """Waits until this many pointers are there, each whole inside the map."""
    page.wait_for_function(
        """count => {
          const frame = document.querySelector(".leaflet-container").getBoundingClientRect();
          const boxes = [...document.querySelectorAll(".kal-pointer")].map((p) => p.getBoundingClientRect());
          const across = (b) => b.left >= frame.left && b.right <= frame.right;
          const inside = (b) => across(b) && b.top >= frame.top && b.bottom <= frame.bottom;
          return boxes.length === count && boxes.every(inside);
        }""",
        arg=count,
    )


def test_clicking_any_kind_of_finding_shows_its_fault(lab, page, tmp_path):
    every_fault().save(tmp_path / "faults.jsonl")
    lab(f"Inspector({str(tmp_path / 'faults.jsonl')!r})").run(0)
    for code, (frames, index, points) in FAULTY.items():
        page.locator(".kal-findings").get_by_role("button", name=code).click()
        expect(page.locator(".kal-detail [aria-current] b")).to_have_text(code)
        expect(page.locator(".kal-detail [aria-current]")).to_be_in_viewport()
        expect(page.locator(".kal-question")).to_have_text(f"Show {code}")
        selected = page.locator('.kal-events [aria-selected="true"]')
        expect(selected.locator("> *").first).to_contain_text(str(index) if frames else code)
        expect(selected).to_be_in_viewport()
        on_the_map(page, len(points))


def test_the_shipped_capture_has_one_numbering_and_its_stray_pin_on_screen(lab, page):
    lab(f"Inspector({str(ROOT / 'notebooks/faulty_capture.sse')!r})").run(0)
    finding = page.get_by_role("button", name="swapped-coordinates")
    finding.click()
    on_the_map(page, 1)
    expect(page.get_by_title("Ateneum", exact=True)).to_be_in_viewport()
    expect(finding).to_contain_text("Event 19")
    expect(page.locator(".kal-transport .kal-count")).to_have_text("Event 19 / 30")
    expect(page.locator(".kal-detail > b")).to_have_text("Event 19: place")
    expect(page.locator('.kal-event[aria-selected="true"] > span').first).to_have_text("19")
    saved = page.locator('[class^="kal-saved-"]')
    expect(saved).to_contain_text("Check: 3 warnings")
    page.get_by_label("Filter events").fill("Ludviginkatu")
    expect(page.locator(".kal-event > b")).to_have_text(["place_linked", "end"])


def test_picking_a_question(lab, page):
    lab(f"Inspector(client.ask_many([{CAFES!r}, {WALK!r}]))").run(0)
    page.locator(".kal-picker select").select_option(label=f"Stream 0: {CAFES}")
    expect(page.locator(".kal-question")).to_have_text(CAFES)
    page.get_by_label("Filter events").fill("Walk from")
    page.locator(".kal-stream", has_text=WALK).click()
    expect(page.locator(".kal-question")).to_have_text(WALK)


def test_the_clock_runs_through_a_silence(lab, page, tmp_path):
    recording = recording_of(end())
    frames = recording.captures[0].frames
    frames[:] = [(name, data, time) for (name, data, _), time in zip(frames, (0, 0, 9000), strict=True)]
    recording.save(tmp_path / "slow.jsonl")
    lab(f"Inspector({str(tmp_path / 'slow.jsonl')!r})").run(0)
    page.get_by_label("Speed").select_option("16")
    page.get_by_role("button", name="Play", exact=True).click()
    expect(page.locator(".kal-clock")).to_have_text(re.compile(r"^\d{2,3}\.\d s"))
    expect(page.locator(".kal-transport .kal-count")).to_have_text("Event 1 / 2")


def test_ten_thousand_events_fold_and_filter(lab, page, sandbox):
    sandbox.scripts["q"] = [*OPENING, *(text(f"w{n} ") for n in range(10_000)), end()]
    lab("Inspector(client.ask('q'))").run(0)
    rows = page.locator(".kal-event")
    expect(rows).to_have_count(4)
    page.get_by_label("Fold text").uncheck()
    expect(rows.nth(-2)).to_contain_text("w9999")
    page.get_by_label("Filter events").fill("w7777")
    rows.click()
    expect(page.locator(".kal-transport .kal-count")).to_have_text("Event 7779 / 10002")
    assert page.locator(".kal-prose").inner_text().endswith("w7776 w7777")
    page.get_by_label("Filter events").fill("")
    expect(page.locator('.kal-event[aria-selected="true"]')).to_be_in_viewport()
