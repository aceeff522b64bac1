"""The stored disputes of an adjudication: listing them anew, and reading what is settled.

Whatever changes them holds the adjudication's row with `locked`, and ends with `note_change`.
"""

import hashlib
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

from django.db.models import Max, Q, QuerySet
from django.utils.translation import gettext as _

from baselines.gold_checks import KINDS as CHECK_KINDS
from core.errors import Denied
from core.jobs import names
from core.jobs.queue import enqueue
from scoring.adjudication import disputes as library
from scoring.adjudication.disputes import Merged, Settled, Version, settle
from scoring.adjudication.statements import Mention, Statements, pack, shifted, spans_in, unpack

from ...models import AdjudicatedDocument, Adjudication, Decision, Dispute, Ruling

BATCH = 500
IS_CHECK = Q(kind__in=CHECK_KINDS)


def digest(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:32]


def version_key(statements: Statements) -> str:
    return digest(sorted(map(ascii, pack(statements))))


def versions_of(row: Dispute) -> library.Dispute:
    return library.Dispute(row.kind, tuple(Version(tuple(who), unpack(said)) for who, said in row.versions))


def start_of(dispute: library.Dispute) -> int:
    return spans_in(dispute.statements)[0].start


def listed(adjudication: Adjudication) -> QuerySet[Dispute]:
    return adjudication.disputes.filter(position__isnull=False).order_by("position")


def open_disputes(adjudication: Adjudication) -> QuerySet[Dispute]:
    return listed(adjudication).filter(is_open=True)


def locked(adjudication: Adjudication) -> Adjudication:
    """The adjudication as it is now. Nobody else changes it until the transaction ends."""
    if row := Adjudication.objects.select_for_update().filter(pk=adjudication.pk).first():
        return row
    raise Denied("changed-meanwhile", _("This adjudication has been removed meanwhile."))


def note_change(adjudication: Adjudication) -> None:
    adjudication.revision += 1
    adjudication.save()
    if not adjudication.remaining:
        request_finish(adjudication)


def request_finish(adjudication: Adjudication) -> None:
    enqueue(names.ADJUDICATION, key=str(adjudication.pk), adjudication_id=adjudication.pk)


def replace_documents(
    adjudication: Adjudication, texts: Mapping[str, str], merged: Mapping[str, Merged]
) -> None:
    """Give the adjudication other documents and disputes. Decisions stay with the disputes that recur."""
    adjudication.documents.all().delete()
    documents = (
        AdjudicatedDocument(
            adjudication=adjudication,
            name=name,
            packed_text=AdjudicatedDocument.pack_text(texts[name]),
            agreed=pack(each.agreed),
        )
        for name, each in merged.items()
    )
    AdjudicatedDocument.objects.bulk_create(documents, BATCH)
    _unlist(adjudication, Q())
    add_disputes(adjudication, texts, ((name, it) for name, each in merged.items() for it in each.disputes))
    # A review is of finished gold, and has no checks.
    adjudication.is_checked = adjudication.reviewed_id is not None


def withdraw_checks(adjudication: Adjudication) -> None:
    """Take the checks off the list, since what they were made on has changed."""
    if adjudication.is_checked and adjudication.reviewed_id is None:
        adjudication.is_checked = False
        _unlist(adjudication, IS_CHECK)
        recount(adjudication)


def _unlist(adjudication: Adjudication, which: Q) -> None:
    disputes = adjudication.disputes.filter(which)
    disputes.filter(is_open=True).exclude(pk__in=adjudication.decisions.values("first")).only("pk").delete()
    disputes.update(position=None)


def recount(adjudication: Adjudication) -> None:
    adjudication.total, adjudication.remaining = (
        listed(adjudication).count(),
        open_disputes(adjudication).count(),
    )


def add_disputes(
    adjudication: Adjudication, texts: Mapping[str, str], disputes: Iterable[tuple[str, library.Dispute]]
) -> None:
    """List disputes after those that are there. One that was decided before comes back with its decision."""
    first = adjudication.disputes.aggregate(last=Max("position", default=0))["last"] + 1
    hashes = {name: digest(name, text) for name, text in texts.items()}
    rows = [
        Dispute(
            adjudication=adjudication,
            key=digest(
                hashes[name], each.kind in CHECK_KINDS, sorted(version_key(it[1]) for it in each.versions)
            ),
            position=position,
            document=name,
            kind=each.kind,
            versions=[[version.annotators, pack(version.statements)] for version in each.versions],
            has_majority=each.majority is not None,
            mention=_mention_key(each, texts[name]),
        )
        for position, (name, each) in enumerate(disputes, first)
    ]
    Dispute.objects.bulk_create(
        rows,
        BATCH,
        update_conflicts=True,
        unique_fields=["adjudication", "key"],
        update_fields=["position", "kind", "versions", "has_majority"],
    )
    _drop_lost_majorities(adjudication, first)
    recount(adjudication)


def _mention_key(dispute: library.Dispute, text: str) -> str:
    if not isinstance(dispute.statements[0], Mention):
        return ""
    start, end = start_of(dispute), max(span.end for span in spans_in(dispute.statements))
    versions = (
        version_key(tuple(shifted(each, -start) for each in version.statements if isinstance(each, Mention)))
        for version in dispute.versions
    )
    return digest(dispute.kind, text[start:end].lower(), sorted(versions))


def _drop_lost_majorities(adjudication: Adjudication, first: int) -> None:
    """Reopen what a majority settled, where the revised annotations have another majority or none."""
    by_majority = Ruling.objects.filter(
        decision__adjudication=adjudication, decision__way=Decision.Way.MAJORITY, dispute__position__gte=first
    )
    for ruling in by_majority.select_related("dispute"):
        majority = versions_of(ruling.dispute).majority
        if majority is None or version_key(majority.statements) != version_key(unpack(ruling.outcome)):
            ruling.delete()
            Dispute.objects.filter(pk=ruling.dispute_id, rulings=None).update(is_open=True)


class Document(NamedTuple):
    """A text with what its annotators agree on, and the outcomes of their disputes and of the checks."""

    text: str
    agreed: Statements
    decided: list[tuple[library.Dispute, Statements]]
    checked: list[tuple[library.Dispute, Statements]]

    def settled(self) -> Settled:
        statements, orphans = settle(self.agreed, self.decided)
        checked = settle(statements, self.checked)
        return Settled(checked.statements, orphans + checked.orphans)


def load_documents(adjudication: Adjudication, only: Collection[str] | None = None) -> dict[str, Document]:
    documents, disputes = adjudication.documents.all(), adjudication.disputes.all()
    if only is not None:
        documents, disputes = documents.filter(name__in=only), disputes.filter(document__in=only)
    rulings = Ruling.objects.filter(dispute__in=disputes).select_related("dispute")
    outcomes = defaultdict(list)
    for ruling in {each.dispute_id: each for each in rulings.iterator()}.values():
        if (row := ruling.dispute).position is not None:
            outcomes[row.document, row.kind in CHECK_KINDS].append((versions_of(row), unpack(ruling.outcome)))
    return {
        row.name: Document(row.text, unpack(row.agreed), outcomes[row.name, False], outcomes[row.name, True])
        for row in sorted(documents, key=str)
    }
