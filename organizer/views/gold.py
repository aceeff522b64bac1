"""Pages for uploading and removing the gold of a phase, or of one of its tracks."""

from collections import Counter
from dataclasses import asdict
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.utils.translation import gettext as _

from competitions.domain.access import Viewer
from competitions.domain.gold import FILE_KEYS, gold_for
from competitions.domain.gold_plans import Slot, plan_in_force
from competitions.models import GoldVersion
from competitions.models.gold import gold_title, gold_url
from competitions.views.expectations import expects
from core.forms.pages import bound
from submissions.domain.corrections.replacement import target_of
from submissions.domain.corrections.staging import intended_plan

from .. import facts
from ..changes import kinds
from ..changes.fitting import fit_from
from ..forms.gold import GoldForm
from ..forms.interventions import OptionalReasonForm, PublicReasonForm
from .changes import proposal_page, propose
from .form_pages import form_page
from .guards import organizer_page


def _slot(viewer: Viewer, phase: str, track: str | None) -> Slot:
    row = get_object_or_404(viewer.task.phases, slug=phase, follows=None)
    return Slot(row, get_object_or_404(viewer.task.tracks, slug=track) if track else None)


@organizer_page()
@expects(facts.intended_gold)
def gold(request: HttpRequest, viewer: Viewer, phase: str, track: str | None = None) -> HttpResponse:
    slot, plan = _slot(viewer, phase, track), intended_plan(viewer.task)
    target, in_force = target_of(plan, *slot), target_of(plan_in_force(viewer.task), *slot).gold
    profile, has_runs = plan.profile_of(slot.track), slot.has_runs(target.tracks)
    form = bound(request, GoldForm, present=target.gold, has_runs=has_runs)
    if not profile:
        form.for_scorers_alone()

    def act(data: dict[str, Any]) -> HttpResponse:
        filenames = {key: data[key].name for key in FILE_KEYS if data[key]}
        files = asdict(form.stored_files())
        return propose(
            request,
            viewer.task,
            _("The gold of %(phase)s") % {"phase": gold_title(*slot)},
            kinds.replace_gold,
            uploads=[files[key] for key in filenames],
            phase=slot.phase,
            track=slot.track,
            files=files,
            filenames=filenames,
            replaced=target.gold and target.gold.pk,
            profile=profile,
            fit=fit_from(profile) if data["fits_profile"] else None,
            reason=data.get("reason", ""),
        )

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
        removal=(slot.gold if slot.track else in_force and not has_runs) and gold_url(*slot, "remove_gold"),
        versions=slot.phase.gold_versions.filter(track=in_force.track if in_force else slot.track).order_by(
            "-number"
        ),
        **(_labels(in_force) if in_force and in_force.is_read else {}),
    )


def _labels(version: GoldVersion) -> dict[str, Any]:
    counts, profile = Counter(version.audit["labels"]), version.profile
    unused = [name for name in map(profile.label_name, profile.labels) if name not in counts]
    relations = Counter(version.audit.get("relations", {})).most_common()
    return {"labels": counts.most_common(), "unused_labels": unused if counts else [], "relations": relations}


@organizer_page()
@expects(facts.intended_gold)
def remove(request: HttpRequest, viewer: Viewer, phase: str, track: str | None = None) -> HttpResponse:
    slot = _slot(viewer, phase, track)
    heading = _("Remove the gold of %(phase)s?") % {"phase": gold_title(*slot)}

    if slot.track:
        explanation = _(
            "The track then has the phase's gold, or waits for some. Its runs are rescored first."
        )
    else:
        explanation = _("The phase then gives out no texts and takes no runs until you upload new gold.")
    return proposal_page(
        request,
        viewer.task,
        bound(request, PublicReasonForm if slot.has_runs() else OptionalReasonForm),
        kinds.remove_gold,
        slot._asdict(),
        heading=heading,
        explanation=explanation,
        button=_("Remove"),
        is_grave=True,
        back=gold_url(*slot),
    )
