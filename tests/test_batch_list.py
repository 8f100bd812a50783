"""What the kernel sends for a batch's list."""

import re

from . import screen
from .streams import CAFES, WALK


def test_picking_a_route_sends_that_answer_alone(m, sent):
    m.show(m.client.ask_many([CAFES, WALK], progress=False))
    sent.clear()
    screen.click(m, "pick", "0:1", screen.last_turn(m))
    keys = [key for message in sent for key in message.get("state", {}) if key.startswith("html_")]
    assert keys == ["html_0_2"]


def test_two_batches_are_two_lists_and_a_question_stays_between_them(m):
    m.show(m.client.ask_many([CAFES, WALK], progress=False))
    m.ask("Parks near Oodi")
    m.show(m.client.ask_many(["Bars near Kiasma", "Bars near Oodi"], progress=False))
    assert re.findall(r'<article class="kal-(\w+)', screen.html(m)) == ["batch", "entry", "batch"]
