"""A board's tables as workbooks, CSV and JSON, whole and not page by page."""

from django.http import Http404, HttpResponseBase
from django.utils.text import slugify

from ..domain.exports import OF_PAIRS, TABLES, Export, require_comparable
from ..domain.sealed import sealed_tables
from .board_context import BoardPage, board_page
from .downloads import being_made, file_response, table_response
from .significance import head_to_head_of, pair_of, square_of, tests_of, windows_of

OF_TESTS = (*OF_PAIRS, "significance", "head-to-head")


def _file_name(page: BoardPage, name: str, *more: str) -> str:
    """A download's name, with each choice that changes its content."""
    view, is_tested = page.view, name in OF_TESTS
    words = {
        name: True,
        view.measure: not page.combined,
        "all-runs": view.all_runs,
        "by-document": view.macro and not is_tested,
        "with-p": page.shows_p_values and name in ("matrix", "significance"),
        "holm": page.holm and is_tested,
    }
    return "-".join([_board_name(page), *(word for word, applies in words.items() if applies), *more])


def _board_name(page: BoardPage) -> str:
    return f"{page.viewer.task.slug}-{page.track.slug}-{page.phase.slug}"


@board_page(is_file=True)
def board_table(page: BoardPage, name: str, suffix: str) -> HttpResponseBase:
    request = page.request
    if name == "head-to-head" and (pair := pair_of(page)):
        runs = (slugify(f"{row.team} {row.run}")[:40] for row in pair)
        return table_response(request, head_to_head_of(page, pair), _file_name(page, name, *runs), suffix)
    if name == "significance":
        require_comparable(page.board, page.view.micro)
        if not (tests := tests_of(page)):
            return being_made(request)
        file_name = _file_name(page, name, *map(str, windows_of(page)[1:]))
        return table_response(request, square_of(page, tests), file_name, suffix)
    if name not in TABLES:
        for table in sealed_tables(page.board, page.viewer):
            if table.name == name:
                return table_response(request, table, f"{_board_name(page)}-{name}", suffix)
        raise Http404

    def export() -> Export:
        made = Export(page.board, page.view, name, suffix, page.holm, page.shows_p_values)
        page.is_waiting = made.lacks_statistics
        return made

    if name in OF_PAIRS and export().lacks_statistics:
        return being_made(request)
    content = page.wait_for(lambda: export().content_or_request())
    return file_response(request, content, _file_name(page, name), suffix) if content else being_made(request)
