"""Decisions on disputes: making them, undoing them, and finding each person their next disputes."""

import time
from collections.abc import Iterator, Sequence

from django.core.cache import cache
from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils.translation import gettext as _

from accounts.models import User
from baselines.gold_checks import KINDS as CHECK_KINDS
from baselines.gold_checks import PRESENT
from core.errors import Denied
from scoring.adjudication.statements import Mention, Statements, pack, shifted, spans_in, unpack

from ...models import Adjudication, Decision, Dispute, Ruling
from .listing import (
    BATCH,
    listed,
    locked,
    note_change,
    open_disputes,
    start_of,
    version_key,
    versions_of,
    withdraw_checks,
)

# For this long after a person was shown a document's disputes, others are shown other documents first.
HOLD_SECONDS = 120
# The label of a span that teams marked in a track that ignores labels.
NO_LABEL = "*"

Way = Decision.Way


def repeats_of(row: Dispute) -> QuerySet[Dispute]:
    """The other open disputes about the same words, with the same versions."""
    same = Dispute.objects.filter(adjudication=row.adjudication_id, mention=row.mention).exclude(pk=row.pk)
    return same.filter(is_open=True).exclude(position=None) if row.mention else same.none()


@transaction.atomic
def decide(
    row: Dispute, outcome: Statements, author: User, *, seen: int | None = None, with_repeats: bool = False
) -> Decision:
    """Settle a dispute. `seen` is the id of the ruling that the page showed, and a later one stands."""
    adjudication = locked(row.adjudication)
    if (present := listed(adjudication).filter(pk=row.pk).first()) is None:
        raise no_longer_disputed()
    if any(span.label == NO_LABEL for span in spans_in(outcome)):
        raise Denied("no-label", _("This span has no label. Give it one under “Correct”."), status=400)
    latest = present.rulings.select_related("decision__author").last()
    if latest and latest.pk != seen and version_key(unpack(latest.outcome)) != version_key(outcome):
        message = _("%(person)s has just decided otherwise than you, in %(document)s. Their decision stands.")
        raise Denied(
            "decided-meanwhile", message % {"person": latest.decision.author, "document": row.document}
        )
    is_own = latest and (latest.decision.author, latest.decision.way) == (author, Way.SINGLE)
    if latest and is_own and latest.outcome == pack(outcome) and not with_repeats:
        return latest.decision
    repeats = list(_for_repeats(adjudication, present, outcome)) if with_repeats else []
    return _record(
        adjudication, author, Way.REPEATS if repeats else Way.SINGLE, [(present, outcome), *repeats]
    )


def no_longer_disputed() -> Denied:
    message = _(
        "That dispute is gone, since the annotations or an earlier decision changed. Nothing was saved."
    )
    return Denied("changed-meanwhile", message)


def _for_repeats(
    adjudication: Adjudication, row: Dispute, outcome: Statements
) -> Iterator[tuple[Dispute, Statements]]:
    """The outcome at each repeat. Corrected bounds carry over only where they hold the same words."""
    if not (repeats := list(repeats_of(row))):
        return
    dispute = versions_of(row)
    mentions = [each for each in outcome if isinstance(each, Mention)]
    texts = {}
    if corrected := set(spans_in(mentions)) - set(spans_in(dispute.statements)):
        wanted = Q(name=row.document) | Q(name__in=repeats_of(row).values("document"))
        texts = {document.name: document.text for document in adjudication.documents.filter(wanted)}
    for repeat in repeats:
        by = start_of(versions_of(repeat)) - start_of(dispute)
        if all(
            span.start + by >= 0
            and texts[repeat.document][span.start + by : span.end + by].lower()
            == texts[row.document][span.start : span.end].lower()
            for span in corrected
        ):
            yield repeat, tuple(shifted(each, by) for each in mentions)


@transaction.atomic
def decide_by_majority(adjudication: Adjudication, author: User) -> int:
    """Settle the open disputes that have a majority, and give their number."""
    adjudication = locked(adjudication)
    rows = open_disputes(adjudication).filter(has_majority=True)
    outcomes = [(row, majority.statements) for row in rows if (majority := versions_of(row).majority)]
    return _record(adjudication, author, Way.MAJORITY, outcomes).size if outcomes else 0


@transaction.atomic
def decline_proposals(adjudication: Adjudication, kind: str, author: User) -> int:
    """Leave the gold as it is at the open proposals of one kind, and give their number."""
    adjudication = locked(adjudication)
    rows = open_disputes(adjudication).filter(kind=kind) if is_proposal(adjudication, kind) else []
    outcomes = [
        (row, version.statements)
        for row in rows
        for version in versions_of(row).versions
        if PRESENT in version.annotators
    ]
    return _record(adjudication, author, Way.UNCHANGED, outcomes).size if outcomes else 0


def is_proposal(adjudication: Adjudication, kind: str) -> bool:
    """Whether disputes of a kind are between the gold and a change to it, and not between annotators."""
    return kind in CHECK_KINDS or adjudication.reviewed_id is not None


def _record(
    adjudication: Adjudication, author: User, way: str, outcomes: Sequence[tuple[Dispute, Statements]]
) -> Decision:
    first = outcomes[0][0]
    decision = adjudication.decisions.create(author=author, way=way, first=first, size=len(outcomes))
    rulings = (Ruling(decision=decision, dispute=row, outcome=pack(outcome)) for row, outcome in outcomes)
    Ruling.objects.bulk_create(rulings, BATCH)
    Dispute.objects.filter(pk__in=decision.rulings.values("dispute")).update(is_open=False)
    adjudication.remaining -= sum(row.is_open for row, _outcome in outcomes)
    if first.kind not in CHECK_KINDS:
        withdraw_checks(adjudication)
    note_change(adjudication)
    return decision


@transaction.atomic
def undo(adjudication: Adjudication, decision_id: int) -> Dispute:
    """Take a decision back, and give its first dispute. Any other decision on its disputes then counts."""
    adjudication = locked(adjudication)
    if (decision := adjudication.decisions.filter(pk=decision_id).select_related("first").first()) is None:
        raise Denied("changed-meanwhile", _("That decision has been undone already."))
    ruled = Dispute.objects.filter(pk__in=decision.rulings.values("dispute"))
    reopened = ruled.exclude(rulings__decision__lt=decision_id).exclude(rulings__decision__gt=decision_id)
    adjudication.remaining += reopened.exclude(position=None).count()
    reopened.update(is_open=True)
    decision.delete()
    if decision.first.kind not in CHECK_KINDS:
        withdraw_checks(adjudication)
    note_change(adjudication)
    return decision.first


def next_disputes(
    adjudication: Adjudication, user: User, after: int, count: int, kind: str = ""
) -> list[Dispute]:
    """The open disputes after a position, and then from the start. Colleagues' documents come last."""
    key, now = f"adjudicating:{adjudication.pk}", time.time()
    held = {pk: it for pk, it in cache.get(key, {}).items() if pk != user.pk and it[0] > now}
    taken = Q(document__in=[name for _until, names in held.values() for name in names])
    rows = open_disputes(adjudication).filter(Q(kind=kind) if kind else Q())
    found: list[Dispute] = []
    for each in (rows.exclude(taken), rows.filter(taken)):
        for stretch in (each.filter(position__gt=after), each.filter(position__lte=after)):
            found += stretch[: count - len(found)]
    cache.set(key, held | {user.pk: (now + HOLD_SECONDS, [row.document for row in found])}, HOLD_SECONDS)
    return found
