"""`kaleidr-nb check`."""

from __future__ import annotations

import argparse
import json
import sys
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from ..errors import KaleidrError

if TYPE_CHECKING:
    pass

from .terminal import Commands, say


def add_to(commands: Commands) -> None:
    check = commands.add_parser(
        "check", help="check captures: exit 0 for no error, 1 for errors, 2 if unreadable"
    )
    check.add_argument(
        "files", nargs="+", metavar="FILE", help="a recording, curl capture or HAR; - is standard input"
    )
    check.add_argument("--json", action="store_true", help="print the findings as JSON")
    check.add_argument("--strict", action="store_true", help="fail on warnings too")
    check.set_defaults(run=_check)


def _check(options: argparse.Namespace) -> int:
    from ..answers.loading import load, read
    from ..trace.checker import check

    failing = ("error", "warning") if options.strict else ("error",)
    results: list[dict[str, Any]] = []
    status = 0
    for name in options.files:
        try:
            report = check(read(sys.stdin.buffer, "standard input") if name == "-" else load(name))
        except KaleidrError as error:
            say(f"kaleidr-nb: {error}", sys.stderr)
            results.append({"file": name, "error": str(error), "findings": []})
            status = 2
            continue
        results.append(
            {"file": name, "error": None, "findings": [asdict(finding) for finding in report.findings]}
        )
        status = max(status, int(any(finding.severity in failing for finding in report.findings)))
        if not options.json:
            say(
                "\n".join(
                    f"{name}: {' '.join(str(line).splitlines())}"
                    for line in (*report.findings, report.summary)
                )
            )
    if options.json:
        print(json.dumps(results, indent=2))
    return status
