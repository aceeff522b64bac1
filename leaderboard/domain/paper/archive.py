"""The archive: published results as a static site, with the counts that they come from."""

import html
import json
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from django.contrib.staticfiles import finders
from django.template.loader import render_to_string
from django.utils.translation import gettext as _

import scoring
from competitions.domain.access import Viewer, keeps_texts_sealed
from competitions.domain.fingerprints import surveyed_names
from competitions.domain.gold import golds_of
from competitions.domain.rereading import gold_as_stored
from competitions.models import GoldVersion, Phase
from core.errors import Denied
from core.templatetags.display import figure_name
from scoring.figures import VALUE, figure_named
from scoring.tally import COUNTS, Tally

from ..boards import Board, tallies_behind
from ..combined import CombinedBoard
from ..formats.files import BYTE_ORDER_MARK, File
from ..formats.html import as_html
from ..formats.plain import as_csv, as_json, csv_lines
from ..formats.table import Table
from ..formats.workbook import as_workbook
from ..pictures.canvas import VARIANTS, every_svg, svg_name
from ..redaction import Filters, Redactor
from .report import Report, Section

FORMAT = 1
ASSETS = ("css/spanboard.css", "css/results.css", "mark.svg")
RUNS_AT_A_TIME = 200
# The modules of `scoring` that recompute.py imports, which need only NumPy.
FIGURE_MODULES = ("figures.py", "tally.py", "findings.py", "spans.py")
# From a track's folder.
ROOT = "../../"


def require_published(phase: Phase) -> None:
    if phase.published_at is None:
        raise Denied("not-published", _("Only a published phase has an archive. Publish it first."))


def _downloads(name: str, root: str = "") -> dict[str, str]:
    return {"XLSX": f"{root}tables.xlsx", "CSV": f"{name}.bom.csv", "JSON": f"{name}.json"}


def _table_files(path: str, table: Table) -> Iterator[File]:
    text = "".join(as_csv(table))
    yield f"{path}.csv", text
    yield f"{path}.bom.csv", BYTE_ORDER_MARK + text
    if isinstance(table.lines, list):
        yield f"{path}.json", as_json(table)


def _numbered_tallies(board: Board) -> Iterator[tuple[int, Tally]]:
    rows = board.team_rows
    if board.track.scorer_id:
        # A scorer's tallies cover the documents of the runs that were tested, so only those are given.
        numbers = {row.run_id: number for number, row in enumerate(rows)}
        tested = zip(board.official.rows, board.tested(board.official_view).tallies, strict=True)
        yield from sorted((numbers[row.run_id], tally) for row, tally in tested)
        return
    for first in range(0, len(rows), RUNS_AT_A_TIME):
        yield from enumerate(tallies_behind(rows[first : first + RUNS_AT_A_TIME], board.track.rank_by), first)


def _counts(board: Board) -> Iterator[str]:
    """TP, FP and FN, or a mean's values, by run and document. Exact p-values depend on their order."""
    (first, *_others), units, _figure = board.tested(board.official_view)
    columns = COUNTS if "tp" in first.columns else list(first.columns)
    unit_of = range(first.documents.count) if units is None else units.tolist()
    yield csv_lines([["run", "document", "unit", *columns]])
    for run, tally in _numbered_tallies(board):
        lines = np.column_stack([tally.by_document(column) for column in columns]).tolist()
        yield csv_lines([run, document, unit_of[document], *line] for document, line in enumerate(lines))


def _tallies(board: Board) -> Iterator[str]:
    """The runs' whole tallies, with a number for each label."""
    numbers: dict[str, int] = {}
    for run, tally in _numbered_tallies(board):
        if run == 0:
            yield csv_lines([["run", "document", "label", *tally.columns]])
        own = np.array([numbers.setdefault(name, len(numbers)) for name in tally.labels])
        label = np.zeros_like(tally.document) if tally.label is None else own[tally.label]
        columns = (column.tolist() for column in (tally.document, label, *tally.columns.values()))
        yield csv_lines([run, *line] for line in zip(*columns, strict=True))


def _track(section: Section) -> str:
    board, rows = section.board, section.board.team_rows
    numbers = {row.run_id: number for number, row in enumerate(rows)}
    track = {
        "format": FORMAT,
        "signature": board.signature,
        "measure": board.track.rank_by,
        "rank_on": board.rank_on,
        "lower_is_better": board.track.sign(board.track.rank_by) < 0,
        "tested": section.corrected and section.corrected.figures,
        "counts": board.track.counts,
        "unit": board.phase.unit,
        "shuffles": board.task.shuffles,
        "holm_shuffles": section.corrected and section.corrected.holm_shuffles,
        "alpha": board.task.alpha,
        "seed": board.task.seed,
        "runs": [
            {"team_id": row.team_id, "team": row.team, "name": row.run, "chosen": row.is_chosen}
            | ({VALUE: row.value} if board.track.scorer_id else {})
            for row in rows
        ],
        "ranking": [
            {
                "run": numbers[row.run_id],
                "rank": row.rank,
                "f1": row.figures.get("f1"),
                board.rank_on: row.value,
            }
            for row in board.official.rows
        ],
    }
    return json.dumps(track, indent=1)


def _combined(board: CombinedBoard) -> str:
    combined = {
        "format": FORMAT,
        "by": board.rank_on,
        "tracks": [track.slug for track in board.tracks],
        "ranking": [
            {"team_id": row.team_id, "team": row.team, "rank": row.rank, board.rank_on: row.value}
            for row in board.official.rows
        ],
    }
    return json.dumps(combined, indent=1)


def _section_files(section: Section, report: Report) -> Iterator[File]:
    folder = f"tracks/{section.slug}"
    figures = [
        {
            "picture": picture,
            "sources": [f"figures/{svg_name(picture.name, *variant)}" for variant in VARIANTS],
            "table": as_html(picture.table),
            "downloads": _downloads(f"figures/{picture.name}", ROOT),
        }
        for picture in section.pictures
    ]
    tables = [
        {
            "html": as_html(table),
            "style": "matrix" if table.name.startswith("significance") else "standings",
            "downloads": _downloads(table.name, ROOT),
        }
        for table in section.tables
        # On a screen, the ranking has the intervals beside it.
        if table.name != "f1"
    ]
    context = {"root": ROOT, "section": section, "tables": tables, "figures": figures}
    context["is_combined"] = isinstance(section.board, CombinedBoard)
    context["figure_name"] = figure_name(section.board.rank_on)
    yield f"{folder}/index.html", _page("track", report, **context)
    for table in (*section.tables, *section.pair_tables()):
        yield from _table_files(f"{folder}/{table.name}", table)
    for picture in section.pictures:
        yield from ((f"{folder}/figures/{name}", svg) for name, svg in every_svg(picture))
        yield from _table_files(f"{folder}/figures/{picture.name}", picture.table)
    if isinstance(section.board, CombinedBoard):
        yield f"{folder}/combined.json", _combined(section.board)
        return
    yield f"{folder}/track.json", _track(section)
    if _has_counts(report) and section.tests:
        yield f"{folder}/counts.csv", _counts(section.board)
        if not figure_named(section.board.rank_on).can_use(Tally.from_counts([[0, 0, 0]])):
            yield f"{folder}/tallies.csv", _tallies(section.board)


def _has_counts(report: Report) -> bool:
    """Whether the archive has counts by document. In those, a system could spell out a sealed text."""
    return not keeps_texts_sealed(report.phase)


def _page(name: str, report: Report, **context: object) -> str:
    context |= {"report": report, "task": report.phase.task, "has_counts": _has_counts(report)}
    return render_to_string(f"archive/{name}.html", context)


def _redactor(phase: Phase) -> Redactor:
    # What is blanked would tell a team which of its guesses the sealed texts hold. It cannot quote them.
    versions = [] if keeps_texts_sealed(phase) else [it for it in golds_of(phase) if it.is_read]
    golds = {version: gold_as_stored(version) for version in versions}
    unread = [name for version, gold in golds.items() if gold is None for name in _document_names(version)]
    return Redactor(filter(None, golds.values()), unread)


def _document_names(version: GoldVersion) -> set[str]:
    """The names in a gold that does not read as it was stored. Its audit tells whether some are missing."""
    names = surveyed_names(version)
    if len(names) < version.audit["documents"] + version.audit.get("background_documents", 0):
        message = _(
            "This release cannot read the gold of %(phase)s, and so cannot keep its documents' names out of "
            "an archive. The published results stand, and the paper kit has them."
        )
        raise Denied("unreadable-gold", message % {"phase": version.phase.title})
    return names


def archive_files(phase: Phase) -> Iterator[File]:
    require_published(phase)
    redactor = _redactor(phase)
    # Markdown would turn an entity back into the sign that it stands for.
    report = Report(
        phase, Filters(redactor.name, lambda text: redactor.prose(html.unescape(text))), Viewer(phase.task)
    )
    about = {"has_counts": _has_counts(report), "withholds_prose": redactor.withholds_prose}
    yield "README.md", render_to_string("archive/README.md", about)
    if _has_counts(report):
        yield "recompute.py", Path(__file__).with_name("recompute.py").read_bytes()
        yield "scoring/__init__.py", ""
        for module in FIGURE_MODULES:
            yield f"scoring/{module}", Path(scoring.__file__).with_name(module).read_bytes()
    for asset in ASSETS:
        yield f"assets/{Path(asset).name}", Path(str(finders.find(asset))).read_bytes()
    corpora = [(as_html(table), _downloads(table.name)) for table in report.corpora]
    yield "index.html", _page("index", report, corpora=corpora)
    yield "teams.html", _page("teams", report, downloads=_downloads("systems"))
    yield "tables.xlsx", as_workbook(report.every_table())
    for table in (*report.corpora, report.systems):
        yield from _table_files(table.name, table)
    for section in report.sections:
        yield from _section_files(section, report)
