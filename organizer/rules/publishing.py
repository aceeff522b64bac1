"""What to know before publishing, and telling the teams when a publication is taken back."""

from django.db import transaction
from django.db.models import Max
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from accounts.models import User
from competitions.locks import lock_task
from competitions.models import Phase, Team
from competitions.notify import mail_team
from core.templatetags.display import time_text
from submissions.models import Run
from submissions.publishing import take_back_publication

from .reasons import require_reason


def publishing_warnings(phase: Phase) -> list[str]:
    warnings = []
    extended = phase.extensions.aggregate(last=Max("closes"))["last"]
    if phase.closes is None:
        warnings.append(_("The phase has no deadline. Publishing closes it to all teams at once."))
    elif (last := max(phase.closes, extended or phase.closes)) > timezone.now():
        message = _("Runs are taken until %(time)s, extensions included. Publishing ends that at once.")
        warnings.append(message % {"time": time_text(last, phase.task.zone)})
    counting = phase.runs.filter(team__isnull=False, check_only=False, is_disqualified=False)
    if failed := counting.filter(state=Run.State.FAILED).count():
        message = ngettext(
            "%(count)d run failed on our side. Unless you retry it, the standings will lack it.",
            "%(count)d runs failed on our side. Unless you retry them, the standings will lack them.",
            failed,
        )
        warnings.append(message % {"count": failed})
    if counting.filter(state=Run.State.SCORED, team__status=Team.Status.DISQUALIFIED).exists():
        warnings.append(_("A disqualified team has runs that still stand. Disqualify them one by one."))
    return warnings


@transaction.atomic
def take_back(phase: Phase, actor: User | None, reason: str) -> None:
    require_reason(reason)
    lock_task(phase.task_id)
    phase.refresh_from_db()
    teams_were_told = phase.published_at is not None
    take_back_publication(phase, actor, reason)
    if teams_were_told:
        for team in phase.task.teams.filter(status=Team.Status.APPROVED):
            mail_team(team, "organizer/taken_back", phase=phase, reason=reason)
