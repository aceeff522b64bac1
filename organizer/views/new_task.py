"""Pages that create a task from a template or a bundle."""

from typing import Any

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext as _

from competitions.domain import starters
from competitions.domain.access import require_creator
from competitions.domain.bundles import import_bundle
from competitions.domain.exposure import known_exposures
from competitions.models import Task
from competitions.views.guards import signed_in_user
from core.files import DamagedFile, open_stored, remove_unused, store
from scoring.findings import Refused

from ..forms.new_task import OWN_PROFILE, BundleForm, TemplateForm
from ..links import url
from .faults import accepted_upload, expired, offer_acceptance
from .form_pages import bound, done, findings_of, form_page


def _created(request: HttpRequest, task: Task) -> HttpResponse:
    for exposure in known_exposures(task):
        messages.warning(request, exposure.text)
    return done(request, _("The task is a draft. Set it up here, then open it."), url("setup", task))


@login_required
def create(request: HttpRequest) -> HttpResponse:
    creator, form = require_creator(signed_in_user(request)), bound(request, TemplateForm)

    def act(data: dict[str, Any]) -> HttpResponse:
        if data["template"] == OWN_PROFILE:
            starter = starters.of_profile(form.own_profile())
        else:
            starter = starters.TEMPLATES[data["template"]]()
        task = Task(title=data["title"], slug=data["slug"], timezone=data["timezone"])
        starters.create_task(task, starter, creator)
        return _created(request, task)

    return form_page(request, form, act, "organizer/create.html")


@login_required
def create_from_bundle(request: HttpRequest) -> HttpResponse:
    creator, template = require_creator(signed_in_user(request)), "organizer/create.html"

    def act(data: dict[str, Any]) -> HttpResponse:
        try:
            return _created(request, import_bundle(data["bundle"], creator, slug=data["slug"]))
        except Refused as refused:
            if all(error.code != "gold-faults" for error in refused.errors):
                raise
            upload = {"sha256": store(data["bundle"]).pk, "slug": data["slug"]}
            return offer_acceptance(request, refused, upload)

    if (upload := accepted_upload(request)) is None:
        return form_page(request, bound(request, BundleForm), act, template, is_bundle=True)
    try:
        with open_stored(upload["sha256"]) as bundle:
            task = import_bundle(bundle, creator, slug=upload["slug"], accept_faults=True)
    except Refused as refused:
        return form_page(request, BundleForm(), act, template, is_bundle=True, findings=findings_of(refused))
    except DamagedFile:
        raise expired() from None
    # It holds the gold, and would outlive the task.
    remove_unused([upload["sha256"]])
    return _created(request, task)
