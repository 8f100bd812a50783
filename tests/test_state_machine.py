"""Whatever a user does, the screen ends as one drawn afresh from the journal."""

import _thread
import random
import re
import threading

import pytest

from kaleidr_nb import KaleidrMap

from . import screen
from .streams import CAFES, TRAMS, WALK, eventually, half_way

QUESTIONS = [CAFES, WALK, TRAMS, "Clear the routes", "What is near the church?", "Every kind of pin"]


def seen(m):
    """All but the date that marks an answer as saved."""
    words = re.sub(r"Cached answer from [^·]*billed again( · )?", "", screen.words(m))
    marks = sorted(screen.pins(m)), [line.locations for line in screen.lines(m)], len(screen.dots(m))
    return words, re.findall(r"<button[^>]*>", screen.html(m)), marks, screen.credits(m)


class User:
    def __init__(self, sandbox, path, seed):
        self.sandbox, self.path, self.chance = sandbox, path, random.Random(seed)
        sandbox.scripts["slow"] = half_way()
        self.m = self.open()

    def open(self):
        return KaleidrMap(self.sandbox.client(), journal=self.path, basemap=None)

    def click(self, act, value=None):
        turns = re.findall(r'data-turn="(\d+)"', screen.html(self.m))
        screen.click(self.m, act, value, turns[-1] if turns else None)

    def settle(self):
        self.m.stop()

    def ask(self):
        self.settle()
        self.sandbox.fault = self.chance.choice([None, None, None, "stall", "cut", 429])
        self.m.submit(self.chance.choice(QUESTIONS), history=self.chance.random() < 0.8).result(20)
        self.sandbox.fault = None

    def type(self):
        self.click("ask", self.chance.choice([*QUESTIONS, "slow"]))

    def stop(self):
        screen.click(self.m, "stop", turn=screen.controls(self.m)["running"])

    def retry(self):
        self.click("retry")

    def pick(self):
        self.click("pick", "0:1")

    def clear(self):
        self.click("clear")

    def undo(self):
        self.click("undo")

    def interrupt(self):
        self.settle()
        ended = threading.Event()

        def press():
            eventually(lambda: screen.controls(self.m)["blocked"])
            _thread.interrupt_main()
            while not ended.wait(10):  # Python drops an interrupt that lands in a finaliser
                _thread.interrupt_main()

        threading.Thread(target=press).start()
        with pytest.raises(KeyboardInterrupt):
            self.m.ask("slow")
        ended.set()

    def reopen(self):
        self.settle()
        before = seen(self.m)
        self.m.close()
        self.m = self.open()
        assert seen(self.m) == before


@pytest.mark.parametrize("seed", range(12))
def test_the_screen_is_the_journals(sandbox, tmp_path, seed):
    user = User(sandbox, tmp_path / "journal.jsonl", seed)
    acts = [user.ask] * 4 + [user.type] * 2
    acts += [user.stop, user.retry, user.pick, user.clear, user.undo, user.interrupt, user.reopen]
    for _ in range(30):
        user.chance.choice(acts)()
    user.reopen()
    user.m.close()
