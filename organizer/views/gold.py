"""Pages for uploading and removing the gold of a phase, or of one of its tracks."""

from collections import Counter
from dataclasses import asdict
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.utils.translation import gettext as _

from competitions.domain.access import Viewer
from competitions.domain.gold import FaultyGold, GoldFiles, UnreadableFile, gold_for, golds_of
from competitions.domain.gold_plans import Slot, plan_in_force
from competitions.models import Correction, GoldVersion
from competitions.models.gold import gold_title
from submissions.domain.corrections.replacement import remove_gold, replace_gold, target_of
from submissions.domain.corrections.staging import intended_plan, staged_correction

from ..forms.gold import GoldForm
from ..forms.interventions import OptionalReasonForm, PublicReasonForm
from ..links import url
from .faults import accepted_upload, offer_acceptance
from .form_pages import bound, done, form_page
from .guards import organizer_page


def staged(request: HttpRequest, correction: Correction) -> HttpResponse:
    message = _("The correction is staged. Scores stay as they are until you switch to it.")
    return done(request, message, url("correction", correction.task, correction.pk))


def _slot(viewer: Viewer, phase: str, track: str | None) -> Slot:
    row = get_object_or_404(viewer.task.phases, slug=phase, follows=None)
    return Slot(row, get_object_or_404(viewer.task.tracks, slug=track) if track else None)


def _url(name: str, slot: Slot) -> str:
    phase, track = slot
    if track:
        return url(name.replace("gold", "track_gold"), phase.task, phase.slug, track.slug)
    return url(name, phase.task, phase.slug)


@organizer_page()
def gold(request: HttpRequest, viewer: Viewer, phase: str, track: str | None = None) -> HttpResponse:
    slot = _slot(viewer, phase, track)
    if upload := accepted_upload(request):
        return _take_gold(request, viewer, slot, GoldFiles(**upload["files"]), upload["reason"], True)
    target, in_force = (
        target_of(intended_plan(viewer.task), *slot),
        target_of(plan_in_force(viewer.task), *slot).gold,
    )
    has_runs = slot.has_runs(target.tracks)
    form = bound(request, GoldForm, present=target.gold, has_runs=has_runs)

    def act(data: dict[str, Any]) -> HttpResponse:
        files, reason = form.stored_files(), data.get("reason", "")
        try:
            return _take_gold(request, viewer, slot, files, reason, False)
        except FaultyGold as faulty:
            return offer_acceptance(request, faulty, {"files": asdict(files), "reason": reason})
        except UnreadableFile as unreadable:
            raise unreadable.named(data[unreadable.key] and data[unreadable.key].name) from None

    boards = [(row, gold_for(row, slot.phase), row in target.tracks) for row in viewer.task.tracks.all()]
    return form_page(
        request,
        form,
        act,
        "organizer/gold.html",
        phase=slot.phase,
        track=slot.track,
        title=gold_title(*slot),
        gold=in_force,
        boards=boards,
        takes_upload=bool(target.tracks) or not boards,
        has_runs=has_runs,
        is_staged=target.gold != in_force,
        removal=(slot.gold if slot.track else in_force and not has_runs) and _url("remove_gold", slot),
        versions=slot.phase.gold_versions.filter(track=in_force.track if in_force else slot.track).order_by(
            "-number"
        ),
        **(_labels(in_force) if in_force else {}),
    )


def _take_gold(
    request: HttpRequest, viewer: Viewer, slot: Slot, files: GoldFiles, reason: str, accept_faults: bool
) -> HttpResponse:
    phase, track = slot
    before, was_staged = (phase.gold, golds_of(phase)), staged_correction(viewer.task)
    if correction := replace_gold(
        phase, files, viewer.user, reason, track=track, accept_faults=accept_faults
    ):
        return staged(request, correction)
    if (phase.gold, golds_of(phase)) != before:
        message = _("The gold is in force.")
    elif staged_correction(viewer.task) != was_staged:
        message = _("This is the gold in force, so its change was taken out of the staged correction.")
    else:
        message = _("This is the same gold as the one in force.")
    return done(request, message, request.path)


def _labels(version: GoldVersion) -> dict[str, Any]:
    counts, profile = Counter(version.audit["labels"]), version.profile
    unused = [name for name in map(profile.label_name, profile.labels) if name not in counts]
    return {"labels": counts.most_common(), "unused_labels": unused}


@organizer_page()
def remove(request: HttpRequest, viewer: Viewer, phase: str, track: str | None = None) -> HttpResponse:
    slot = _slot(viewer, phase, track)
    back = _url("gold", slot)

    def act(data: dict[str, Any]) -> HttpResponse:
        correction = remove_gold(slot.phase, viewer.user, data["reason"], slot.track)
        return staged(request, correction) if correction else done(request, _("The gold is removed."), back)

    if slot.track:
        explanation = _(
            "The track then has the phase's gold, or waits for some. Its runs are rescored first."
        )
    else:
        explanation = _("The phase then gives out no texts and takes no runs until you upload new gold.")
    return form_page(
        request,
        bound(request, PublicReasonForm if slot.has_runs() else OptionalReasonForm),
        act,
        heading=_("Remove the gold of %(phase)s?") % {"phase": gold_title(*slot)},
        explanation=explanation,
        button=_("Remove"),
        is_grave=True,
        back=back,
    )
