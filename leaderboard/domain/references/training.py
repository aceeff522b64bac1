"""Training data for baselines, kept apart from the gold that they are scored on."""

import unicodedata
from collections.abc import Iterable
from typing import NamedTuple

from django.conf import settings
from django.core.cache import cache
from django.utils.translation import gettext as _

from competitions.models import Phase
from core.files import open_stored
from scoring.annotations import select
from scoring.findings import Refused
from scoring.profile import Profile
from scoring.readers import read_gold
from scoring.spans import Corpus


class Source(NamedTuple):
    title: str
    sha256: str
    documents: int
    # What teams train on too, as against another phase's gold.
    is_download: bool


def training_sources(phase: Phase) -> list[Source]:
    """The downloads that hold texts with annotations, then the gold of other phases. Each file comes once."""
    task, own = phase.task, phase.gold and phase.gold.gold_id
    sources = [
        Source(download.title, download.file_id, documents, True)
        for download in task.downloads.all()
        if (documents := _annotated_documents(download.file_id, task.profile))
    ]
    for other in task.phases.select_related("gold"):
        if other.gold:
            title = _("The gold of %(phase)s") % {"phase": other.title}
            sources.append(Source(title, other.gold.gold_id, other.gold.audit["documents"], False))
    distinct: dict[str, Source] = {}
    for source in sources:
        distinct.setdefault(source.sha256, source)
    return [source for source in distinct.values() if source.sha256 != own]


def read_source(sha256: str, profile: Profile) -> Corpus:
    with open_stored(sha256) as stream:
        return read_gold(stream, profile, limits=settings.LIMITS)


def _annotated_documents(sha256: str, profile: Profile) -> int:
    def count() -> int:
        try:
            corpus = read_source(sha256, profile)
        except Refused:
            return 0
        return len(corpus.texts) if len(corpus.spans.start) else 0

    return cache.get_or_set(f"annotated:{sha256}:{profile.rules_hash}", count, timeout=None) or 0


def without_gold(corpora: Iterable[Corpus], gold: Corpus) -> list[Corpus]:
    """Leave out the gold's documents, also where they were renamed, saved otherwise or corrected."""
    gold_letters = set(map(_letters, gold.texts.values()))

    def is_gold(name: str, text: str) -> bool:
        # The name alone proves nothing: some corpora number each of their parts from 1.
        return _letters(text) in gold_letters or (name in gold.texts and _are_alike(text, gold.texts[name]))

    kept = []
    for corpus in corpora:
        texts = {name: text for name, text in corpus.texts.items() if not is_gold(name, text)}
        kept.append(Corpus(texts, select(corpus.spans, tuple(texts))))
    return kept


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFC", text).casefold()))


def _are_alike(one: str, other: str) -> bool:
    words, other_words = set(one.split()), set(other.split())
    return 2 * len(words & other_words) > len(words | other_words)
