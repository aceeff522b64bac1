"""Actions that state what they expect to find, so that a stale page undoes nobody's decision.

A page carries a fingerprint of each fact that its action rests on. Where a fact has changed by the time the
form arrives, the view is not called: the sender is told how things stand, and may go ahead all the same.
"""

import hashlib
import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import wraps
from typing import Any, TypeVar, cast
from urllib.parse import unquote, urlsplit

from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import render
from django.urls import resolve
from django.utils.translation import gettext as _

from core.errors import Denied
from core.forms.pages import sent_fields

from ..domain.access import Viewer

# The hidden field with the fingerprints.
EXPECTED = "expected"

# Sentences that say how things stand, each with the value that must not have changed. An absence is a
# fact too. Only values are compared, so each names its own subject, and none depends on the language.
Facts = Mapping[str, object]
ViewType = TypeVar("ViewType", bound=Callable[..., HttpResponseBase])


@dataclass(frozen=True)
class Expectation:
    """What a form expected to find, kept for a change that takes effect after its request."""

    path: str
    choices: dict[str, str]
    fingerprints: list[str]

    def require_met(self, viewer: Viewer) -> None:
        try:
            changes = _unseen(facts_at(self.path, viewer, **self.choices) or {}, self.fingerprints)
        except Http404:
            changes = [_("What this change is about has been removed or renamed.")]
        if changes:
            message = _("Someone else has changed this meanwhile. Look at it, then try again.")
            raise Denied("changed-meanwhile", " ".join([message, *changes]))


def fingerprints(facts: Facts) -> list[str]:
    values = (json.dumps(value, default=str, sort_keys=True) for value in facts.values())
    return [hashlib.sha256(value.encode()).hexdigest()[:12] for value in values]


def _unseen(facts: Facts, seen: list[str]) -> list[str]:
    return [sentence for sentence, mark in zip(facts, fingerprints(facts), strict=True) if mark not in seen]


def facts_at(url: str, viewer: Viewer, **given: object) -> Facts | None:
    """The facts that the action at an address of the viewer's task rests on, if it states any."""
    route = resolve(unquote(urlsplit(url).path))
    facts = getattr(route.func, "facts", None)
    arguments = {name: value for name, value in route.kwargs.items() if name != "task"}
    return facts(viewer, **arguments | given) if facts else None


def expects(facts: Callable[..., Facts], *fields: str) -> Callable[[ViewType], ViewType]:
    """Let a view act only while `facts` are as its page showed them. Put it below the view's guards.

    `facts` takes the viewer (outside a task, the user) and the route's arguments, and refuses whoever may
    not know them. Where the form's `fields` choose the action's subject, it gets their text once the form
    is sent, and can leave out the other subjects. The form's template holds `{% expected %}`.
    """

    def decorate(view: ViewType) -> ViewType:
        @wraps(view)
        def action(request: HttpRequest, /, *viewer: Viewer, **arguments: Any) -> HttpResponseBase:
            asker = viewer[0] if viewer else request.user
            if request.method != "POST":
                request.expected = fingerprints(facts(asker, **arguments))  # type: ignore[attr-defined]
                return view(request, *viewer, **arguments)
            if sending := getattr(request, "sending", None):
                sending.wait_for_turn(_circle(asker))
            choices = {name: str(request.FILES.get(name) or request.POST.get(name, "")) for name in fields}
            found = facts(asker, **arguments, **choices)
            # A script that sends no such field expects nothing.
            seen = request.POST[EXPECTED].split() if EXPECTED in request.POST else fingerprints(found)
            request.expected = [*dict.fromkeys(seen + fingerprints(found))]  # type: ignore[attr-defined]
            if changes := _unseen(found, seen):
                return _ask_again(request, changes)
            expectation = Expectation(request.path, choices, fingerprints(found))
            request.expectation = expectation  # type: ignore[attr-defined]
            return view(request, *viewer, **arguments)

        action.facts = facts  # type: ignore[attr-defined]
        return cast(ViewType, action)

    return decorate


def _circle(asker: object) -> str:
    """The name of the group whose actions take turns, so that no fact changes between check and act."""
    if not isinstance(asker, Viewer):
        return f"user {getattr(asker, 'pk', '')}"
    return f"team {asker.team.pk}" if asker.team else f"task {asker.task.pk}"


def _ask_again(request: HttpRequest, changes: list[str]) -> HttpResponse:
    """The page that says what has changed, with a form that sends the same again."""
    sent = sent_fields(request, EXPECTED)
    files = [(name, [file.name for file in chosen]) for name, chosen in request.FILES.lists()]
    return render(request, "forms/stale.html", {"changes": changes, "sent": sent, "files": files}, status=409)
