"""`kaleidr-nb sandbox`."""

from __future__ import annotations

import argparse
import sys
import time
from contextlib import suppress

from .terminal import Commands, say


def add_to(commands: Commands) -> None:
    sandbox = commands.add_parser("sandbox", help="serve sample answers, or a recording, on loopback")
    sandbox.add_argument("--port", type=int, default=0, help="default: any free one")
    sandbox.add_argument(
        "--pace", type=float, default=45, help="sample tokens a second; 0 is full speed (default: 45)"
    )
    sandbox.add_argument(
        "--from", dest="recording", metavar="FILE", help="a recording or a journal to play instead"
    )
    sandbox.add_argument(
        "--speed", type=float, default=1, help="times the recorded pace; 0 is at once (default: 1)"
    )
    sandbox.add_argument("--fault", help="a fault to rehearse, such as stall, reset or 503")
    sandbox.add_argument("--no-streaming", action="store_true", help="turn Mapaprop's streaming off")
    sandbox.set_defaults(run=_sandbox)


def _sandbox(options: argparse.Namespace) -> int:
    from .. import Sandbox

    sandbox = Sandbox(
        port=options.port,
        pace=options.pace or None,
        scripts=options.recording,
        speed=options.speed or None,
        fault=options.fault,
        streaming=not options.no_streaming,
    )
    with sandbox, suppress(KeyboardInterrupt):
        say(f"export KALEIDR_BASE_URL={sandbox.url}\nexport KALEIDR_API_KEY={sandbox.api_key}")
        say(f"Serving {options.recording or 'sample data'}. Ctrl-C stops it.", sys.stderr)
        if options.recording:
            for question in (*sandbox.client().samples, *sandbox.mapaprop_client().samples):
                say(f"  {' '.join(question.split())}", sys.stderr)
        while True:
            time.sleep(3600)
    return 0
