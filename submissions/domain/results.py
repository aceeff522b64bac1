"""Results: reading a run's stored file, and counting it against a version of the gold."""

import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TypeVar

from django.conf import settings
from django.db import transaction

from competitions.domain.gold import load_gold
from competitions.models import GoldVersion, Track
from core.files import open_stored
from scoring.annotations import annotate
from scoring.figures import figure_named
from scoring.findings import Finding, Refused, phrase
from scoring.profile import Profile
from scoring.readers import Reading, list_runs, read_run
from scoring.spans import Annotations

from ..models import Result, Run
from ..models.runs import PATH_LENGTH
from .findings import stored_findings
from .sealed.secrecy import without_system_words
from .tallies import keep_documents, store_tallies

# An archive of more runs is refused without a list.
MOST_PACKED_RUNS = 100

Read = TypeVar("Read")


def read_upload(run: Run, version: GoldVersion) -> Reading:
    """Check the upload against all released texts alike. The gold's spans play no part, so none can leak."""
    profile, measure = version.profile, "" if version.scorer_id else run.track.rank_by
    # A published phase keeps its profile, which may lack the measure that ranks the track.
    ranking = [measure] if profile.has_measure(measure) else []
    needs_codes = any(profile.measure(name).needs_codes for name in ranking)
    reading = _read(read_run, run, version, packed_run=run.part or None, needs_codes=needs_codes)
    if not reading.suspect and "relations" in load_gold(version).scorer.lacking(reading.spans, ranking):
        message = phrase("The run has no relation at all, and this track ranks by relations.")
        return replace(reading, suspect=Finding("suspect", message))
    return reading


def counted_spans(result: Result) -> Annotations:
    """The annotations that our measures counted for a result, over all released texts. Raises `Refused`."""
    try:
        if not result.errors:
            return read_upload(result.run, result.gold).spans
    except Refused:
        # A scorer takes runs that we cannot read.
        if not result.gold.scorer_id:
            raise
    return annotate({}, result.gold.profile, [])


def packed_runs_of(run: Run, version: GoldVersion, refused: Refused) -> list[str]:
    """The paths of the runs in an upload that was refused for holding several."""
    if run.part or all(error.code != "duplicate-document" for error in refused.errors):
        return []
    try:
        paths = _read(list_runs, run, version)
    except Refused:
        return []
    can_be_listed = len(paths) <= MOST_PACKED_RUNS and all(map(_is_storable, paths))
    return paths if can_be_listed else []


def _is_storable(path: str) -> bool:
    """Whether the path comes back unchanged from the database and from a form."""
    return len(path) <= PATH_LENGTH and not any(unicodedata.category(char) in ("Cc", "Cs") for char in path)


def _read(reader: Callable[..., Read], run: Run, version: GoldVersion, **options: object) -> Read:
    sha256, name = run.scored_file
    texts, folder = load_gold(version).released_texts, run.folder or None
    with open_stored(sha256) as stream:
        return reader(
            stream, version.profile, texts, folder=folder, name=name, limits=settings.LIMITS, **options
        )


def measures_shown(track: Track, profile: Profile) -> list[str]:
    """The profile's measures, then any others that the track shows. With a scorer, only the track's."""
    if track.scorer_id:
        return list(filter(None, dict.fromkeys([track.rank_by, *track.also_show, track.threshold_measure])))
    names = [*profile.measures, track.rank_by, *track.also_show, track.threshold_measure]
    return [name for name in dict.fromkeys(names) if profile.has_measure(name)]


def figure_under(track: Track, profile: Profile, measure: str) -> str:
    """The figure that orders a track's runs under a measure: the track's, or F1 where that does not apply."""
    applies = not profile.has_measure(measure) or figure_named(track.rank_on).applies_to(
        profile.measure(measure)
    )
    return track.rank_on if applies else "f1"


def measures_counted(track: Track, profile: Profile, more: Sequence[str] = ()) -> list[str]:
    """The measures that a new result holds. Breakdowns and error analyses rest on `entity`."""
    names = dict.fromkeys([*measures_shown(track, profile), "entity", *more])
    return [name for name in names if profile.has_measure(name)]


def count_result(
    run: Run, version: GoldVersion, spans: Annotations, more: Sequence[str] = (), figures: Sequence[str] = ()
) -> Result:
    """An unsaved result, with what the run's track needs, and any `more` measures and `figures`."""
    scorer = load_gold(version).scorer
    score = scorer.score(spans, measures_counted(run.track, version.profile, more))
    fields = score.as_json([run.track.rank_on, *figures])
    # Pages derive this from the types.
    del fields["type_macro_f1"]
    result = Result(
        run=run,
        gold=version,
        signature=version.signature if version.scorer_id else scorer.signature,
        measures=fields.pop("measures"),
        leak=fields.pop("leak"),
        breakdown=fields,
    )
    result.unsaved_tallies = score.tallies
    return without_system_words(result)


def recount_result(
    run: Run, version: GoldVersion, more: Sequence[str] = (), figures: Sequence[str] = ()
) -> Result:
    """Count a run that already stands. A correction may leave it nothing to count, but cannot refuse it."""
    try:
        return count_result(run, version, read_upload(run, version).spans, more, figures)
    except Refused as refused:
        result = count_result(run, version, annotate({}, version.profile, []), more, figures)
        result.errors = stored_findings(refused.errors)
        return without_system_words(result)


@transaction.atomic
def keep(result: Result) -> None:
    """Save a result with its tallies, unless another worker has just saved the same."""
    Result.objects.bulk_create([result], ignore_conflicts=True)
    stored = Result.objects.filter(run=result.run, gold=result.gold, tallies=None)
    for pk in stored.values_list("pk", flat=True):
        store_tallies(pk, result.unsaved_tallies, result.figures)
    keep_documents(result.gold)
