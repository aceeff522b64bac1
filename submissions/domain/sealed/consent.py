"""A team's consent to its systems being run on further corpora, here or at another hospital."""

from django.db import transaction
from django.db.models import QuerySet

from accounts.models import User
from competitions.domain.audit import record
from competitions.domain.locks import lock_task
from competitions.domain.notifications import mail_organizers, mail_team
from competitions.models import Team

from ...models import Consent, Execution, PackedFile, Run
from ..worker import left_queue

Reach = Consent.Reach


def consent_of(team: Team) -> Reach:
    return Reach(Consent.objects.filter(team=team).values_list("reach", flat=True).first() or Reach.NONE)


def consented_uploads(team: Team) -> QuerySet[Run]:
    """The systems for which a team consented one by one, while it withheld that for others."""
    return team.runs.filter(execution__has_consent=True, execution__origin=None, check_only=False)


def may_run_elsewhere(run: Run) -> bool:
    """Whether the organizers may run a system on a further sealed corpus of this site."""
    return run.team is not None and (consent_of(run.team) != Reach.NONE or run.execution.has_consent)


def may_travel(team: Team) -> bool:
    return consent_of(team) == Reach.TRAVEL


def give_consent_with_upload(team: Team, actor: User | None) -> None:
    """An upload's `consent`, which never narrows what the team gave. The caller holds the team's lock."""
    if consent_of(team) == Reach.NONE:
        _save(team, Reach.SITE, actor)


@transaction.atomic
def set_consent(team: Team, reach: Reach, actor: User | None) -> None:
    """Give, narrow or withdraw a team's consent. Figures that its systems already have stay."""
    lock_task(team.task_id)
    travelled = may_travel(team) and PackedFile.objects.filter(run__team=team).exists()
    if reach == consent_of(team) and not consented_uploads(team).exists():
        return
    _save(team, reach, actor)
    if reach == Reach.NONE:
        for copy in team.runs.filter(state__in=Run.PENDING, execution__origin__isnull=False):
            ended = {"state": Run.State.WITHDRAWN, "slot": None, "due_at": None, "claim": None}
            if Run.objects.filter(pk=copy.pk, state__in=Run.PENDING).update(**ended):
                left_queue(copy)
    if travelled:
        mail_organizers(team.task, "sealed/travel_withdrawn", team=team)


def _save(team: Team, reach: Reach, actor: User | None) -> None:
    change = {"before": {"consent": consent_of(team).value}, "after": {"consent": reach.value}}
    Consent.objects.update_or_create(team=team, defaults={"reach": reach})
    Execution.objects.filter(run__team=team, has_consent=True).update(has_consent=False)
    record(team.task, actor, "team.consent", team, team=team, **change)  # type: ignore[arg-type]
    mail_team(team, "sealed/consent", reach=reach)
