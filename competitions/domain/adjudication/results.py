"""What a worker does once no dispute is open: run the checks, and then build the gold."""

from collections.abc import Iterable
from dataclasses import replace

from django.db import transaction
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from accounts.models import User
from baselines.gold_checks import check_gold
from core.errors import Denied
from core.files import store
from core.jobs import names
from core.jobs.status import forget_failures, job_status
from scoring.adjudication.results import gold_archive
from scoring.adjudication.statements import Mention

from ...models import Adjudication, GoldVersion
from ..audit import record
from ..fingerprints import remove_files
from ..gold import GoldFiles, files_of, load_gold
from .listing import add_disputes, load_documents, locked, note_change, request_finish

RESULT_NAME = "gold.zip"


def finish(adjudication_id: int) -> None:
    """Run the checks or build the gold. The outcome is dropped where a decision has changed meanwhile."""
    row = Adjudication.objects.filter(pk=adjudication_id, remaining=0).first()
    if row is None or row.has_result:
        return
    documents = load_documents(row)
    texts = {name: each.text for name, each in documents.items()}
    settled = {name: each.settled() for name, each in documents.items()}
    gold = {name: each.statements for name, each in settled.items()}
    unchanged = Adjudication.objects.select_for_update().filter(pk=row.pk, revision=row.revision)
    if not row.is_checked:
        proposals = list(check_gold(texts, gold, row.profile))
        with transaction.atomic():
            if present := unchanged.first():
                add_disputes(present, texts, proposals)
                present.is_checked = True
                note_change(present)
        return
    background = load_gold(row.reviewed).corpus.background if row.reviewed else {}
    built = store(
        gold_archive(gold, texts, row.profile, {f"{name}.txt": it for name, it in background.items()})
    )
    facts = {
        "revision": row.revision,
        "documents": len(texts),
        "spans": sum(isinstance(each, Mention) for own in gold.values() for each in own),
        "orphans": sum(len(each.orphans) for each in settled.values()),
    }
    with transaction.atomic():
        if unchanged.update(result=built, result_facts=facts):
            after = {"sha256": built.pk, "spans": facts["spans"]}
            record(row.task, None, "adjudication.finished", row, after=after, changes_boards=False)
        let_go([built.pk, row.result_id])


def worker_failure(adjudication: Adjudication) -> str:
    """Why the last attempt at `finish` failed, if it did. Another is then asked for."""
    status = job_status(names.ADJUDICATION, str(adjudication.pk))
    if status.failure:
        forget_failures(names.ADJUDICATION, str(adjudication.pk))
        request_finish(adjudication)
    return status.failure


def result_of(adjudication: Adjudication) -> str:
    """The hash of the stored gold. Open disputes stop it."""
    if count := adjudication.remaining:
        message = ngettext(
            "%(count)d dispute is still open. Settle it first.",
            "%(count)d disputes are still open. Settle them first.",
            count,
        )
        raise Denied("open-disputes", message % {"count": count})
    if not (adjudication.has_result and adjudication.result_id):
        raise Denied("being-built", _("The gold is being checked and built. Try again in a moment."))
    return adjudication.result_id


def files_in_place_of(present: GoldVersion | None, adjudication: Adjudication) -> GoldFiles:
    """The result as a gold's files, with the background texts and sentence counts of the one it replaces."""
    result = result_of(adjudication)
    if present is None:
        return GoldFiles(result, gold_name=RESULT_NAME)
    files = replace(files_of(present), gold=result, gold_name=RESULT_NAME, gold_folder="")
    # A review's result holds the background that came with its gold.
    if present.scored == GoldVersion.Scored.ALL or adjudication.reviewed_id:
        return replace(files, texts=None, texts_name="")
    if present.audit.get("background_documents") and not present.texts_id:
        message = _(
            "The present gold's archive holds background texts, which would be lost. "
            "Download the result, and upload it with them under “Set-up”."
        )
        raise Denied("background-lost", message)
    return files


@transaction.atomic
def remove_adjudication(adjudication: Adjudication, actor: User | None) -> None:
    """Delete an adjudication with its decisions and files. A gold that was made from it stays."""
    row = locked(adjudication)
    record(row.task, actor, "adjudication.removed", row, changes_boards=False)
    let_go([row.annotations_id, row.texts_id, row.result_id])
    row.delete()


def let_go(hashes: Iterable[str | None]) -> None:
    """After the commit, delete those of the files that nothing uses."""
    files = list(filter(None, hashes))
    transaction.on_commit(lambda: remove_files(files), robust=True)
