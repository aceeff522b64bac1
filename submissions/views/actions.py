"""A team's actions on its runs: withdraw, choose, submit anyway, enter a stored upload and cancel checks."""

from collections.abc import Sequence
from uuid import UUID

from django.contrib import messages
from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import ngettext
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from competitions.domain.access import Viewer, require_member, require_sender, teams_see_scores
from competitions.domain.schedule import require_open
from competitions.views.expectations import Facts, expects
from competitions.views.guards import task_page
from core.arrival import arrived_at
from core.errors import Denied
from core.forms.pages import sent_fields

from ..domain import stored_uploads
from ..domain.checks import cancel_checks
from ..domain.counting import counting_runs, standing
from ..domain.repeated_files import AlreadyEntered, require_no_repeat
from ..domain.withdrawals import choose_run, keeps_slot, withdraw_run
from ..models import Run
from .runs import upload_of, visible_run


def _own_run(viewer: Viewer, run_id: UUID) -> Run:
    run = visible_run(viewer, run_id)
    require_sender(viewer, run.team_id)
    return run


def _ticked(request: HttpRequest, runs: Sequence[Run]) -> list[Run]:
    """The runs whose tracks were ticked, or all where the form had no boxes."""
    if "has_boxes" not in request.POST:
        return list(runs)
    if not (tracks := request.POST.getlist("tracks")):
        raise Denied("no-track", _("Choose at least one track."), status=400)
    return [run for run in runs if run.track.slug in tracks]


def _ask_about_repeats(request: HttpRequest, source: Run, runs: Sequence[Run]) -> HttpResponse | None:
    """The page that asks before a stored file takes a second slot in a track, where it would."""
    try:
        require_no_repeat(runs, request.POST.get("again", "").split())
    except AlreadyEntered as repeat:
        context = {"repeat": repeat, "run": source, "sent": sent_fields(request, "again")}
        return render(request, "runs/enter_again.html", context, status=repeat.status)
    return None


def _team_choice(viewer: Viewer, run: UUID) -> Facts:
    chosen = _own_run(viewer, run).same_board().filter(Q(is_chosen=True) | Q(is_choice_pending=True))
    choice = chosen.order_by("is_choice_pending").last()
    if choice is None:
        return {_("Your team has no chosen run in this track."): None}
    return {_("Your team has chosen %(run)s.") % {"run": choice.name}: choice.pk}


def _after_withdrawal(viewer: Viewer, run: UUID) -> Facts:
    """What the page says of a withdrawal: which runs remain, and whether this one is the team's choice."""
    own = _own_run(viewer, run)
    others = [other for other in own.same_board().exclude(pk=own.pk) if other.is_entered]
    if others:
        names = ", ".join(other.name for other in others)
        remaining = _("Without it, your team has these runs in this track: %(runs)s.") % {"runs": names}
    else:
        remaining = _("Without it, your team has no scored run in this track.")
    return {remaining: [other.pk for other in others], **_team_choice(viewer, run)}


@never_cache
@task_page(signed_in=True)
@expects(_after_withdrawal)
def run_withdraw(request: HttpRequest, viewer: Viewer, run: UUID) -> HttpResponse:
    own = _own_run(viewer, run)
    if request.method == "POST":
        if withdraw_run(own, viewer.user, timezone.now()).slot is None:
            messages.success(request, _("The run is withdrawn, and its slot is free again."))
        else:
            messages.success(request, _("The run is withdrawn. Its slot stays used."))
    if not own.is_entered:
        return redirect(own)
    require_open(own.phase, own.team, timezone.now())
    others = own.same_board().exclude(pk=own.pk)
    context = {
        "run": own,
        "keeps_slot": keeps_slot(own),
        "may_be_shown_soon": own.is_pending and teams_see_scores(own.phase),
        "next": next(iter(counting_runs(viewer, others)), None),
        "has_others": standing(others).exists(),
        "others_wait": others.filter(state__in=Run.PENDING, check_only=False).exists(),
    }
    return render(request, "runs/withdraw.html", context)


@require_POST
@task_page(signed_in=True)
@expects(_team_choice)
def run_choose(request: HttpRequest, viewer: Viewer, run: UUID) -> HttpResponse:
    chosen = choose_run(_own_run(viewer, run), viewer.user, timezone.now())
    if chosen.is_pending:
        message = _("This run will count for %(track)s once it is scored. If it is refused, nothing changes.")
    else:
        message = _("This run now counts for %(track)s.")
    messages.success(request, message % {"track": chosen.track.title})
    return redirect(chosen)


@require_POST
@task_page(signed_in=True)
def run_force(request: HttpRequest, viewer: Viewer, run: UUID) -> HttpResponse:
    own = _own_run(viewer, run)
    suspects = stored_uploads.suspects_beside(own, upload_of(own))
    chosen = _ticked(request, suspects) if suspects else [own]
    if question := _ask_about_repeats(request, own, [run for run in chosen if run.is_suspect]):
        return question
    stored_uploads.submit_all_anyway(chosen, viewer.user)
    return redirect(own)


@require_POST
@task_page(signed_in=True)
def run_enter(request: HttpRequest, viewer: Viewer, run: UUID) -> HttpResponse:
    source, at = visible_run(viewer, run), arrived_at(request)
    stored_uploads.require_may_enter(viewer, source)
    if "has_parts" in request.POST:
        paths = request.POST.getlist("parts")
        place = {"team": source.team, "track": source.track, "phase": source.phase, "file": source.file}
        new = [Run(part=path, **place) for path in paths if path not in stored_uploads.runs_made_of(source)]
        if question := _ask_about_repeats(request, source, new):
            return question
        entered = stored_uploads.enter_packed_runs(
            source, paths, viewer.user, at, by_organizer=viewer.is_organizer
        )
    else:
        consent = "consent" in request.POST
        passed = [check for check in upload_of(source) if check.state == Run.State.CHECKED]
        checks = _ticked(request, passed)
        new = [check for check in checks if "" not in stored_uploads.runs_made_of(check)]
        if question := _ask_about_repeats(request, source, new):
            return question
        entered = stored_uploads.submit_checks(checks, viewer.user, at, consent=consent)
    return redirect(entered[0])


@require_POST
@task_page(signed_in=True)
def checks_cancel(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    count = cancel_checks(require_member(viewer)[0].runs.all())
    message = ngettext("%(count)d check is cancelled.", "%(count)d checks are cancelled.", count)
    messages.success(request, message % {"count": count} if count else _("No check is waiting any more."))
    return redirect("runs", viewer.task.slug)


@require_POST
@task_page(signed_in=True)
def check_cancel(request: HttpRequest, viewer: Viewer, run: UUID) -> HttpResponse:
    own = _own_run(viewer, run)
    cancel_checks(own.same_upload())
    return redirect(own)
