"""`kaleidr-nb compare`."""

from __future__ import annotations

import argparse
import json
from typing import TYPE_CHECKING, Any

from ..errors import UsageError
from .terminal import Commands, say

if TYPE_CHECKING:
    from ..trace.pairs import Pair


def add_to(commands: Commands) -> None:
    compare = commands.add_parser(
        "compare", help="compare two runs' maps: exit 0 if the same, 1 if not, 2 if unreadable"
    )
    for name in ("old", "new"):
        compare.add_argument(name, help="a recording, curl capture or HAR; - is standard input")
    compare.add_argument(
        "--tolerance-m",
        type=float,
        default=1,
        metavar="N",
        help="metres that pins, lines and the camera may move (1)",
    )
    compare.add_argument(
        "--ignore",
        action="append",
        default=[],
        metavar="PART",
        help="a part that does not count, such as layer",
    )
    compare.add_argument("--html", metavar="FILE", help="write a report with pictures")
    compare.add_argument("--json", action="store_true", help="print the result as JSON")
    compare.set_defaults(run=_compare)


def _compare(options: argparse.Namespace) -> int:
    from ..trace.comparison import compare
    from .inputs import opened, refuse_overwriting

    if options.old == options.new == "-":
        raise UsageError("Standard input can be read only once.", "Give a file for one of the two.")
    refuse_overwriting(options.html, [options.old, options.new])
    comparison = compare(opened(options.old), opened(options.new), options.tolerance_m, ignore=options.ignore)
    if options.html:
        comparison.save_html(options.html)
    if options.json:
        result = {
            "same": comparison.same,
            "summary": comparison.summary,
            "tolerance_m": comparison.tolerance_m,
            "unpaired": comparison.unpaired,
            "questions": list(map(_as_json, comparison.pairs)),
        }
        print(json.dumps(result, indent=2))
    else:
        say("\n".join([*comparison.lines(), comparison.summary]))
    return int(not comparison.same)


def _as_json(pair: Pair) -> dict[str, Any]:
    keys = ("kind", "part", "name", "detail", "distance_m")
    changes = [{key: getattr(change, key) for key in keys} for change in pair.changes]
    return {"question": pair.question, "same": pair.same, "changes": changes}
