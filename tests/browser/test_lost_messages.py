"""The transcript heals when a message from the kernel never arrives."""

import pytest
from playwright.sync_api import expect

from ..streams import CAFES, OPENING, WALK, end, text
from .seen import answered

# Drops the next message from the kernel that holds all of `window.lose`, and counts the browser's redraws.
LOSSY_SOCKET = """
window.redraws = 0;
const read = (data) => (typeof data === "string" ? data : new TextDecoder().decode(data));
const { set } = Object.getOwnPropertyDescriptor(WebSocket.prototype, "onmessage");
Object.defineProperty(WebSocket.prototype, "onmessage", { set(handler) {
  set.call(this, (event) => {
    if (window.lose?.every((words) => read(event.data).includes(words))) window.lose = null;
    else handler(event);
  });
}});
const { send } = WebSocket.prototype;
WebSocket.prototype.send = function (data) {
  window.redraws += read(data).includes('"act":"redraw"');
  send.call(this, data);
};
"""


@pytest.fixture
def lossy(page, request):
    page.add_init_script(LOSSY_SOCKET)
    return request.getfixturevalue("chat")


@pytest.mark.parametrize("lost", [["html_0_0", 'aria-busy=\\"true'], ["html_0_0", 'aria-busy=\\"false']])
def test_a_lost_message_is_made_good_by_one_redraw(lossy, page, sandbox, lost):
    sandbox.pace = 200
    sandbox.scripts["first"] = [*OPENING, *(text(f"Part {n}.\n\n") for n in range(30)), end()]
    page.evaluate("lost => { window.lose = lost; }", lost)
    lossy.ask("first")
    page.wait_for_function("window.lose === null")
    lossy.ask(WALK)
    answered(page, 2)
    expect(page.locator(".kal-log .kal-prose").first.locator("p")).to_have_text(
        [f"Part {n}." for n in range(30)]
    )
    assert page.locator(".kal-log .kal-question").all_text_contents() == ["first", WALK]
    assert "null" not in page.locator(".kal-log").text_content()
    assert page.evaluate("redraws") == 1


def test_nothing_is_redrawn_when_nothing_is_lost(lossy, page):
    lossy.ask(CAFES)
    answered(page)
    assert page.evaluate("redraws") == 0
