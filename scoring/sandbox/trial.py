"""Whether a system passes the trial."""

from __future__ import annotations

import io
from collections.abc import Mapping
from typing import TYPE_CHECKING

from ..findings import Finding, Refused, phrase
from ..readers import Limits, read_run
from .container import Outcome

if TYPE_CHECKING:
    from ..profile import Profile


def check_output(
    outcome: Outcome,
    profile: Profile,
    texts: Mapping[str, str],
    folder: str | None,
    limits: Limits,
    *,
    force: bool = False,
) -> tuple[Finding, ...]:
    """The warnings on an output, or `Refused`. With `force`, output that looks mostly wrong passes."""
    if outcome.failure:
        raise Refused([outcome.failure])
    if not outcome.output:
        message = phrase("The system wrote no file into /output.")
        raise Refused([Finding("no-documents", message)], outcome.warnings)
    try:
        stream = io.BytesIO(outcome.output)
        reading = read_run(stream, profile, texts, folder=folder, name="output.zip", limits=limits)
    except Refused as refused:
        raise Refused(refused.errors, (*outcome.warnings, *refused.warnings)) from None
    warnings = (*outcome.warnings, *reading.warnings)
    if reading.suspect and not force:
        raise Refused([reading.suspect], warnings)
    return warnings
