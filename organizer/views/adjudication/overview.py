"""Pages that start, sum up, finish and remove an adjudication."""

from collections import defaultdict
from dataclasses import asdict
from itertools import product
from typing import Any

from django.db.models import Count, Q
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_safe

from competitions.domain.access import Viewer, adjudications_for
from competitions.domain.adjudication.decisions import is_proposal
from competitions.domain.adjudication.listing import listed
from competitions.domain.adjudication.results import (
    files_in_place_of,
    remove_adjudication,
    result_of,
    worker_failure,
)
from competitions.domain.gold_plans import Slot
from competitions.models import Adjudication, Phase, Track
from competitions.models.gold import gold_title
from competitions.views.expectations import Facts, expects
from competitions.views.waiting import waiting_page
from core.errors import Denied
from core.files import download_response, store
from core.forms.pages import bound, confirmation, done
from core.pagination import paged
from leaderboard.domain.references.agreement import fitting_tracks, rows_of, show_agreement
from submissions.domain.corrections.replacement import target_of
from submissions.domain.corrections.staging import intended_plan

from ...changes import kinds
from ...changes.adjudication import open_review, upload_annotators
from ...forms.adjudication import AnnotatorsForm, PlaceForm
from ..changes import propose
from ..form_pages import form_page, shown_to_organizers
from .cards import KIND_NAMES
from .guards import adjudication_page

DECISIONS_ON_A_PAGE = 10


@adjudication_page()
@require_safe
def index(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    rows = adjudications_for(viewer).defer("agreement", "warnings")
    return render(request, "adjudication/index.html", {"adjudications": rows})


@adjudication_page()
@require_safe
def overview(request: HttpRequest, viewer: Viewer, adjudication: Adjudication) -> HttpResponse:
    is_open = Q(is_open=True)
    counts = (
        listed(adjudication)
        .order_by()
        .values("kind")
        .annotate(
            total=Count("pk"), open=Count("pk", is_open), majority=Count("pk", is_open & Q(has_majority=True))
        )
    )
    by_kind = {row["kind"]: dict(row) for row in counts}
    made = adjudication.decisions.reverse().select_related("author", "first")
    context = {
        "adjudication": adjudication,
        "kinds": [
            by_kind[kind] | {"name": name, "is_proposal": is_proposal(adjudication, kind)}
            for kind, name in KIND_NAMES.items()
            if kind in by_kind
        ],
        "majority": sum(row["majority"] for row in counts),
        "page": paged(request, made, DECISIONS_ON_A_PAGE),
        "warnings": shown_to_organizers(adjudication.warnings),
    }
    if not (adjudication.remaining or adjudication.has_result):
        context["failure"] = worker_failure(adjudication)
        return waiting_page(request, "adjudication/overview.html", context)
    return render(request, "adjudication/overview.html", context)


@adjudication_page()
@require_safe
def agreement(request: HttpRequest, viewer: Viewer, adjudication: Adjudication) -> HttpResponse:
    if not (found := adjudication.agreement):
        raise Denied("no-agreement", _("A review has no annotators, and so no agreement."), status=404)
    means = found["mean"]["measures"]
    measure = request.GET.get("measure", "") if request.GET.get("measure") in means else found["measure"]
    pairs = [pair | pair["measures"][measure] for pair in found["pairs"]]
    labels: defaultdict[str, list[Any]] = defaultdict(lambda: [None] * len(pairs))
    for column, pair in enumerate(pairs):
        for label, figures in pair["labels"].items():
            labels[label][column] = figures["f1"]
    context = {
        "adjudication": adjudication,
        "agreement": found,
        "measure": measure,
        "pairs": pairs,
        "mean": means[measure]["f1"],
        "labels": sorted(labels.items()),
        "rows": rows_of(adjudication),
    }
    return render(request, "adjudication/agreement.html", context)


def _stored(viewer: Viewer, adjudication: Adjudication | int) -> Adjudication:
    """The adjudication, of which a view has the row and a change that waited has the id."""
    if isinstance(adjudication, Adjudication):
        return adjudication
    return get_object_or_404(viewer.task.adjudications, pk=adjudication)


def _files(viewer: Viewer, adjudication: Adjudication | int) -> Facts:
    row = _stored(viewer, adjudication)
    return {_("Other annotations have been uploaded."): ("annotators", row.annotations_id, row.texts_id)}


def _decisions(viewer: Viewer, adjudication: Adjudication | int) -> Facts:
    return {_("The decisions have changed."): ("decisions", _stored(viewer, adjudication).revision)}


@adjudication_page(organizers=True)
def add(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    return _upload_page(request, viewer, None)


@adjudication_page(organizers=True)
@expects(_files)
def revise(request: HttpRequest, viewer: Viewer, adjudication: Adjudication) -> HttpResponse:
    return _upload_page(request, viewer, adjudication)


def _upload_page(request: HttpRequest, viewer: Viewer, adjudication: Adjudication | None) -> HttpResponse:
    if adjudication is None:
        heading, back = _("Upload the annotators' files"), viewer.task.organizer_url("adjudications")
        explanation = _("They are read by the profile in force. Only organizers and adjudicators see them.")
    elif adjudication.reviewed_id:
        raise Denied("no-annotators", _("A review has no annotators' files."), status=404)
    else:
        heading, back = _("Upload revised annotations"), adjudication.get_absolute_url()
        explanation = _(
            "Give every annotator's files, also those that have not changed. "
            "A dispute with the same text and the same versions keeps its decision."
        )

    def act(data: dict[str, Any]) -> HttpResponse:
        annotations = store(data["annotations"]).pk
        texts = store(data["texts"]).pk if data["texts"] else adjudication.texts_id if adjudication else None
        return propose(
            request,
            viewer.task,
            heading,
            upload_annotators,
            uploads=filter(None, [annotations, texts]),
            row=adjudication,
            name=data.get("name", ""),
            track=data.get("track"),
            annotations=annotations,
            texts=texts,
            filename=data["annotations"].name,
        )

    form = bound(request, AnnotatorsForm, task=viewer.task, revised=adjudication)
    return form_page(
        request, form, act, heading=heading, explanation=explanation, button=_("Upload"), back=back
    )


def _boards(tracks: list[Track], phases: list[Phase], nothing: str) -> dict[str, tuple[Track, Phase]]:
    if not (tracks and phases):
        raise Denied("no-boards", nothing)
    return {f"{track.slug} {phase.slug}": (track, phase) for phase, track in product(phases, tracks)}


def _board_form(request: HttpRequest, boards: dict[str, tuple[Track, Phase]]) -> PlaceForm:
    titles = {key: f"{track.title} · {phase.title}" for key, (track, phase) in boards.items()}
    return bound(request, PlaceForm, label=_("Leaderboard"), titles=titles)


@adjudication_page(organizers=True)
def review(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    task, heading = viewer.task, _("Review the gold by the teams' runs")
    boards = _boards(
        list(task.tracks.all()),
        list(task.phases.filter(follows=None, published_at=None)),
        _("This takes a track, and a phase that is not published. A published gold is frozen."),
    )

    def act(data: dict[str, Any]) -> HttpResponse:
        track, phase = boards[data["place"]]
        return propose(request, task, heading, open_review, track=track, phase=phase)

    explanation = _(
        "Spans that most teams found and the gold lacks, and those of the gold that no team found, open as "
        "disputes. They name no team. Adjudicators see them and that gold too, unless the phase is sealed."
    )
    context = {"heading": heading, "explanation": explanation, "back": task.organizer_url("adjudications")}
    return form_page(request, _board_form(request, boards), act, button=_("Compare"), **context)


@adjudication_page(organizers=True)
def agreement_row(request: HttpRequest, viewer: Viewer, adjudication: Adjudication) -> HttpResponse:
    back = viewer.task.organizer_url("annotators_agreement", adjudication.pk)
    boards = _boards(
        fitting_tracks(adjudication),
        list(viewer.task.phases.all()),
        _(
            "No leaderboard ranks on the F1 of a measure that this agreement has. "
            "Upload the files again once one does."
        ),
    )

    def act(data: dict[str, Any]) -> HttpResponse:
        show_agreement(adjudication, *boards[data["place"]], viewer.user)
        return done(request, _("The agreement stands on that leaderboard, as an unranked row."), back)

    explanation = _(
        "The row has the mean F1, and no annotator's name. Edit or remove it under “Reference rows”."
    )
    context = {"heading": _("Show the agreement on a leaderboard"), "explanation": explanation, "back": back}
    return form_page(request, _board_form(request, boards), act, button=_("Add"), **context)


def _slots(adjudication: Adjudication) -> dict[str, tuple[Slot, int | None]]:
    """Where the result can go, with the id of the version that it would replace. A form sends both."""
    task, plan = adjudication.task, intended_plan(adjudication.task)
    if reviewed := adjudication.reviewed:
        readers = target_of(plan, reviewed.phase, reviewed.track).tracks
        if reviewed.track or not any(map(plan.has_own_rules, readers)):
            return {"reviewed": (Slot(reviewed.phase, reviewed.track), reviewed.pk)}
        # The result holds only what the task's profile reads, so a track with other rules keeps the file.
        return {
            f"reviewed {track.slug}": (Slot(reviewed.phase, track), reviewed.pk)
            for track in readers
            if not plan.has_own_rules(track)
        }
    tracks = list(task.tracks.all())
    slots = [
        Slot(phase, track)
        for phase in task.phases.filter(follows=None, published_at=None)
        for track in ([adjudication.track] if adjudication.track else [None, *tracks * (len(tracks) > 1)])
    ]
    present = ((slot, gold.pk if (gold := target_of(plan, *slot).gold) else None) for slot in slots)
    return {f"{slot.phase.slug} {slot.track and slot.track.slug} {pk}": (slot, pk) for slot, pk in present}


@adjudication_page(organizers=True)
@expects(_decisions)
def adopt(request: HttpRequest, viewer: Viewer, adjudication: Adjudication) -> HttpResponse:
    task, result, slots = viewer.task, result_of(adjudication), _slots(adjudication)
    if not slots:
        raise Denied("no-phase", _("Add a phase under “Set-up” first. A published one takes no other gold."))
    plan = intended_plan(task)
    titles, has_runs = {}, False
    for key, (slot, replaced) in slots.items():
        is_run = slot.has_runs(target_of(plan, *slot).tracks)
        note = _("has runs, so a correction is staged") if is_run else replaced and _("replaces its gold")
        titles[key], has_runs = gold_title(*slot) + (f": {note}" if note else ""), has_runs or is_run

    def act(data: dict[str, Any]) -> HttpResponse:
        slot, replaced = slots[data["place"]]
        files = files_in_place_of(target_of(plan, *slot).gold, adjudication)
        return propose(
            request,
            task,
            _("The gold of %(phase)s") % {"phase": gold_title(*slot)},
            kinds.replace_gold,
            uploads=[result],
            phase=slot.phase,
            track=slot.track,
            files=asdict(files),
            filenames={},
            replaced=replaced,
            profile=plan.profile_of(slot.track),
            fit=None,
            reason=data.get("reason", ""),
        )

    notices = (
        adjudication.reviewed.audit.get("notices", []) if adjudication.reviewed else adjudication.warnings
    )
    warnings = []
    if any(it["code"] in ("unscored-annotations", "dropped-annotations") for it in notices):
        warnings.append(_("Annotations that the profile does not read are not in the result."))
    if task.has_scorer:
        warnings.append(_("Download the result first, and check that a track's own scorer reads its format."))
    return form_page(
        request,
        bound(request, PlaceForm, label=_("It becomes the gold of"), titles=titles, asks_reason=has_runs),
        act,
        heading=_("Use the result as gold"),
        explanation=_("It is read and checked as an uploaded gold is. The phase keeps its background texts."),
        warnings=warnings,
        button=_("Use as gold"),
        back=adjudication.get_absolute_url(),
    )


@adjudication_page(organizers=True)
@require_safe
def download(request: HttpRequest, viewer: Viewer, adjudication: Adjudication) -> HttpResponseBase:
    return download_response(result_of(adjudication), f"{viewer.task.slug}-gold-{adjudication.pk}.zip")


@adjudication_page(organizers=True)
@expects(_decisions)
def remove(request: HttpRequest, viewer: Viewer, adjudication: Adjudication) -> HttpResponse:
    def act() -> HttpResponse:
        remove_adjudication(adjudication, viewer.user)
        message = _("%(title)s is removed.") % {"title": adjudication.title}
        return done(request, message, viewer.task.organizer_url("adjudications"))

    return confirmation(
        request,
        act,
        heading=_("Remove %(title)s?") % {"title": adjudication.title},
        explanation=_(
            "Its files and all its decisions are deleted for good, and the paper kit loses its agreement. "
            "A gold that was made from it stays."
        ),
        back=adjudication.get_absolute_url(),
    )
