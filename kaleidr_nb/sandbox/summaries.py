"""Scripts for the summary, button and overview streams."""

from __future__ import annotations

from .gazetteer import look_up
from .script import OSM, Cue, Payload, helsinki, named, prose, tokens

_NO_SCRIPT = "The sandbox has no sample data about that."


def summary(body: Payload) -> list[Cue]:
    return _building(body) if body.get("type") == "building" else _place(look_up(str(body.get("name"))))


def overview(body: Payload) -> list[Cue]:
    facts = look_up(str(body.get("ref")))
    if facts is None:
        return [named("error", message=_NO_SCRIPT, ref=body.get("ref"))]
    return [named("place", name=f"{facts['name']}, Helsinki, Finland"), *_place(facts)]


def button(body: Payload) -> list[Cue]:
    facts, kind = look_up(str(body.get("name"))), str(body.get("query_type", "about"))
    text = _sentence(facts) if facts else _NO_SCRIPT
    ending = _end(text, reply=text, query_type=kind, first_token_ms=0, total_ms=0)
    return [named("start", query_type=kind), *prose(text), ending]


def _place(facts: Payload | None) -> list[Cue]:
    if facts is None:
        return [named("start", poi_type="unknown"), named("error", message=_NO_SCRIPT, partial_text="")]
    text, kind, website = _sentence(facts), facts["category"], facts.get("website")
    cues: list[Cue] = [named("address", address=facts["address"], source="osm")] if "address" in facts else []
    cues.append(named("start", poi_type=kind))
    cues += [named("url", website=website, source="osm")] if website else []
    where = {"city": "Helsinki", "country": "Finland", "sources": [{"title": OSM["text"], "url": OSM["url"]}]}
    return [
        *cues,
        *prose(text),
        _end(text, summary=text, poi_type=kind, category=kind, website=website, **where),
    ]


def _building(body: Payload) -> list[Cue]:
    facts = next((b for b in helsinki("facts.json")["buildings"] if b["name"] == body.get("name")), None)
    if facts is None:
        return [named("start", address=None), named("error", message=_NO_SCRIPT, partial_text="")]
    text = f"**{facts['name']}** dates from {facts['start_date']}."
    parsed = {key: facts[key] for key in ("start_date", "height_m", "num_floors") if key in facts}
    return [named("start", address=facts["address"]), *prose(text), _end(text, parsed=parsed)]


def _sentence(facts: Payload) -> str:
    kind = facts["category"].replace("_", " ")
    return (
        f"**{facts['name']}** is mapped as: {kind}. This sample holds only what OpenStreetMap knew in 2019."
    )


def _end(text: str, **fields: object) -> Cue:
    return named("end", full_text=text, total_tokens=20 + len(tokens(text)), **fields)
