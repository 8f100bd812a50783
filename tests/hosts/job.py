"""The main job, as a person does it in any host and any browser."""

import re
import time
from itertools import chain, cycle

from ..streams import OPENING, ROOT, Gate, place, text
from .servers import PATIENCE_S

BOX = ".kal-box textarea"
CAFES = "cafes near the Ateneum"  # with no accent, for which the X server's keyboard has no key


def example(host):
    """The code that the docs give for a host."""
    page = (ROOT / "docs/hosts.md").read_text("utf-8")
    return re.search(rf"^## {host}\n.*?```python3\n(.*?)```", page, re.S | re.M)[1]


def becomes(read, expected):
    """Looks seldom, so as to leave the processor to the browser."""
    deadline = time.monotonic() + PATIENCE_S
    while (seen := read()) != expected:
        assert time.monotonic() < deadline, f"{seen!r} never became {expected!r}"
        time.sleep(0.1)


def ask_and_watch(visitor, sandbox, name):
    """Leaves the stream open, and gives its request. What is on show can only have been streamed."""
    question = f"where is {name}, and is it a bad idea"  # a, b, d and i are keys of JupyterLab's own
    pings = cycle([0.5, b": ping\n\n"])  # or the client's idle timeout would pass for a stop
    located = chain([text(f" [[{name}]]"), place(name, address=f"{name} Street 2")], pings)
    sandbox.scripts[question] = begun = Gate([*OPENING, text("Go and see")], located)

    visitor.ask(question)
    becomes(lambda: visitor.texts(".kal-question")[-1:], [question])
    becomes(lambda: visitor.texts(".kal-prose")[-1:], ["Go and see"])
    begun.open()
    becomes(lambda: visitor.texts(".kal-prose")[-1:], [f"Go and see {name}"])
    has_pins(visitor, 1)
    return sandbox.requests[-1]


def ask_open_a_pin_and_stop(visitor, sandbox, name):
    request = ask_and_watch(visitor, sandbox, name)
    becomes(lambda: len(visitor.texts(".kal-names:not([hidden])")), 1)  # the camera has come to rest
    visitor.click(".kal-pin:not(.kal-faded)")
    becomes(lambda: f"{name} Street 2" in "".join(visitor.texts(".kal-popup")), True)
    assert request.outcome == "open"

    visitor.click(".kal-stop")
    becomes(lambda: request.outcome, "abandoned")
    becomes(lambda: visitor.texts('.kal-entry[aria-busy="false"] .kal-prose')[-1:], [f"Go and see {name}"])


def get_a_whole_answer(visitor):
    visitor.ask(CAFES)
    becomes(lambda: visitor.texts('.kal-entry[aria-busy="false"] .kal-question')[-1:], [CAFES])
    has_pins(visitor, 6)


def has_pins(visitor, count):
    becomes(lambda: len(visitor.texts(".kal-pin:not(.kal-faded)")), count)
