"""The question box, the buttons that bill and the forms in entries, under real key presses."""

import pytest
from playwright.sync_api import expect

from ..streams import CAFES, eventually, half_way
from .seen import answered, pins_in_view

CHURCH, CATHEDRAL = "What is near the church?", "Cafés near the Cathedral"
UNTIL_RELEASED = "import os, time\nprint('busy')\nwhile not os.path.exists({!r}): time.sleep(0.02)"
WITH_SAMPLES = f"client.samples = {(CAFES, CHURCH)}\nm = KaleidrMap(client)\nm"
CELLS = "jupyterapp.shell.currentWidget.content.widgets.map((cell) => cell.model.sharedModel.source)"

# A panel with no conversation behind it, which notes its messages and confirms none.
FORM_PANEL = """
import ipywidgets
from kaleidr_nb.view.panel import Panel
panel, sent = Panel(map=m.map, layout={"height": "400px"}), []
panel.on_msg(lambda _, message, __: message["act"] == "view" or sent.append(message))
def show(before="", turn=7):
    form = '<label>Name<input name="name"></label><label>Email<input name="email" type="email"></label>'
    form = f'<form class="kal-form" data-act="contact">{form}<button class="kal-chip">Send</button></form>'
    panel.put_html(0, [f'<article class="kal-entry" data-turn="{turn}">{before}{form}</article>'])
    panel.flush({"chat": True, "samples": []})
show()
ipywidgets.Box([panel], _dom_classes=["kaleidr"])
"""


@pytest.fixture
def box(page):
    return page.get_by_label("Your question")


@pytest.fixture
def form(lab, page):
    notebook = lab(FORM_PANEL)
    notebook.run(0)
    page.get_by_label("Name", exact=True).click()
    return notebook


def button(page, name):
    return page.locator(".kaleidr").get_by_role("button", name=name, exact=True)


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def hold(page, key):
    for _ in range(5):
        page.keyboard.down(key)  # each after the first is an auto-repeat
    page.keyboard.up(key)


def asked(page, *questions):
    """These are all the questions: one that had been sent by mistake would come before the last."""
    expect(page.locator(".kal-question").last).to_have_text(questions[-1])
    expect(page.locator(".kal-waiting")).to_have_count(0)
    assert page.locator(".kal-question").all_text_contents() == list(questions)


def confirm_a_word(page, word, browser):
    """Types through an input method, and confirms with the events of that browser, in its order."""
    devtools = page.context.new_cdp_session(page)
    devtools.send("Input.imeSetComposition", {"text": word, "selectionStart": 1, "selectionEnd": 1})
    key = {"type": "rawKeyDown", "key": "Process" if browser == "Firefox" else "Enter", "code": "Enter"}
    steps = [
        ("Input.dispatchKeyEvent", {**key, "windowsVirtualKeyCode": 229}),
        ("Input.insertText", {"text": word}),
    ]
    for step in reversed(steps) if browser == "Safari" else steps:
        devtools.send(*step)


def test_typing_ahead_presses_no_choice_and_keeps_the_draft(chat, page, box):
    box.click()
    page.keyboard.type(f"{CHURCH}\nand a")
    answered(page)
    page.keyboard.type(" good bar\n")
    expect(box).to_be_focused()
    expect(box).to_have_value("and a good bar")
    expect(page.locator(".kal-hint")).to_have_text(
        "Pick one of the choices above first. Your text stays here."
    )

    button(page, CATHEDRAL).focus()
    hold(page, "Enter")  # the focus moves to the draft while the key is still down
    answered(page, 2)
    expect(box).to_have_value("and a good bar")
    page.keyboard.type(" too\n")
    asked(page, CHURCH, CATHEDRAL, "and a good bar too")


def test_a_held_key_and_a_double_click_bill_nothing_more(chat, page, box):
    chat.ask(CAFES)
    answered(page)
    box.fill("draft")
    page.keyboard.down("Shift")
    page.keyboard.down("Enter")
    page.keyboard.up("Shift")
    hold(page, "Enter")
    expect(box).to_have_value("draft\n")

    retry = page.locator(".kal-retry")
    for key in ("Enter", "Space"):
        page.get_by_role("log").focus()
        page.keyboard.down(key)
        retry.focus()
        hold(page, key)
    retry.hover()
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    chat.ask("last")
    asked(page, CAFES, "last")


def test_editing_keys_belong_to_the_box(lab, page, box):
    notebook = lab("", "")
    notebook.run(0)
    page.locator(".jp-Cell .cm-content").nth(1).click()
    page.keyboard.type("m ")
    notebook.run(1)
    cells = page.evaluate(CELLS)
    box.click()
    page.keyboard.type("old church")
    press(page, *["Control+z"] * 15)  # more than the box has to undo
    expect(box).to_have_value("")
    assert page.evaluate(CELLS) == cells
    press(page, *["Control+Shift+z"] * 15)
    expect(box).to_have_value("old church")
    press(page, "Control+ArrowLeft", "Control+Shift+End", "Control+x", "Control+Home", "Control+v", "Space")
    expect(box).to_have_value("church old ")
    press(page, "Control+a", "d", "d", "Shift+Enter", "b", "ArrowUp", "ArrowUp", "Home", "a")
    expect(box).to_have_value("add\nb")

    button(page, "Clear").focus()
    press(page, *["Control+z"] * 30, "d", "d")
    assert page.evaluate(CELLS) == cells
    box.press("Control+s")
    eventually(lambda: '"m "' in notebook.path.read_text("utf-8"))


def test_keys_stop_at_the_widget_and_the_map_keeps_its_arrows(chat, page, box):
    page.evaluate("""() => {  // where VS Code listens
        window.escaped = [];
        addEventListener("keydown", ({ key }) => escaped.push(key));
    }""")
    box.click()
    press(page, "Shift+Enter", "ArrowUp", "ArrowDown", "Meta+z", "Meta+a", "Alt+ArrowRight", "Control+k")
    press(page, "Control+a", "Delete", "Enter", "Control+Enter")
    page.get_by_role("log").press("ArrowDown")
    page.locator(".leaflet-container").focus()
    longitude = page.evaluate("maps[0].getCenter().lng")
    press(page, "d", "d", "ArrowRight")
    page.wait_for_function(f"maps[0].getCenter().lng > {longitude}")
    assert page.evaluate("escaped") == []


def test_the_box_grows_and_shrinks_without_field_sizing(chat, page, box):
    page.add_style_tag(content="textarea { field-sizing: fixed !important; }")
    one_line = box.bounding_box()["height"]
    box.click()
    press(page, "a", "Shift+Enter")
    assert box.bounding_box()["height"] == one_line + 21
    page.keyboard.type("long words " * 7)
    assert box.bounding_box()["height"] == one_line + 42
    assert box.evaluate("(box) => box.scrollHeight - box.clientHeight") == 0
    press(page, "Enter")
    assert box.bounding_box()["height"] == one_line


def test_the_enter_that_confirms_a_word_sends_nothing(chat, page, box):
    box.click()
    for word, browser in {"東京": "Chrome", "の": "Firefox", "塔": "Safari"}.items():
        confirm_a_word(page, word, browser)
    expect(box).to_have_value("東京の塔")
    press(page, "Enter")
    asked(page, "東京の塔")


def test_what_is_asked_while_a_cell_runs_shows_at_once_and_bills_once(lab, page, box, sandbox, tmp_path):
    released = tmp_path / "released"
    notebook = lab(WITH_SAMPLES, UNTIL_RELEASED.format(str(released)))
    notebook.run(0)
    waiting = page.locator(".kal-waiting .kal-sent")

    def while_busy(ask_twice, label):
        released.unlink(missing_ok=True)
        page.evaluate("jupyterapp.shell.currentWidget.content.widgets[1].model.outputs.clear()")
        notebook.run(1)
        expect(notebook.output(1)).to_have_text("busy")
        ask_twice()
        expect(waiting).to_have_text([label])
        released.touch()
        expect(waiting).to_have_count(0)

    def click_twice(first, second):
        first.press("Enter")
        second.dispatch_event("click")

    def type_twice():
        box.click()
        page.keyboard.type("<b>q\n<b>q\n")
        expect(page.locator(".kal-hint")).to_have_text("That question is waiting already.")

    sample = page.locator(".kal-samples button", has_text=CHURCH)
    while_busy(lambda: click_twice(sample, sample), CHURCH)
    answered(page)
    choices = page.locator('[data-act="choose"]')
    while_busy(lambda: click_twice(choices.first, choices.last), CATHEDRAL)
    answered(page, 2)
    retry = page.locator(".kal-retry")
    while_busy(lambda: click_twice(retry, retry), CATHEDRAL)
    answered(page, 3)
    while_busy(type_twice, "<b>q")
    answered(page, 4)
    asked(page, CHURCH, CATHEDRAL, CATHEDRAL, "<b>q")
    assert len(sandbox.requests) == 4


def test_the_focus_stays_in_the_widget_when_its_button_goes(lab, page, box, sandbox):
    chat = lab(WITH_SAMPLES)
    chat.run(0)
    sandbox.scripts["q"] = half_way()
    page.locator(".kal-samples button", has_text=CAFES).press("Enter")
    expect(box).to_be_focused()
    answered(page)
    button(page, "Clear").press("Enter")
    button(page, "Undo").press("Space")
    expect(box).to_be_focused()
    page.keyboard.type("q\n")
    button(page, "Stop").press("Enter")
    expect(box).to_be_focused()
    answered(page, 2)

    page.get_by_title("Kiasma").click()
    page.locator(".leaflet-popup-close-button").press("Enter")
    expect(page.locator(".leaflet-container")).to_be_focused()

    editor = page.locator(".jp-Cell .cm-content")
    page.locator(".kal-retry").focus()
    editor.click()
    chat.evaluate("m.clear()")
    expect(page.locator(".kal-entry")).to_have_count(0)
    expect(editor).to_be_focused()


def test_space_on_a_pin_opens_its_popup(chat, page):
    chat.ask(CAFES)
    answered(page)
    pins_in_view(page, 6)
    pin = page.locator(".leaflet-marker-icon").first
    pin.press("Space")
    expect(page.locator(".kal-popup")).to_be_focused()
    press(page, "Escape")
    expect(pin).to_be_focused()


def test_a_form_sends_its_fields_once_and_nothing_else(form, page):
    page.keyboard.type("dd")
    press(page, "Control+a", "Delete")
    confirm_a_word(page, "花子", "Safari")
    page.locator(".kal-form label").last.click(position={"x": 5, "y": 5})
    page.keyboard.type("a@example.com\n\n")
    expect(button(page, "Send")).to_be_disabled()
    (message,) = eventually(lambda: form.evaluate("sent"))
    fields = {"name": "花子", "email": "a@example.com"}
    assert message == {"act": "contact", "value": fields, "turn": "7", "id": message["id"]}

    form.evaluate("panel.send({'received': sent[0]['id']})")
    button(page, "Send").click()
    eventually(lambda: len(form.evaluate("sent")) > 1)
    assert form.evaluate("[message['value'] for message in sent]") == [fields, fields]


def test_what_is_typed_in_a_form_outlives_a_paint_and_stays_with_its_turn(form, page):
    name = page.get_by_label("Name", exact=True)
    page.keyboard.type("Aa")
    press(page, "ArrowLeft")
    form.evaluate("show('<p>A notice</p>')")
    expect(page.locator(".kal-entry p")).to_be_visible()
    page.keyboard.type("n")
    expect(name).to_have_value("Ana")
    form.evaluate("show('<p>A notice</p>', turn=8)")
    expect(name).to_have_value("")
