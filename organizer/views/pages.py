"""The organizers' screens for a task's pages, images and logo."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.utils.translation import gettext as _

from competitions.domain import pages
from competitions.domain.access import Viewer
from competitions.domain.task_setup import next_position
from competitions.models import Page
from competitions.views.expectations import expects
from core.forms.conflicts import edited_row
from core.forms.pages import bound, confirmation, done

from .. import facts
from ..forms.pages import ImageForm, LogoForm, PageForm
from .form_pages import form_page
from .guards import organizer_page


@organizer_page()
def overview(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    return render(request, "organizer/pages.html")


@organizer_page()
def edit_page(request: HttpRequest, viewer: Viewer, page: str | None = None) -> HttpResponse:
    task, back = viewer.task, viewer.task.organizer_url("pages")
    row = (
        edited_row(request, task.pages, page) if page else Page(task=task, position=next_position(task.pages))
    )

    def act(data: dict[str, Any]) -> HttpResponse:
        pages.save_page(row, viewer.user)
        return done(request, _("%(title)s is saved.") % {"title": row.title}, row.get_absolute_url())

    heading, removal = row.title or _("Add a page"), page and task.organizer_url("remove_page", row.slug)
    return form_page(
        request, bound(request, PageForm, instance=row), act, heading=heading, back=back, removal=removal
    )


@organizer_page()
@expects(facts.unedited("pages", slug="page"))
def remove_page(request: HttpRequest, viewer: Viewer, page: str) -> HttpResponse:
    row, back = get_object_or_404(viewer.task.pages, slug=page), viewer.task.organizer_url("pages")

    def act() -> HttpResponse:
        pages.remove_page(row, viewer.user)
        return done(request, _("%(title)s is removed.") % {"title": row.title}, back)

    heading = _("Remove %(title)s?") % {"title": row.title}
    explanation = _("Links to it stop working. The audit log keeps its text.")
    return confirmation(request, act, heading=heading, explanation=explanation, back=back)


@organizer_page()
@expects(facts.images, "images")
def add_image(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    back = viewer.task.organizer_url("pages")

    def act(data: dict[str, Any]) -> HttpResponse:
        upload = data["images"]
        image = pages.save_image(viewer.task, upload.name, upload, viewer.user, replace=data["replace"])
        return done(request, _("%(title)s is saved.") % {"title": image.name}, back)

    return form_page(request, bound(request, ImageForm), act, heading=_("Add an image"), back=back)


@organizer_page()
@expects(facts.images)
def remove_image(request: HttpRequest, viewer: Viewer, image: str) -> HttpResponse:
    row, back = get_object_or_404(viewer.task.images, name=image), viewer.task.organizer_url("pages")

    def act() -> HttpResponse:
        pages.remove_image(row, viewer.user)
        return done(request, _("%(title)s is removed.") % {"title": row.name}, back)

    if titles := pages.texts_showing(row):
        explanation = _("It will be missing from: %(titles)s.") % {"titles": "; ".join(titles)}
    else:
        explanation = _("No page shows it.")
    heading = _("Remove %(title)s?") % {"title": row.name}
    return confirmation(request, act, heading=heading, explanation=explanation, back=back)


@organizer_page()
@expects(facts.logo)
def logo(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    task, back = viewer.task, viewer.task.organizer_url("pages")

    def act(data: dict[str, Any]) -> HttpResponse:
        pages.set_logo(task, data["logo"], viewer.user)
        return done(request, _("The logo is saved."), back)

    removal = task.logo_id and task.organizer_url("remove_logo")
    return form_page(request, bound(request, LogoForm), act, heading=_("Logo"), back=back, removal=removal)


@organizer_page()
@expects(facts.logo)
def remove_logo(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    back = viewer.task.organizer_url("pages")

    def act() -> HttpResponse:
        pages.set_logo(viewer.task, None, viewer.user)
        return done(request, _("The logo is removed."), back)

    explanation = _("To show it again, you will need its file.")
    return confirmation(request, act, heading=_("Remove the logo?"), explanation=explanation, back=back)
