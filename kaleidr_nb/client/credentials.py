"""Keys and addresses, checked before anything is sent."""

from __future__ import annotations

import ipaddress
import json
from collections.abc import Callable, Generator
from typing import NoReturn

import httpx

from ..errors import ConfigurationError, UsageError
from ..protocol.redaction import REDACTED, ProseFilter
from ..protocol.sse import Frame

_SHORTEST_REAL_KEY = 8  # blanking a shorter stand-in, such as "test", would garble ordinary text


class KeyAuth(httpx.Auth):
    """Holds the key, so that no repr or traceback shows it."""

    def __init__(self, key: object, header: str, scheme: str = "") -> None:
        self._key = key.strip(" \t\r\n\u00a0\u200b\ufeff") if isinstance(key, str) else ""
        self._header = header
        self._scheme = scheme
        spellings = {self._key, json.dumps(self._key)[1:-1].replace("/", "\\/")}
        self._spellings = spellings if len(self._key) >= _SHORTEST_REAL_KEY else set()

    def check(self) -> None:
        """Apart from the constructor, so that callers can drop the bare key before anything is raised."""
        if not self._key or not all("!" <= character <= "~" for character in self._key):
            raise ConfigurationError(
                "The key is empty, or holds a space or a character that no key has.", "Copy it again."
            )

    def auth_flow(self, request: httpx.Request) -> Generator[httpx.Request, httpx.Response, None]:
        request.headers[self._header] = self._scheme + self._key
        yield request

    def redact(self, text: str) -> str:
        """Blank the key wherever a server has echoed it."""
        for spelling in self._spellings:
            text = text.replace(spelling, REDACTED)
        return text

    def prose_filter(self, is_terminal: Callable[[Frame], bool]) -> ProseFilter:
        """For a key that is echoed a token at a time."""
        return ProseFilter(self._key if self._spellings else "", is_terminal)

    def __reduce__(self) -> NoReturn:
        message = "A key cannot be pickled or deep-copied."
        raise UsageError(message, "Make a new client where it is needed.")


def is_loopback(url: httpx.URL) -> bool:
    try:
        return ipaddress.ip_address(url.host).is_loopback
    except ValueError:
        return url.host == "localhost"


def is_private(url: httpx.URL) -> bool:
    try:
        return not ipaddress.ip_address(url.host).is_global
    except ValueError:
        return False


def origin(url: httpx.URL) -> tuple[str, str, int | None]:
    return url.scheme, url.host, url.port


def api_root(base_url: str, prefix: str) -> httpx.URL:
    """The address that endpoints hang off. `base_url` may or may not end in `prefix`."""
    example = "Use the form https://host or https://host/path."
    try:
        url = httpx.URL(str(base_url).strip())
        host = url.host
    except (httpx.InvalidURL, ValueError):
        raise ConfigurationError("The base URL is not an address.", example) from None
    if url.scheme not in ("http", "https") or not host or not 0 < (url.port or 1) < 2**16:
        raise ConfigurationError("The base URL is not an http(s) address.", example)
    if url.userinfo or url.query or url.fragment:
        raise ConfigurationError("The base URL must not hold a password, a query or a fragment.", example)
    if url.scheme == "http" and not is_loopback(url):
        raise ConfigurationError(f"Refusing to send a key to {host} over plain http.", "Use https.")
    return url.copy_with(path=url.path.rstrip("/").removesuffix(prefix) + prefix)
