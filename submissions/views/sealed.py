"""A sealed phase's doors for teams: the starter kit, uploads in chunks, a system's output, and consent."""

from uuid import UUID

from django import forms
from django.http import FileResponse, Http404, HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, render
from django.urls import reverse
from django.utils.http import content_disposition_header
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from django.views.decorators.http import require_GET, require_POST

from competitions.domain.access import Viewer, require_member
from competitions.domain.downloads import hand_out
from competitions.domain.sealed.starter_kit import starter_kit
from competitions.models import Phase
from competitions.views.guards import task_page
from core.errors import Denied, Outage
from core.forms.conflicts import EditForm
from core.forms.pages import bound, done

from ..domain.sealed.consent import consent_of, set_consent
from ..domain.sealed.reports import may_see_report
from ..domain.sealed.resumable_uploads import receive_chunk
from ..domain.visibility import may_know_of
from ..models import Consent, ContainerReport, Run


class ChunkForm(forms.Form):
    key = forms.CharField(max_length=200)
    filename = forms.CharField(max_length=300)
    size = forms.IntegerField()
    offset = forms.IntegerField()
    part = forms.FileField(required=False)


class ConsentForm(EditForm, forms.Form):
    reach = forms.ChoiceField(
        label=gettext_lazy("Where the organizers may run our systems"),
        choices=Consent.Reach.choices,
        widget=forms.RadioSelect,
    )


@task_page(signed_in=True)
def consent(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    team, user = require_member(viewer)
    form = bound(request, ConsentForm, initial={"reach": consent_of(team).value})
    if form.is_valid():
        set_consent(team, Consent.Reach(form.cleaned_data["reach"]), user)
        return done(request, _("Your team's consent is saved."), reverse("team", args=[viewer.task.slug]))
    return render(request, "sealed/consent_form.html", {"form": form})


@require_GET
@task_page()
def kit(request: HttpRequest, viewer: Viewer, phase: str) -> HttpResponse:
    sealed = get_object_or_404(viewer.task.phases, slug=phase, submit=Phase.Submit.SYSTEMS)
    tracks = viewer.task.tracks.all()
    if (track := tracks.filter(slug=request.GET.get("track", "")).first() or tracks.first()) is None:
        raise Http404
    disposition = content_disposition_header(True, f"{viewer.task.slug}-starter-kit.zip")
    kit = starter_kit(track, sealed)
    return HttpResponse(kit, content_type="application/zip", headers={"Content-Disposition": disposition})


@require_POST
@task_page(signed_in=True)
def chunk(request: HttpRequest, viewer: Viewer, phase: str) -> JsonResponse:
    """Take one chunk of a large system from static/js/sealed.js."""
    form, sealed = ChunkForm(request.POST, request.FILES), get_object_or_404(viewer.task.phases, slug=phase)
    if not form.is_valid():
        return JsonResponse({"problems": [form.errors.as_text()]}, status=400)
    try:
        return JsonResponse(receive_chunk(viewer.team, sealed, **form.cleaned_data))
    except (Denied, Outage) as denied:
        return JsonResponse({"problems": [str(denied)]}, status=denied.status)


@require_GET
@task_page(signed_in=True)
def output(request: HttpRequest, viewer: Viewer, run: UUID, stage: str) -> FileResponse:
    reports = ContainerReport.objects.filter(execution__run__phase__task=viewer.task, stage=stage)
    report = get_object_or_404(reports, execution__run=run)
    shown = report.execution.run
    if not (report.output_id and may_know_of(viewer, shown) and may_see_report(viewer, report)):
        raise Http404
    title, is_sealed = f"{stage} output of run {shown}", stage == Run.Stage.SEALED
    return hand_out(viewer, title, report.output_id, f"{stage}-output.zip", is_sealed_output=is_sealed)
