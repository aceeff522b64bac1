"""A board's tables as workbooks, CSV and JSON, whole and not page by page."""

from django.http import Http404, HttpResponseBase
from django.utils.text import slugify

from ..domain.exports import OF_PAIRS, TABLES, Export, require_comparable
from ..domain.sealed import sealed_tables
from .board_context import Visit, board_page
from .downloads import being_made, file_response, table_response
from .significance import head_to_head_of, pair_of, square_of, tests_of, windows_of

OF_TESTS = (*OF_PAIRS, "significance", "head-to-head")


def _file_name(visit: Visit, name: str, *more: str) -> str:
    """A download's name, with each choice that changes its content."""
    view, is_tested = visit.view, name in OF_TESTS
    words = {
        name: True,
        view.measure: not visit.combined,
        "all-runs": view.all_runs,
        "by-document": view.macro and not is_tested,
        "with-p": visit.shows_p_values and name in ("matrix", "significance"),
        "holm": visit.holm and is_tested,
    }
    return "-".join([_board_name(visit), *(word for word, applies in words.items() if applies), *more])


def _board_name(visit: Visit) -> str:
    return f"{visit.viewer.task.slug}-{visit.track.slug}-{visit.phase.slug}"


@board_page(is_file=True)
def board_table(visit: Visit, name: str, suffix: str) -> HttpResponseBase:
    request = visit.request
    if name == "head-to-head" and (pair := pair_of(visit)):
        runs = (slugify(f"{row.team} {row.run}")[:40] for row in pair)
        return table_response(request, head_to_head_of(visit, pair), _file_name(visit, name, *runs), suffix)
    if name == "significance":
        require_comparable(visit.board, visit.micro_view)
        if not (tests := tests_of(visit)):
            return being_made(request)
        file_name = _file_name(visit, name, *map(str, windows_of(visit)[1:]))
        return table_response(request, square_of(visit, tests), file_name, suffix)
    if name not in TABLES:
        for table in sealed_tables(visit.board, visit.viewer):
            if table.name == name:
                return table_response(request, table, f"{_board_name(visit)}-{name}", suffix)
        raise Http404

    def export() -> Export:
        made = Export(visit.board, visit.view, name, suffix, visit.holm, visit.shows_p_values)
        visit.is_waiting = made.lacks_statistics
        return made

    if name in OF_PAIRS and export().lacks_statistics:
        return being_made(request)
    content = visit.wait_for(lambda: export().content_or_request())
    return (
        file_response(request, content, _file_name(visit, name), suffix) if content else being_made(request)
    )
