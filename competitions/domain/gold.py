"""A board's gold: finding the version in force, reading its files and auditing it."""

import hashlib
import json
import sys
import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, BinaryIO, TypeVar, cast

from cachetools import LRUCache, cached
from django.conf import settings
from django.db.models import F, Model, OuterRef, QuerySet, Subquery
from django.db.models.functions import Coalesce

from core.files import open_stored
from core.text import one_line
from scoring.annotations import spans_by_document
from scoring.background import Background
from scoring.findings import Finding, Refused, phrase
from scoring.profile import Profile
from scoring.readers import read_gold, read_sentences, read_texts
from scoring.scorer import Scorer
from scoring.spans import Annotations, Corpus

from ..models import GoldChange, GoldVersion, Phase, Track, TrackGold
from ..models.tasks import profile_from

Row = TypeVar("Row", bound=Model)

FILE_KEYS = ("gold", "texts", "background", "sentences")
NAME_KEYS = {"gold": "gold_name", "texts": "texts_name"}
# What one process may hold of loaded golds.
CACHE_BYTES = 512 << 20
# No gold counts for more, so that a large one and a small one never evict each other.
LARGEST_SHARE = 2 * CACHE_BYTES // 5
# Measured with tracemalloc after scoring under every measure, and rounded up.
TEXT_FACTOR, SPAN_BYTES = 4, 1000


@dataclass(frozen=True)
class GoldFiles:
    """The hashes of stored files, and which part of them is gold."""

    gold: str
    background: str | None = None
    sentences: str | None = None
    texts: str | None = None
    gold_folder: str = ""
    scored: str = GoldVersion.Scored.ALL.value
    # The names that the gold and the texts came under. Readers go by content.
    gold_name: str = field(default="", compare=False)
    texts_name: str = field(default="", compare=False)


@dataclass(frozen=True)
class LoadedGold:
    scorer: Scorer
    # What teams were given: gold and background texts alike, sorted by name.
    released_texts: dict[str, str]
    sentences: dict[str, int] | None

    @property
    def corpus(self) -> Corpus:
        return self.scorer.corpus

    @cached_property
    def background(self) -> Background:
        return Background(self.scorer, self.released_texts)

    @property
    def tokens(self) -> str | None:
        """CoNLL gold's tokens as one file, unless that would tell them from background texts."""
        return self.corpus.tokens if len(self.released_texts) == len(self.corpus.released_texts) else None

    @property
    def texts_digest(self) -> str:
        """A hash that is equal for golds whose teams download the same texts."""
        return json_sha256([self.released_texts, self.tokens])

    @property
    def digests(self) -> dict[str, str]:
        """Hashes of the released texts, and of the names of those that are scored."""
        return {"released": json_sha256(self.released_texts), "scored": json_sha256(list(self.corpus.texts))}


def json_sha256(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()


class UnreadableFile(Refused):
    """One of the gold's files is refused. `key` says which, since stored files have no names."""

    key: str

    def named(self, name: str | None) -> Refused:
        return Refused(replace(error, file=error.file or name) for error in self.errors)


class FaultyGold(Refused):
    """The gold can be read, but has faults that its organizer has not accepted. `key` accepts them."""

    key: str
    title: str


def gold_for(track: Track, phase: Phase) -> GoldVersion | None:
    """The gold in force for a board. It costs no query on a phase from `with_gold`."""
    own = next((row for row in phase.track_golds.all() if row.track_id == track.pk), None)
    return own.gold if own else phase.gold


def board_profile(track: Track, phase: Phase) -> Profile:
    """The profile of a board's gold in force, which a published phase keeps, or else the track's."""
    return (gold_for(track, phase) or track).profile


def golds_of(phase: Phase) -> dict[GoldVersion, list[Track]]:
    """Each version that is in force in a phase, with the tracks that are scored against it."""
    own = {row.track_id: row.gold for row in phase.track_golds.all()}
    golds: dict[GoldVersion, list[Track]] = {}
    for track in phase.task.tracks.all():
        if version := own.get(track.pk) or phase.gold:
            golds.setdefault(version, []).append(track)
    return golds


def with_gold(rows: QuerySet[Row], path: str = "") -> QuerySet[Row]:
    """Phases, or rows with a `path` to one such as "phase__", fetched with all that `gold_for` reads."""
    return rows.select_related(f"{path}gold").prefetch_related(f"{path}track_golds__gold")


def gold_in_force(path: str = "") -> Coalesce:
    """A board's gold as an expression, for rows with a track and a phase, or a `path` such as "run__"."""
    own = TrackGold.objects.filter(track=OuterRef(f"{path}track"), phase=OuterRef(f"{path}phase"))
    return Coalesce(Subquery(own.values("gold")), F(f"{path}phase__gold"))


def changes_of(track: Track, phase: Phase) -> QuerySet[GoldChange]:
    """The changes that bear on one board: to its track's own gold, and to shared gold that it used."""
    changes = phase.gold_changes.all()
    shared = changes.filter(track=None).exclude(
        correction__in=changes.filter(track=track).values("correction")
    )
    if any(row.track_id == track.pk for row in phase.track_golds.all()):
        shared = shared.filter(new__in=GoldVersion.objects.filter(results__run__track=track))
    return shared | changes.filter(track=track)


def share_gold(phase: Phase, follower: Phase) -> None:
    """Give a new post-evaluation phase the gold of each track of the phase that it follows."""
    follower.gold = phase.gold
    follower.save(update_fields=["gold"])
    for row in phase.track_golds.all():
        follower.track_golds.create(track=row.track, gold=row.gold)


def files_of(version: GoldVersion) -> GoldFiles:
    hashes = {key: getattr(version, f"{key}_id") for key in FILE_KEYS}
    names = {key: getattr(version, key) for key in NAME_KEYS.values()}
    return GoldFiles(**hashes, **names, gold_folder=version.gold_folder, scored=version.scored)


def version_of(files: GoldFiles, profile_source: str, **fields: Any) -> GoldVersion:
    """An unsaved version of these files."""
    return GoldVersion(
        **{f"{key}_id": getattr(files, key) for key in FILE_KEYS},
        **{key: one_line(getattr(files, key), 200) for key in NAME_KEYS.values()},
        gold_folder=files.gold_folder,
        scored=files.scored,
        profile_source=profile_source,
        **fields,
    )


def load_gold(version: GoldVersion) -> LoadedGold:
    return _load(files_of(version), version.profile_source)


def read_corpus(files: GoldFiles, profile: Profile) -> Corpus:
    with ExitStack() as stack:
        texts = stack.enter_context(open_stored(files.texts)) if files.texts else None
        with _opened("gold", files.gold) as stream:
            folder, scored = files.gold_folder or None, cast(Any, files.scored)
            return read_gold(
                stream, profile, texts=texts, gold_folder=folder, scored=scored, limits=settings.LIMITS
            )


@contextmanager
def _opened(key: str, sha256: str) -> Iterator[BinaryIO]:
    with open_stored(sha256) as stream:
        try:
            yield stream
        except Refused as refused:
            unreadable = UnreadableFile(refused.errors)
            unreadable.key = key
            raise unreadable from None


def _read_texts(key: str, sha256: str) -> dict[str, str]:
    with _opened(key, sha256) as stream:
        return read_texts(stream, limits=settings.LIMITS)


def _size(loaded: LoadedGold) -> int:
    """The estimated bytes of a loaded gold, with what the scorer prepares."""
    texts = sum(map(sys.getsizeof, loaded.released_texts.values()))
    # Each background text borrows a gold text's spans.
    spans = len(loaded.corpus.spans.start) * len(loaded.released_texts) // len(loaded.corpus.texts)
    return min(LARGEST_SHARE, TEXT_FACTOR * texts + SPAN_BYTES * spans)


@cached(LRUCache(CACHE_BYTES, getsizeof=_size), lock=threading.Lock())
def _load(files: GoldFiles, profile_source: str) -> LoadedGold:
    profile = profile_from(profile_source)
    try:
        corpus = read_corpus(files, profile)
    except UnreadableFile:
        # The gold and its texts are read together, so see whether the texts alone are at fault.
        if files.texts:
            _read_texts("texts", files.texts)
        raise
    background = _read_texts("background", files.background) if files.background else {}
    sentences = None
    if files.sentences:
        with _opened("sentences", files.sentences) as stream:
            sentences = read_sentences(stream, limits=settings.LIMITS)
    clashes = [name for name, text in corpus.released_texts.items() if background.get(name, text) != text]
    if clashes:
        message = phrase(
            "The gold and the background have different texts under one name, such as {name}. "
            "Rename or remove those background texts.",
            name=clashes[0],
        )
        raise Refused([Finding("duplicate-document", message, count=len(clashes))])
    released = dict(sorted((background | corpus.released_texts).items()))
    return LoadedGold(Scorer(corpus, profile, sentences), released, sentences)


def prepare_gold(files: GoldFiles, profile_source: str, *, accept_faults: bool = False) -> GoldVersion:
    """Read and audit gold, and give an unsaved version of it. Slow: call it outside a transaction."""
    loaded = _load(files, profile_source)
    faults = loaded.corpus.warnings
    if faults and not accept_faults:
        raise FaultyGold(faults)
    return version_of(
        files,
        profile_source,
        signature=loaded.scorer.signature,
        fingerprint=_fingerprint(loaded),
        audit=_audit(loaded),
        accepted_faults=[fault.as_json() for fault in faults],
    )


def _fingerprint(loaded: LoadedGold) -> str:
    profile = loaded.scorer.profile
    sentences = loaded.sentences and [loaded.sentences.get(name) for name in loaded.corpus.texts]
    parts = [
        loaded.scorer.signature,
        profile.measures,
        profile.reports_leak,
        sentences,
        loaded.released_texts,
    ]
    return json_sha256(parts)


def relation_counts(annotations: Annotations) -> dict[str, int]:
    """The number of relations of each type, between spans and between codes."""
    of_spans, of_codes = annotations.relations, annotations.code_relations
    types = [*(of_spans.type if of_spans else ()), *(of_codes.type if of_codes else ())]
    return dict(Counter(annotations.relation_types[type] for type in types))


def _audit(loaded: LoadedGold) -> dict[str, Any]:
    profile, documents = loaded.scorer.profile, loaded.corpus.texts
    labels: Counter[str] = Counter()
    overlaps = 0
    spans = loaded.corpus.spans
    for of_document in spans_by_document(spans, profile).values():
        reach = 0
        for span in of_document:
            labels[span.label] += 1
            overlaps += span.start < reach
            reach = max(reach, span.end)
    return {
        "documents": len(documents),
        "background_documents": len(loaded.released_texts) - len(documents),
        "patients": len(set(map(profile.patient_of, documents))) if profile.patient_pattern else None,
        "spans": labels.total(),
        "labels": dict(labels),
        "overlaps": overlaps,
        "relations": relation_counts(spans),
        "codes": len(spans.document_codes.code) if spans.document_codes else 0,
        "digests": loaded.digests,
        "notices": [notice.as_json() for notice in loaded.corpus.notices],
        "texts_digest": loaded.texts_digest,
        "has_tokens": loaded.tokens is not None,
    }
