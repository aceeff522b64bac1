"""The organizers' form page, which calls a rule and shows why the rule said no."""

from collections.abc import Callable
from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from competitions.domain.access import Viewer
from competitions.domain.task_setup import InvalidSetting
from competitions.models import Role, Task
from core.errors import Denied, Outage
from core.files import discarding_if_refused
from core.forms.pages import bound, confirmation, done
from scoring.findings import Refused
from submissions.domain.findings import shown_findings, stored_findings

__all__ = ["bound", "confirmation", "done", "findings_of", "form_page"]


def form_page(
    request: HttpRequest,
    form: forms.BaseForm,
    act: Callable[[dict[str, Any]], HttpResponse],
    template: str = "organizer/form.html",
    **context: Any,
) -> HttpResponse:
    """Call `act` with a valid form's data. Else, or where it is refused, show the form.

    The default template takes `heading`, `explanation`, `warnings`, `button`, `is_grave` and `back`.
    """
    if form.is_valid():
        try:
            with discarding_if_refused():
                return act(form.cleaned_data)
        except InvalidSetting as invalid:
            form.add_error(invalid.field if invalid.field in form.fields else None, str(invalid))
        except (Denied, Outage) as denied:
            form.add_error(None, str(denied))
        except Refused as refused:
            context["findings"] = findings_of(refused)
    return render(request, template, {"form": form, **context})


def findings_of(refused: Refused) -> list[dict[str, Any]]:
    """For the person who uploaded the file, and so may see what its examples quote."""
    return shown_findings(stored_findings(refused.errors), Viewer(Task(), role=Role.Kind.ORGANIZER))
