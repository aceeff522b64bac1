"""The annotations that a result counted, read again from its upload, and how its track judges them."""

from competitions.models import GoldVersion, Track
from core.errors import Denied
from scoring.analysis import units_of
from scoring.findings import Refused
from scoring.spans import Annotations
from submissions.domain import results
from submissions.models import Result


def counted_spans(result: Result) -> Annotations:
    """A result's annotations, over all released texts."""
    try:
        return results.counted_spans(result)
    except Refused as refused:
        # A limit may have been lowered since the run was scored.
        raise Denied("unreadable-file", f"{result.run.name}: {refused}") from refused


def ignores_labels(track: Track, version: GoldVersion) -> bool:
    profile = version.profile
    return profile.has_measure(track.rank_by) and profile.measure(track.rank_by).grain == "binary"


def judged_units(track: Track, version: GoldVersion) -> list[str]:
    """The units of the measures that the track ranks by or shows."""
    return sorted(units_of([track.rank_by, *track.also_show, track.threshold_measure], version.profile))
