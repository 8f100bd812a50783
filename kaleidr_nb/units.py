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


def duration(seconds: float) -> str:
    if round(seconds) < 60:
        return f"{seconds:.0f} s"
    hours, minutes = divmod(round(seconds / 60), 60)
    return " ".join(f"{amount:,} {unit}" for amount, unit in ((hours, "h"), (minutes, "min")) if amount)


def time_difference(seconds: float) -> str:
    return "same time" if abs(seconds) < 1 else ("+" if seconds > 0 else "−") + duration(abs(seconds))


def moment(iso: str, form: str = "%d %b %Y") -> str:
    """An ISO 8601 time in its own zone. Other text is shown as it came."""
    try:
        return datetime.fromisoformat(iso).strftime(form).strip()
    except ValueError:
        return iso


def position(lat: float, lng: float) -> str:
    return f"{abs(lat):.4f}° {'NS'[lat < 0]}, {abs(lng):.4f}° {'EW'[lng < 0]}"
