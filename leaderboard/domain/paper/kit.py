"""The paper kit: every table as LaTeX, Markdown and CSV, every picture as PDF and SVG, and a main.tex."""

from collections.abc import Iterator
from dataclasses import replace

from django.template.loader import render_to_string

from competitions.models import Phase

from ..formats.latex import as_latex
from ..formats.latex_text import latex_text
from ..formats.plain import as_csv, as_markdown, markdown_text
from ..formats.table import Table
from ..pictures.canvas import as_pdf, as_svg
from ..redaction import NO_ADDRESSES
from .files import File
from .report import Report, Section

SIGNATURE = "The signature of the scores is"


def _table_files(folder: str, table: Table) -> Iterator[File]:
    path = f"{folder}/{table.name}"
    yield f"{path}.tex", as_latex(table, path.replace("tables/", "tab:", 1).replace("/", ":"))
    yield f"{path}.md", as_markdown(table)
    yield f"{path}.csv", as_csv(table)


def _section_files(section: Section) -> Iterator[File]:
    folder = f"tables/{section.slug}"
    for table in section.tables:
        yield from _table_files(folder, replace(table, caption=f"{section.title}. {table.caption}"))
    yield f"{folder}/p-values.csv", as_csv(section.tests.pairs())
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
        "sections": sections,
    }
    return render_to_string("paper/main.tex", context)


def kit_files(phase: Phase) -> Iterator[File]:
    report = Report(phase, NO_ADDRESSES)
    about = markdown_text(f"{report.title}, {report.phase_title}. {report.status.explanation}")
    yield "README.md", render_to_string("paper/README.md", {"about": about})
    yield "main.tex", _main(report)
    # A line may break between the signature's parts, and nowhere else in it.
    parts = (rf"\mbox{{{latex_text(part)}}}" for part in report.signature.split("|"))
    signature = r"\textbar\allowbreak".join(parts)
    yield "methods.tex", f"{latex_text(report.methods)} {SIGNATURE} \\texttt{{{signature}}}.\n"
    yield "methods.md", f"{markdown_text(report.methods)} {SIGNATURE} `{report.signature}`.\n"
    for table in (report.participants, report.systems, report.corpus):
        yield from _table_files("tables", table)
    for section in report.sections:
        yield from _section_files(section)
