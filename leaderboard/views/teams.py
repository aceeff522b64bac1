"""A team's public page."""

from itertools import groupby

from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_safe

from competitions.domain.access import Viewer, may_see_run, may_see_scores
from competitions.models import Team
from competitions.views.guards import task_page
from core.pagination import paged
from submissions.models import Result

from ..domain.boards import Board
from ..domain.formats.html import as_html
from ..domain.formats.table import Column, Kind, Line, Medium, Table
from ..domain.redaction import without_addresses
from ..domain.standings import standing_results
from ..domain.tables.columns import figure_columns
from ..domain.team_profiles import profile_of
from .board_context import phases_of, table_response


def _team_and_results(viewer: Viewer, team_id: int) -> tuple[Team, QuerySet[Result]]:
    team = get_object_or_404(viewer.task.teams.select_related("system"), pk=team_id)
    results = Result.objects.none()
    tracks = list(viewer.task.tracks.all())
    for phase in phases_of(viewer.task):
        if may_see_scores(viewer, phase, team.pk):
            for track in tracks:
                results |= standing_results(track, phase)
    results = results.filter(run__team=team)
    if not (team.is_approved or may_see_run(viewer, team.pk) or results.exists()):
        raise Http404
    results = results.select_related("run__track", "run__phase").defer("counts", "breakdown", "run__warnings")
    return team, results.order_by(
        "-run__phase__position", "run__phase", "run__track__position", "run__track", "run__received_at"
    )


def _table(viewer: Viewer, results: list[Result]) -> Table:
    lines = []
    for (track, phase), own in groupby(results, lambda result: (result.run.track, result.run.phase)):
        # A team that sees only its own scores must not learn where they stand.
        official = Board(track, phase).official if may_see_scores(viewer, phase) else None
        lines.append(Line(divider=f"{track.title} · {phase.title} ({track.rank_by})"))
        for result in own:
            cells = {
                "phase": phase.slug,
                "track": track.slug,
                "measure": track.rank_by,
                "run": without_addresses(result.run.name),
                "received_at": result.run.received_at,
                "rank": official and official.rank_of(result.run_id),
            }
            lines.append(Line(cells | result.measures.get(track.rank_by, {})))
    columns = [
        *(Column(key, media=Medium.DATA) for key in ("phase", "track", "measure")),
        Column("run", _("Run"), Kind.NAME),
        *figure_columns(macro=False),
        Column("rank", _("Rank"), Kind.INTEGER),
        Column("received_at", _("Received"), Kind.TIME),
    ]
    return Table(
        "results", _("Each run under its track's measure. The run that counts has the rank."), columns, lines
    )


@require_safe
@task_page()
def team_results(request: HttpRequest, viewer: Viewer, team: int) -> HttpResponse:
    found, results = _team_and_results(viewer, team)
    page = paged(request, results)
    context = {
        "profile": profile_of(found),
        "is_own": viewer.owns(found.pk),
        "page": page,
        "table": as_html(_table(viewer, list(page))) if page else None,
        "downloads": {
            suffix.upper(): reverse("team_table", args=[viewer.task.slug, team, suffix])
            for suffix in ("csv", "json")
        },
    }
    return render(request, "leaderboard/team.html", context)


@require_safe
@task_page()
def team_table(request: HttpRequest, viewer: Viewer, team: int, suffix: str) -> HttpResponseBase:
    results = _team_and_results(viewer, team)[1]
    return table_response(_table(viewer, list(results)), f"{viewer.task.slug}-team-{team}", suffix)
