"""Quantities as people read them."""

from __future__ import annotations

from datetime import datetime


def number(value: float) -> str:
    return f"{value:,.1f}".removesuffix(".0").replace("-0", "0", abs(value) < 0.05).replace("-", "−")


def counted(count: float, noun: str) -> str:
    return f"{number(count)} {noun}{'s' * (count != 1)}"


def distance(metres: float) -> str:
    if round(metres) < 1000:
        return f"{metres:.0f} m"
    return f"{metres / 1000:.1f} km" if metres < 99_950 else f"{metres / 1000:,.0f} km"


def _shown_seconds(seconds: float) -> int:
    return round(seconds) if round(seconds) < 60 else 60 * round(seconds / 60)


def duration(seconds: float) -> str:
    if round(seconds) < 60:
        return f"{seconds:.0f} s"
    return _exactly(_shown_seconds(seconds))


def _exactly(seconds: int) -> str:
    parts = ((seconds // 3600, "h"), (seconds // 60 % 60, "min"), (seconds % 60, "s"))
    return " ".join(f"{amount:,} {unit}" for amount, unit in parts if amount)


def time_difference(seconds: float, since: float = 0) -> str:
    """How much longer `seconds` is than `since`, as `duration` shows both, so that the three add up."""
    gap = (-1 if seconds < 0 else 1) * _shown_seconds(abs(seconds)) - _shown_seconds(since)
    return ("+" if gap > 0 else "−") + _exactly(abs(gap)) if gap else "same time"


def moment(iso: str, form: str = "%d %b %Y") -> str:
    """An ISO 8601 time in its own zone. Other text is shown as it came."""
    try:
        return datetime.fromisoformat(iso).strftime(form).strip()
    except ValueError:
        return iso


def position(lat: float, lng: float) -> str:
    return f"{abs(lat):.4f}° {'NS'[lat < 0]}, {abs(lng):.4f}° {'EW'[lng < 0]}"
