"""The audit log's page and its exports."""

import json
from typing import Any

from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.utils import timezone
from django.utils.translation import gettext as _

from competitions.domain.access import Viewer
from competitions.models import AuditEntry
from core.errors import Denied
from core.pagination import paged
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
    rows = [_row(entry) for entry in entries.reverse().iterator()]
    response = _as_csv(rows) if suffix == "csv" else JsonResponse({"entries": rows})
    response["Content-Disposition"] = f'attachment; filename="{viewer.task.slug}-audit.{suffix}"'
    return response


def _row(entry: AuditEntry) -> dict[str, Any]:
    written = {
        "at": timezone.localtime(entry.at).isoformat(),
        "actor": entry.actor and str(entry.actor),
        "team": entry.team and entry.team.name,
    }
    return {column: written[column] if column in written else getattr(entry, column) for column in COLUMNS}


def _as_csv(rows: list[dict[str, Any]]) -> HttpResponse:
    for row in rows:
        for name in ("before", "after"):
            row[name] = None if row[name] is None else json.dumps(row[name], ensure_ascii=False)
    lines = csv_lines([COLUMNS, *(row.values() for row in rows)])
    # Without the mark, Excel does not read the file as UTF-8.
    return HttpResponse(f"\ufeff{lines}", content_type="text/csv; charset=utf-8")
