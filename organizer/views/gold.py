"""Pages for uploading gold and for editing a profile."""

from collections import Counter
from dataclasses import asdict
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.utils.translation import gettext as _

from competitions.domain.access import Viewer
from competitions.domain.gold import FaultyGold, GoldFiles
from competitions.models import Correction, GoldVersion, Phase
from scoring.findings import Refused
from scoring.profile import parse_profile
from scoring.tomlfile import decode_toml
from submissions.domain.corrections.replacement import intended_gold, replace_gold, replace_profile
from submissions.domain.corrections.staging import intended_profile_source
from submissions.domain.overview import runs_of

from ..forms.gold import GoldForm, ProfileForm
from ..links import url
from .faults import accepted_upload, offer_acceptance
from .form_pages import bound, done, form_page
from .guards import organizer_page


def _staged(request: HttpRequest, correction: Correction) -> HttpResponse:
    message = _("The correction is staged. Scores stay as they are until you switch to it.")
    return done(request, message, url("correction", correction.task, correction.pk))


@organizer_page()
def gold(request: HttpRequest, viewer: Viewer, phase: str) -> HttpResponse:
    row = get_object_or_404(viewer.task.phases, slug=phase, follows=None)
    if upload := accepted_upload(request):
        return _take_gold(request, viewer, row, GoldFiles(**upload["files"]), upload["reason"], True)
    intended, has_runs = intended_gold(row), row.runs.exists()
    form = bound(request, GoldForm, present=intended, has_runs=has_runs)

    def act(data: dict[str, Any]) -> HttpResponse:
        files, reason = form.stored_files(), data.get("reason", "")
        try:
            return _take_gold(request, viewer, row, files, reason, False)
        except FaultyGold as faulty:
            return offer_acceptance(request, faulty, {"files": asdict(files), "reason": reason})
        except Refused as refused:
            raise form.naming_the_upload(refused) from None

    return form_page(
        request,
        form,
        act,
        "organizer/gold.html",
        phase=row,
        has_runs=has_runs,
        is_staged=intended != row.gold,
        versions=row.gold_versions.order_by("-number"),
        **(_labels(row.gold) if row.gold else {}),
    )


def _take_gold(
    request: HttpRequest, viewer: Viewer, phase: Phase, files: GoldFiles, reason: str, accept_faults: bool
) -> HttpResponse:
    before = phase.gold_id
    if correction := replace_gold(phase, files, viewer.user, reason, accept_faults=accept_faults):
        return _staged(request, correction)
    is_same = phase.gold_id == before
    message = _("This is the same gold as the one in force.") if is_same else _("The gold is in force.")
    return done(request, message, request.path)


def _labels(version: GoldVersion) -> dict[str, Any]:
    counts, profile = Counter(version.audit["labels"]), version.profile
    unused = [name for name in map(profile.label_name, profile.labels) if name not in counts]
    return {"labels": counts.most_common(), "unused_labels": unused}


@organizer_page()
def profile(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    task, back = viewer.task, url("setup", viewer.task)

    def take(source: str, reason: str, accept_faults: bool) -> HttpResponse:
        new = parse_profile(source)
        correction = replace_profile(task, new, viewer.user, reason, accept_faults=accept_faults)
        return _staged(request, correction) if correction else done(request, _("The profile is saved."), back)

    def act(data: dict[str, Any]) -> HttpResponse:
        source = data["source"]
        if file := data["upload"]:
            source = parse_profile(decode_toml(file.read()), file.name).source
        try:
            return take(source, data["reason"], False)
        except FaultyGold as faulty:
            return offer_acceptance(request, faulty, {"source": source, "reason": data["reason"]})

    if upload := accepted_upload(request):
        return take(upload["source"], upload["reason"], True)
    initial = {"source": intended_profile_source(task)}
    form = bound(request, ProfileForm, initial=initial, has_runs=runs_of(task).exists())
    explanation = _(
        "The profile lists the labels and the measures. Where there are runs, a change is staged: every run "
        "is rescored, and you see the effect before you switch. Published phases keep the profile they had."
    )
    return form_page(request, form, act, heading=_("Profile"), explanation=explanation, back=back)
