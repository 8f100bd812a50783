"""The fold of each kind of stream, by the name that recordings give it."""

from __future__ import annotations

from .control import ControlFold
from .fold import Fold
from .mapaprop import MapapropFold
from .summaries import ButtonFold, OverviewFold, SummaryFold

DIALECTS: dict[str, type[Fold]] = {
    "control": ControlFold,
    "summary": SummaryFold,
    "overview": OverviewFold,
    "button": ButtonFold,
    "mapaprop": MapapropFold,
}
