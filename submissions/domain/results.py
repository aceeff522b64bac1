"""Results: reading a run's stored file, and counting it against a version of the gold."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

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
from .sealed.secrecy import without_system_words

# An archive of more runs is refused without a list.
MOST_PARTS = 100


def read_upload(run: Run, version: GoldVersion) -> Reading:
    """Check the upload against all released texts alike. The gold's spans play no part, so none can leak."""
    with _opened(run, version) as (given, options):
        return read_run(*given, **options)


@contextmanager
def _opened(run: Run, version: GoldVersion) -> Iterator[tuple[tuple[Any, Any, Any], dict[str, Any]]]:
    """The arguments with which the readers take the run's file."""
    sha256, name = run.scored_file
    texts = load_gold(version).released_texts
    with open_stored(sha256) as stream:
        options = {"folder": run.folder or None, "name": name, "limits": settings.LIMITS}
        yield (stream, version.profile, texts), options


def count_result(run: Run, version: GoldVersion, spans: Annotations) -> Result:
    """An unsaved Result."""
    scorer = load_gold(version).scorer
    score = scorer.score(spans, version.profile.all_measures)
    figures = score.as_json()
    # It is derived from the types when it is shown, so results of every age have it.
    del figures["type_macro_f1"]
    result = Result(
        run=run,
        gold=version,
        signature=scorer.signature,
        measures=figures.pop("measures"),
        leak=figures.pop("leak"),
        breakdown=figures,
        counts=pack_counts(score.counts),
    )
    return without_system_words(result)


def recount_result(run: Run, version: GoldVersion) -> Result:
    """For a run that already stands. A correction may leave it nothing to count, but cannot refuse it."""
    return reread_result(run, version)[0]


def reread_result(run: Run, version: GoldVersion) -> tuple[Result, tuple[str, ...]]:
    """With the reasons, if any, why an earlier release read this file differently."""
    try:
        reading = read_upload(run, version)
    except Refused as refused:
        result = count_result(run, version, annotate({}, version.profile, []))
        result.errors = stored_findings(refused.errors)
        return without_system_words(result), ()
    return count_result(run, version, reading.spans), ()


def keep(result: Result) -> None:
    """Save a result, unless another worker has just saved the same."""
    Result.objects.bulk_create([result], ignore_conflicts=True)
