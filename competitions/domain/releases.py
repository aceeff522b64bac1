"""Files for teams that are built from the gold: its texts, spans and sentence counts."""

import csv
import io
import threading
import zipfile
from collections.abc import Callable
from typing import BinaryIO

from django.core.cache import cache

from core.files import store
from scoring.annotations import spans_by_document
from scoring.writers import write_spans

from ..models import GoldVersion
from .gold import LoadedGold, load_gold

# Teams get these files, and never the organizers' own archives, which may hold more.
Writer = Callable[[LoadedGold, BinaryIO], None]

# All teams come for the texts in the same minute. One request builds them, and the others wait for it.
_building = threading.Lock()


def write_texts(gold: LoadedGold, out: BinaryIO) -> None:
    """Gold and background alike: by name, in UTF-8, with one date, one mode and one compression."""
    with zipfile.ZipFile(out, "w") as archive:
        for name, text in gold.released_texts.items():
            entry = zipfile.ZipInfo(f"{name}.txt")
            entry.create_system, entry.external_attr = 3, 0o100644 << 16
            archive.writestr(entry, text.encode(), zipfile.ZIP_DEFLATED)


def write_gold(gold: LoadedGold, out: BinaryIO) -> None:
    profile = gold.scorer.profile
    spans = spans_by_document(gold.corpus.spans, profile)
    write_spans(spans, profile, out, texts=gold.corpus.texts, with_texts=True)


def write_sentences(gold: LoadedGold, out: BinaryIO) -> None:
    """For this phase's documents alone: the organizers' table may also name another phase's."""
    counts, table = gold.sentences or {}, io.StringIO()
    rows = [(name, counts[name]) for name in gold.corpus.texts if name in counts]
    csv.writer(table, delimiter="\t", lineterminator="\n").writerows([("document", "sentences"), *rows])
    out.write(table.getvalue().encode())


def built_file(version: GoldVersion, write: Writer) -> str:
    """The hash of the stored file, built on first use. Building it again gives the same bytes."""
    key = f"release:{write.__name__}:{version.pk}:{version.created_at.timestamp()}:{version.fingerprint}"
    sha256: str | None = cache.get(key)
    if sha256 is None:
        with _building:
            sha256 = cache.get(key)
            if sha256 is None:
                content = io.BytesIO()
                write(load_gold(version), content)
                sha256 = store(content).pk
                cache.set(key, sha256, timeout=None)
    return sha256
