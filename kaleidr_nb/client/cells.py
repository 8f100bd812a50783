"""Which notebook cell is running, so that running it again replaces its turns."""

from __future__ import annotations

import sys
from typing import Any, NamedTuple

from .loop import on_loop_thread


class CellRun(NamedTuple):
    cell: str
    run: object


class _Watcher:
    def __init__(self) -> None:
        self.shell: Any = None
        self.running: CellRun | None = None

    def started(self, info: Any) -> None:
        self.running = CellRun(info.cell_id, object()) if info.cell_id else None

    def finished(self, _: object) -> None:
        self.running = None


_watcher = _Watcher()


def watch_cells() -> None:
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    if shell is not None and shell is not _watcher.shell:
        _watcher.shell = shell
        shell.events.register("pre_run_cell", _watcher.started)
        shell.events.register("post_run_cell", _watcher.finished)


def running_cell() -> CellRun | None:
    return None if on_loop_thread() else _watcher.running
