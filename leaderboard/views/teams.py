"""A team's public page."""

from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, render
from django.urls import reverse
from django.views.decorators.http import require_safe

from competitions.domain.access import Viewer, may_see_run
from competitions.models import Team
from competitions.views.guards import task_page
from core.pagination import paged
from submissions.models import Result

from ..domain.formats.html import as_html
from ..domain.standings import when_counted
from ..domain.tables.team import results_of_team, team_results_table
from ..domain.team_profiles import profile_of
from .downloads import download_links, table_response


def _team_and_results(viewer: Viewer, team_id: int) -> tuple[Team, QuerySet[Result]]:
    team = get_object_or_404(viewer.task.teams.select_related("system"), pk=team_id)
    results = results_of_team(viewer, team)
    if not (team.is_approved or may_see_run(viewer, team.pk) or results.exists()):
        raise Http404
    return team, results


@require_safe
@task_page()
def team_results(request: HttpRequest, viewer: Viewer, team: int) -> HttpResponse:
    found, results = _team_and_results(viewer, team)
    page = paged(request, results)
    context = {
        "profile": profile_of(found),
        "is_own": viewer.owns(found.pk),
        "page": page,
        "table": as_html(when_counted(lambda: team_results_table(viewer, list(page)))) if page else None,
        "downloads": download_links(
            lambda suffix: reverse("team_table", args=[viewer.task.slug, team, suffix])
        ),
    }
    return render(request, "leaderboard/team.html", context)


@require_safe
@task_page()
def team_table(request: HttpRequest, viewer: Viewer, team: int, suffix: str) -> HttpResponseBase:
    results = _team_and_results(viewer, team)[1]
    table = when_counted(lambda: team_results_table(viewer, list(results)))
    return table_response(request, table, f"{viewer.task.slug}-team-{team}-results", suffix)
