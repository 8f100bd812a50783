"""Scripts for Mapaprop's chat. Every listing is made up."""

from __future__ import annotations

from .script import Cue, Payload, tokens, words_of

QUESTIONS = ("Hello", "Show me flats in the centre", "I want to talk to an agent")
LISTINGS = {
    number: {
        "name": f"Made-up flat {number}",
        "lat": lat,
        "lng": lng,
        "rooms": rooms,
        "area_m2": area,
        "price": price,
    }
    for number, lat, lng, rooms, area, price in (
        (101, 60.1668, 24.9372, 2, 48, "$310,000"),
        (102, 60.1729, 24.9512, 3, 71, "$465,000"),
        (103, 60.1655, 24.9468, 1, 29, "$198,000"),
        (104, 60.1707, 24.9478, 2, 55, "$372,000"),
        (106, 60.1683, 24.9365, 4, 96, "$640,000"),
    )
}
_UNLOCATED = 105
_SEARCH_FIELDS = ("propertyIds", "useVectorSearch", "propertyActive")


def search_payload(body: Payload) -> Payload:
    everything = sorted([*LISTINGS, _UNLOCATED])
    wants_more = "more" in words_of(body["message"])
    found = body.get("propertyIds") or (everything[5:] if wants_more else everything[:5])
    has_more = not body.get("propertyIds") and not wants_more
    return {
        "response": (
            "The sandbox runs no real search. These listings are **made up**, and priced from $198,000 "
            "to $640,000."
        ),
        "action": "show_properties",
        "success": True,
        "propertyIds": found,
        "allPropertyIds": everything,
        "hasMoreResults": has_more,
        "focusedPropertyId": found[0],
        "buttons": [{"label": "Show more flats"}] if has_more else [],
        "tokensUsed": {"input": 80, "output": 24, "total": 104},
    }


def plain_reply(body: Payload) -> Payload:
    return search_payload(body) if _is_search(body) else {"response": _chat(body)[0], "success": True}


def stream(body: Payload, new_id: int) -> list[Cue]:
    done = {
        "type": "done",
        "questionId": body.get("questionId") or new_id,
        "inputTokens": 80,
        "outputTokens": 24,
    }
    if _is_search(body):
        return [("", {"type": "search-result", "payload": search_payload(body)}), ("", done)]
    text, bridge = _chat(body)
    deltas: list[Cue] = [("", {"type": "text-delta", "text": token}) for token in tokens(text)]
    return [*deltas, *([("", {"type": "bridge", **bridge})] if bridge else []), ("", done)]


def _is_search(body: Payload) -> bool:
    return any(body.get(field) for field in _SEARCH_FIELDS)


def _chat(body: Payload) -> tuple[str, Payload | None]:
    words = set(words_of(body["message"]))
    if any(body.get(field) for field in ("leadEmail", "leadPhone")) and words & {"agent", "contact"}:
        return "Your details have arrived. This is a sandbox, so no one will contact you.", None
    if words & {"flat", "flats", "apartment", "apartments"}:
        offer = {"bridgeType": "switch_to_property_search", "message": "Shall I search the sample listings?"}
        return "This sandbox has a few **made-up** flats in central Helsinki.", offer
    if "agent" in words:
        offer = {"bridgeType": "offer_human_contact", "message": "Would you like an agent to contact you?"}
        return "No one is behind this sandbox, but this is how the offer looks.", offer
    return "This sandbox is no AI. It has scripts for these:\n\n" + "\n".join(
        f"- {q}" for q in QUESTIONS[1:]
    ), None
