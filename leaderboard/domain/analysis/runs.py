"""The error analysis of one run, made once by a worker."""

import json
from collections import Counter
from collections.abc import Iterator
from typing import Any

from competitions.domain.gold import load_gold
from core.jobs import names
from scoring.analysis import RunAnalysis
from submissions.models import Result

from ..formats.files import File
from ..outputs import output_key, store_output, stored_or_request
from .spans import counted_spans, judged_units
from .storage import AnalysisWriter, StoredAnalysis

# A run may invent thousands of labels. The downloads have them all.
MAX_MATRIX_LABELS = 40


def run_analysis_key(result: Result) -> str:
    return output_key(
        names.ANALYSIS, result.run_id, result.gold_id, judged_units(result.run.track, result.gold)
    )


def analysis_or_request(result: Result) -> StoredAnalysis | None:
    """A result's analysis. None while it is being made, which this asks for. Raises `NotMade`."""
    key = run_analysis_key(result)
    is_there = stored_or_request(names.ANALYSIS, key, is_limited=False, result_id=result.pk)
    return StoredAnalysis(key) if is_there else None


def store_analysis(result: Result) -> None:
    run = result.run
    store_output(names.ANALYSIS, run_analysis_key(result), run.track_id, run.phase_id, _blobs(result))


def _blobs(result: Result) -> Iterator[File]:
    corpus, profile = load_gold(result.gold).corpus, result.gold.profile
    analysis = RunAnalysis(
        corpus, counted_spans(result), profile, judged_units(result.run.track, result.gold)
    )
    writer = AnalysisWriter(corpus.texts)
    yield from writer.documents(analysis.segments)
    errors = (writer.row(error.kind, error.document, analysis.show(error)) for error in analysis.errors)
    yield from writer.listing("errors", errors)
    exposed = {}
    for subset in ("", *profile.subsets):
        patients = analysis.exposed_patients(subset or None)
        exposed[subset] = len(patients)
        rows = (
            writer.row("missed", name, analysis.presenters[name].show(span, None), patient=patient)
            for patient, spans in sorted(patients.items(), key=lambda item: -len(item[1]))
            for name, span in spans
        )
        yield from writer.listing(f"patients:{subset}", rows)
    cells = analysis.confusion()
    yield "confusion", json.dumps([(*pair, spans) for pair, spans in cells.most_common()])
    totals, scored = analysis.totals(), result.measures.get("entity", {})
    yield writer.finish(
        result_id=result.pk,
        kinds=analysis.kinds,
        totals=totals,
        has_codes=analysis.judged.span_codes,
        has_attributes=analysis.judged.attributes,
        exposed=exposed,
        patients=len(set(map(profile.patient_of, corpus.texts))),
        confusion=_matrix(cells),
        confusion_cells=len(cells),
        reads_differently=bool(scored)
        and totals.get("entity") not in (None, (scored.get("fp"), scored.get("fn"))),
    )


def _matrix(cells: Counter[tuple[str | None, str | None]]) -> dict[str, Any]:
    uses: Counter[str] = Counter()
    for pair, spans in cells.items():
        uses.update({label: spans for label in pair if label is not None})
    labels = [*sorted(label for label, _ in uses.most_common(MAX_MATRIX_LABELS)), None]
    return {
        "labels": labels,
        "matrix": [(gold, [(run, cells[gold, run]) for run in labels]) for gold in labels],
        "left_out": max(len(uses) - MAX_MATRIX_LABELS, 0),
    }
