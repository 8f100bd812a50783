"""The transcript widget's side of the wire.

An entry's HTML is a row of state keys, and a paint sends only the keys that changed. Being state,
not messages, they survive a page reload and an export, mid-stream too. The key `touched` holds each
message's serial number, the positions that it changed, and whether it holds everything.

A batch has one position: its first key is the list of questions, and each of the others is an answer.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import chain, compress, count
from operator import ne
from pathlib import Path
from typing import Any

import anywidget
import traitlets
from ipywidgets import widget_serialization

from ..render.batch_list import BatchList, list_html, with_lists
from ..render.entry import Entry, EntryRenderer

_SLICE = 400  # characters; an endless paragraph then costs a slice for each paint, not its length
_SCRIPTS = ("map", "keyboard", "updates", "box", "spot", "batch", "pointing", "presenting", "transcript")


def static(*names: str) -> str:
    return "\n".join((Path(__file__).parent / "static" / name).read_text("utf-8") for name in names)


def _common_length(old: Sequence[str], new: Sequence[str]) -> int:
    return next(compress(count(), map(ne, old, new)), min(len(old), len(new)))


def _opening(name: str, entry: Entry) -> str:
    is_live = entry.answer.status == "streaming"
    return f'<{name} class="kal-entry" data-turn="{entry.id}" aria-busy="{str(is_live).lower()}">'


def _whole(name: str, entry: Entry, renderer: EntryRenderer) -> str:
    return f"{_opening(name, entry)}{''.join(renderer.blocks(entry))}</{name}>"


class _GrowingEntry:
    def __init__(self) -> None:
        self.renderer = EntryRenderer()
        self._blocks: list[str] = []
        self._slices: list[list[str]] = []

    def slices(self, entry: Entry) -> Iterable[str]:
        old, self._blocks = self._blocks, self.renderer.blocks(entry)
        same = _common_length(old, self._blocks)
        self._slices[same:] = (
            [block[at : at + _SLICE] for at in range(0, len(block), _SLICE)] for block in self._blocks[same:]
        )
        return chain.from_iterable(self._slices)


class Panel(anywidget.AnyWidget):
    _esm = static(*(f"{name}.js" for name in _SCRIPTS))
    _css = static("map.css", "transcript.css", "batch.css")

    map = traitlets.Any().tag(sync=True, **widget_serialization)

    def __init__(self, **traits: Any) -> None:
        self._state: dict[str, Any] = {"entries": 0, "touched": [0, [], True], "controls": {}}
        self._rows: list[list[str]] = []
        self._items: list[Entry | BatchList] = []
        self._streaming: dict[int, _GrowingEntry] = {}
        self._changed: dict[str, Any] = {}
        self._touched: set[int] = set()
        self._keys_used: set[str] = set()
        self._is_afresh = False
        super().__init__(**traits)

    def show(self, entries: list[Entry], controls: dict[str, Any]) -> None:
        """Bring the browser up to date, in one message at most."""
        items = with_lists(
            replace(entry, is_free=True) if controls.get("free") else entry for entry in entries
        )
        self.keep(len(items))
        for position, item in enumerate(items):
            old = self._items[position] if position < len(self._items) else None
            if item == old:
                continue
            if isinstance(item, BatchList):
                self._put_list(position, item, old.entries if isinstance(old, BatchList) else ())
            else:
                self.put(position, item)
        self._items = items
        self.flush(controls)

    def forget(self) -> None:
        """The next message sends everything, for a browser that may have missed some."""
        self._changed |= dict.fromkeys(self._keys_used)  # what it missed may have been a key's removal
        self._rows, self._items, self._streaming, self._is_afresh = [], [], {}, True
        self._state |= {"entries": None, "controls": None}

    def put(self, position: int, entry: Entry) -> None:
        """Set the entry at a position, or add one just past the end."""
        growing = self._streaming.pop(position, None) or _GrowingEntry()
        if entry.answer.status == "streaming":
            self._streaming[position] = growing
            self.put_html(position, [_opening("article", entry), *growing.slices(entry)])
        else:
            self.put_html(position, [_whole("article", entry, growing.renderer)])

    def _put_list(self, position: int, batch: BatchList, old: Sequence[Entry]) -> None:
        self._streaming.pop(position, None)
        sent = {entry.id: (entry, self._rows[position][index]) for index, entry in enumerate(old, 1)}
        row = [str(list_html(batch))]
        for entry in batch.entries:
            before, html = sent.get(entry.id, (None, ""))
            row.append(html if before == entry else _whole("div", entry, EntryRenderer()))
        self.put_html(position, row)

    def put_html(self, position: int, row: Sequence[str]) -> None:
        if position == len(self._rows):
            self._rows.append([])
        old, self._rows[position] = self._rows[position], list(row)
        for index in range(_common_length(old, row), max(len(old), len(row))):
            if old[index : index + 1] != row[index : index + 1]:
                self._changed[f"html_{position}_{index}"] = row[index] if index < len(row) else None
                self._touched.add(position)

    def keep(self, entries: int) -> None:
        """Drop the entries from this position on."""
        for position in range(entries, len(self._rows)):
            self.put_html(position, [])
            self._streaming.pop(position, None)
        del self._rows[entries:]

    def flush(self, controls: dict[str, Any] | None = None) -> None:
        """Send everything since the last flush as one message."""
        for key, value in (("entries", len(self._rows)), ("controls", controls)):
            if value is not None and value != self._state[key]:
                self._changed[key] = value
        if not self._changed:
            return
        self._changed["touched"] = [self._state["touched"][0] + 1, sorted(self._touched), self._is_afresh]
        changed, self._changed, self._touched = self._changed, {}, set()
        self._keys_used.update(key for key in changed if key.startswith("html_"))
        self._state.update(changed)
        self.send_state(changed)
        self._is_afresh = False
        for key in [key for key, value in changed.items() if value is None]:
            del self._state[key]

    def get_state(
        self, key: str | Iterable[str] | None = None, drop_defaults: bool = False
    ) -> dict[str, Any]:
        if isinstance(key, dict):
            return key
        state: dict[str, Any] = super().get_state(key, drop_defaults)
        return state | self._state if key is None else state

    def __getattr__(self, name: str) -> Any:  # ipywidgets' export reads each state key as an attribute
        try:
            return vars(self)["_state"][name]
        except KeyError:
            raise AttributeError(name) from None

    def close(self) -> None:
        if self.comm:
            self.keep(0)
            self.layout.close()
        super().close()
