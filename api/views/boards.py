"""API routes for leaderboards and significance tests."""

from typing import Annotated, Any

from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext as _
from ninja import Query, Router, Status

from competitions.domain.access import may_see_scores
from competitions.models import CombinedRanking
from core.errors import Denied
from leaderboard.domain.answers import leaderboard_answer, significance_json
from leaderboard.domain.boards import Board
from leaderboard.domain.combined import CombinedBoard
from leaderboard.domain.standings import when_counted

from .. import schemas
from ..callers import PUBLIC, board_named, phase_named, viewer_in

router = Router(tags=["Results"], exclude_unset=True)

TrackName = Annotated[str, Query(description="The slug of a track, or of a ranking across tracks.")]
PhaseName = Annotated[str, Query(description="The phase's slug.")]


def _board(request: HttpRequest, task: str, track_slug: str, phase_slug: str) -> Board:
    viewer = viewer_in(request, task)
    track, phase = board_named(viewer.task, track_slug), phase_named(viewer.task, phase_slug)
    if not may_see_scores(viewer, phase):
        raise Denied("not-found", _("The results of this phase are not published yet."), status=404)
    if isinstance(track, CombinedRanking):
        return CombinedBoard(track, phase, viewer=viewer)
    return Board(track, phase, viewer=viewer)


@router.get(
    "tasks/{slug:task}/leaderboard",
    response={200: schemas.Leaderboard, **schemas.refusals(422)},
    summary="Get a leaderboard",
    **PUBLIC,
)
def get_leaderboard(request: HttpRequest, task: str, track: TrackName, phase: PhaseName) -> dict[str, Any]:
    """The official ranking: each team's run that counts, by the figure that `rank_on` names.

    It is public where the phase is `live` or published. Until then it answers 404 to all but the
    task's organizers and advisors.
    """
    return when_counted(lambda: leaderboard_answer(_board(request, task, track, phase)))


@router.get(
    "tasks/{slug:task}/significance",
    response={200: schemas.Significance, 202: schemas.Computing, **schemas.refusals(409, 422)},
    summary="Get a leaderboard's significance tests",
    **PUBLIC,
)
def get_significance(
    request: HttpRequest, response: HttpResponse, task: str, track: TrackName, phase: PhaseName
) -> HttpResponse | Status[dict[str, Any]]:
    """Intervals for each team and p-values for each pair, for those who may see the leaderboard.

    202 means that they are being computed: ask again after `Retry-After` seconds.
    """
    content = when_counted(lambda: significance_json(_board(request, task, track, phase)))
    if content is None:
        response["Retry-After"] = 2
        return Status(202, {"state": "computing"})
    return HttpResponse(content, content_type="application/json")
