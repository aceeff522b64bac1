"""Looking inside a download for annotations of a phase's gold documents."""

from contextlib import suppress
from dataclasses import dataclass

from django.conf import settings
from django.core.cache import cache
from django.utils.translation import ngettext

from core.files import open_stored
from scoring.findings import Refused
from scoring.readers import read_gold, read_run
from scoring.spans import Annotations

from ..models import GoldVersion, Phase, Task
from .gold import load_gold

CACHE_SECONDS = 24 * 3600


@dataclass(frozen=True)
class Exposure:
    # How many of the gold's documents have annotations in the file.
    documents: int
    # False where the file could not be read, so that nothing is known.
    is_checked: bool


def exposures(task: Task, sha256: str) -> dict[Phase, Exposure]:
    """For each phase whose gold is still secret."""
    secret = task.phases.filter(follows=None, gold_released_at=None).select_related("gold")
    return {phase: _cached_exposure(sha256, phase.gold) for phase in secret if phase.gold}


def exposure_warning(download_title: str, phase: Phase, documents: int) -> str:
    message = ngettext(
        "%(download)s holds annotations of %(count)d gold document of %(phase)s.",
        "%(download)s holds annotations of %(count)d gold documents of %(phase)s.",
        documents,
    )
    return message % {"download": download_title, "count": documents, "phase": phase.title}


def _cached_exposure(sha256: str, version: GoldVersion) -> Exposure:
    key = f"exposure:{sha256}:{version.fingerprint}"
    exposure: Exposure | None = cache.get(key)
    if exposure is None:
        exposure = _exposure(sha256, version)
        cache.set(key, exposure, CACHE_SECONDS)
    return exposure


def _exposure(sha256: str, version: GoldVersion) -> Exposure:
    gold = load_gold(version).corpus
    exposed: set[str] = set()
    is_checked = True
    with open_stored(sha256) as file:
        try:
            run = read_run(file, version.profile, gold.texts, limits=settings.LIMITS)
            # A training document may share a test document's name, but hardly its spans too.
            exposed |= {place[0] for place in _places(run.spans) & _places(gold.spans)}
        except Refused as refused:
            is_checked = all(error.code == "no-documents" for error in refused.errors)
        # The same text may also come under another name.
        with suppress(Refused):
            corpus = read_gold(file, version.profile, limits=settings.LIMITS)
            annotated = {corpus.texts[place[0]] for place in _places(corpus.spans)}
            exposed |= {name for name, text in gold.texts.items() if text in annotated}
    return Exposure(len(exposed), is_checked)


def _places(spans: Annotations) -> set[tuple[str, int, int]]:
    names = (spans.documents[number] for number in spans.document.tolist())
    return set(zip(names, spans.start.tolist(), spans.end.tolist(), strict=True))
