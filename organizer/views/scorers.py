"""Pages for a track that has its own scorer: its settings, the scorer, and what the scorer wrote."""

from typing import Any

from django.db.models import F
from django.http import FileResponse, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.utils.translation import gettext as _
from django.views.decorators.http import require_GET

from competitions.domain.access import Viewer
from competitions.domain.downloads import hand_out
from competitions.domain.scorers.checks import sample_verdicts, scorer_checks, verdict_of
from competitions.domain.task_setup import SAVED_TRACK_FIELDS, next_position
from competitions.models import ScorerExecution, Track
from competitions.views.expectations import expects
from core.forms.pages import bound, done
from submissions.domain.corrections.staging import intended_plan
from submissions.domain.overview import runs_of
from submissions.domain.scorers.reasons import pass_reason_on

from .. import facts
from ..changes import kinds
from ..forms.interventions import MailedReasonForm
from ..forms.scorers import ScorerForm, ScorerTrackForm, sent_scorer
from .changes import edit_of, propose
from .form_pages import form_page
from .guards import organizer_page


@organizer_page()
def add_track(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    return track_page(request, Track(task=viewer.task, position=next_position(viewer.task.tracks)))


def track_page(request: HttpRequest, track: Track) -> HttpResponse:
    task, form = track.task, bound(request, ScorerTrackForm, instance=track)

    def act(data: dict[str, Any]) -> HttpResponse:
        form.fill_in()
        scorer = None if track.pk else sent_scorer(data, None)
        return propose(
            request,
            task,
            track.title,
            kinds.save_scorer_track,
            uploads=list(filter(None, (scorer and scorer.file, track.sample_run_id))),
            scorer=scorer and list(scorer),
            reason=data["reason"],
            **edit_of(track, SAVED_TRACK_FIELDS),
        )

    return form_page(
        request,
        form,
        act,
        heading=track.title or _("Add a track with its own scorer"),
        explanation=_("Your own program scores this track's runs, in a container without a network."),
        back=task.organizer_url("setup"),
        removal=track.pk and task.organizer_url("remove_track", track.slug),
    )


@organizer_page()
@expects(facts.intended_scorer)
def scorer(request: HttpRequest, viewer: Viewer, track: str) -> HttpResponse:
    task = viewer.task
    row = get_object_or_404(task.tracks.exclude(scorer=None), slug=track)
    present, has_runs = intended_plan(task).scorer_of(row), row.runs.exists()
    assert present is not None

    def act(data: dict[str, Any]) -> HttpResponse:
        sent = sent_scorer(data, present)
        return propose(
            request,
            task,
            _("The scorer of %(track)s") % {"track": row.title},
            kinds.replace_scorer,
            uploads=[sent.file],
            track=row,
            scorer=list(sent),
            replaced=list(present),
            reason=data["reason"],
        )

    checks, verdicts = list(scorer_checks(row)), sample_verdicts(row)
    return form_page(
        request,
        bound(request, ScorerForm, present=present, has_runs=has_runs),
        act,
        "organizer/scorer.html",
        track=row,
        has_runs=has_runs,
        is_staged=present != row.own_scorer,
        checks=checks,
        verdicts=verdicts,
        is_waiting=any(verdict.execution.finished_at is None for verdict in verdicts),
    )


@organizer_page()
@expects(facts.run_explanation)
def run_log(request: HttpRequest, viewer: Viewer, run: str) -> HttpResponse:
    row = get_object_or_404(runs_of(viewer.task).exclude(track__scorer=None), pk=run)
    executions = ScorerExecution.objects.filter(run_id=row.pk).select_related("gold__phase")

    def act(data: dict[str, Any]) -> HttpResponse:
        pass_reason_on(row, viewer.user, data["reason"])
        return done(request, _("Done. %(team)s is told by mail.") % {"team": row.team}, request.path)

    return form_page(
        request,
        bound(request, MailedReasonForm),
        act,
        "organizer/scorer_log.html",
        run=row,
        verdicts=[verdict_of(it, row.track) for it in executions.order_by(F("gold__number").desc())],
    )


@organizer_page()
@require_GET
def output(request: HttpRequest, viewer: Viewer, execution: str) -> FileResponse:
    executions = ScorerExecution.objects.filter(gold__phase__task=viewer.task).exclude(output=None)
    row = get_object_or_404(executions, pk=execution)
    return hand_out(viewer, str(row), str(row.output_id), "scorer-output.zip", is_sealed_output=True)
