"""Ask a streaming map assistant from a notebook, and watch the answer draw on a live map.

>>> from kaleidr_nb import KaleidrMap
>>> KaleidrMap.demo()
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from . import errors
from .errors import KaleidrError

if TYPE_CHECKING:
    from . import events
    from .answers.answer import Answer
    from .answers.batch import Batch
    from .answers.loading import load
    from .answers.recording import Recording
    from .client.conversation import Conversation
    from .client.kaleidr import Client
    from .client.mapaprop import MapapropClient
    from .protocol.content import Place, Route
    from .render.image import MapImage
    from .sandbox.sandbox import Sandbox
    from .trace.checker import check
    from .trace.comparison import compare
    from .trace.expectations import expect
    from .view.inspector import Inspector
    from .view.widget import KaleidrMap

__all__ = [
    "Answer",
    "Batch",
    "Client",
    "Conversation",
    "Inspector",
    "KaleidrError",
    "KaleidrMap",
    "MapImage",
    "MapapropClient",
    "Place",
    "Recording",
    "Route",
    "Sandbox",
    "check",
    "compare",
    "errors",
    "events",
    "expect",
    "load",
]

# Imported on first use, so that a script pays for no widget library.
_HOMES = {
    "client.conversation": ["Conversation"],
    "client.kaleidr": ["Client"],
    "client.mapaprop": ["MapapropClient"],
    "answers.batch": ["Batch"],
    "answers.answer": ["Answer"],
    "protocol.content": ["Place", "Route"],
    "render.image": ["MapImage"],
    "sandbox.sandbox": ["Sandbox"],
    "trace.checker": ["check"],
    "trace.comparison": ["compare"],
    "trace.expectations": ["expect"],
    "answers.loading": ["load"],
    "answers.recording": ["Recording"],
    "view.inspector": ["Inspector"],
    "view.widget": ["KaleidrMap"],
}


def _load(name: str) -> Any:
    if name == "events":
        return import_module(f"{__name__}.events")
    for home, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"{__name__}.{home}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


if not TYPE_CHECKING:  # or an editor would accept any misspelt name
    __getattr__ = _load


def __dir__() -> list[str]:
    return __all__
