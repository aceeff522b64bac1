"""The organizer's pages of reference rows, baselines and ensembles."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from django.contrib import messages
from django.db.models import Prefetch
from django.forms import BaseForm
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, render
from django.utils import timezone
from django.utils.text import slugify
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from competitions.domain.access import Viewer, keeps_texts_sealed
from competitions.domain.downloads import hand_out
from competitions.domain.fingerprints import Unread
from competitions.domain.gold import gold_in_force, with_gold
from competitions.domain.preparation import BeingRead, request_preparation
from competitions.models import Phase, Track
from competitions.views.expectations import expects
from core.errors import Denied, Outage
from core.forms.pages import confirmation, done
from leaderboard.domain.references.outdated import outdated_systems
from leaderboard.domain.references.rows import ranking_figure, remove_row, save_row
from leaderboard.domain.references.systems import (
    add_baseline,
    add_ensemble,
    failures_of,
    has_closed,
    rebuild_system,
    remove_system,
)
from leaderboard.models import ReferenceRow, ReferenceSystem
from submissions.models import Result, Run

from .. import facts
from ..forms.references import BaselineForm, EnsembleForm, RowForm
from .guards import organizer_page

reads_and_posts = require_http_methods(["GET", "HEAD", "POST"])
ORDERED = gettext_lazy("A worker will make it. It then appears on the board, marked and unranked.")


def _phase(viewer: Viewer, slug: str) -> Phase:
    return get_object_or_404(with_gold(viewer.task.phases.all()), slug=slug)


def _back(request: HttpRequest, phase: Phase, message: str) -> HttpResponse:
    return done(request, message, phase.task.organizer_url("phase_references", phase.slug))


def _systems(phase: Phase) -> dict[str, Any]:
    """The context of references/systems.html."""
    runs = Run.objects.select_related("track").order_by("track__position", "track_id")
    systems = list(phase.reference_systems.select_related("track").prefetch_related(Prefetch("runs", runs)))
    failures = failures_of(systems)
    results = Result.objects.filter(gold=gold_in_force("run__"), run__phase=phase, run__team=None)
    measures = dict(results.values_list("run_id", "measures"))
    outdated = outdated_systems(phase, systems)
    rows = [
        {
            "system": system,
            "outdated": outdated.get(system),
            "failure": failures[system],
            "runs": [
                (run, measures.get(run.pk, {}).get(run.track.rank_by, {}).get(run.track.rank_on))
                for run in system.runs.all()
            ],
        }
        for system in systems
    ]
    is_making = any(not system.finished_at and not failures[system] for system in systems)
    is_scoring = any(run.is_pending for system in systems for run in system.runs.all())
    return {
        "phase": phase,
        "is_sealed": keeps_texts_sealed(phase),
        "systems": rows,
        "is_busy": is_making or is_scoring,
    }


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
    phases = with_gold(viewer.task.phases.filter(follows=None))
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
    baseline = being_read = None
    try:
        baseline = BaselineForm(phase, request.POST if "system" in request.POST else None)
    except Unread:
        being_read = BeingRead(request_preparation(viewer.task))
        if "system" in request.POST:
            raise being_read from None
    ensemble = EnsembleForm(phase, request.POST if "method" in request.POST else None)

    def train(form: BaselineForm) -> None:
        system, hashes = form.cleaned_data["system"], form.cleaned_data["training"]
        with _downloads_read(phase):
            _say_untrained(request, add_baseline(phase, form.chosen_tracks(), system, hashes, user))

    def merge() -> None:
        add_ensemble(phase=phase, actor=user, at=now, **ensemble.cleaned_data)

    if (baseline and _succeeds(baseline, partial(train, baseline))) or _succeeds(ensemble, merge):
        return _back(request, phase, str(ORDERED))
    context = {
        "phases": viewer.task.phases.all(),
        "baseline": baseline,
        "being_read": being_read,
        "ensemble": ensemble,
        "has_closed": has_closed(phase, now),
        "rows": [(row, ranking_figure(row)) for row in phase.reference_rows.select_related("track")],
    }
    return render(request, "references/overview.html", context | _systems(phase))


@contextmanager
def _downloads_read(phase: Phase) -> Iterator[None]:
    """Put off what the block does, where a worker has yet to read a download."""
    try:
        yield
    except Unread:
        raise BeingRead(request_preparation(phase.task)) from None


def _say_untrained(request: HttpRequest, tracks: list[Track]) -> None:
    if tracks:
        message = _("Left out, since none of the chosen training data has their labels: %(tracks)s.")
        messages.warning(request, message % {"tracks": ", ".join(track.title for track in tracks)})


@reads_and_posts
@organizer_page()
def system_removal(request: HttpRequest, viewer: Viewer, system: int) -> HttpResponse:
    found = get_object_or_404(ReferenceSystem, pk=system, phase__task=viewer.task)
    explanation = _(
        "It leaves the boards, with any silver corpus of it. To have it back, you must build it again."
    )
    return _confirm_removal(request, found, lambda: remove_system(found, viewer.user), explanation)


def _confirm_removal(
    request: HttpRequest, found: ReferenceRow | ReferenceSystem, remove: Callable[[], None], explanation: str
) -> HttpResponse:
    def act() -> HttpResponse:
        remove()
        return _back(request, found.phase, _("Removed %(name)s.") % {"name": found.name})

    heading, back = (
        _("Remove %(name)s?") % {"name": found.name},
        found.phase.task.organizer_url("phase_references", found.phase.slug),
    )
    return confirmation(request, act, heading=heading, explanation=explanation, back=back)


@require_POST
@organizer_page()
def system_rebuild(request: HttpRequest, viewer: Viewer, system: int) -> HttpResponse:
    found = get_object_or_404(ReferenceSystem, pk=system, phase__task=viewer.task)
    phase = _phase(viewer, found.phase.slug)
    with _downloads_read(phase):
        _say_untrained(request, rebuild_system(found, phase, viewer.user, timezone.now()))
    return _back(request, phase, str(ORDERED))


@require_safe
@organizer_page()
def silver_corpus(request: HttpRequest, viewer: Viewer, system: int) -> HttpResponseBase:
    """Send a system's silver corpus. It tells which texts are background, and so which are gold."""
    found = get_object_or_404(ReferenceSystem, pk=system, phase__task=viewer.task, silver__isnull=False)
    if found.silver_id is None or keeps_texts_sealed(found.phase):
        raise Http404
    board: list[Phase | Track] = [found.phase, found.track] if found.track else [found.phase]
    title = f"Silver corpus of {found.name} in {', '.join(row.title for row in board)}"
    name = "-".join([viewer.task.slug, *(row.slug for row in board), slugify(found.name), "silver.zip"])
    return hand_out(viewer, title, found.silver_id, name)


@reads_and_posts
@organizer_page()
def row_page(request: HttpRequest, viewer: Viewer, phase: str, row: int | None = None) -> HttpResponseBase:
    parent = _phase(viewer, phase)
    found = ReferenceRow(phase=parent) if row is None else get_object_or_404(parent.reference_rows, pk=row)
    form = RowForm(found, request.POST if request.method == "POST" else None)
    if not form.is_valid():
        return render(request, "references/row.html", {"phase": parent, "form": form})
    save_row(found, viewer.user)
    if ranking_figure(found) is None:
        message = _(
            "%(name)s has no figures for %(measure)s, so it is not in this track's ranking or in the paper. "
            "It shows only where a reader chooses one of its measures: %(others)s."
        )
        others = ", ".join(found.measures)
        messages.warning(
            request, message % {"name": found.name, "measure": found.track.rank_by, "others": others}
        )
    return _back(request, parent, _("Saved %(name)s.") % {"name": found.name})


@reads_and_posts
@organizer_page()
@expects(facts.reference_row)
def row_removal(request: HttpRequest, viewer: Viewer, phase: str, row: int) -> HttpResponse:
    found = get_object_or_404(_phase(viewer, phase).reference_rows, pk=row)
    explanation = _("It leaves the boards and the paper's tables.")
    return _confirm_removal(request, found, lambda: remove_row(found, viewer.user), explanation)
