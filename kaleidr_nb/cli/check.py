"""`kaleidr-nb check`."""

from __future__ import annotations

import argparse
import json
import sys
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from ..errors import KaleidrError
from .terminal import Commands, say

if TYPE_CHECKING:
    from ..answers.recording import Recording
    from ..trace.checker import Report


def add_to(commands: Commands) -> None:
    check = commands.add_parser(
        "check", help="check captures: exit 0 for no error, 1 for errors, 2 if unreadable"
    )
    check.add_argument(
        "files", nargs="+", metavar="FILE", help="a recording, curl capture or HAR; - is standard input"
    )
    check.add_argument("--json", action="store_true", help="print the findings as JSON")
    check.add_argument("--html", metavar="FILE", help="write a gallery of every answer with its findings")
    check.add_argument("--strict", action="store_true", help="fail on warnings too")
    check.set_defaults(run=_check)


def _check(options: argparse.Namespace) -> int:
    from ..trace.checker import check
    from .inputs import opened, refuse_overwriting

    refuse_overwriting(options.html, options.files)
    failing = ("error", "warning") if options.strict else ("error",)
    results: list[dict[str, Any]] = []
    checked: list[tuple[str, Recording, Report]] = []
    status = 0
    for name in options.files:
        try:
            recording = opened(name)
            report = check(recording)
        except KaleidrError as error:
            say(f"kaleidr-nb: {error}", sys.stderr)
            results.append({"file": name, "error": str(error), "findings": []})
            status = 2
            continue
        results.append(
            {"file": name, "error": None, "findings": [asdict(finding) for finding in report.findings]}
        )
        status = max(status, int(any(finding.severity in failing for finding in report.findings)))
        if options.html:
            checked.append((name, recording, report))
        if not options.json:
            lines = (*report.findings, report.summary)
            say("\n".join(f"{name}: {' '.join(str(line).splitlines())}" for line in lines))
    if options.json:
        print(json.dumps(results, indent=2))
    if options.html:
        from ..client.reports import save_gallery

        unreadable = {result["file"]: result["error"] for result in results if result["error"]}
        save_gallery(options.html, checked, unreadable, failing)
    return status
