"""The spans that a result counted, read again from its upload."""

from competitions.domain.gold import load_gold
from competitions.models import GoldVersion, Track
from core.errors import Denied
from scoring.analysis import RunAnalysis
from scoring.annotations import annotate
from scoring.findings import Refused
from scoring.spans import Annotations
from submissions.domain.results import read_upload
from submissions.models import Result

from ..caching import get_or_compute

SPAN_BYTES = 400


def counted_spans(result: Result) -> Annotations:
    """Over all released texts."""
    if result.errors:
        return annotate({}, result.gold.profile, [])
    try:
        return read_upload(result.run, result.gold).spans
    except Refused as refused:
        # A limit may have been lowered since the run was scored.
        raise Denied("unreadable-file", f"{result.run.name}: {refused}") from refused


def analysis_of(result: Result) -> RunAnalysis:
    def analyse() -> RunAnalysis:
        return RunAnalysis(load_gold(result.gold).corpus, counted_spans(result), result.gold.profile)

    def size(analysis: RunAnalysis) -> int:
        return SPAN_BYTES * sum(map(len, [*analysis.gold.values(), *analysis.run.values()]))

    return get_or_compute(("analysis", result.run_id, result.gold_id), analyse, size)


def ignores_labels(track: Track, version: GoldVersion) -> bool:
    profile = version.profile
    return track.rank_by in profile.all_measures and profile.measure(track.rank_by).grain == "binary"
