"""Pages that list, preview, switch, discard and undo corrections."""

from itertools import product
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRefresh

from competitions.domain.access import Viewer, may_see_gold
from competitions.domain.gold import changes_of
from competitions.models import Correction, GoldChange
from competitions.views.expectations import expects
from competitions.views.waiting import SECONDS
from core.forms.pages import bound
from core.pagination import paged
from leaderboard.domain.gold_differences import difference_or_request
from leaderboard.domain.moves import moves
from leaderboard.domain.outputs import NotMade
from leaderboard.domain.references.outdated import outdated_in_task
from submissions.domain.corrections import differences
from submissions.domain.corrections.switch import (
    is_undoable,
    rescore_failure,
    rescore_progress,
    restart_rescore,
)
from submissions.domain.findings import shown_findings
from submissions.domain.sealed.reports import count_outdated_by
from submissions.domain.visibility import may_know_of

from .. import facts
from ..changes import kinds
from ..forms.interventions import PublicReasonForm, ReasonForm
from .changes import proposal_page, propose
from .guards import organizer_page


@organizer_page(advisors=True)
def history(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    changes = (
        "changes__phase",
        "changes__track",
        "changes__old",
        "changes__new",
        "profile_changes",
        "undone_by",
    )
    context = {
        "page": paged(request, viewer.task.corrections.reverse().prefetch_related(*changes)),
        "phases": viewer.task.phases.filter(follows=None),
    }
    return render(request, "organizer/corrections.html", context)


def _progress(correction: Correction) -> dict[str, Any]:
    if correction.state != Correction.State.STAGED:
        return {"correction": correction}
    rescored, total = rescore_progress(correction)
    failure = rescore_failure(correction)
    is_waiting = rescored < total or correction.switch_when_ready
    return {
        "correction": correction,
        "is_staged": True,
        "rescored": rescored,
        "total": total,
        "failed_rescore": is_waiting and failure,
        "is_working": is_waiting and not failure,
    }


def _difference(change: GoldChange) -> dict[str, Any]:
    try:
        return {"change": change} | (difference_or_request(change) or {"is_waiting": True})
    except NotMade as error:
        return {"change": change, "failure": error.failure}


@organizer_page(advisors=True)
def preview(request: HttpRequest, viewer: Viewer, correction: int) -> HttpResponse:
    task = viewer.task
    row = get_object_or_404(task.corrections, pk=correction)
    context = _progress(row)
    if "HX-Request" in request.headers:
        if not context.get("is_working"):
            return HttpResponseClientRefresh()
        return render(request, "organizer/parts/rescore.html", context)

    changes = list(
        row.changes.select_related("phase", "track", "old", "new").order_by("phase__position", "phase")
    )
    # Ranks among some of the runs would mislead.
    if row.state != Correction.State.DISCARDED and context.get("rescored") == context.get("total"):
        context["boards"] = [
            (track, change, moved)
            for change, track in product(changes, task.tracks.all())
            if change in changes_of(track, change.phase) and (moved := moves(track, change, viewer))
        ]
    # A post-evaluation phase shares its gold, so its spans would only repeat.
    shown = [change for change in changes if may_see_gold(viewer, change.phase)]
    golds = [_difference(change) for change in shown if not change.phase.is_unofficial]
    context |= {
        "changes": changes,
        "golds": golds,
        "page": paged(
            request,
            [row | {"title": gold["change"].title} for gold in golds for row in gold.get("changes", ())],
        ),
        "profile_differences": differences.profile_differences(row),
        "unreadable": [
            (result.run, shown_findings(result.errors, viewer))
            for result in differences.unreadable_results(row)
            if may_know_of(viewer, result.run)
        ],
        "outdated_systems": viewer.is_organizer and context.get("is_staged") and count_outdated_by(row),
        "outdated": outdated_in_task(task) if viewer.is_organizer and is_undoable(row) else [],
        "can_undo": is_undoable(row),
        "frozen": [change.phase for change in changes if change.phase.published_at],
    }
    response = render(request, "organizer/correction.html", context)
    # While runs are rescored, the page follows them and reloads at their end.
    if not context.get("is_working") and any("is_waiting" in gold for gold in golds):
        response["Refresh"] = SECONDS
    return response


@organizer_page()
@require_POST
def switch(request: HttpRequest, viewer: Viewer, correction: int) -> HttpResponse:
    row = get_object_or_404(viewer.task.corrections, pk=correction)
    return propose(
        request,
        viewer.task,
        _("Switch to the correction"),
        kinds.switch_correction,
        back=viewer.task.organizer_url("correction", correction),
        correction=row,
    )


@organizer_page()
@require_POST
def restart(request: HttpRequest, viewer: Viewer, correction: int) -> HttpResponse:
    restart_rescore(get_object_or_404(viewer.task.corrections, pk=correction))
    return redirect(viewer.task.organizer_url("correction", correction))


@organizer_page()
@expects(facts.correction_state)
def discard(request: HttpRequest, viewer: Viewer, correction: int) -> HttpResponse:
    row = get_object_or_404(viewer.task.corrections, pk=correction)
    return proposal_page(
        request,
        viewer.task,
        bound(request, ReasonForm),
        kinds.discard_correction,
        {"correction": row},
        heading=_("Discard this correction?"),
        explanation=_("The gold and the scores stay as they are. Teams never see that it was staged."),
        button=_("Discard"),
        is_grave=True,
        back=viewer.task.organizer_url("correction", correction),
    )


@organizer_page()
def undo(request: HttpRequest, viewer: Viewer, correction: int) -> HttpResponse:
    row = get_object_or_404(viewer.task.corrections, pk=correction)
    return proposal_page(
        request,
        viewer.task,
        bound(request, PublicReasonForm),
        kinds.undo_correction,
        {"correction": row},
        heading=_("Undo this correction?"),
        explanation=_(
            "The earlier gold and its results come back. Runs that came since are scored against it first."
        ),
        button=_("Undo"),
        is_grave=True,
        back=viewer.task.organizer_url("correction", correction),
    )
