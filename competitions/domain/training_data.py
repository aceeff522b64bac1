"""Downloads as training data: reading them under a gold's profile, and counting their documents."""

from contextlib import suppress

from django.conf import settings

from core.files import DamagedFile, open_stored
from scoring.findings import Refused
from scoring.readers import read_gold
from scoring.spans import Corpus

from ..models import Download, GoldVersion, Task
from ..models.gold import READER_VERSION
from .gold import golds_of, json_sha256, with_gold
from .preparation import CHECK, prepare, prepared


def read_training_data(sha256: str, version: GoldVersion) -> Corpus:
    """Read training data. It is often laid out like the gold, with a folder for each track. Slow."""

    def read(folder: str | None) -> Corpus:
        with open_stored(sha256) as stream:
            return read_gold(stream, version.profile, gold_folder=folder, limits=settings.LIMITS)

    if version.gold_folder:
        with suppress(Refused):
            return read(version.gold_folder)
    return read(None)


def training_documents(download: Download, version: GoldVersion, *, may_read: bool = False) -> int:
    """How many documents a download has, or 0 if it holds no span with a label of the version's profile.

    Unless it `may_read`, it raises `Unread` until a worker has counted them.
    """
    inputs = [READER_VERSION, download.file_id, version.profile_source, version.gold_folder]
    key = f"{CHECK}training:{json_sha256(inputs)}"
    if may_read:
        prepare(download.task_id, key, lambda: {"facts": {"documents": _count(download.file_id, version)}})
    return int((prepared(download.task_id, key).facts or {})["documents"])


def _count(sha256: str, version: GoldVersion) -> int:
    try:
        corpus = read_training_data(sha256, version)
    except (DamagedFile, MemoryError, Refused):
        return 0
    return len(corpus.texts) if (corpus.spans.label < len(version.profile.labels)).any() else 0


def count_training_documents(task: Task) -> None:
    """Count each download's documents for each gold that can have a baseline. Slow: for workers."""
    downloads = task.downloads.all()
    for phase in with_gold(task.phases.all()):
        for version, tracks in golds_of(phase).items():
            for download in downloads if any(not track.scorer_id for track in tracks) else ():
                training_documents(download, version, may_read=True)
