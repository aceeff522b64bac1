"""The page on which disputes are settled. Its script sends the same forms, and reads the same pages."""

from urllib.parse import urlencode

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect, render
from django.utils.html import format_html, format_html_join
from django.utils.translation import gettext as _
from django.utils.translation import ngettext
from django.views.decorators.http import require_POST, require_safe

from competitions.domain.access import Viewer
from competitions.domain.adjudication import decisions
from competitions.domain.adjudication.bounds import corrected_span
from competitions.domain.adjudication.listing import listed, version_key, versions_of
from competitions.domain.adjudication.results import worker_failure
from competitions.models import Adjudication, Dispute
from competitions.views.waiting import waiting_page
from core.errors import Denied
from scoring.adjudication.statements import Mention, Statements

from .cards import KIND_NAMES, cards_of, mentions_in
from .guards import adjudication_page

# One is shown, and the script keeps the others ready.
CARDS = 4


def _number(written: str) -> int:
    return int(written) if written.isdecimal() and len(written) < 10 else 0


def _kind(request: HttpRequest) -> str:
    return kind if (kind := request.GET.get("kind", "")) in KIND_NAMES else ""


def _url(request: HttpRequest, adjudication: Adjudication, key: str = "", after: int | None = None) -> str:
    """The page of one dispute, or of the next after a position. It keeps the kind being worked through."""
    task, query = adjudication.task, {"kind": _kind(request), "after": after}
    path = (
        task.organizer_url("dispute", adjudication.pk, key)
        if key
        else task.organizer_url("disputes", adjudication.pk)
    )
    return f"{path}?{urlencode({name: it for name, it in query.items() if it})}".rstrip("?")


def _page(
    request: HttpRequest, viewer: Viewer, adjudication: Adjudication, first: Dispute | None
) -> HttpResponse:
    assert viewer.user is not None
    after = (first and first.position) or _number(request.GET.get("after", ""))
    rows = decisions.next_disputes(adjudication, viewer.user, after, CARDS, _kind(request))
    is_whole = first is not None and "whole" in request.GET
    profile = adjudication.profile
    context = {
        "adjudication": adjudication,
        "cards": cards_of(adjudication, [first] if first else [], is_whole)
        + cards_of(adjudication, [row for row in rows if row != first]),
        "label_options": format_html_join(
            "", "<option>{}</option>", zip(map(profile.label_name, profile.labels))
        ),
        "kind": _kind(request),
        "is_whole": is_whole,
        "last": adjudication.decisions.filter(author=viewer.user).last(),
    }
    if not (context["cards"] or adjudication.remaining or adjudication.is_checked):
        context["failure"] = worker_failure(adjudication)
        return waiting_page(request, "adjudication/disputes.html", context)
    return render(request, "adjudication/disputes.html", context)


@adjudication_page()
@require_safe
def next_dispute(request: HttpRequest, viewer: Viewer, adjudication: Adjudication) -> HttpResponse:
    return _page(request, viewer, adjudication, None)


@adjudication_page()
def dispute(request: HttpRequest, viewer: Viewer, adjudication: Adjudication, dispute: str) -> HttpResponse:
    assert viewer.user is not None
    if (row := listed(adjudication).filter(key=dispute).first()) is None:
        if request.method == "POST":
            messages.warning(request, str(decisions.no_longer_disputed()))
        return redirect(_url(request, adjudication))
    if request.method != "POST":
        return _page(request, viewer, adjudication, row)
    try:
        outcome, seen = _outcome(row, request.POST), _number(request.POST.get("ruling", ""))
        decision = decisions.decide(
            row, outcome, viewer.user, seen=seen, with_repeats="repeats" in request.POST
        )
    except Denied as denied:
        if denied.code != "decided-meanwhile":
            messages.error(request, str(denied))
            return redirect(_url(request, adjudication, row.key))
        link = _url(request, adjudication, row.key), _("Look at it, or change it")
        messages.warning(request, format_html('{} <a href="{}">{}</a>', str(denied), *link))
    else:
        if decision.size > 1:
            _report_settled(request, decision.size)
    return redirect(_url(request, adjudication, after=row.position))


def _outcome(row: Dispute, sent: QueryDict) -> Statements:
    """The version that a form takes, or the spans of its corrections."""
    dispute, adjudication = versions_of(row), row.adjudication
    choices = {version_key(it): it for it in ((), *(version.statements for version in dispute.versions))}
    if sent.get("take") in choices:
        return choices[str(sent["take"])]
    if "correct" not in sent or not (mentions := mentions_in(dispute)):
        raise Denied("no-choice", _("Choose one of the versions."), status=400)
    text, profile = adjudication.documents.get(name=row.document).text, adjudication.profile
    labels = {*map(profile.label_name, profile.labels), *(each.span.label for each in mentions)}
    outcome = []
    # The last row is for a span that nobody marked.
    for number, mention in enumerate([*mentions, Mention(mentions[0].span)]):
        words, label = sent.get(f"words-{number}", ""), sent.get(f"label-{number}", "")
        if f"keep-{number}" in sent or (number == len(mentions) and words.strip()):
            if label not in labels:
                raise Denied("no-label", _("Choose one of the labels."), status=400)
            outcome.append(mention._replace(span=corrected_span(text, mention.span, words, label)))
    return tuple(dict.fromkeys(outcome))


def _report_settled(request: HttpRequest, count: int) -> None:
    message = ngettext("%(count)d dispute is settled.", "%(count)d disputes are settled.", count)
    messages.success(request, message % {"count": count})


@adjudication_page()
@require_POST
def settle_many(request: HttpRequest, viewer: Viewer, adjudication: Adjudication) -> HttpResponse:
    assert viewer.user is not None
    if "decline" in request.POST:
        count = decisions.decline_proposals(adjudication, str(request.POST["decline"]), viewer.user)
    else:
        count = decisions.decide_by_majority(adjudication, viewer.user)
    _report_settled(request, count)
    return redirect(adjudication)


@adjudication_page()
@require_POST
def reopen(request: HttpRequest, viewer: Viewer, adjudication: Adjudication) -> HttpResponse:
    key = ""
    try:
        key = decisions.undo(adjudication, _number(request.POST.get("decision", ""))).key
        messages.success(request, _("The decision is undone."))
    except Denied as denied:
        messages.info(request, str(denied))
    return redirect(adjudication if "overview" in request.POST else _url(request, adjudication, key))
