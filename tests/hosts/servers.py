"""Starts other people's servers on loopback, and ends them with all that they started."""

import random
import subprocess
import time
from contextlib import contextmanager, suppress

import psutil

PATIENCE_S = 120
_STARTS = 3


@contextmanager
def started(command, log, **options):
    with log.open("w") as output:
        process = psutil.Popen(
            list(map(str, command)), stdin=subprocess.DEVNULL, stdout=output, stderr=output, **options
        )
    try:
        yield process
    finally:
        _end(process)


def _end(process):
    family = [process]
    with suppress(psutil.NoSuchProcess):
        family += process.children(recursive=True)
        process.terminate()
    with suppress(psutil.TimeoutExpired):
        process.wait(5)
    for member in family:
        with suppress(psutil.NoSuchProcess):
            member.kill()
    process.wait()


@contextmanager
def listening(command_for, log, **options):
    """Runs `command_for(port)`, and gives the port once that very process listens there.

    A server that exits is tried again on another port, since its own may have been taken.
    """
    for _ in range(_STARTS):
        port = random.SystemRandom().randrange(10_000, 30_000)  # below those that port 0 hands out
        with started(command_for(port), log, **options) as process:
            if _comes_to_listen(process, port):
                yield port
                return
    raise RuntimeError(f"The server did not start:\n{log.read_text()}")


def _comes_to_listen(process, port):
    deadline = time.monotonic() + PATIENCE_S
    with suppress(psutil.NoSuchProcess, psutil.AccessDenied):
        while process.poll() is None and time.monotonic() < deadline:
            if any(
                c.status == psutil.CONN_LISTEN and c.laddr.port == port for c in process.net_connections()
            ):
                return True
            time.sleep(0.1)
    return False
