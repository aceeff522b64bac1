"""The systems of sealed phases: their list, running one again, and running them on another corpus."""

from typing import Any
from uuid import UUID

from django import forms
from django.contrib import messages
from django.db import transaction
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST, require_safe

from competitions.domain.access import Viewer
from competitions.domain.sealed.disclosure import describe_leakage
from competitions.domain.sealed.rehearsals import request_rehearsal, sealed_checks
from competitions.domain.task_setup import SYSTEM_LIMITS
from competitions.models import Phase
from competitions.views.expectations import expects
from core.forms.pages import bound, done
from core.pagination import paged
from leaderboard.domain.sealed import counting_runs
from scoring.disclosure import EVERYTHING
from submissions.domain.sealed import interventions
from submissions.domain.sealed.reports import outdated_runs, resources_of
from submissions.models import Run

from .. import facts
from ..changes import kinds
from ..forms.interventions import MailedReasonForm, OptionalReasonForm
from ..forms.sealed import CorpusForm
from .changes import edit_of, proposal_page, propose
from .form_pages import form_page
from .guards import organizer_page


def _sealed_phases(viewer: Viewer) -> QuerySet[Phase]:
    return viewer.task.phases.filter(submit=Phase.Submit.SYSTEMS)


def _list_url(phase: Phase) -> str:
    return f"{phase.task.organizer_url('systems')}?phase={phase.slug}"


def _system(viewer: Viewer, run: UUID) -> Run:
    return get_object_or_404(Run.objects.exclude(stage=""), pk=run, phase__task=viewer.task)


@organizer_page()
@require_safe
def systems(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    phases = list(_sealed_phases(viewer))
    phase = next((it for it in phases if it.slug == request.GET.get("phase")), phases[0] if phases else None)
    context: dict[str, Any] = {"phases": phases, "phase": phase}
    if phase:
        runs = phase.runs.exclude(stage="").select_related("team", "track", "phase__task", "execution")
        page = paged(request, runs.order_by("-received_at", "-execution__requested_at", "track__position"))
        used, is_open = resources_of((run.pk for run in page), EVERYTHING), phase.published_at is None
        can = (interventions.can_run_again, interventions.can_give_slot_back)
        context |= {
            "page": page,
            "rows": [(run, used.get(run.pk), *(is_open and it(run) for it in can)) for run in page],
            "checks": list(sealed_checks(phase)),
            "outdated": outdated_runs(phase.runs.all()),
        }
    return render(request, "sealed/systems.html", context)


@organizer_page()
@require_POST
def rehearse(request: HttpRequest, viewer: Viewer, phase: str) -> HttpResponse:
    sealed = get_object_or_404(_sealed_phases(viewer), slug=phase)
    request_rehearsal(sealed)
    return done(request, _("The runner will try the starter kit."), _list_url(sealed))


def _run_again_page(request: HttpRequest, viewer: Viewer, phase: Phase, runs: list[Run]) -> HttpResponse:
    @transaction.atomic
    def act(data: dict[str, Any]) -> HttpResponse:
        for run in runs:
            interventions.run_again(run, viewer.user, data["reason"])
        return done(request, _("Queued again: %(count)d.") % {"count": len(runs)}, _list_url(phase))

    explanation = _(
        "A new run replaces each of these at once, with its slot and its time of receipt: %(runs)s. "
        "The earlier score leaves the standings, whatever the new outcome."
    ) % {"runs": ", ".join(f"{run.name} ({run.team})" for run in runs) or "–"}
    if any(run.slot is None for run in runs):
        explanation += " " + _("A run that holds no slot takes one of its team's.")
    texts = {"heading": _("Run again"), "button": _("Run again"), "explanation": explanation}
    return form_page(request, bound(request, MailedReasonForm), act, back=_list_url(phase), **texts)


@organizer_page()
def run_again(request: HttpRequest, viewer: Viewer, run: UUID) -> HttpResponse:
    system = _system(viewer, run)
    return _run_again_page(request, viewer, system.phase, [system])


@organizer_page()
@expects(facts.outdated_systems)
def run_outdated(request: HttpRequest, viewer: Viewer, phase: str) -> HttpResponse:
    sealed = get_object_or_404(_sealed_phases(viewer), slug=phase)
    return _run_again_page(request, viewer, sealed, outdated_runs(sealed.runs.all()))


@organizer_page()
@expects(facts.run_standing)
def give_slot_back(request: HttpRequest, viewer: Viewer, run: UUID) -> HttpResponse:
    system = _system(viewer, run)
    back = _list_url(system.phase)

    def act(data: dict[str, Any]) -> HttpResponse:
        interventions.give_slot_back(system, viewer.user, data["reason"])
        return done(request, _("The slot is free again."), back)

    explanation = _(
        "%(team)s can then send one more system in place of %(run)s. Each execution tells a team a little "
        "about the sealed texts, so do this for honest mishaps alone, and quote nothing from its log."
    ) % {"team": system.team, "run": system.name}
    texts = {
        "heading": _("Give the slot back"),
        "button": _("Give the slot back"),
        "explanation": explanation,
    }
    return form_page(request, bound(request, MailedReasonForm), act, back=back, **texts)


def _settings_lacking(target: Phase, source: Phase) -> list[str]:
    """The names of the settings under which the source's systems ran, and which the target does not share."""
    return [name for name in ("image", *SYSTEM_LIMITS) if getattr(target, name) != getattr(source, name)]


def _differences(target: Phase, source: Phase) -> str:
    fields = forms.fields_for_model(Phase, _settings_lacking(target, source))
    line = _("%(setting)s: %(there)s there, and %(here)s here")
    settings = ". ".join(
        line
        % {
            "setting": field.label,
            "there": getattr(target, name) or _("none"),
            "here": getattr(source, name) or _("none"),
        }
        for name, field in fields.items()
    )
    names = {"target": target.title, "source": source.title, "settings": settings}
    return (
        settings and _("%(target)s differs from %(source)s, so systems may fail there. %(settings)s.") % names
    )


@organizer_page()
def run_elsewhere(request: HttpRequest, viewer: Viewer, phase: str) -> HttpResponse:
    source = get_object_or_404(_sealed_phases(viewer), slug=phase)
    others = _sealed_phases(viewer).filter(published_at=None, follows=None).exclude(pk=source.pk)

    def act(data: dict[str, Any]) -> HttpResponse:
        target = data["target"]
        if data["same_settings"] and (settings := _settings_lacking(target, source)):
            for name in settings:
                setattr(target, name, getattr(source, name))
            edit = edit_of(target, settings)
            proposed = propose(request, viewer.task, target.title, kinds.save_phase, reason="", **edit)
            target.refresh_from_db()
            if _settings_lacking(target, source):
                return proposed
        transfer = interventions.run_elsewhere(counting_runs(source), target, viewer.user)
        for run, reason in transfer.skipped:
            names = {"team": run.team, "track": run.track, "reason": reason}
            messages.warning(request, _("Left out %(team)s in %(track)s: %(reason)s") % names)
        message = _("Systems entered: %(count)d.") % {"count": len(transfer.entered)}
        return done(request, message, _list_url(target))

    explanation = _(
        "Each team's counting system of %(phase)s is entered in the other phase, if the team has "
        "consented. It takes a slot there, and the team is mailed. If that would tell a team which "
        "of its hidden runs is the best, the team and the public learn of it only once %(phase)s is "
        "published."
    ) % {"phase": source.title}
    texts = {"heading": _("Another corpus"), "button": _("Run the systems"), "explanation": explanation}
    form, warnings = bound(request, CorpusForm, phases=others), [_differences(it, source) for it in others]
    return form_page(request, form, act, back=_list_url(source), warnings=[*filter(None, warnings)], **texts)


@organizer_page()
@expects(facts.publication_state)
def post_evaluation(request: HttpRequest, viewer: Viewer, phase: str) -> HttpResponse:
    sealed = get_object_or_404(_sealed_phases(viewer), slug=phase, follows=None)
    back = viewer.task.organizer_url("publishing")

    explanation = _(
        "Teams can then run systems on the sealed texts again, with as many runs as in %(phase)s and with "
        "live scores. So they can carry out as much again."
    ) % {"phase": sealed.title}
    return proposal_page(
        request,
        viewer.task,
        bound(request, OptionalReasonForm),
        kinds.open_post_evaluation,
        {"phase": sealed},
        heading=_("Open a post-evaluation phase"),
        explanation=explanation,
        warnings=[describe_leakage(sealed)],
        button=_("Open it"),
        back=back,
    )
