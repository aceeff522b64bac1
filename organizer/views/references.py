"""The organizer's pages of reference rows, baselines and ensembles."""

from collections.abc import Callable
from typing import Any

from django.db.models import Prefetch
from django.forms import BaseForm
from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import get_object_or_404, render
from django.utils import timezone
from django.utils.translation import gettext as _
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from competitions.domain.access import Viewer
from competitions.domain.downloads import hand_out
from competitions.models import Phase
from core.errors import Denied, Outage
from leaderboard.domain.references.rows import remove_row, save_row
from leaderboard.domain.references.systems import (
    add_baseline,
    add_ensemble,
    failures_of,
    has_closed,
    outdated_ensembles,
    remove_system,
)
from leaderboard.models import ReferenceRow, ReferenceSystem
from submissions.models import Result, Run

from ..forms.references import BaselineForm, EnsembleForm, RowForm
from ..links import url
from .form_pages import done
from .guards import organizer_page

reads_and_posts = require_http_methods(["GET", "HEAD", "POST"])


def _phase(viewer: Viewer, slug: str) -> Phase:
    return get_object_or_404(viewer.task.phases.select_related("gold"), slug=slug)


def _back(request: HttpRequest, phase: Phase, message: str) -> HttpResponseBase:
    return done(request, message, url("phase_references", phase.task, phase.slug))


def _systems(phase: Phase) -> dict[str, Any]:
    """The context of references/systems.html."""
    runs = Run.objects.select_related("track").order_by("track__position", "track_id")
    systems = list(phase.reference_systems.select_related("track").prefetch_related(Prefetch("runs", runs)))
    failures = failures_of(systems)
    results = Result.objects.filter(gold=phase.gold_id, run__team=None)
    measures = dict(results.values_list("run_id", "measures"))
    outdated = outdated_ensembles(phase, systems)
    rows = [
        {
            "system": system,
            "is_outdated": system in outdated,
            "failure": failures[system],
            "runs": [(run, measures.get(run.pk, {}).get(run.track.rank_by)) for run in system.runs.all()],
        }
        for system in systems
    ]
    is_making = any(not system.finished_at and not failures[system] for system in systems)
    is_scoring = any(run.is_pending for system in systems for run in system.runs.all())
    return {"phase": phase, "systems": rows, "is_busy": is_making or is_scoring}


def _succeeds(form: BaseForm, act: Callable[[], object]) -> bool:
    if form.is_valid():
        try:
            act()
        except (Denied, Outage) as denied:
            form.add_error(None, str(denied))
    return form.is_valid()


@require_safe
@organizer_page()
def first_phase(request: HttpRequest, viewer: Viewer) -> HttpResponseBase:
    """The latest official phase that has opened, as that is the one being worked on."""
    phases = viewer.task.phases.filter(follows=None)
    phase = phases.filter(opens__lte=timezone.now()).order_by("opens", "position").last() or phases.first()
    return _overview(request, viewer, phase) if phase else render(request, "references/overview.html")


@reads_and_posts
@organizer_page()
def phase_page(request: HttpRequest, viewer: Viewer, phase: str) -> HttpResponseBase:
    return _overview(request, viewer, _phase(viewer, phase))


def _overview(request: HttpRequest, viewer: Viewer, phase: Phase) -> HttpResponseBase:
    if request.headers.get("HX-Target") == "systems":
        return render(request, "references/systems.html", _systems(phase))
    now, user = timezone.now(), viewer.user
    baseline = BaselineForm(phase, request.POST if "system" in request.POST else None)
    ensemble = EnsembleForm(phase, request.POST if "method" in request.POST else None)
    if _succeeds(
        baseline,
        lambda: add_baseline(phase, baseline.cleaned_data["system"], baseline.chosen_sources(), user),
    ) or _succeeds(ensemble, lambda: add_ensemble(phase=phase, actor=user, at=now, **ensemble.cleaned_data)):
        return _back(
            request, phase, _("A worker will make it. It then appears on the board, marked and unranked.")
        )
    context = {
        "phases": viewer.task.phases.all(),
        "baseline": baseline,
        "ensemble": ensemble,
        "has_closed": has_closed(phase, now),
        "rows": [
            (row, row.measures.get(row.track.rank_by)) for row in phase.reference_rows.select_related("track")
        ],
    }
    return render(request, "references/overview.html", context | _systems(phase))


@require_POST
@organizer_page()
def system_removal(request: HttpRequest, viewer: Viewer, system: int) -> HttpResponseBase:
    found = get_object_or_404(ReferenceSystem, pk=system, phase__task=viewer.task)
    remove_system(found, viewer.user)
    return _back(request, found.phase, _("Removed %(name)s.") % {"name": found.name})


@require_safe
@organizer_page()
def silver_corpus(request: HttpRequest, viewer: Viewer, system: int) -> HttpResponseBase:
    """It tells which texts are background, and so which are gold."""
    found = get_object_or_404(ReferenceSystem, pk=system, phase__task=viewer.task, silver__isnull=False)
    assert found.silver_id is not None
    title = f"Silver corpus of {found.name} in {found.phase.title}"
    return hand_out(viewer, title, found.silver_id, f"{viewer.task.slug}-{found.phase.slug}-silver.zip")


@reads_and_posts
@organizer_page()
def row_page(request: HttpRequest, viewer: Viewer, phase: str, row: int | None = None) -> HttpResponseBase:
    parent = _phase(viewer, phase)
    found = ReferenceRow(phase=parent) if row is None else get_object_or_404(parent.reference_rows, pk=row)
    if found.pk and "remove" in request.POST:
        remove_row(found, viewer.user)
        return _back(request, parent, _("Removed %(name)s.") % {"name": found.name})
    form = RowForm(found, request.POST if request.method == "POST" else None)
    if form.is_valid():
        save_row(found, viewer.user)
        return _back(request, parent, _("Saved %(name)s.") % {"name": found.name})
    return render(request, "references/row.html", {"phase": parent, "form": form})
