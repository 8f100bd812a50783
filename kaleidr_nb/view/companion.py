"""The widget that rides on a map, with the map's scripts and the state that they need."""

from __future__ import annotations

from typing import Any

import anywidget
import traitlets

from .panel import static


class Companion(anywidget.AnyWidget):
    """It shows as a control that holds the layer toggles, so it loads wherever the map is displayed."""

    _esm = static("map.js", "map/camera.js", "map/marks.js", "map/names.js", "map/popups.js", "map/side.js")
    _css = static("map/marks.css")

    map_id = traitlets.Unicode().tag(sync=True)
    owner = traitlets.Unicode().tag(sync=True)
    """What its layers carry, to tell them from the user's and from another widget's on the same map."""
    subject = traitlets.Unicode(None, allow_none=True).tag(sync=True)
    framing: Any = traitlets.Dict(default_value=None, allow_none=True).tag(sync=True)
    """The view for the browser to hold, since only it knows the map's size; None once the user has moved."""
    toggles: Any = traitlets.List().tag(sync=True)
    attributions: Any = traitlets.List().tag(sync=True)
    names: Any = traitlets.List().tag(sync=True)
    is_frozen = traitlets.Bool(False).tag(sync=True)
    """Whether it is in a saved page, with no kernel to report to."""

    def resend(self) -> None:
        """Send all that can change, for a browser that may have missed some."""
        self.send_state(["subject", "framing", "toggles", "attributions", "names"])
