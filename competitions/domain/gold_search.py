"""Searching a file, or another gold, for the documents of a gold version.

Answers are cached for good under the hashes of what was read, so only a new file is slow.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import BinaryIO, NamedTuple

from django.conf import settings
from django.core.cache import cache

from core.files import open_stored
from scoring.findings import Refused
from scoring.readers import list_runs, read_gold, read_run, read_texts
from scoring.spans import Annotations, Corpus

from ..models import GoldVersion
from .gold import load_gold


class Found(NamedTuple):
    """How many of the gold's documents were found: with annotations, and at all."""

    annotated: int
    texts: int
    # False where the file could not be read, so that nothing is known.
    is_checked: bool = True


def search_gold(other: GoldVersion, version: GoldVersion) -> Found:
    def search() -> Found:
        ours, theirs = load_gold(version), load_gold(other)
        annotated = _among(ours.corpus.texts, _annotated_texts(theirs.corpus))
        return Found(len(annotated), len(_among(ours.released_texts, theirs.released_texts.values())))

    return _cached(f"gold:{other.fingerprint}:{version.fingerprint}", search)


def search_file(sha256: str, version: GoldVersion) -> Found:
    def search() -> Found:
        with open_stored(sha256) as file:
            return _search(file, version)

    return _cached(f"file:{sha256}:{version.fingerprint}", search)


def _cached(key: str, search: Callable[[], Found]) -> Found:
    counts = cache.get_or_set(f"search:{key}", lambda: tuple(search()), timeout=None)
    assert counts is not None
    return Found(*counts)


def _search(file: BinaryIO, version: GoldVersion) -> Found:
    gold, profile, limits = load_gold(version), version.profile, settings.LIMITS
    annotated: set[str] = set()
    is_checked = False
    try:
        for spans in _runs_in(file, version):
            # A training document may share a test document's name, but hardly its spans too.
            annotated |= {place[0] for place in _places(spans) & _places(gold.corpus.spans)}
        is_checked = True
    except Refused as refused:
        is_checked = all(error.code == "no-documents" for error in refused.errors)
    texts: Iterable[str] = ()
    with suppress(Refused):
        texts = read_texts(file, limits=limits).values()
    # The same text may also come under another name.
    for folder in {None, version.gold_folder or None}:
        with suppress(Refused):
            corpus = read_gold(file, profile, gold_folder=folder, limits=limits)
            annotated |= _among(gold.corpus.texts, _annotated_texts(corpus))
            texts, is_checked = [*texts, *corpus.texts.values()], True
    return Found(len(annotated), len(_among(gold.released_texts, texts)), is_checked)


def _runs_in(file: BinaryIO, version: GoldVersion) -> Iterator[Annotations]:
    """The file read as annotations of the gold's texts. It may hold a set for each track."""
    texts, profile, limits = load_gold(version).released_texts, version.profile, settings.LIMITS
    try:
        yield read_run(file, profile, texts, limits=limits).spans
    except Refused:
        parts = list_runs(file, profile, texts, limits=limits)
        if not parts:
            raise
        for part in parts:
            yield read_run(file, profile, texts, part=part, limits=limits).spans


def _among(texts: dict[str, str], others: Iterable[str]) -> set[str]:
    """The names of the texts that are among the others, however their white space was saved."""
    known = {" ".join(text.split()) for text in others}
    return {name for name, text in texts.items() if text.strip() and " ".join(text.split()) in known}


def _annotated_texts(corpus: Corpus) -> list[str]:
    return [corpus.texts[name] for name in {place[0] for place in _places(corpus.spans)}]


def _places(spans: Annotations) -> set[tuple[str, int, int]]:
    names = (spans.documents[number] for number in spans.document.tolist())
    return set(zip(names, spans.start.tolist(), spans.end.tolist(), strict=True))
