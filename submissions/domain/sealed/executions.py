"""A system's entry into the runner's queue, and what its execution rests on."""

import hashlib
import json
from collections.abc import Mapping

from django.db.models import Case, F, OuterRef, QuerySet, Subquery, When

from competitions.domain.rereading import digests_of
from competitions.models import GoldVersion
from core.jobs.dispatch import Queue, nudge
from core.jobs.leases import due_in, in_hand

from ...models import ContainerReport, Execution, Run


def queue_execution(run: Run, **values: object) -> None:
    """Hand a saved run to the runner. A retried run keeps the stages that it passed."""
    run.stage, run.due_at = run.stage or Run.Stage.TRIAL, None
    run.save(update_fields=["stage", "due_at"])
    due = {"due_at": due_in(), "claim": None, "attempts": 0, "failure": ""}
    new = {"requested_at": run.received_at} | values | due
    execution, _ = Execution.objects.update_or_create(run=run, defaults=due, create_defaults=new)
    nudge(Queue.SYSTEMS, execution.pk)


def systems_in_turn(waiting: QuerySet[Execution]) -> QuerySet[Execution]:
    """Order the waiting systems: first teams that no runner serves, then those served longest ago."""
    served = in_hand(Execution.objects.all()).values("run__team")
    reports = ContainerReport.objects.filter(execution__run__team=OuterRef("run__team")).order_by("-pk")
    return waiting.alias(
        is_served=Case(When(run__team__in=served, then=1), default=0),
        last_report=Subquery(reports.values("pk")[:1]),
    ).order_by("is_served", F("last_report").asc(nulls_first=True), "run__check_only", "due_at")


def texts_sha256(texts: Mapping[str, str]) -> str:
    return hashlib.sha256(json.dumps(texts).encode()).hexdigest()


def sealed_texts_sha256(version: GoldVersion) -> str:
    return digests_of(version)["released"]
