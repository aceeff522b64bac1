"""Checks: uploads that get findings, but no slot and no score."""

from django.db.models import QuerySet

from ..models import Run


def waiting_checks(runs: QuerySet[Run]) -> QuerySet[Run]:
    return runs.filter(check_only=True, state__in=Run.PENDING)


def cancel_checks(runs: QuerySet[Run]) -> int:
    """Take the waiting checks among these runs out of the queue, at any time. Gives how many."""
    return waiting_checks(runs).update(state=Run.State.WITHDRAWN, due_at=None, claim=None)
