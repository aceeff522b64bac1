"""A table as LaTeX floats, for one column or two. It needs the packages array, booktabs and graphicx."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import zip_longest
from math import ceil
from statistics import fmean
from textwrap import wrap

from .latex_text import is_printable, latex_text
from .table import Cell, Column, Kind, Line, Medium, Table, cell_text, column_groups

LINES_ON_A_PAGE = 44
# A column with a longer text than this wraps.
LONGEST_TEXT = 40
WRAPPED_CHARACTERS = 18
# Widths in points, at the tables' size of type. A table that is wider than one of two columns spans both.
LETTER, CAPITAL, GAP, WRAPPED = 4.6, 6.8, 9, 114
ONE_OF_TWO_COLUMNS, NARROW_PAGE = 220, 345
# A wider table is cut into parts, so that it shrinks to about 7 points on the usual page and no further.
WIDEST = 630
# A longer heading over a matrix's column wraps.
UPRIGHT_CHARACTERS = 20
RAGGED = r">{\raggedright\arraybackslash}"


def _texts(line: Line, columns: list[Column]) -> list[str]:
    return [latex_text(_text(line, column)) for column in columns]


def _rule_above(line: Line, page: list[Line]) -> str:
    return "\\midrule\n" if line is not page[0] and (line.divider or line.style == "total") else ""


def _row(line: Line, columns: list[Column]) -> str:
    if line.divider:
        return rf"\multicolumn{{{len(columns)}}}{{@{{}}l}}{{\emph{{{latex_text(line.divider)}}}}} \\"
    texts = zip(_texts(line, columns), columns, strict=True)
    return (
        " & ".join(rf"\textbf{{{text}}}" if column.is_deciding else text for text, column in texts) + r" \\"
    )


def _heading(column: Column) -> str:
    if column.kind == Kind.MARKS:
        rows = r"\\".join(f"{{{latex_text(row)}}}" for row in wrap(column.heading, UPRIGHT_CHARACTERS))
        return rf"\rotatebox{{90}}{{\shortstack[l]{{{rows}}}}}"
    text = latex_text(column.heading)
    return rf"\multicolumn{{1}}{{c}}{{{text}}}" if column.group else text


def _head(columns: list[Column]) -> list[str]:
    spans, rules, first = [], "", 1
    for group, members in column_groups(columns):
        spans.append(rf"\multicolumn{{{len(members)}}}{{c}}{{{latex_text(group)}}}")
        rules += rf"\cmidrule(lr){{{first}-{first + len(members) - 1}}}" if group else ""
        first += len(members)
    groups = [" & ".join(spans) + r" \\", rules] if rules else []
    return [r"\toprule", *groups, " & ".join(map(_heading, columns)) + r" \\", r"\midrule"]


def _characters(text: str) -> int:
    # Other scripts are about twice as wide, and a character's code is much wider.
    return sum(1 if char < "\u0370" else 2 if is_printable(char) else 7 for char in text)


def _text(line: Line, column: Column) -> str:
    return cell_text(line.cell(column), column.kind)


def _width(line: Line, column: Column) -> int:
    return _characters(_text(line, column))


def _wraps(column: Column, lines: list[Line]) -> bool:
    is_text = column.kind in (Kind.NAME, Kind.TEXT)
    return is_text and any(_width(line, column) > LONGEST_TEXT for line in lines)


def _alignment(column: Column, lines: list[Line]) -> str:
    if column.kind in (Kind.MARKS, Kind.FLAG, Kind.INTERVAL):
        return "c"
    return "r" if column.kind.is_number else RAGGED + "p{4cm}" if _wraps(column, lines) else "l"


def _pages(columns: list[Column], lines: list[Line]) -> list[list[Line]]:
    wrapping = [column for column in columns if _wraps(column, lines)]
    pages: list[list[Line]] = [[]]
    used, upright = 0, 8 * any(column.kind == Kind.MARKS for column in columns)
    for line in lines:
        height = 1 + max((_width(line, column) // WRAPPED_CHARACTERS for column in wrapping), default=0)
        # A divider stays with the line that follows it.
        if pages[-1] and not pages[-1][-1].divider and used + height > LINES_ON_A_PAGE - upright:
            pages.append([])
            used = 0
        pages[-1].append(line)
        used += height
    return pages


def _points(column: Column, lines: list[Line]) -> float:
    """About how wide a column is set."""
    if _wraps(column, lines):
        return WRAPPED + GAP
    texts = [_text(line, column) for line in lines]
    texts.append(
        "xx" * len(wrap(column.heading, UPRIGHT_CHARACTERS)) if column.kind == Kind.MARKS else column.heading
    )
    return GAP + max(
        LETTER * _characters(it) + (CAPITAL - LETTER) * sum(map(str.isupper, it)) for it in texts
    )


def _side_by_side(columns: list[Column], lines: list[Line]) -> list[list[Column]]:
    """The columns in as many parts as their width needs. Each part repeats those that name the lines."""
    named = max(
        (place + 1 for place, it in enumerate(columns) if it.kind in (Kind.NAME, Kind.TEXT)), default=0
    )
    points = {column: _points(column, lines) for column in columns}
    room, others = WIDEST - sum(map(points.__getitem__, columns[:named])), columns[named:]
    for count in range(1, len(others) + 1):
        size = ceil(len(others) / count)
        parts = [others[first : first + size] for first in range(0, len(others), size)]
        if size == 1 or all(sum(map(points.__getitem__, part)) <= room for part in parts):
            return [columns[:named] + part for part in parts]
    return [columns]


def _grid(columns: list[Column], lines: list[Line]) -> list[str]:
    """A tabular that shrinks where it is wider than the text."""
    alignment = "".join(_alignment(column, lines) for column in columns)
    return [
        r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        rf"\begin{{tabular}}{{@{{}}{alignment}@{{}}}}",
        *_head(columns),
        *(_rule_above(line, lines) + _row(line, columns) for line in lines),
        r"\bottomrule",
        r"\end{tabular}}",
    ]


def _prose_pages(shares: dict[Column, float], lines: list[Line]) -> list[list[Line]]:
    """Lines of prose by page. A line that no page holds goes on in the next."""
    pages: list[list[Line]] = [[]]
    used = 0.0
    for line in lines:
        rows = list(zip_longest(*(_wrapped(line, *it) for it in shares.items()), fillvalue=""))
        for first in range(0, len(rows), LINES_ON_A_PAGE):
            some = rows[first : first + LINES_ON_A_PAGE]
            if pages[-1] and used + len(some) > LINES_ON_A_PAGE:
                pages.append([])
                used = 0
            texts = map("".join, zip(*some, strict=True))
            cells = {column.key: Cell(text=text) for column, text in zip(shares, texts, strict=True)}
            pages[-1].append(replace(line, cells=cells))
            used += len(some) + 0.3
    return pages


def _wrapped(line: Line, column: Column, share: float) -> list[str]:
    """A cell's text, cut about where a narrow page breaks it. Joined, the pieces are the text again."""
    text = " ".join(_text(line, column).split())
    letter = LETTER * _characters(text) / len(text) if text else LETTER
    return wrap(text, max(1, int((share * NARROW_PAGE - GAP) / letter)), drop_whitespace=False)


def _prose(columns: list[Column], lines: list[Line]) -> Iterator[list[str]]:
    """A tabular for each page of a table whose prose wraps. Columns with more to say are wider."""
    lengths = ([len(_text(line, column)) for line in lines] for column in columns)
    weights = [min(max(fmean(own or [0]), 20), 45) for own in lengths]
    shares = [0.998 * weight / sum(weights) for weight in weights]
    alignment = "".join(RAGGED + rf"p{{\dimexpr{share:.3f}\linewidth-2\tabcolsep\relax}}" for share in shares)
    for page in _prose_pages(dict(zip(columns, shares, strict=True)), lines):
        rows = "\n\\addlinespace[3pt]\n".join(_row(line, columns) for line in page)
        yield [rf"\begin{{tabular}}{{{alignment}}}", *_head(columns), rows, r"\bottomrule", r"\end{tabular}"]


def as_latex(table: Table, label: str) -> str:
    """One float for each page. A starred float spans two columns, and is a plain one where there is one."""
    columns, lines, notes = table.columns_in(Medium.PRINT), list(table.lines), table.printed_notes
    if any(column.kind == Kind.PROSE for column in columns):
        environment, tabulars = "table*", list(_prose(columns, lines))
    else:
        is_wide = sum(_points(column, lines) for column in columns) - GAP > ONE_OF_TWO_COLUMNS
        environment, parts = "table*" if is_wide else "table", _side_by_side(columns, lines)
        tabulars = [_grid(part, page) for part in parts for page in _pages(part, lines)]
    caption, written = rf"\caption{{{latex_text(table.caption)}}}\label{{{label}}}", []
    for number, tabular in enumerate(tabulars, 1):
        written += [
            rf"\begin{{{environment}}}",
            rf"\centering\small\setlength{{\tabcolsep}}{{{GAP / 2}pt}}",
            caption if number == 1 else r"\addtocounter{table}{-1}\caption{Continued.}",
            *tabular,
        ]
        if number == len(tabulars) and notes:
            written.append(rf"\par\medskip{{\footnotesize {latex_text(' '.join(notes))}\par}}")
        written.append(rf"\end{{{environment}}}")
    return "\n".join(written) + "\n"
