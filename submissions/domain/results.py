"""Results: reading a run's stored file, and counting it against a version of the gold."""

import unicodedata
from collections.abc import Callable, Sequence
from typing import TypeVar

from django.conf import settings
from django.db import transaction

from competitions.domain.gold import load_gold
from competitions.models import GoldVersion, Track
from core.files import open_stored
from scoring.annotations import annotate
from scoring.findings import Refused
from scoring.profile import Profile
from scoring.readers import Reading, list_runs, read_run
from scoring.spans import Annotations

from ..models import Result, Run
from ..models.runs import PART_LENGTH
from .findings import stored_findings
from .sealed.secrecy import without_system_words
from .tallies import keep_patients, store_tallies

# An archive of more runs is refused without a list.
MOST_PARTS = 100

Read = TypeVar("Read")


def read_upload(run: Run, version: GoldVersion) -> Reading:
    """Check the upload against all released texts alike. The gold's spans play no part, so none can leak."""
    profile, measure = version.profile, run.track.rank_by
    # A published phase keeps its profile, which may lack the measure that ranks the track.
    needs_codes = measure in profile.all_measures and profile.measure(measure).needs_codes
    return _read(read_run, run, version, part=run.part or None, needs_codes=needs_codes)


def parts_of(run: Run, version: GoldVersion, refused: Refused) -> list[str]:
    """The paths of the runs in an upload that was refused for holding several."""
    if run.part or all(error.code != "duplicate-document" for error in refused.errors):
        return []
    try:
        parts = _read(list_runs, run, version)
    except Refused:
        return []
    can_be_listed = len(parts) <= MOST_PARTS and all(map(_is_storable, parts))
    return parts if can_be_listed else []


def _is_storable(part: str) -> bool:
    """Whether the path comes back unchanged from the database and from a form."""
    return len(part) <= PART_LENGTH and not any(unicodedata.category(char) in ("Cc", "Cs") for char in part)


def _read(reader: Callable[..., Read], run: Run, version: GoldVersion, **options: object) -> Read:
    sha256, name = run.scored_file
    texts, folder = load_gold(version).released_texts, run.folder or None
    with open_stored(sha256) as stream:
        return reader(
            stream, version.profile, texts, folder=folder, name=name, limits=settings.LIMITS, **options
        )


def measures_shown(track: Track, profile: Profile) -> list[str]:
    """The profile's measures, then any others that the track shows."""
    names = [*profile.measures, track.rank_by, *track.also_show, track.threshold_measure]
    return [name for name in dict.fromkeys(names) if name in profile.all_measures]


def measures_counted(track: Track, profile: Profile, more: Sequence[str] = ()) -> list[str]:
    """The measures that a new result holds. Breakdowns and error analyses rest on `entity`."""
    names = dict.fromkeys([*measures_shown(track, profile), "entity", *more])
    return [name for name in names if name in profile.all_measures]


def count_result(run: Run, version: GoldVersion, spans: Annotations, more: Sequence[str] = ()) -> Result:
    """An unsaved result, under the measures that the run's track needs and any `more`."""
    scorer = load_gold(version).scorer
    score = scorer.score(spans, measures_counted(run.track, version.profile, more))
    figures = score.as_json()
    # Pages derive this from the types.
    del figures["type_macro_f1"]
    result = Result(
        run=run,
        gold=version,
        signature=scorer.signature,
        measures=figures.pop("measures"),
        leak=figures.pop("leak"),
        breakdown=figures,
    )
    result.unsaved_tallies = score.counts
    if version.profile.patient_pattern:
        keep_patients(version)
    return without_system_words(result)


def recount_result(run: Run, version: GoldVersion, more: Sequence[str] = ()) -> Result:
    """Count a run that already stands. A correction may leave it nothing to count, but cannot refuse it."""
    try:
        reading = read_upload(run, version)
    except Refused as refused:
        result = count_result(run, version, annotate({}, version.profile, []), more)
        result.errors = stored_findings(refused.errors)
        return without_system_words(result)
    return count_result(run, version, reading.spans, more)


@transaction.atomic
def keep(result: Result) -> None:
    """Save a result with its tallies, unless another worker has just saved the same."""
    Result.objects.bulk_create([result], ignore_conflicts=True)
    stored = Result.objects.filter(run=result.run, gold=result.gold, tallies=None)
    for pk in stored.values_list("pk", flat=True):
        store_tallies(pk, result.unsaved_tallies)
