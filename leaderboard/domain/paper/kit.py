"""The paper kit: tables as LaTeX, Markdown, CSV and a workbook, pictures as PDF and SVG, and a main.tex."""

from collections.abc import Iterator
from dataclasses import replace

from django.template.loader import render_to_string

from competitions.domain.access import Viewer
from competitions.models import Phase, Role
from core.text import one_line

from ..formats.files import File
from ..formats.latex import as_latex
from ..formats.latex_text import is_printable, latex_text
from ..formats.plain import as_csv, as_markdown, markdown_text
from ..formats.table import Kind, Medium, Table, cell_text
from ..formats.workbook import as_workbook
from ..pictures.canvas import as_pdf, as_svg
from ..redaction import NO_ADDRESSES
from .glyphs import GLYPHS_FILE, Glyphs
from .report import Report, Section


def _table_files(folder: str, table: Table) -> Iterator[File]:
    path = f"{folder}/{table.name}"
    yield f"{path}.tex", as_latex(table, path.replace("tables/", "tab:", 1).replace("/", ":"))
    yield f"{path}.md", as_markdown(table)
    yield f"{path}.csv", as_csv(table)


def _section_files(section: Section) -> Iterator[File]:
    folder = f"tables/{section.slug}"
    for table in section.tables:
        yield from _table_files(folder, replace(table, caption=f"{section.title}. {table.caption}"))
    for table in section.pair_tables():
        yield f"{folder}/{table.name}.csv", as_csv(table)
    for picture in section.pictures:
        path = f"figures/{section.slug}/{picture.name}"
        yield f"{path}.pdf", as_pdf(picture)
        yield f"{path}.svg", as_svg(picture)
        yield f"{path}.csv", as_csv(picture.table)


def _main(report: Report) -> str:
    sections = [
        {
            "slug": section.slug,
            "title": latex_text(section.title),
            "tables": [table.name for table in section.tables],
            "figures": [
                (picture.name, latex_text(f"{section.title}. {picture.caption}"))
                for picture in section.pictures
            ],
        }
        for section in report.sections
    ]
    context = {
        "title": latex_text(report.title),
        "subtitle": latex_text(f"{report.phase_title}: {report.status.name.lower()} results"),
        "corpora": [table.name for table in report.corpora],
        "sections": sections,
    }
    return render_to_string("paper/main.tex", context)


def _unprintable(report: Report) -> list[str]:
    """The names and other texts in which LaTeX and the figures show a character as its code."""
    texts = [report.title, report.phase_title, *(section.title for section in report.sections)]
    tables = [report.participants, report.systems, *report.corpora]
    for table in (*tables, *(table for section in report.sections for table in section.tables)):
        columns = table.columns_in(Medium.PRINT)
        texts += [cell_text(line.cell(column), column.kind) for line in table.lines for column in columns]
        texts += [*table.printed_notes, *(column.heading for column in columns if column.kind != Kind.MARKS)]
    return [one_line(text, 100) for text in dict.fromkeys(texts) if not is_printable(text)]


def _methods(report: Report) -> Iterator[File]:
    latex, markdown = [latex_text(report.methods)], [markdown_text(report.methods)]
    for words, signature in report.signatures:
        # A line may break between the signature's parts, and nowhere else in it.
        parts = r"\textbar\allowbreak".join(rf"\mbox{{{latex_text(part)}}}" for part in signature.split("|"))
        latex.append(f"{latex_text(words)} \\texttt{{{parts}}}.")
        markdown.append(f"{markdown_text(words)} `{signature}`.")
    yield "methods.tex", " ".join(latex) + "\n"
    yield "methods.md", " ".join(markdown) + "\n"


def _files(report: Report, unprintable: list[str]) -> Iterator[File]:
    about = markdown_text(f"{report.title}, {report.phase_title}. {report.status.explanation}")
    context: dict[str, object] = {"about": about, "unprintable": list(map(markdown_text, unprintable))}
    has_details = report.sections[0].board.disclosure.shows_details
    context |= {"keeps_seal": not has_details, "has_sealed_details": report.phase.is_sealed and has_details}
    yield "README.md", render_to_string("paper/README.md", context)
    yield "main.tex", _main(report)
    yield from _methods(report)
    yield "tables.xlsx", as_workbook([report.participants, *report.every_table()])
    for table in (report.participants, report.systems, *report.corpora):
        yield from _table_files("tables", table)
    for section in report.sections:
        yield from _section_files(section)


def _with_glyphs(files: Iterator[File]) -> Iterator[File]:
    glyphs = Glyphs()
    for name, content in files:
        yield name, glyphs.defined_in(str(content)) if name.endswith(".tex") else content
    if glyphs.pages:
        yield GLYPHS_FILE, glyphs.as_pdf()


def kit_reader(phase: Phase, with_breakdowns: bool = False) -> Viewer:
    """The viewer whose rights bound a kit: an advisor, unless organizers ask for more."""
    return Viewer(phase.task, role=Role.Kind.ORGANIZER if with_breakdowns else Role.Kind.ADVISOR)


def build_kit(phase: Phase, with_breakdowns: bool = False) -> tuple[Iterator[File], list[str]]:
    """A kit's files, and the names that it cannot print."""
    report = Report(phase, NO_ADDRESSES, kit_reader(phase, with_breakdowns))
    unprintable = _unprintable(report)
    return _with_glyphs(_files(report, unprintable)), unprintable
