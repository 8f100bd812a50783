"""The export methods that one answer and a batch share."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, ClassVar, Literal

if TYPE_CHECKING:
    import geopandas
    import pandas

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
