"""A table as LaTeX. It needs the packages array, booktabs, graphicx and longtable."""

from statistics import fmean

from .latex_text import is_printable, latex_text
from .table import Column, Kind, Line, Medium, Table, cell_text, column_groups

LINES_ON_A_PAGE = 44
# A column with a longer text than this wraps.
LONGEST_TEXT = 40
WRAPPED_CHARACTERS = 18
RAGGED = r">{\raggedright\arraybackslash}"


def _texts(line: Line, columns: list[Column]) -> list[str]:
    return [latex_text(cell_text(line.cell(column), column.kind)) for column in columns]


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
        short = column.heading if len(column.heading) <= 20 else column.heading[:19] + "…"
        return rf"\rotatebox{{90}}{{{latex_text(short)}}}"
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


def _width(line: Line, column: Column) -> int:
    # Other scripts are about twice as wide, and a character's code is much wider.
    text = cell_text(line.cell(column), column.kind)
    return sum(1 if char < "\u0370" else 2 if is_printable(char) else 7 for char in text)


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
    used = 0
    for line in lines:
        height = 1 + max((_width(line, column) // WRAPPED_CHARACTERS for column in wrapping), default=0)
        # A divider stays with the line that follows it.
        if pages[-1] and not pages[-1][-1].divider and used + height > LINES_ON_A_PAGE:
            pages.append([])
            used = 0
        pages[-1].append(line)
        used += height
    return pages


def _floats(table: Table, label: str, columns: list[Column], lines: list[Line]) -> list[str]:
    """One float for each page of lines, shrunk where it is wider than the text."""
    alignment, pages = "".join(_alignment(column, lines) for column in columns), _pages(columns, lines)
    gap = "3pt" if len(columns) > 14 else "4.5pt"
    written = []
    for page in pages:
        caption = rf"\caption{{{latex_text(table.caption)}}}\label{{{label}}}"
        written += [
            r"\begin{table}",
            rf"\centering\small\setlength{{\tabcolsep}}{{{gap}}}",
            caption if page is pages[0] else r"\addtocounter{table}{-1}\caption{Continued.}",
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            rf"\begin{{tabular}}{{@{{}}{alignment}@{{}}}}",
            *_head(columns),
            *(_rule_above(line, page) + _row(line, columns) for line in page),
            r"\bottomrule",
            r"\end{tabular}}",
        ]
        if page is pages[-1] and table.notes:
            written.append(rf"\par\medskip{{\footnotesize {latex_text(' '.join(table.notes))}\par}}")
        written.append(r"\end{table}")
    return written


def _long_table(table: Table, label: str, columns: list[Column], lines: list[Line]) -> list[str]:
    """A table whose prose wraps and runs on over pages. Columns with more to say are wider."""
    lengths = ([len(cell_text(line.cell(column), column.kind)) for line in lines] for column in columns)
    weights = [min(max(fmean(own or [0]), 20), 45) for own in lengths]
    shares = [0.998 * weight / sum(weights) for weight in weights]
    alignment = "".join(RAGGED + rf"p{{\dimexpr{share:.3f}\linewidth-2\tabcolsep\relax}}" for share in shares)
    rows = "\n\\addlinespace[3pt]\n".join(_row(line, columns) for line in lines)
    return [
        r"\begingroup\small\setlength{\tabcolsep}{4.5pt}",
        rf"\begin{{longtable}}{{{alignment}}}",
        rf"\caption{{{latex_text(table.caption)}}}\label{{{label}}} \\",
        *_head(columns),
        r"\endfirsthead",
        *_head(columns),
        r"\endhead",
        r"\bottomrule",
        r"\endfoot",
        rows,
        r"\end{longtable}",
        r"\endgroup",
    ]


def as_latex(table: Table, label: str) -> str:
    columns, lines = table.columns_in(Medium.PRINT), list(table.lines)
    write = _long_table if any(column.kind == Kind.PROSE for column in columns) else _floats
    return "\n".join(write(table, label, columns, lines)) + "\n"
