"""Files for teams that workers build from the gold: its texts, spans and sentence counts."""

import csv
import io
import zipfile
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, BinaryIO

from django.conf import settings

from core.errors import Denied
from core.files import DamagedFile, open_stored, store
from core.models import StoredFile
from scoring.findings import Refused
from scoring.readers import read_texts
from scoring.writers import write_annotations

from ..models import Correction, GoldVersion, Phase, Task, Track
from .fingerprints import file_source, note_built_file, take_fingerprints
from .gold import LoadedGold, golds_of, load_gold, with_gold
from .preparation import prepare, prepared

# Teams get these files, and not the organizers' own archives, which may hold more. Where we do not read
# the gold, they do get those, and the gate searches the texts like a download.
Writer = Callable[[LoadedGold, BinaryIO], None]

# In documents.
LARGE_GOLD = 20_000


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
    """A phase's distinct sets of texts, each with the tracks that it serves."""
    releases = [it for it in gold_releases(phase) if it.version.is_read or it.version.texts_id]
    if len(releases) < 2:
        return [replace(release, is_alone=True) for release in releases]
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


def gold_filename(version: GoldVersion) -> str:
    return "gold.zip" if version.is_read else version.gold_name or "gold"


def texts_filename(version: GoldVersion) -> str:
    if not version.is_read:
        return version.texts_name or "texts"
    return "tokens.conll" if version.audit.get("has_tokens") else "texts.zip"


def trial_texts(sha256: str) -> dict[str, str]:
    with open_stored(sha256) as stream:
        return read_texts(stream, limits=settings.LIMITS)


def texts_file(task: Task, version: GoldVersion) -> str:
    """The hash of a gold's file of texts. Like every built file, it raises `Unread` until it is there."""
    return _built(task, _texts_key(version)) if version.is_read else str(version.texts_id)


def gold_file(task: Task, version: GoldVersion) -> str:
    return _built(task, f"gold:{version.fingerprint}") if version.is_read else version.gold_id


def sentences_file(task: Task, version: GoldVersion) -> str:
    return _built(task, f"sentences:{version.fingerprint}")


def trial_file(task: Task, sha256: str) -> str:
    return _built(task, f"trial:{sha256}")


def _texts_key(version: GoldVersion) -> str:
    return f"texts:{version.audit['texts_digest']}"


def _built(task: Task, key: str) -> str:
    return str(prepared(task.pk, key).file_id)


def build_releases(task: Task, *, with_golds: bool = False) -> None:
    """Build the files that the task lacks, for its gold in force and a staged correction's. Slow.

    The annotations of a large gold are left until they are released, or `with_golds` asks for them.
    One gold that cannot be read does not keep the others from being built.
    """
    steps: list[Callable[[], None]] = []
    for phase in with_gold(task.phases.filter(follows=None)):
        staged = phase.gold_changes.filter(correction__state=Correction.State.STAGED)
        for version in (*golds_of(phase), *(change.new for change in staged)):
            if not version.is_read:
                continue
            write = write_tokens if version.audit.get("has_tokens") else write_texts
            steps.append(partial(_build, task, _texts_key(version), version, write))
            if version.sentences_id:
                steps.append(
                    partial(_build, task, f"sentences:{version.fingerprint}", version, write_sentences)
                )
            if with_golds or phase.gold_released_at or version.audit["documents"] <= LARGE_GOLD:
                steps.append(partial(_build, task, f"gold:{version.fingerprint}", version, write_gold))
        if phase.is_sealed and phase.trial_id:
            steps.append(partial(_build_trial, task, phase.trial_id))
    failures = []
    for step in steps:
        try:
            step()
        except (DamagedFile, Refused) as failure:
            failures.append(str(failure))
    if failures:
        raise Denied("unreadable-file", failures[0])


def _build(task: Task, key: str, version: GoldVersion, write: Writer) -> None:
    def make() -> dict[str, Any]:
        file = _stored(partial(write, load_gold(version)))
        note_built_file(
            file.pk, version, with_texts=write != write_sentences, with_annotations=write == write_gold
        )
        return {"file": file}

    prepare(task.pk, key, make)


def _build_trial(task: Task, sha256: str) -> None:
    def make() -> dict[str, Any]:
        file = _stored(partial(_zip_texts, trial_texts(sha256)))
        take_fingerprints(file_source(file.pk, "trial.zip"))
        return {"file": file}

    prepare(task.pk, f"trial:{sha256}", make)


def _stored(write: Callable[[BinaryIO], None]) -> StoredFile:
    content = io.BytesIO()
    write(content)
    return store(content)


def write_texts(gold: LoadedGold, out: BinaryIO) -> None:
    _zip_texts(gold.released_texts, out)


def _zip_texts(texts: Mapping[str, str], out: BinaryIO) -> None:
    """Zip gold and background texts alike: by name, in UTF-8, with one date, mode and compression."""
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
    """Write the sentence counts of this gold alone: the organizers' table may name another phase's."""
    counts, table = gold.sentences or {}, io.StringIO()
    rows = [(name, counts[name]) for name in gold.corpus.texts if name in counts]
    csv.writer(table, delimiter="\t", lineterminator="\n").writerows([("document", "sentences"), *rows])
    out.write(table.getvalue().encode())
