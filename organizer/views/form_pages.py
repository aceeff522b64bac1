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
from scoring.findings import Refused
from submissions.domain.findings import shown_findings, stored_findings
from submissions.domain.repeated_files import AlreadyEntered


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
        except AlreadyEntered as repeat:
            context["repeat"] = repeat
        except (Denied, Outage) as denied:
            form.add_error(None, str(denied))
        except Refused as refused:
            context["findings"] = shown_to_organizers(stored_findings(refused.errors))
    return render(request, template, {"form": form, **context})


def shown_to_organizers(findings: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Stored findings with all that their examples quote, for the people whose file it is."""
    return shown_findings(findings, Viewer(Task(), role=Role.Kind.ORGANIZER))
