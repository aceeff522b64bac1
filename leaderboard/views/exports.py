"""A board's tables as CSV and JSON, whole and not page by page."""

from django.http import Http404, HttpResponseBase, JsonResponse
from django.utils.translation import gettext as _

from core.errors import Denied

from ..domain.formats.table import Table
from ..domain.pictures.gallery import pictures_of
from ..domain.statistics import MAX_COMPARED_RUNS
from .board_context import Visit, board_page, table_response
from .significance import duel_of, matrix_of, tests_of


def _table(visit: Visit, name: str) -> Table | None:
    if name == "ranking":
        return visit.standings(one_page=False).build()
    if name == "head-to-head":
        return duel_of(visit)
    if name not in ("significance", "p-values"):
        pictures = pictures_of(visit.standings(one_page=False))
        return next((picture.table for picture in pictures if picture.name == name), None)
    if tests := tests_of(visit):
        return tests.pairs() if name == "p-values" else matrix_of(visit, tests)
    if not visit.awaited:
        message = _(
            "All runs are compared only while there are at most %(limit)s. Compare the teams instead."
        )
        raise Denied("too-many-runs", message % {"limit": MAX_COMPARED_RUNS})
    return None


@board_page(is_file=True)
def board_table(visit: Visit, name: str, suffix: str) -> HttpResponseBase:
    table = _table(visit, name)
    if table is None and visit.awaited and name in ("significance", "p-values"):
        message = _("The statistics are being computed. Try again in a few seconds.")
        return JsonResponse({"message": message}, status=202, headers={"Retry-After": "2"})
    if table is None:
        raise Http404
    return table_response(table, f"{visit.viewer.task.slug}-{visit.track.slug}-{visit.phase.slug}", suffix)
