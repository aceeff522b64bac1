"""A phase's publication: it closes, waits for its queue and freezes. It can be taken back."""

from datetime import datetime

from django.db import transaction
from django.db.models import Max, Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from accounts.models import User
from competitions.domain.audit import record
from competitions.domain.gold import gold_for, golds_of
from competitions.domain.locks import lock_task
from competitions.domain.notifications import mail_team
from competitions.domain.reasons import require_reason
from competitions.domain.task_setup import note_scores_shown, set_up_post_evaluation
from competitions.models import Correction, Phase, Team
from core.errors import Denied
from core.templatetags.display import time_text

from ..models import Run
from .completion import mixes_rules, scored_results
from .extensions import cut_extensions, extensions_past
from .sealed.interventions import reveal_runs_elsewhere
from .sealed.reports import outdated_runs

POST_EVALUATION_RUNS = 100


def awaited_runs(phase: Phase) -> QuerySet[Run]:
    return phase.runs.filter(state__in=Run.PENDING, slot__isnull=False)


def why_unpublishable(phase: Phase) -> Denied | None:
    if phase.is_unofficial or not phase.has_gold or phase.task.is_draft:
        message = _("Only an official phase with gold, in an open task, can be published.")
        return Denied("not-publishable", message)
    # A sealed phase releases no texts, and may hold only the systems that organizers entered.
    if timezone.now() < phase.opens and not phase.is_sealed:
        message = _("%(phase)s opens on %(time)s. Publishing it before then would give its texts away.")
        names = {"phase": phase.title, "time": time_text(phase.opens, phase.task.zone)}
        return Denied("not-publishable", message % names)
    if phase.gold_changes.filter(correction__state=Correction.State.STAGED).exists():
        return Denied("correction-staged", _("Switch to the staged correction, or discard it, first."))
    if withheld := phase.runs.filter(is_withheld=True).first():
        message = _(
            "Publish %(phase)s first. These standings would tell teams which of their runs is best there."
        )
        origin = withheld.execution.origin
        return Denied("not-publishable", message % {"phase": origin and origin.phase.title})
    return None


def _hold(phase: Phase) -> None:
    lock_task(phase.task_id)
    phase.refresh_from_db()


def _mail_teams(phase: Phase, template: str, reason: str = "") -> None:
    has_follower = Phase.objects.filter(follows=phase).exists()
    for team in phase.task.teams.filter(status=Team.Status.APPROVED):
        mail_team(team, template, phase=phase, reason=reason, has_follower=has_follower)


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
    phase.first_published_at = phase.first_published_at or phase.published_at
    phase.save(update_fields=["published_at", "first_published_at"])
    signatures = ", ".join(version.signature for version in golds_of(phase))
    record(phase.task, None, "phase.published", phase, after={"signature": signatures})
    # Each further run can carry more out of sealed texts, so there the organizers have to ask.
    if not phase.is_sealed:
        _add_post_evaluation(phase)
    reveal_runs_elsewhere(phase)
    _mail_teams(phase, "published")


@transaction.atomic
def open_post_evaluation(phase: Phase, actor: User | None, reason: str = "") -> None:
    """Let teams go on sending systems to a sealed phase's texts, with live scores and a new quota."""
    _hold(phase)
    if phase.published_at is None:
        raise Denied("not-published", _("Publish the phase before you open its post-evaluation phase."))
    if follower := _add_post_evaluation(phase):
        record(phase.task, actor, "phase.created", follower, reason=reason)


def _add_post_evaluation(phase: Phase) -> Phase | None:
    """Add a phase's post-evaluation phase and give it, or None where there is one already."""
    if Phase.objects.filter(follows=phase).exists():
        return None
    slug = f"{phase.slug[:60]}-post"
    while phase.task.phases.filter(slug=slug).exists():
        slug += "-2"
    follower = phase.task.phases.create(
        slug=slug,
        title=f"{phase.title[:200]} (post-evaluation)",
        position=phase.position,
        follows=phase,
        opens=timezone.now(),
        max_runs=phase.max_runs if phase.is_sealed else POST_EVALUATION_RUNS,
        max_runs_per_day=phase.max_runs_per_day if phase.is_sealed else None,
        results=Phase.Results.LIVE,
        unit=phase.unit,
    )
    set_up_post_evaluation(phase, follower)
    return follower


def _stays_closed_from(phase: Phase) -> datetime | None:
    """When runs end, once a publication is taken back: teams that have seen results may send no more."""
    # A phase that was published before it opened keeps its dates: it has had no runs yet.
    closed_at = phase.publish_requested_at
    return closed_at if closed_at and phase.published_at and phase.opens < closed_at else None


def taking_back_warnings(phase: Phase) -> list[str]:
    """The deadline and the extensions that taking back the phase's publication would cut."""
    if (closed_at := _stays_closed_from(phase)) is None:
        return []
    zone, warnings = phase.task.zone, []
    if phase.closes is None or phase.closes > closed_at:
        message = _("The deadline becomes %(time)s, when the phase was closed for publishing.")
        warnings.append(message % {"time": time_text(closed_at, zone)})
    message = _("The extension of %(team)s until %(time)s ends, and the team is told. You can grant it anew.")
    return warnings + [
        message % {"team": extension.team, "time": time_text(extension.closes, zone)}
        for extension in extensions_past(phase, closed_at)
    ]


@transaction.atomic
def take_back_publication(phase: Phase, actor: User | None, reason: str) -> None:
    """Unfreeze the standings so that they can be corrected. The phase stays closed to teams."""
    require_reason(reason)
    _hold(phase)
    if phase.publish_requested_at is None:
        return
    note_scores_shown(phase)
    before = {"published_at": phase.published_at, "closes": phase.closes}
    if closed_at := _stays_closed_from(phase):
        phase.closes = min(phase.closes or closed_at, closed_at)
        cut_extensions(phase, closed_at, actor, reason)
    if phase.published_at:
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
    if phase.is_sealed:
        raise Denied(
            "phase-sealed", _("The gold of a sealed phase holds its texts, so it is never released.")
        )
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
    if phase.gold_released_at and (informed := _entered_since(phase, phase.gold_released_at)):
        message = _(
            "These runs were entered after the gold was released, so they may not be blind: %(runs)s."
        )
        warnings.append(message % {"runs": ", ".join(f"{run.name} ({run.team})" for run in informed)})
    for version, tracks in golds_of(phase).items():
        warnings += [
            _(
                "The runs of %(track)s were not all counted under the same rules. Upload its gold again: "
                "that stages a correction, which scores them all alike."
            )
            % {"track": track.title}
            for track in tracks
            if mixes_rules(scored_results(track, phase, version.pk))
        ]
    if phase.is_sealed and outdated_runs(phase.runs.all()):
        warnings.append(_("Some systems ran on other texts than those in force. Run them again first."))
    if lacking := [track.title for track in phase.task.tracks.all() if gold_for(track, phase) is None]:
        warnings.append(
            _("These tracks have no gold, and will have no standings: %(tracks)s.")
            % {"tracks": ", ".join(lacking)}
        )
    return warnings


def _entered_since(phase: Phase, moment: datetime) -> list[Run]:
    """The runs scored since a moment. Their time of receipt cannot tell, since organizers may set it."""
    late = phase.runs.filter(Q(finished_at__gt=moment) | Q(finished_at=None), team__isnull=False)
    return [run for run in late.select_related("team") if run.is_entered]
