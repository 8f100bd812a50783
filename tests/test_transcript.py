"""What the kernel sends the transcript."""

from kaleidr_nb import KaleidrMap

from . import screen
from .streams import CAFES


def test_a_rehearsal_has_no_button_that_says_billed(client):
    m = KaleidrMap.rehearse(client.ask(CAFES), speed=None)
    m.ask(CAFES)
    assert 'data-act="retry">Retry</button>' in screen.html(m)
    m.close()


def test_a_redraw_removes_the_slices_that_a_browser_may_still_hold(m, sent):
    m.ask(CAFES)
    sent.clear()
    screen.click(m, "redraw")
    state = next(message["state"] for message in sent if "touched" in message.get("state", {}))
    assert state["html_0_1"] is None
    assert state["touched"][1:] == [[0], True]
