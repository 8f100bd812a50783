"""Stops a process from reaching anything but this machine, and writes down each try.

The code under test may swallow the error, as the tile fetcher does, so it is the log that fails a test.
"""

import ipaddress
import sys

_CONTACTS = ("socket.connect", "socket.sendto", "socket.sendmsg")
_LOOK_UPS = ("socket.getaddrinfo", "socket.gethostbyname")


def is_local(host):
    host = host.decode() if isinstance(host, bytes) else host
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host in (None, "", "localhost")
    return address.is_loopback or address.is_unspecified


def guard(log):
    """From now on. An audit hook sees every thread and every library, and cannot be taken off."""

    def check(event, arguments):
        if event in _LOOK_UPS:
            host = arguments[0]
        elif event in _CONTACTS and isinstance(arguments[1], tuple):  # any other is a Unix socket
            host = arguments[1][0]
        else:
            return
        if not is_local(host):
            with open(log, "a", encoding="utf-8") as file:
                print(f"{event} {host!r}", file=file)
            raise OSError(f"Tests stay on loopback, and {host!r} is not there.")

    sys.addaudithook(check)


def taken_from(log):
    """The tries since the last call."""
    tries = log.read_text(encoding="utf-8").splitlines()
    if tries:
        log.write_text("")
    return tries
