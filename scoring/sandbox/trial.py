"""Whether a system passes the trial, and whether it would fit the sealed texts."""

from __future__ import annotations

import io
from collections.abc import Mapping
from typing import TYPE_CHECKING

from ..findings import Finding, Refused, phrase
from ..readers import Limits, read_run
from .container import Outcome
from .options import MB, Caps

if TYPE_CHECKING:
    from ..profile import Profile


def check_output(
    outcome: Outcome,
    profile: Profile | None,
    texts: Mapping[str, str],
    folder: str | None,
    limits: Limits,
    *,
    force: bool = False,
) -> tuple[Finding, ...]:
    """The warnings on an output, or `Refused`. With `force`, output that looks mostly wrong passes.

    Without a profile any file does, since a track's own scorer is to read it.
    """
    if outcome.failure:
        raise Refused([outcome.failure])
    if not outcome.output:
        message = phrase("The system wrote no file into /output.")
        raise Refused([Finding("no-documents", message)], outcome.warnings)
    if profile is None:
        return outcome.warnings
    try:
        stream = io.BytesIO(outcome.output)
        reading = read_run(stream, profile, texts, folder=folder, name="output.zip", limits=limits)
    except Refused as refused:
        raise Refused(refused.errors, (*outcome.warnings, *refused.warnings)) from None
    warnings = (*outcome.warnings, *reading.warnings)
    if reading.suspect and not force:
        raise Refused([reading.suspect], warnings)
    return warnings


def check_fit(outcome: Outcome, caps: Caps, times: float) -> tuple[Finding, ...]:
    """The warnings on a trial whose time or log would not fit sealed texts that are `times` as long."""
    warnings, seconds, log_mb = [], outcome.seconds * times, outcome.log_bytes * times / MB
    if seconds > caps.seconds:
        message = phrase(
            "At the trial's pace, the sealed texts would take about {seconds:,} s, and the limit is "
            "{limit:,} s. Unless most of the trial went on starting up, the system will run out of time and "
            "lose its slot.",
            seconds=round(seconds),
            limit=caps.seconds,
        )
        warnings.append(Finding("may-run-out-of-time", message))
    if log_mb > caps.log_mb:
        message = phrase(
            "At the trial's pace, the log on the sealed texts would be over {limit} MB. Its middle would be "
            "cut, which fails nothing.",
            limit=caps.log_mb,
        )
        warnings.append(Finding("log-may-be-cut", message))
    return tuple(warnings)
