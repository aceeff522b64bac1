"""A board's tables as workbooks, CSV and JSON, whole and not page by page."""

from django.http import Http404, HttpResponseBase

from ..domain.boards import Board
from ..domain.exports import TABLES, Export, require_comparable
from ..domain.outputs import wait_for
from ..domain.sealed import sealed_tables
from .board_context import Visit, board_page
from .downloads import being_made, file_response, table_response
from .significance import head_to_head_of, pair_of, square_of, tests_of


@board_page(is_file=True)
def board_table(visit: Visit, name: str, suffix: str) -> HttpResponseBase:
    request, prefix = visit.request, f"{visit.viewer.task.slug}-{visit.track.slug}-{visit.phase.slug}"
    if name == "head-to-head" and (pair := pair_of(visit)):
        return table_response(request, head_to_head_of(visit, pair), prefix, suffix)
    if name == "significance":
        require_comparable(visit.board, visit.micro_view)
        tests = tests_of(visit)
        return (
            table_response(request, square_of(visit, tests), prefix, suffix) if tests else being_made(request)
        )
    if name not in TABLES:
        for table in sealed_tables(visit.board, visit.viewer):
            if table.name == name:
                return table_response(request, table, prefix, suffix)
        raise Http404

    def export() -> Export:
        made = Export(
            Board(visit.track, visit.phase), visit.view, name, suffix, visit.holm, visit.shows_p_values
        )
        visit.is_waiting |= made.lacks_statistics
        return made

    if (first := export()).is_of_pairs and first.lacks_statistics:
        return being_made(request)
    content = first.content_or_request() or wait_for(lambda: export().content_or_request())
    return file_response(request, content, f"{prefix}-{name}", suffix) if content else being_made(request)
