"""Answers as an RFC 7946 FeatureCollection."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from .answer import Answer
from .labels import rows_of
from .rows import SHAPES, TABLES, in_batch, json_safe

_KINDS = {
    "place": TABLES["places"],
    "route": TABLES["routes"],
    "vehicle": TABLES["vehicles"],
    "shape": SHAPES,
}


def feature_collection(answers: Sequence[Answer], is_batch: bool) -> dict[str, Any]:
    """A place that was not located stays in, with a null geometry."""
    sources = {kind: in_batch(source) if is_batch else source for kind, source in _KINDS.items()}
    features = []
    for answer, row in zip(answers, rows_of(answers), strict=True):
        label = {"row": json_safe(row.label)} if is_batch else {}
        for kind, source in sources.items():
            for values, geometry in source.records(answer, row.origin):
                properties = {**label, "kind": kind, **dict(zip(source.columns, values, strict=True))}
                features.append({"type": "Feature", "geometry": geometry, "properties": properties})
    return {"type": "FeatureCollection", "features": features}
