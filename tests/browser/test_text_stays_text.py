"""Markup is put into every string that a service can send. Nothing may run or be fetched."""

import json

import pytest
from playwright.sync_api import expect

from kaleidr_nb import Recording

from ..streams import OPENING, end, grid, place, text
from .pages import open_export

MARKUP = (
    "\"'></script></title><img src=/planted onerror=window.ran=1><script>window.ran=1</script><i id=planted>"
)
ADDRESS = "javascript:window.ran=1"
STRUCTURE = ("type", "source")


def poisoned(value, key=None):
    if isinstance(value, dict):
        fields = {name: poisoned(item, name) for name, item in value.items()}
        return fields | {MARKUP: MARKUP} if "name" in value or "line" in value else fields
    if isinstance(value, list):
        return [poisoned(item) for item in value]
    if isinstance(value, str) and key not in STRUCTURE:
        return (
            ADDRESS
            if key in ("url", "website")
            else "<b id=planted>"[:12]
            if key == "icon"
            else value + MARKUP
        )
    return value


@pytest.fixture
def hostile(sandbox, client):
    """One answer with every card, layer and kind of place, a summary, and a failure."""

    def frames(answer):
        return [(name, poisoned(json.loads(data))) for name, data, _ in answer.recording.frames]

    events = [
        frame
        for q in client.samples
        for frame in frames(client.ask(q))
        if frame[0] not in ("", "end", "route_clear")
    ]
    prose = f"{MARKUP} [a]({ADDRESS}) <{ADDRESS}> ![b](/planted) ![c]({sandbox.url}/planted) [[{MARKUP}]]"
    crowd = [poisoned(spot) for spot in grid(101)]
    sandbox.scripts["all" + MARKUP] = [
        *events,
        text(prose),
        place(MARKUP),
        (MARKUP[:30], {}),
        ("error", {"message": MARKUP}),
    ]
    sandbox.scripts["crowd"] = [*OPENING, end(places=crowd)]
    summary = client.overview("Kiasma").recording
    summary.frames[:] = [(name, json.dumps(payload), 0) for name, payload in frames(summary.answer)]
    return summary


def assert_inert(page, requested):
    page.wait_for_function("maps.length && maps.every((map) => pins(map).length + dots(map).length)")
    page.wait_for_function("maps.every((map) => map.getContainer().querySelector('.kal-gauge'))")
    shown = page.evaluate(
        """() => maps.flatMap((map) => [...pins(map), ...dots(map)].map((layer) => {
            layer.fire("click", { latlng: layer.getLatLng() }, true);
            return [...map.getContainer().querySelectorAll(".kal-popup")].at(-1).textContent;
        }))"""
    )
    assert sum(MARKUP in popup for popup in shown) > 20
    expect(page.locator(".kal-panel .kal-failure").first).to_contain_text(MARKUP)
    assert page.evaluate("window.ran") is None
    assert page.locator('#planted, [onerror], [href^="javascript"], img[src*="planted"]').count() == 0
    assert [url for url in requested if "planted" in url] == []


def test_in_the_widget_the_inspector_and_a_cells_output(lab, page, hostile, tmp_path):
    requested = []
    page.on("request", lambda request: requested.append(request.url))
    hostile.save(tmp_path / "summary")
    asks = (
        f"m.show({str(tmp_path / 'summary')!r})\ncrowd = m.ask('crowd')\nanswer = "
        f"m.submit({'all' + MARKUP!r}).result()"
    )
    notebook = lab(f"{asks}\nm", "answer", "compare(crowd, answer)", "Inspector(answer)")
    notebook.run_all()
    expect(page.locator(".kal-detail")).to_contain_text("planted")
    page.wait_for_function("maps.length === 3")
    assert_inert(page, requested)


def test_in_an_exported_page(page, m, hostile, tmp_path):
    requested = []
    page.on("request", lambda request: requested.append(request.url))
    m.submit("all" + MARKUP).result()
    m.show(Recording(hostile.captures))
    m.ask("crowd")
    m.submit("all" + MARKUP).result()
    m.save_html(tmp_path / "page.html", basemap=None)
    open_export(page, tmp_path / "page.html")
    assert_inert(page, requested)
