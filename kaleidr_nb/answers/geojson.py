"""Answers as an RFC 7946 FeatureCollection."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from .answer import Answer
from .rows import SHAPES, TABLES

_KINDS = {
    "place": TABLES["places"],
    "route": TABLES["routes"],
    "vehicle": TABLES["vehicles"],
    "shape": SHAPES,
}


def feature_collection(answers: Sequence[Answer], with_question: bool) -> dict[str, Any]:
    """A place that was not located stays in, with a null geometry."""
    features = []
    for answer in answers:
        question = {"question": answer.question} if with_question else {}
        for kind, source in _KINDS.items():
            for values, geometry in source.rows(answer):
                properties = {**question, "kind": kind, **dict(zip(source.columns, values, strict=True))}
                features.append({"type": "Feature", "geometry": geometry, "properties": properties})
    return {"type": "FeatureCollection", "features": features}
