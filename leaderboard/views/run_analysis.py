"""Error analysis of one run: for organizers, and for its team once the gold is released."""

from collections import Counter
from collections.abc import Callable
from functools import wraps
from typing import Any
from uuid import UUID

from django.http import Http404, HttpRequest, HttpResponseBase
from django.shortcuts import get_object_or_404, render
from django.urls import reverse
from django.views.decorators.http import require_safe

from competitions.domain.access import Viewer, may_see_gold, may_see_run
from competitions.domain.gold import load_gold
from competitions.views.guards import View, task_page
from core.pagination import paged
from scoring.analysis import KINDS
from scoring.counts import micro_figures
from submissions.domain.answers import reported_measures
from submissions.domain.visibility import visible_results
from submissions.models import Result, Run, unpack_counts

from ..domain.analysis.rows import KIND_NAMES, SpanRow, labels_in, matching, span_columns, span_records
from ..domain.analysis.spans import analysis_of, ignores_labels
from .analysis_context import export, holds_gold, marked_text

# A run may invent thousands of labels. The files have them all.
MAX_MATRIX_LABELS = 40
DOCUMENT_ORDERS: dict[str, Callable[[dict[str, Any]], Any]] = {
    "errors": lambda row: -row["fp"] - row["fn"],
    "missed": lambda row: -row["fn"],
    "name": lambda row: row["document"],
}


def result_page(view: Callable[[HttpRequest, Result], HttpResponseBase]) -> View:
    @wraps(view)
    def page(request: HttpRequest, viewer: Viewer, /, run: UUID) -> HttpResponseBase:
        runs = Run.objects.select_related("team", "track", "phase__task", "phase__follows")
        found = get_object_or_404(runs, pk=run, phase__task=viewer.task)
        if not (may_see_run(viewer, found.team_id) and may_see_gold(viewer, found.phase)):
            raise Http404
        result = visible_results(viewer, [found]).get(found.pk)
        if result is None:
            raise Http404
        result.run = found
        return view(request, result)

    return holds_gold(require_safe(task_page(signed_in=True)(page)))


def _render(request: HttpRequest, result: Result, template: str, **context: Any) -> HttpResponseBase:
    run = result.run
    text_url = reverse("run_analysis_text", args=[run.phase.task.slug, run.pk])
    return render(request, f"analysis/{template}.html", {"run": run, "text_url": text_url, **context})


@result_page
def errors(request: HttpRequest, result: Result) -> HttpResponseBase:
    analysis, kind = analysis_of(result), request.GET.get("kind")
    texts = analysis.corpus.texts
    every = [
        SpanRow(it.kind, it.document, texts[it.document], it.gold, it.run, it.span) for it in analysis.errors
    ]
    matches = matching(every, request.GET)
    counts = Counter(row.kind for row in matches)
    rows = [row for row in matches if row.kind == kind] if kind else matches
    columns = ["kind", *span_columns("gold", "run")]
    return export(request, "errors", result.run.name, columns, span_records(rows)) or _render(
        request,
        result,
        "errors",
        page=paged(request, rows),
        kinds=[(name, KIND_NAMES[name], counts[name]) for name in KINDS],
        total=len(matches),
        is_perfect=not every,
        is_unreadable=bool(result.errors),
        labels=labels_in(every),
        ignores_labels=ignores_labels(result.run.track, result.gold),
    )


@result_page
def confusion(request: HttpRequest, result: Result) -> HttpResponseBase:
    cells = analysis_of(result).confusion()
    uses: Counter[str] = Counter()
    for pair, spans in cells.items():
        uses.update({label: spans for label in pair if label is not None})
    labels = [*sorted(label for label, _ in uses.most_common(MAX_MATRIX_LABELS)), None]
    columns = ["gold_label", "run_label", "spans"]
    records = (dict(zip(columns, (*pair, spans), strict=True)) for pair, spans in cells.most_common())
    return export(request, "confusion", result.run.name, columns, records) or _render(
        request,
        result,
        "confusion",
        labels=labels,
        matrix=[(gold, [(run, cells[gold, run]) for run in labels]) for gold in labels],
        left_out=max(len(uses) - MAX_MATRIX_LABELS, 0),
    )


@result_page
def patients(request: HttpRequest, result: Result) -> HttpResponseBase:
    analysis = analysis_of(result)
    profile, texts = analysis.profile, analysis.corpus.texts
    subset = request.GET.get("subset")
    exposed = analysis.exposed_patients(subset if subset in profile.subsets else None)
    rows = [
        SpanRow("missed", name, texts[name], span, None, span, patient=patient)
        for patient, spans in sorted(exposed.items(), key=lambda item: -len(item[1]))
        for name, span in spans
    ]
    total, columns = len(set(map(profile.patient_of, texts))), ["patient", *span_columns("gold")]
    return export(request, "patients", result.run.name, columns, span_records(rows)) or _render(
        request,
        result,
        "patients",
        page=paged(request, rows),
        exposed=len(exposed),
        total=total,
        share=len(exposed) / total,
        subsets=list(profile.subsets),
        has_patients=profile.patient_pattern is not None,
    )


@result_page
def documents(request: HttpRequest, result: Result) -> HttpResponseBase:
    run, texts = result.run, load_gold(result.gold).corpus.texts
    measures = list(dict.fromkeys([run.track.rank_by, *reported_measures(run.track, run.phase)]))
    measures = [name for name in measures if name in result.measures]
    measure = next((name for name in measures if name == request.GET.get("measure")), measures[0])
    counts = unpack_counts(result.counts, measure).tolist()
    rows = [{"document": name} | micro_figures(*row) for name, row in zip(texts, counts, strict=True)]
    rows.sort(key=DOCUMENT_ORDERS.get(request.GET.get("order", ""), DOCUMENT_ORDERS["errors"]))
    return export(request, f"documents-{measure}", run.name, rows[0], rows) or _render(
        request, result, "documents", page=paged(request, rows), measures=measures, measure=measure
    )


@result_page
def text(request: HttpRequest, result: Result) -> HttpResponseBase:
    analysis = analysis_of(result)
    context = marked_text(request, analysis.corpus.texts, analysis.gold, analysis.run)
    return _render(request, result, "run_text", **context)
