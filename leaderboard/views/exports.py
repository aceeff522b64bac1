"""A board's tables as workbooks, CSV and JSON, whole and not page by page."""

from django.http import Http404, HttpResponseBase

from ..domain.exports import OF_PAIRS, TABLES, Export, require_comparable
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
        made = Export(visit.board, visit.view, name, suffix, visit.holm, visit.shows_p_values)
        visit.is_waiting = made.lacks_statistics
        return made

    if name in OF_PAIRS and export().lacks_statistics:
        return being_made(request)
    content = visit.wait_for(lambda: export().content_or_request())
    return file_response(request, content, f"{prefix}-{name}", suffix) if content else being_made(request)
