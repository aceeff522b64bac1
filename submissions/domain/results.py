"""Results: reading a run's stored file, and counting it against a version of the gold."""

from django.conf import settings

from competitions.domain.gold import load_gold
from competitions.models import GoldVersion
from core.files import open_stored
from scoring.annotations import annotate
from scoring.findings import Refused
from scoring.readers import Reading, read_run
from scoring.spans import Annotations

from ..models import Result, Run, pack_counts
from .findings import stored_findings


def read_upload(run: Run, version: GoldVersion) -> Reading:
    """Check the upload against all released texts alike. The gold's spans play no part, so none can leak."""
    texts = load_gold(version).released_texts
    sha256, name = run.scored_file
    with open_stored(sha256) as stream:
        return read_run(
            stream,
            version.profile,
            texts,
            folder=run.folder or None,
            name=name,
            limits=settings.LIMITS,
        )


def count_result(run: Run, version: GoldVersion, spans: Annotations) -> Result:
    """An unsaved Result."""
    scorer = load_gold(version).scorer
    score = scorer.score(spans, version.profile.all_measures)
    figures = score.as_json()
    return Result(
        run=run,
        gold=version,
        signature=scorer.signature,
        measures=figures.pop("measures"),
        leak=figures.pop("leak"),
        breakdown=figures,
        counts=pack_counts(score.counts),
    )


def recount_result(run: Run, version: GoldVersion) -> Result:
    """For a run that already stands. A correction may leave it nothing to count, but cannot refuse it."""
    try:
        return count_result(run, version, read_upload(run, version).spans)
    except Refused as refused:
        result = count_result(run, version, annotate({}, version.profile, []))
        result.errors = stored_findings(refused.errors)
        return result


def keep(result: Result) -> None:
    """Save a result, unless another worker has just saved the same."""
    Result.objects.bulk_create([result], ignore_conflicts=True)
