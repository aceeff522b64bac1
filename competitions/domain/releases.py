"""Files for teams that are built from the gold: its texts, spans and sentence counts."""

import csv
import io
import threading
import zipfile
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import BinaryIO

from django.conf import settings
from django.core.cache import cache

from core.files import open_stored, store
from core.models import StoredFile
from scoring.readers import read_texts
from scoring.writers import write_annotations

from ..models import GoldVersion, Phase, Track
from .gold import LoadedGold, golds_of, load_gold

# Teams get these files, and never the organizers' own archives, which may hold more.
Writer = Callable[[LoadedGold, BinaryIO], None]

# All teams come for the texts in the same minute. One request builds them, and the others wait for it.
_building = threading.Lock()


@dataclass(frozen=True)
class Release:
    """One file for teams, and the tracks that it serves."""

    version: GoldVersion
    tracks: list[Track]
    # Whether it is the only one of its kind in the phase, and so needs no track's name.
    is_alone: bool

    @property
    def query(self) -> str:
        return "" if self.is_alone else f"?track={self.tracks[0].slug}"

    @property
    def suffix(self) -> str:
        return "" if self.is_alone else f" ({', '.join(track.title for track in self.tracks)})"


def gold_releases(phase: Phase) -> list[Release]:
    golds = golds_of(phase)
    return [Release(version, tracks, len(golds) == 1) for version, tracks in golds.items()]


def text_releases(phase: Phase) -> list[Release]:
    """Each distinct set of texts once."""
    releases = gold_releases(phase)
    if len(releases) < 2:
        return releases
    by_texts: dict[str, list[Release]] = {}
    for release in releases:
        by_texts.setdefault(release.version.audit["texts_digest"], []).append(release)
    return [
        Release(same[0].version, [track for release in same for track in release.tracks], len(by_texts) == 1)
        for same in by_texts.values()
    ]


def store_texts_digest(version: GoldVersion) -> None:
    version.audit["texts_digest"] = load_gold(version).texts_digest
    version.save(update_fields=["audit"])


def texts_filename(version: GoldVersion) -> str:
    return "tokens.conll" if version.audit.get("has_tokens") else "texts.zip"


def texts_file(version: GoldVersion) -> str:
    return built_file(version, write_tokens if version.audit.get("has_tokens") else write_texts)


def trial_texts(sha256: str) -> dict[str, str]:
    with open_stored(sha256) as stream:
        return read_texts(stream, limits=settings.LIMITS)


def trial_file(sha256: str) -> str:
    return _built(f"trial:{sha256}", lambda out: _zip_texts(trial_texts(sha256), out))


def write_texts(gold: LoadedGold, out: BinaryIO) -> None:
    _zip_texts(gold.released_texts, out)


def _zip_texts(texts: Mapping[str, str], out: BinaryIO) -> None:
    """Gold and background alike: by name, in UTF-8, with one date, one mode and one compression."""
    with zipfile.ZipFile(out, "w") as archive:
        for name, text in texts.items():
            entry = zipfile.ZipInfo(f"{name}.txt")
            entry.create_system, entry.external_attr = 3, 0o100644 << 16
            archive.writestr(entry, text.encode(), zipfile.ZIP_DEFLATED)


def write_tokens(gold: LoadedGold, out: BinaryIO) -> None:
    out.write((gold.tokens or "").encode())


def write_gold(gold: LoadedGold, out: BinaryIO) -> None:
    write_annotations(gold.corpus.spans, gold.scorer.profile, out, texts=gold.corpus.texts, with_texts=True)


def write_sentences(gold: LoadedGold, out: BinaryIO) -> None:
    """For this phase's documents alone: the organizers' table may also name another phase's."""
    counts, table = gold.sentences or {}, io.StringIO()
    rows = [(name, counts[name]) for name in gold.corpus.texts if name in counts]
    csv.writer(table, delimiter="\t", lineterminator="\n").writerows([("document", "sentences"), *rows])
    out.write(table.getvalue().encode())


def built_file(version: GoldVersion, write: Writer) -> str:
    """The hash of the stored file, built on first use. Building it again gives the same bytes."""
    key = f"release:{write.__name__}:{version.pk}:{version.created_at.timestamp()}:{version.fingerprint}"
    return _built(key, lambda out: write(load_gold(version), out))


def _built(key: str, write: Callable[[BinaryIO], None]) -> str:
    def kept() -> str | None:
        # Deleting another task may have taken a file with the same bytes.
        return StoredFile.objects.filter(pk=cache.get(key, "")).values_list("pk", flat=True).first()

    if sha256 := kept():
        return sha256
    with _building:
        if sha256 := kept():
            return sha256
        content = io.BytesIO()
        write(content)
        sha256 = store(content).pk
        cache.set(key, sha256, timeout=None)
    return sha256
