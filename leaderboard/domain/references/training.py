"""Training data for baselines, kept apart from the gold that they are scored on."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from django.utils.translation import gettext as _

from competitions.domain.gold import gold_for, golds_of, load_gold, with_gold
from competitions.domain.training_data import read_training_data, training_documents
from competitions.models import GoldVersion, Phase, Task, Track
from scoring.annotations import select
from scoring.spans import Corpus


class Source(NamedTuple):
    title: str
    sha256: str
    documents: int
    # Another phase's gold, as against a download, which teams train on too.
    gold: GoldVersion | None = None

    @property
    def is_download(self) -> bool:
        return self.gold is None


def training_sources(phase: Phase, tracks: Sequence[Track], *, may_read: bool = False) -> list[Source]:
    """The downloads that hold spans with the tracks' labels, then the tracks' gold in other phases.

    Unless it `may_read`, it raises `Unread` until a worker has read the downloads.
    """
    versions = dict.fromkeys(filter(None, (gold_for(track, phase) for track in tracks)))
    sources = [
        Source(download.title, download.file_id, documents)
        for download in phase.task.downloads.all()
        for version in versions
        if (documents := training_documents(download, version, may_read=may_read))
    ]
    for other in with_gold(phase.task.phases.all()):
        for track in tracks:
            if (gold := gold_for(track, other)) and gold.is_read:
                name = f"{other.title} ({track.title})" if gold.track_id else other.title
                title = _("The gold of %(phase)s") % {"phase": name}
                sources.append(Source(title, gold.gold_id, gold.audit["documents"], gold))
    distinct: dict[str, Source] = {}
    for source in sources:
        distinct.setdefault(source.sha256, source)
    own = {version.gold_id for version in versions}
    return [source for source in distinct.values() if source.sha256 not in own]


def replaced_golds(task: Task) -> dict[str, set[int]]:
    """The files that were gold and serve no longer, by hash, each with the phases that it was the gold of."""
    in_use = {version.gold_id for phase in with_gold(task.phases.all()) for version in golds_of(phase)}
    in_use.update(task.downloads.values_list("file_id", flat=True))
    replaced = defaultdict(set)
    for sha256, phase in GoldVersion.objects.filter(phase__task=task).values_list("gold_id", "phase_id"):
        if sha256 not in in_use:
            replaced[sha256].add(phase)
    return dict(replaced)


def read_sources(
    hashes: Iterable[str], phase: Phase, tracks: Sequence[Track], version: GoldVersion
) -> list[Corpus]:
    golds = {source.sha256: source.gold for source in training_sources(phase, tracks, may_read=True)}
    return [
        load_gold(gold).corpus if (gold := golds.get(it)) else read_training_data(it, version)
        for it in hashes
    ]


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
