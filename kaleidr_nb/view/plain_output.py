"""The plain output beside a widget, which is all that a saved notebook can show without a kernel.

JupyterLab never falls back from a widget's own output. So a second one holds the text and a picture, and the
live widget hides it.
"""

from __future__ import annotations

import base64
import itertools
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from IPython.core.getipython import get_ipython
from IPython.display import DisplayHandle, display
from markupsafe import Markup

from ..client.loop import running_cell, watch_cells
from ..client.rerun import digest
from ..render.html import tag
from ..render.image import MapImage

_QUIET_S = 0.4  # questions that follow at once need one picture, not one each
_MOST_CHARS = 200_000
_displays = itertools.count()

Content = tuple[Markup, MapImage | None]


class PlainOutput:
    """`make` gives the text and the picture. It is called off the thread that asks."""

    def __init__(self, make: Callable[[], Content]) -> None:
        self.names: list[str] = []
        """The CSS class of each display. They are the same in every run, so that git sees no change."""
        self._make = make
        self._handles: dict[str, DisplayHandle] = {}
        self._subject: object = None
        self._timer: threading.Timer | None = None
        self._is_stale = False
        self._updating = threading.Lock()
        self._shell: Any = None

    def display(self) -> None:
        watch_cells()
        name = "saved-" + digest(run.cell if (run := running_cell()) else next(_displays))[:8]
        self._handles[name] = display(_bundle(name, Markup(), None), raw=True, display_id=True)  # type: ignore[no-untyped-call]
        self.names = [f"kal-{name}" for name in self._handles]
        self._subject = None
        # With no one to type, as under nbclient, the notebook is saved the moment that its last cell ends.
        shell: Any = get_ipython()
        if not self._shell and not getattr(shell, "parent_header", {}).get("content", {}).get("allow_stdin"):
            self._shell = shell
            shell.events.register("post_run_cell", self._update)

    def follow(self, subject: object) -> None:
        """Bring the outputs up to date soon, if what they show has changed."""
        if self._handles and subject != self._subject:
            self._subject, self._is_stale = subject, True
            if self._timer:
                self._timer.cancel()
            self._timer = threading.Timer(_QUIET_S, self._update)
            self._timer.daemon = True
            self._timer.start()

    def close(self) -> None:
        """Leave the outputs showing the last state."""
        if self._timer:
            self._timer.cancel()
        self._update()
        self._handles = {}
        if self._shell:
            with suppress(ValueError):
                self._shell.events.unregister("post_run_cell", self._update)

    def _update(self, _: object = None) -> None:
        with self._updating:
            if self._is_stale:
                self._is_stale = False
                text, image = self._make()
                for name, handle in list(self._handles.items()):
                    handle.update(_bundle(name, text, image), raw=True)  # type: ignore[no-untyped-call]


def _bundle(name: str, text: Markup, image: MapImage | None) -> dict[str, str]:
    bundle = {"text/html": str(tag("div", name, image and tag("p", "", image.to_html()), text))}
    if image and len(bundle["text/html"]) + 1.34 * len(image.data) < _MOST_CHARS:
        bundle["image/png"] = base64.b64encode(image.data).decode()  # for exports that take no HTML, as PDF
    return bundle
