"""A phase's publication: it closes, waits for its queue and freezes. It can be taken back."""

from django.db import transaction
from django.db.models import Max, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from accounts.models import User
from competitions.domain.audit import record
from competitions.domain.gold import golds_of
from competitions.domain.locks import lock_task
from competitions.domain.notifications import mail_team
from competitions.domain.reasons import require_reason
from competitions.domain.task_setup import note_scores_shown, set_up_post_evaluation
from competitions.models import Correction, Phase, Team
from core.errors import Denied
from core.templatetags.display import time_text

from ..models import Run

POST_EVALUATION_RUNS = 100


def awaited_runs(phase: Phase) -> QuerySet[Run]:
    return phase.runs.filter(state__in=Run.PENDING, slot__isnull=False)


def why_unpublishable(phase: Phase) -> Denied | None:
    if phase.is_unofficial or not phase.has_gold or phase.task.is_draft:
        message = _("Only an official phase with gold, in an open task, can be published.")
        return Denied("not-publishable", message)
    if phase.gold_changes.filter(correction__state=Correction.State.STAGED).exists():
        return Denied("correction-staged", _("Switch to the staged correction, or discard it, first."))
    return None


def _hold(phase: Phase) -> None:
    lock_task(phase.task_id)
    phase.refresh_from_db()


def _mail_teams(phase: Phase, template: str, reason: str = "") -> None:
    for team in phase.task.teams.filter(status=Team.Status.APPROVED):
        mail_team(team, template, phase=phase, reason=reason)


@transaction.atomic
def publish_phase(phase: Phase, actor: User | None, reason: str = "") -> bool:
    """Close the phase to all teams and publish it once its queue is empty. Says whether that was now."""
    _hold(phase)
    if denied := why_unpublishable(phase):
        raise denied
    if phase.publish_requested_at is None:
        phase.publish_requested_at = timezone.now()
        phase.save(update_fields=["publish_requested_at"])
        record(phase.task, actor, "phase.publish-requested", phase, reason=reason)
    publish_if_ready(phase)
    return phase.published_at is not None


@transaction.atomic
def publish_if_ready(phase: Phase) -> None:
    _hold(phase)
    if phase.publish_requested_at is None or phase.published_at or awaited_runs(phase).exists():
        return
    phase.published_at = timezone.now()
    phase.save(update_fields=["published_at"])
    signatures = ", ".join(version.signature for version in golds_of(phase))
    record(phase.task, None, "phase.published", phase, after={"signature": signatures})
    _open_post_evaluation(phase)
    _mail_teams(phase, "published")


def _open_post_evaluation(phase: Phase) -> None:
    if Phase.objects.filter(follows=phase).exists():
        return
    slug = f"{phase.slug[:60]}-post"
    while phase.task.phases.filter(slug=slug).exists():
        slug += "-2"
    follower = phase.task.phases.create(
        slug=slug,
        title=f"{phase.title[:200]} (post-evaluation)",
        position=phase.position,
        follows=phase,
        opens=timezone.now(),
        max_runs=POST_EVALUATION_RUNS,
        results=Phase.Results.LIVE,
        unit=phase.unit,
    )
    set_up_post_evaluation(phase, follower)


@transaction.atomic
def take_back_publication(phase: Phase, actor: User | None, reason: str) -> None:
    """Unfreeze the standings so that they can be corrected. The phase stays closed to teams."""
    require_reason(reason)
    _hold(phase)
    if phase.publish_requested_at is None:
        return
    note_scores_shown(phase)
    before = {"published_at": phase.published_at, "closes": phase.closes}
    if phase.published_at:
        # Teams have seen the results, so neither the deadline nor an extension may let them send more.
        phase.closes = min(phase.closes or phase.publish_requested_at, phase.publish_requested_at)
        phase.extensions.filter(closes__gt=phase.publish_requested_at).update(
            closes=phase.publish_requested_at
        )
        _mail_teams(phase, "organizer/taken_back", reason)
    phase.publish_requested_at = phase.published_at = None
    phase.save(update_fields=["publish_requested_at", "published_at", "closes"])
    after = {"published_at": None, "closes": phase.closes}
    record(phase.task, actor, "phase.unpublished", phase, before=before, after=after, reason=reason)


@transaction.atomic
def release_gold(phase: Phase, actor: User | None, reason: str = "") -> None:
    _hold(phase)
    if phase.published_at is None:
        raise Denied("not-published", _("Publish the phase before you release its gold."))
    if phase.gold_released_at is None:
        phase.gold_released_at = timezone.now()
        phase.save(update_fields=["gold_released_at"])
        record(phase.task, actor, "gold.released", phase, reason=reason)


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


take_back = take_back_publication
