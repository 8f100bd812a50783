"""The proxy that the environment names for an address.

httpx reads the same variables, but fails on any that it cannot parse, even one that does not apply.
"""

from __future__ import annotations

import ipaddress
import os
import re
import ssl
from dataclasses import dataclass, field
from urllib.parse import unquote
from urllib.request import getproxies

import httpx

from .credentials import is_loopback

_SCHEMES = {"http": "http", "https": "https", "socks5": "socks5", "socks5h": "socks5h", "socks": "socks5"}
# Up to the last @ is the password, whatever it holds.
_PROXY = re.compile(
    r"(?:(?P<scheme>[a-z\d]+)://)?(?:(?P<login>.*)@)?(?P<host>\[[\da-f:.]+\]|[\w.-]+)(?::(?P<port>\d{1,5}))?/?",
    re.I | re.S,
)
_EXEMPTION = re.compile(r"(?:[a-z]+://)?[*.]*(?P<host>\[.*\]|[^:]*|.*?)(?::(?P<port>\d+))?/?")


@dataclass(frozen=True)
class ProxySetting:
    """A proxy's address as the user wrote it. Its repr and its `name` never show the password."""

    variable: str
    value: str = field(repr=False)

    @property
    def name(self) -> str:
        """As in "the proxy socks5://host:1080 (ALL_PROXY)"."""
        found = _PROXY.fullmatch(self.value)
        if not found:  # so there is no telling which part is the password
            return f"the proxy in {self.variable}"
        port = f":{found['port']}" if found["port"] else ""
        return f"the proxy {found['scheme'] or 'http'}://{found['host']}{port} ({self.variable})"

    def for_httpx(self, tls: ssl.SSLContext) -> httpx.Proxy:
        """Raises `httpx.ProxyError` if the setting cannot be used."""
        found = _PROXY.fullmatch(self.value)
        if not found or not 0 < int(found["port"] or 1) < 2**16:
            raise httpx.ProxyError("its address is not of the form scheme://host:port")
        if not (scheme := _SCHEMES.get((found["scheme"] or "http").lower())):
            raise httpx.ProxyError("only http, https and socks5 proxies are supported")
        user, _, password = (found["login"] or "").partition(":")
        try:
            url = httpx.URL(scheme=scheme, host=found["host"], port=int(found["port"] or 0) or None)
        except httpx.InvalidURL:
            raise httpx.ProxyError("its host is not a valid name") from None
        login = (unquote(user), unquote(password)) if found["login"] else None
        return httpx.Proxy(url, auth=login, ssl_context=tls if scheme == "https" else None)


def proxy_for(url: httpx.URL) -> ProxySetting | None:
    """From HTTPS_PROXY, HTTP_PROXY, ALL_PROXY and NO_PROXY in either case, or else the system's settings."""
    if is_loopback(url):  # a proxy would see a plain-http key
        return None
    settings = {kind: value.strip() for kind, value in getproxies().items()}
    kind = next((kind for kind in (url.scheme, "all") if settings.get(kind)), None)
    if kind is None or any(_exempts(entry, url) for entry in re.findall(r"[^\s,;]+", settings.get("no", ""))):
        return None
    spellings = sorted((name for name in os.environ if name.lower() == f"{kind}_proxy"), reverse=True)
    variable = next((name for name in spellings if os.environ[name].strip() == settings[kind]), None)
    return ProxySetting(variable or "the system's settings", settings[kind])


def _exempts(entry: str, url: httpx.URL) -> bool:
    """Whether an entry of NO_PROXY covers `url`: *, a network, or a host with or without its port."""
    try:
        return ipaddress.ip_address(url.host) in ipaddress.ip_network(entry, strict=False)
    except ValueError:
        found = _EXEMPTION.fullmatch(entry.lower())
    if not found or (
        found["port"] and int(found["port"]) != (url.port or (443 if url.scheme == "https" else 80))
    ):
        return False
    return entry == "*" or f".{url.host}".endswith("." + found["host"].strip("[]"))
