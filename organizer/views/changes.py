"""Sending a form's change to the gate, and the page of a change that has to wait."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict
from typing import Any

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.db.models import Model
from django.forms import BaseForm
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import translation
from django.utils.translation import gettext as _
from django.views.decorators.cache import cache_control

from accounts.models import User
from competitions.domain.access import Viewer
from competitions.models import Change, Task
from competitions.views.expectations import EXPECTED
from competitions.views.guards import signed_in_user
from competitions.views.waiting import waiting_page
from core.errors import Denied
from core.forms.pages import done
from core.text import one_line

from ..changes import progress
from ..changes.arguments import packed
from ..changes.fitting import fit_from
from ..changes.kinds import Outcome
from .fitting import choice_page
from .form_pages import form_page, shown_to_organizers
from .guards import organizer_page


def propose(
    request: HttpRequest,
    task: Task | None,
    title: str,
    kind: Callable[..., Outcome],
    *,
    uploads: Iterable[str] = (),
    back: str = "",
    **arguments: Any,
) -> HttpResponse:
    """Make a change now, or lead to the page on which it waits.

    `uploads` are the hashes of its files. `back` is the page of its form, where that is not this one.
    """
    actor = signed_in_user(request)
    assert actor is not None
    if expectation := getattr(request, "expectation", None):
        arguments[EXPECTED] = asdict(expectation)
    change = Change(
        task=task,
        actor=actor,
        language=translation.get_language(),
        title=one_line(title, 300),
        kind=kind.__name__,
        arguments=packed(arguments),
        source_url=back or request.path,
    )
    outcome = progress.propose(change, uploads)
    return done(request, *outcome) if outcome else redirect(change)


def proposal_page(
    request: HttpRequest,
    task: Task,
    form: BaseForm,
    kind: Callable[..., Outcome],
    arguments: dict[str, Any],
    *,
    heading: str,
    **context: Any,
) -> HttpResponse:
    """A form page that proposes a change with these arguments and the form's reason, under its heading."""

    def act(data: dict[str, Any]) -> HttpResponse:
        return propose(request, task, heading, kind, reason=data["reason"], **arguments)

    return form_page(request, form, act, heading=heading, **context)


def edit_of(row: Model, fields: Sequence[str]) -> dict[str, Any]:
    """The arguments for saving a row that a form has filled in: its new values, and those they replace."""
    stored = type(row)._default_manager.filter(pk=row.pk).values(*fields).first() or {}
    values = {name: getattr(row, name) for name in fields if not stored or getattr(row, name) != stored[name]}
    replaced = {name: value for name, value in stored.items() if name in values}
    return {"row": row if stored else None, "values": values, "replaced": replaced}


@organizer_page()
def change_page(request: HttpRequest, viewer: Viewer, change: str) -> HttpResponse:
    return _page(request, get_object_or_404(viewer.task.changes, pk=change), "organizer/base.html")


@cache_control(private=True, no_store=True)
@login_required
def creation_page(request: HttpRequest, change: str) -> HttpResponse:
    return _page(request, get_object_or_404(Change, pk=change, task=None, actor=request.user), "base.html")


def _page(request: HttpRequest, change: Change, frame: str) -> HttpResponse:
    actor = signed_in_user(request)
    assert actor is not None
    context: dict[str, Any] = {
        "change": change,
        "frame": frame,
        "findings": shown_to_organizers(change.findings),
    }
    if change.state == Change.State.ASKING and change.choice and "drop" not in request.POST:
        return choice_page(request, change, actor, context)
    if request.method == "POST":
        try:
            return _answer(request, change, actor)
        except Denied as denied:
            context["error"] = str(denied)
    context["is_in_hand"] = progress.is_in_hand(change)
    if context["is_in_hand"]:
        context["failure"] = progress.worker_failure(change)
        return waiting_page(request, "organizer/change.html", context)
    if change.state == Change.State.DONE:
        return done(
            request, change.message or _("The change is in force."), change.outcome_url or change.source_url
        )
    return render(request, "organizer/change.html", context | {"may_fit": _may_fit(change)})


def _may_fit(change: Change) -> bool:
    """Whether an uploaded gold waits with faults, which another profile may not find."""
    return change.state == Change.State.ASKING and bool(change.findings) and "fit" in change.arguments


def _answer(request: HttpRequest, change: Change, actor: User) -> HttpResponse:
    if "drop" in request.POST:
        if progress.drop(change):
            messages.info(request, _("Nothing was changed."))
            return redirect(change.source_url)
        messages.warning(request, _("It was too late to drop this change."))
    elif "fit" in request.POST and _may_fit(change):
        fit = change.arguments["fit"]
        progress.refit(change, fit_from(fit["source"] if fit else change.arguments["profile"]), actor)
    elif change.state == Change.State.ASKING and "choice" not in request.POST:
        progress.accept(change, request.POST.getlist("accept"), actor)
    else:
        progress.retry(change)
    return redirect(change)
