"""The finished picture that `to_image` returns."""

from __future__ import annotations

import base64
import os
from dataclasses import dataclass
from typing import Any, Literal

from markupsafe import Markup

from ..arguments import as_path
from ..errors import UsageError
from ..files import replace_file
from .svg import data_uri

Format = Literal["png", "svg", "gif"]
MEDIA_TYPES: dict[Format, str] = {"png": "image/png", "svg": "image/svg+xml", "gif": "image/gif"}


@dataclass(frozen=True, repr=False)
class MapImage:
    """A picture of a map. It shows when it ends a cell, and needs no kernel or network afterwards."""

    data: bytes
    """The file's bytes."""
    format: Format
    width: int
    """How wide it shows. A PNG or a GIF has `scale` times as many pixels."""
    height: int
    description: str = "Map"
    notes: tuple[str, ...] = ()
    """What the picture lacks and why, as it is printed on it."""

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the file, replacing any that is there. A failure leaves the old one whole.

        Raises UsageError if it cannot be written, or if the suffix names another format.
        """
        format_for(path, self.format)
        replace_file(path, self.data)

    def to_html(self) -> Markup:
        """An `<img>` element that holds the picture."""
        source = data_uri(MEDIA_TYPES[self.format], self.data)
        return Markup('<img src="{}" alt="{}" width="{}" style="max-width: 100%; height: auto">').format(
            source, self.description, self.width
        )

    def __repr__(self) -> str:
        notes = ": " + " ".join(self.notes) if self.notes else ""
        return f"<MapImage {self.format.upper()}, {self.width} × {self.height}{notes}>"

    def _repr_mimebundle_(
        self, include: Any = None, exclude: Any = None
    ) -> tuple[dict[str, str], dict[str, Any]]:
        media_type = MEDIA_TYPES[self.format]
        content = self.data.decode() if self.format == "svg" else base64.b64encode(self.data).decode()
        bundle = {media_type: content}
        if self.format == "gif":  # nbconvert and GitHub pass over image/gif
            bundle["text/html"] = str(self.to_html())
        return bundle, {media_type: {"width": self.width, "height": self.height}}


def format_for(path: str | os.PathLike[str] | None, format: str | None) -> Format:
    """The format that a path's suffix or the caller names, and PNG if neither does."""
    suffix = None if path is None else as_path(path).suffix.lower().removeprefix(".")
    if suffix in MEDIA_TYPES and format not in (None, suffix):
        raise UsageError(
            f"{path} is not a name for a picture in the format {format!r}.",
            f"Call to_image with that path, and with no format, to get {str(suffix).upper()}.",
        )
    wanted = format or ("png" if path is None else suffix)
    for known in MEDIA_TYPES:
        if known == wanted:
            return known
    if format:
        raise UsageError(f"format is {format!r}.", 'Pass "png", "svg" or "gif".')
    raise UsageError(f"The format of {path} is not known.", "End the name in .png, .svg or .gif.")
