"""Every exception that the package raises. Each message ends with what to do next."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .answers.answer import Answer


class KaleidrError(Exception):
    """The base of them all. `answer` holds whatever had arrived, once a call was under way."""

    def __init__(
        self,
        message: str,
        advice: str = "",
        *,
        code: str | None = None,
        status_code: int | None = None,
        body: str | None = None,
        retry_after: float | None = None,
    ) -> None:
        super().__init__(f"{message} {advice}".strip())
        self.message = message
        self.advice = advice
        self.code = code
        self.status_code = status_code
        self.body = body
        self.retry_after = retry_after
        self.answer: Answer | None = None


class ConfigurationError(KaleidrError, ValueError):
    """A key, address or option is missing or unusable. Nothing was sent."""


class CacheError(ConfigurationError):
    """The cache folder cannot be read or written."""


class BudgetSpentError(KaleidrError):
    """The client's `budget` of tokens is spent. Nothing was sent."""


class UsageError(KaleidrError, ValueError):
    """An argument or a call cannot be honoured. Nothing was sent."""


class MissingExtraError(KaleidrError, ImportError):
    """An optional library is not installed."""


class RecordingError(KaleidrError, ValueError):
    """A file cannot be read as a recording, or there is nothing to record."""


class ConnectionFailedError(KaleidrError):
    """No connection was made, so nothing was billed."""


class RefusedError(KaleidrError):
    """The service replied with something other than a stream."""


class AuthenticationError(RefusedError):
    """HTTP 401."""


class ScopeError(RefusedError):
    """HTTP 403."""


class RequestTooLargeError(RefusedError):
    """HTTP 413."""


class InvalidRequestError(RefusedError):
    """HTTP 400 or 422."""


class RateLimitError(RefusedError):
    """HTTP 429: too many calls at once. `retry_after` is in seconds, if the service gave it."""


class QuotaExceededError(RefusedError):
    """The credits for this period are spent."""


class ServerError(RefusedError):
    """HTTP 5xx."""


class UnexpectedResponseError(RefusedError):
    """A redirect, a sign-in page or another reply that the service would not send."""


class StreamError(KaleidrError):
    """A stream began, and so was billed, but did not complete."""


class StreamFailedError(StreamError):
    """The service reported an error in the stream."""


class StreamTruncatedError(StreamError):
    """The stream broke off before its terminal event."""


class StreamTimeoutError(StreamTruncatedError):
    """The idle or the overall deadline passed."""


class StreamTooLargeError(StreamTruncatedError):
    """A frame or the whole stream passed its size limit."""
