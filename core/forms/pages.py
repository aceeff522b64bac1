"""The steps that views with a form share: bind it, confirm a removal, and report success."""

from collections.abc import Callable
from typing import Any, TypeVar

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

Form = TypeVar("Form", bound=forms.BaseForm)


def bound(request: HttpRequest, form_class: type[Form], **options: Any) -> Form:
    if request.method == "POST":
        return form_class(request.POST, request.FILES, **options)
    return form_class(**options)


def sent_fields(request: HttpRequest, answer: str) -> list[tuple[str, str]]:
    """What a form sent, for a page that asks a question and sends it again with the field `answer`."""
    kept = (pair for pair in request.POST.lists() if pair[0] not in (answer, "csrfmiddlewaretoken"))
    return [(name, value) for name, values in kept for value in values]


def done(request: HttpRequest, message: str, to: str) -> HttpResponse:
    messages.success(request, message)
    return redirect(to)


def confirmation(
    request: HttpRequest,
    act: Callable[[], HttpResponse],
    *,
    heading: str,
    explanation: str,
    back: str,
    button: str = "",
) -> HttpResponse:
    """Ask on GET, and call `act` on POST. Lead to it with a link. The button says "Remove" unless told."""
    if request.method == "POST":
        return act()
    context = {"heading": heading, "explanation": explanation, "back": back, "button": button}
    return render(request, "forms/confirmation.html", context)
