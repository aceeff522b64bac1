"""The order of the scoring queue: runs before checks, and teams in turn."""

from django.db.models import Case, F, OuterRef, Q, QuerySet, Subquery, When

from ..models import Run


def in_turn(waiting: QuerySet[Run]) -> QuerySet[Run]:
    """Order the waiting runs: first teams that no worker serves, then those served longest ago."""
    in_hand = Run.objects.filter(due_at__isnull=False, state=Run.State.SCORING, team__isnull=False)
    finished = Run.objects.filter(team=OuterRef("team"), finished_at__isnull=False).order_by("-finished_at")
    return waiting.alias(
        # A run whose worker died is `scoring` too, and does not wait behind itself.
        is_served=Case(When(Q(state=Run.State.QUEUED, team__in=in_hand.values("team")), then=1), default=0),
        served_at=Subquery(finished.values("finished_at")[:1]),
    ).order_by("check_only", "is_served", F("served_at").asc(nulls_first=True), "due_at")
