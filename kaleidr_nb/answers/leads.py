"""The request fields that hold a lead's personal data."""

from __future__ import annotations

from collections.abc import Mapping

from pydantic.alias_generators import to_camel

from ..protocol.capture import Capture
from ..protocol.leads import Leads

LEAD_FIELDS = ("lead_name", "lead_email", "lead_phone")


def note_leads(capture: Capture, body: object) -> None:
    """Note the lead that a request's JSON `body` names, so that whatever is written out leaves it blank.

    A body that is no object, or names no lead, changes nothing. The service may repeat a lead in any later
    turn, so captures of one source should share their `leads`: pass each new one the last one's.
    """
    details = [body.get(to_camel(field)) for field in LEAD_FIELDS] if isinstance(body, Mapping) else []
    if any(details):
        if capture.leads is None:
            capture.leads = Leads()
        capture.leads.add(*details)
