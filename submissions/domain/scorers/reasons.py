"""Passing on to a team why its track's scorer failed. The log stays with the organizers."""

from django.db import transaction
from django.utils.translation import gettext as _

from accounts.models import User
from competitions.domain.audit import record
from competitions.domain.reasons import require_reason
from core.errors import Denied
from scoring.findings import Finding, phrase

from ...models import Run
from ..findings import stored_findings
from ..notifications import mail_sender
from ..worker import hold


@transaction.atomic
def pass_reason_on(run: Run, actor: User | None, reason: str) -> None:
    require_reason(reason)
    hold(run)
    run.refresh_from_db()
    if run.state != Run.State.FAILED:
        raise Denied("not-failed", _("This run has not failed, so there is nothing to explain."))
    message = phrase("The organizers explain: {reason}", reason=reason)
    run.errors = run.errors[:1] + stored_findings([Finding("scoring-failed", message)])
    run.save(update_fields=["errors"])
    record(run.phase.task, actor, "run.explained", run, team=run.team, reason=reason, changes_boards=False)
    mail_sender(run, "organizer/run_explained", reason=reason)
