"""Pages that create a task from a template, a gold or a bundle."""

from typing import Any

from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext as _

from competitions.domain import starters
from competitions.domain.access import require_creator
from competitions.domain.gate import Gate
from competitions.models import Task
from competitions.views.guards import signed_in_user
from core.files import store
from core.forms.pages import bound, done

from ..changes import kinds
from ..changes.fitting import fit_from
from ..changes.progress import open_changes
from ..forms.new_task import OWN_GOLD, OWN_PROFILE, BundleForm, TemplateForm
from .changes import propose
from .form_pages import form_page


@login_required
def create(request: HttpRequest) -> HttpResponse:
    creator, form = require_creator(signed_in_user(request)), bound(request, TemplateForm)

    def act(data: dict[str, Any]) -> HttpResponse:
        if data["template"] == OWN_GOLD:
            return _from_gold(request, data)
        if data["template"] == OWN_PROFILE:
            starter = starters.of_profile(form.own_profile())
        else:
            starter = starters.TEMPLATES[data["template"]]()
        task = Task(title=data["title"], slug=data["slug"], timezone=data["timezone"])
        with Gate(may_read=False).around(task, creator):
            starters.create_task(task, starter, creator)
        return done(request, *kinds.created(task))

    return form_page(request, form, act, "organizer/create.html", changes=open_changes(None, creator))


def _from_gold(request: HttpRequest, data: dict[str, Any]) -> HttpResponse:
    filenames = {key: data[key].name for key in ("gold", "texts") if data[key]}
    files = {key: store(data[key]).pk for key in filenames}
    return propose(
        request,
        None,
        data["title"],
        kinds.create_from_gold,
        uploads=files.values(),
        details={key: data[key] for key in ("title", "slug", "timezone")},
        files=files,
        filenames=filenames,
        fit=fit_from(starters.unfitted_profile(data["slug"])),
    )


@login_required
def create_from_bundle(request: HttpRequest) -> HttpResponse:
    creator = require_creator(signed_in_user(request))

    def act(data: dict[str, Any]) -> HttpResponse:
        bundle = store(data["bundle"]).pk
        title = _("A task from %(file)s") % {"file": data["bundle"].name}
        return propose(
            request, None, title, kinds.create_from_bundle, uploads=[bundle], bundle=bundle, slug=data["slug"]
        )

    form, changes = bound(request, BundleForm), open_changes(None, creator)
    return form_page(request, form, act, "organizer/create.html", is_bundle=True, changes=changes)
