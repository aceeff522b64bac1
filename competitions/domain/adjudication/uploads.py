"""Annotators' files on the site: reading them, and finding the gold that they went into."""

from contextlib import ExitStack
from typing import Any, NamedTuple

from django.conf import settings

from accounts.models import User
from core.files import open_stored
from scoring.adjudication.agreement import measure_agreement
from scoring.adjudication.disputes import Merged, merge_work
from scoring.readers.annotators import Annotated, read_annotators

from ...models import Adjudication, GoldVersion
from ..audit import record
from ..fingerprints import Search, annotators_source, gold_source, note_annotators
from .listing import locked, note_change, replace_documents
from .results import let_go


class Upload(NamedTuple):
    """Stored files, and all that a worker made of them."""

    annotations: str
    texts: str | None
    profile_source: str
    annotated: Annotated
    agreement: dict[str, Any]
    merged: dict[str, Merged]


def read_upload(adjudication: Adjudication, annotations: str, texts: str | None, name: str) -> Upload:
    """Read and compare annotators' files. Slow: for workers, outside a transaction. Raises `Refused`."""
    task = adjudication.task
    profile = (adjudication.track or task).profile
    with ExitStack() as stack:
        given = stack.enter_context(open_stored(texts)) if texts else None
        stream = stack.enter_context(open_stored(annotations))
        annotated = read_annotators(stream, profile, texts=given, name=name, limits=settings.LIMITS)
    note_annotators(annotators_source(annotations, texts), annotated)
    ranking = (track.rank_by for track in task.tracks.all() if profile.has_measure(track.rank_by))
    agreement = measure_agreement(annotated, profile, list(dict.fromkeys(["entity", *ranking])))
    return Upload(annotations, texts, profile.source, annotated, agreement, merge_work(annotated, profile))


def save_upload(
    adjudication: Adjudication, upload: Upload, warnings: list[dict[str, Any]], actor: User | None
) -> Adjudication:
    """Start an unsaved adjudication with an upload, or revise a saved one. Call it inside the gate."""
    if adjudication.pk is None:
        adjudication.save()
    row = locked(adjudication)
    let_go([row.annotations_id, row.texts_id])
    row.annotations_id, row.texts_id, row.profile_source = upload[:3]
    row.agreement, row.warnings = upload.agreement, warnings
    replace_documents(row, upload.annotated.texts, upload.merged)
    note_change(row)
    after = {"sha256": upload.annotations, "texts": upload.texts, "disputes": row.total}
    record(row.task, actor, "adjudication.uploaded", row, after=after, changes_boards=False)
    return row


def adjudications_behind(gold: GoldVersion) -> list[Adjudication]:
    """The adjudications of annotators' files that have some of a gold's documents. For workers."""
    search, given = Search(may_read=True), [gold_source(gold, "")]
    return [
        row
        for row in gold.phase.task.adjudications.all()
        if row.annotations_id
        and len(search.find(given, [annotators_source(row.annotations_id, row.texts_id)]).annotated)
    ]
