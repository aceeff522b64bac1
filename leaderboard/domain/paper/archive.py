"""The archive: published results as a static site, with the counts that they come from."""

import html
import json
from collections.abc import Iterator
from pathlib import Path

from django.contrib.staticfiles import finders
from django.template.loader import render_to_string
from django.utils.translation import gettext as _

from competitions.domain.gold import load_gold
from competitions.models import Phase
from core.errors import Denied

from ..formats.html import as_html
from ..formats.plain import as_csv, as_json, csv_lines
from ..formats.table import Table
from ..pictures.canvas import DARK, as_svg
from ..redaction import Filters, Redactor
from ..statistics import document_counts, units_of
from .files import File
from .report import Report, Section

FORMAT = 1
ASSETS = ("css/spanboard.css", "css/results.css", "mark.svg")
RUNS_AT_A_TIME = 200


def require_published(phase: Phase) -> None:
    if phase.published_at is None:
        raise Denied("not-published", _("Only a published phase has an archive. Publish it first."))


def _downloads(name: str) -> dict[str, str]:
    return {"CSV": f"{name}.csv", "JSON": f"{name}.json"}


def _table_files(path: str, table: Table) -> Iterator[File]:
    yield f"{path}.csv", as_csv(table)
    yield f"{path}.json", as_json(table)


def _counts(section: Section) -> Iterator[str]:
    """Documents and patients are numbers. Their order is the test's, on which exact p-values depend."""
    board = section.tests.board
    rows, units = [row for row in board.rows(board.track.rank_by) if row.team_id], units_of(board)
    yield csv_lines([["run", "document", "unit", "tp", "fp", "fn"]])
    for first in range(0, len(rows), RUNS_AT_A_TIME):
        for run, counts in enumerate(
            document_counts(rows[first : first + RUNS_AT_A_TIME], board.track.rank_by), first
        ):
            unit_of = range(len(counts)) if units is None else units.tolist()
            yield csv_lines(
                [run, document, unit_of[document], *line] for document, line in enumerate(counts.tolist())
            )


def _track(section: Section, report: Report) -> str:
    board = section.tests.board
    rows = [row for row in board.rows(board.track.rank_by) if row.team_id]
    numbers = {row.run_id: number for number, row in enumerate(rows)}
    track = {
        "format": FORMAT,
        "signature": report.signature,
        "measure": board.track.rank_by,
        "counts": board.track.counts,
        "unit": board.phase.unit,
        "shuffles": board.task.shuffles,
        "alpha": board.task.alpha,
        "seed": board.task.seed,
        "runs": [
            {"team_id": row.team_id, "team": row.team, "name": row.run, "chosen": row.is_chosen}
            for row in rows
        ],
        "ranking": [
            {"run": numbers[row.run_id], "rank": row.rank, "f1": float(row.f1)} for row in board.official.rows
        ],
    }
    return json.dumps(track, indent=1)


def _section_files(section: Section, report: Report) -> Iterator[File]:
    folder = f"tracks/{section.slug}"
    figures = [
        {
            "picture": picture,
            "light": f"figures/{picture.name}.svg",
            "dark": f"figures/{picture.name}-dark.svg",
            "table": as_html(picture.table),
            "downloads": _downloads(f"figures/{picture.name}"),
        }
        for picture in section.pictures
    ]
    tables = [
        {
            "html": as_html(table),
            "style": "matrix" if table.name.startswith("significance") else "standings",
            "downloads": _downloads(table.name),
        }
        for table in section.tables
        # On a screen, the ranking has the intervals beside it.
        if table.name != "f1"
    ]
    context = {"report": report, "root": "../../", "section": section, "tables": tables, "figures": figures}
    yield f"{folder}/index.html", render_to_string("archive/track.html", context)
    for table in section.tables:
        yield from _table_files(f"{folder}/{table.name}", table)
    for picture in section.pictures:
        yield f"{folder}/figures/{picture.name}.svg", as_svg(picture)
        yield f"{folder}/figures/{picture.name}-dark.svg", as_svg(picture, DARK)
        yield from _table_files(f"{folder}/figures/{picture.name}", picture.table)
    yield f"{folder}/p-values.csv", as_csv(section.tests.pairs())
    yield f"{folder}/counts.csv", _counts(section)
    yield f"{folder}/track.json", _track(section, report)


def archive_files(phase: Phase) -> Iterator[File]:
    require_published(phase)
    assert phase.gold is not None
    redactor = Redactor(load_gold(phase.gold))
    # Markdown would turn an entity back into the sign that it stands for.
    report = Report(phase, Filters(redactor.name, lambda text: redactor.prose(html.unescape(text))))
    yield "README.md", render_to_string("archive/README.md")
    yield "recompute.py", Path(__file__).with_name("recompute.py").read_bytes()
    for asset in ASSETS:
        yield f"assets/{Path(asset).name}", Path(str(finders.find(asset))).read_bytes()
    context = {
        "report": report,
        "task": phase.task,
        "corpus": as_html(report.corpus),
        "downloads": _downloads("corpus"),
    }
    yield "index.html", render_to_string("archive/index.html", context)
    yield (
        "teams.html",
        render_to_string("archive/teams.html", {"report": report, "downloads": _downloads("systems")}),
    )
    for table in (report.corpus, report.systems):
        yield from _table_files(table.name, table)
    for section in report.sections:
        yield from _section_files(section, report)
