"""The pictures of one page of a board, drawn by a worker and stored."""

from dataclasses import asdict, dataclass

from django.core.paginator import Paginator
from django.utils import translation

from core.jobs import names
from core.pagination import PAGE_SIZE

from ..boards import Board, View
from ..outputs import output_key, read_blobs, store_output, stored_or_request
from ..statistics import current_statistics, has_statistics_or_request, is_tested
from ..tables.combined import ranking_table
from .canvas import every_svg
from .gallery import pictures_of


@dataclass
class PictureSet:
    """A page's pictures, in the active language and time zone. They have intervals once those exist."""

    board: Board
    view: View
    page: int

    def __post_init__(self) -> None:
        board, view, self.language = self.board, self.view, translation.get_language()
        self.has_statistics = is_tested(board, view) and has_statistics_or_request(board, view)
        self.lacks_statistics = is_tested(board, view) and not self.has_statistics
        self.key = output_key(board.digest, view, self.page, self.language, self.has_statistics)

    def stored_or_request(self) -> bool:
        """Whether the pictures are stored. If not, this asks for them. Raises `NotMade`."""
        choices = {"view": asdict(self.view), "page": self.page, "language": self.language}
        choices |= self.board.reader_arguments
        return stored_or_request(names.PICTURES, self.key, **self.board.job_arguments, **choices)

    def read(self, file: str) -> bytes:
        """A picture's file, which is empty where the board has no such picture."""
        return read_blobs(self.key, [file]).get(file, b"")

    def store(self) -> None:
        rows = Paginator(self.board.ranking(self.view).rows, PAGE_SIZE).get_page(self.page)
        statistics = current_statistics(self.board, self.view) if self.has_statistics else None
        pictures = pictures_of(ranking_table(self.board, self.view, list(rows), statistics))
        files = (file for picture in pictures for file in every_svg(picture))
        store_output(names.PICTURES, self.key, blobs=files, **self.board.place)
