"""What the clients of both services share."""

from __future__ import annotations

import copy
import os
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import httpx

from ..answers.answer import Answer
from ..answers.usage import Usage
from ..arguments import positive
from ..errors import ConfigurationError
from ..protocol.capture import Capture
from ..protocol.content import Place
from .call import Call
from .credentials import KeyAuth, api_root
from .meter import Meter, MeteredTransport
from .transport import Transport


class BaseClient:
    """All that the widget knows of a service."""

    service: ClassVar[str]
    _sends_history: ClassVar[bool] = True
    """False where the server keeps the conversation, so that no turn can be left out of it."""
    _prefix: ClassVar[str]
    _key_header: ClassVar[tuple[str, str]]
    _key_variable: ClassVar[str]
    _url_variable: ClassVar[str] = ""
    _key_advice: ClassVar[str]

    _root: httpx.URL | None = None

    samples: Sequence[str] = ()
    """Questions that a sandbox has scripts for. A real service has none."""

    def __init__(
        self, key: str | None, base_url: str | None, auth: httpx.Auth | None, idle: float, total: float
    ) -> None:
        self._auth = auth if key is None else KeyAuth(key, *self._key_header)
        both = key is not None and auth is not None
        del key
        if not isinstance(auth, httpx.Auth | None):
            auth = self._auth = None  # it may be a credential
            raise ConfigurationError("auth is not an httpx.Auth.", "To send a key, pass it as api_key.")
        if both:
            raise ConfigurationError("Both a key and auth were given.", "Pass one of them.")
        self._root = None if base_url is None else api_root(base_url, self._prefix)
        self.idle_timeout = positive("idle_timeout", idle)
        self.total_timeout = positive("total_timeout", total)
        self._meter = Meter()
        self._read_environment()

    @property
    def usage(self) -> Usage:
        """What this client has cost so far: `requests`, `tokens`, `unmetered` and `reused`.

        A request counts when it is sent, and its tokens when its stream has closed.
        """
        return self._meter.usage

    @property
    def budget(self) -> float | None:
        """The tokens after which no request starts, or None for no limit. It can be changed at any time.

        A stream billed with no count is taken to cost as much as the average answer so far, or a token
        for every four bytes that it sent if that is more. Streams that are open run to their end.
        """
        return self._meter.budget

    @budget.setter
    def budget(self, tokens: float | None) -> None:
        self._meter.budget = tokens

    def _read_environment(self) -> None:
        if self._auth is None and os.environ.get(self._key_variable, "").strip():
            self._auth = KeyAuth(os.environ[self._key_variable], *self._key_header)
        if isinstance(self._auth, KeyAuth):
            self._auth.check()
        if self._root is None and os.environ.get(self._url_variable, "").strip():
            self._root = api_root(os.environ[self._url_variable], self._prefix)

    def _transport(self) -> Transport:
        self._read_environment()  # again, since a notebook may set the variables in a later cell
        if self._auth is None:
            raise ConfigurationError(f"There is no {self.service} key.", self._key_advice, code="no_key")
        if self._root is None:
            advice = (
                f"Set {self._url_variable} or use {type(self).__name__}(base_url=...). There is no default "
                "host."
            )
            raise ConfigurationError(f"There is no {self.service} address.", advice, code="no_base_url")
        return MeteredTransport(self._root, self._auth, self.idle_timeout, self.total_timeout, self._meter)

    def _check_fields(self, fields: Mapping[str, Any]) -> None:
        """Raise `UsageError` for a keyword that `_turn` does not take, before a turn is made of it."""

    def _guard(self, capture: Capture, fields: Mapping[str, Any]) -> None:
        """Tell a turn's capture what must not be written out, since it may be saved and never sent."""

    def _turn(self, question: str, earlier: Sequence[Answer], refresh: bool, **fields: Any) -> Call[Answer]:
        """The call that asks `question` after the `earlier` turns of a conversation."""
        raise NotImplementedError

    def _more_about(self, place: Place, refresh: bool = False) -> Call[Answer]:
        raise NotImplementedError

    @property
    def _describes_places(self) -> bool:
        return type(self)._more_about is not BaseClient._more_about

    def __getstate__(self) -> dict[str, Any]:
        """A pickle or a copy has no credentials, and looks for a key in its own environment."""
        return {**vars(self), "_auth": None, "_meter": copy.copy(self._meter)}

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self._root or 'with no address yet'}>"
