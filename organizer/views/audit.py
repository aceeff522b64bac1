"""The audit log's page and its exports."""

import json
from collections.abc import Iterable, Sequence
from typing import Any

from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.utils import timezone
from django.utils.translation import gettext as _

from accounts.models import User
from competitions.domain.access import Viewer
from competitions.domain.participants import with_people
from competitions.models import AuditEntry
from core.errors import Denied
from core.files import attachment
from core.pagination import paged
from leaderboard.domain.formats.files import BYTE_ORDER_MARK
from leaderboard.domain.formats.plain import csv_lines

from ..forms.filters import AuditFilter
from .guards import organizer_page

COLUMNS = ("id", "at", "actor_id", "actor", "action", "subject", "team", "before", "after", "reason")


def _filtered(request: HttpRequest, viewer: Viewer) -> tuple[AuditFilter, QuerySet[AuditEntry]]:
    form = AuditFilter(request.GET, task=viewer.task)
    return form, form.apply(viewer.task.audit_entries.select_related("actor", "team"))


@organizer_page(advisors=True)
def log(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    form, entries = _filtered(request, viewer)
    return render(request, "organizer/audit.html", {"form": form, "page": paged(request, entries)})


@organizer_page(advisors=True)
def export(request: HttpRequest, viewer: Viewer, suffix: str) -> HttpResponse:
    form, entries = _filtered(request, viewer)
    if form.errors:
        raise Denied("invalid-filter", _("A filter is wrong. Correct it on the audit log's page."), 400)
    rows = [_row(*pair) for pair in with_people(list(entries.reverse()))]
    filename = f"{viewer.task.slug}-audit.{suffix}"
    if suffix == "json":
        return JsonResponse({"entries": rows}, headers=attachment(filename))
    for row in rows:
        for name in ("before", "after"):
            row[name] = None if row[name] is None else json.dumps(row[name], ensure_ascii=False)
    return csv_attachment([(*COLUMNS, "person"), *(list(row.values()) for row in rows)], filename)


def _row(entry: AuditEntry, person: User | None) -> dict[str, Any]:
    return {column: getattr(entry, column) for column in COLUMNS} | {
        "at": timezone.localtime(entry.at).isoformat(),
        "actor": entry.actor and str(entry.actor),
        "team": entry.team and entry.team.name,
        "person": person and str(person),
    }


def csv_attachment(rows: Iterable[Sequence[object]], filename: str) -> HttpResponse:
    return HttpResponse(
        BYTE_ORDER_MARK + csv_lines(rows), "text/csv; charset=utf-8", headers=attachment(filename)
    )
