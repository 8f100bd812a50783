"""The export methods that one answer and a batch share."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any, ClassVar, Literal

if TYPE_CHECKING:
    import geopandas
    import pandas

    from ..client.base import BaseClient
    from ..render.image import Format, MapImage
    from .answer import Answer

Table = Literal["places", "routes", "steps", "vehicles", "answers"]


class Exports:
    _with_question: ClassVar[bool] = False

    def _answers(self) -> list[Answer]:
        raise NotImplementedError

    def to_geojson(self) -> dict[str, Any]:
        """Places, routes, vehicles and shapes as an RFC 7946 FeatureCollection."""
        from .geojson import feature_collection

        return feature_collection(self._answers(), self._with_question)

    @property
    def __geo_interface__(self) -> dict[str, Any]:
        return self.to_geojson()

    def to_dataframe(self, table: Table = "places") -> pandas.DataFrame:
        """A row for each place, or for each of the things that `table` names.

        >>> answer.to_dataframe("steps")
        """
        from .tables import dataframe

        return dataframe(self._answers(), table, self._with_question)

    def to_geodataframe(self, table: Table = "places") -> geopandas.GeoDataFrame:
        """`to_dataframe` with a geometry column, in EPSG:4326."""
        from .tables import geodataframe

        return geodataframe(self._answers(), table, self._with_question)

    def to_image(
        self,
        path: str | os.PathLike[str] | None = None,
        *,
        width: int = 800,
        height: int = 540,
        basemap: Any = "default",
        scale: float = 1,
        format: Format | None = None,
        client: BaseClient | None = None,
    ) -> MapImage:
        """A picture of the map, made with no browser. It shows in a cell, and is saved if `path` is given.

        The path's suffix, or else `format`, chooses PNG, SVG, or a GIF of the answer unfolding.
        `basemap` is as for `KaleidrMap`; its tiles are fetched, and kept on disk. `scale=2` gives the
        same picture in twice the pixels. A weather layer is drawn only if `client` can fetch it.
        Tiles that do not come leave a note on the picture. A bad size or path raises UsageError.

        >>> answer.to_image("cafes.png", scale=2)
        """
        from ..client.pictures import image_of
        from .loading import turns_in

        return image_of(
            turns_in(self._answers()),
            path,
            width=width,
            height=height,
            basemap=basemap,
            scale=scale,
            format=format,
            client=client,
        )

    def _repr_html_(self) -> str:
        from ..render.static import static_html

        return static_html(self._answers())

    def _repr_mimebundle_(self, include: Any = None, exclude: Any = None) -> dict[str, str]:
        from ..client.pictures import with_small_picture
        from .loading import turns_in

        return with_small_picture(self._repr_html_(), turns_in(self._answers()))
