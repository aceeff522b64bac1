"""Error analysis of one run: for organizers, and for its team once the gold is released."""

from collections.abc import Callable
from functools import wraps
from uuid import UUID

from django.http import Http404, HttpRequest, HttpResponseBase
from django.urls import reverse
from django.views.decorators.http import require_http_methods

from competitions.domain.access import Viewer, may_see_gold
from competitions.views.guards import View, task_page
from core.jobs import names
from core.pagination import paged
from submissions.domain.answers import reported_measures
from submissions.domain.visibility import visible_results
from submissions.models import Result
from submissions.views.runs import visible_run

from ..domain.analysis.rows import KIND_NAMES
from ..domain.analysis.runs import analysis_or_request, run_analysis_key
from ..domain.analysis.spans import ignores_labels
from ..domain.analysis.storage import StoredAnalysis
from ..domain.analysis.tables import DocumentRows, Query
from ..domain.outputs import wait_for
from .analysis_context import AnalysisPage, holds_gold


def result_page(view: Callable[[AnalysisPage, StoredAnalysis, Result], HttpResponseBase]) -> View:
    @wraps(view)
    def guarded(request: HttpRequest, viewer: Viewer, /, run: UUID) -> HttpResponseBase:
        found = visible_run(viewer, run)
        if not may_see_gold(viewer, found.phase):
            raise Http404
        result = visible_results(viewer, [found]).get(found.pk)
        if result is None or not result.gold.is_read:
            raise Http404
        result.run = found
        context = {"run": found, "text_url": reverse("run_analysis_text", args=[viewer.task.slug, found.pk])}
        page = AnalysisPage(request, "run", found.track, found.phase, found.name, context)
        return page.show(
            lambda: wait_for(lambda: analysis_or_request(result)),
            (names.ANALYSIS, run_analysis_key(result)),
            lambda analysis: view(page, analysis, result),
        )

    return holds_gold(require_http_methods(["GET", "HEAD", "POST"])(task_page(signed_in=True)(guarded)))


@result_page
def errors(page: AnalysisPage, analysis: StoredAnalysis, result: Result) -> HttpResponseBase:
    query = Query("errors", **page.filters("kind", "label", "search"))
    if download := page.download(analysis, query):
        return download
    matches = analysis.listing("errors").matching(query.label, query.search)
    return page.render(
        "errors",
        page=paged(page.request, matches.of_kind(query.kind)),
        kinds=[(kind, KIND_NAMES[kind], len(matches.of_kind(kind))) for kind in analysis.summary["kinds"]],
        total=len(matches),
        is_perfect=not analysis.summary["sizes"]["errors"],
        is_unreadable=bool(result.errors),
        labels=analysis.summary["labels"]["errors"],
        ignores_labels=ignores_labels(page.track, result.gold),
    )


@result_page
def confusion(page: AnalysisPage, analysis: StoredAnalysis, result: Result) -> HttpResponseBase:
    return page.download(analysis, Query("confusion")) or page.render(
        "confusion", **analysis.summary["confusion"]
    )


@result_page
def patients(page: AnalysisPage, analysis: StoredAnalysis, result: Result) -> HttpResponseBase:
    profile, subset = result.gold.profile, page.request.GET.get("subset", "")
    query = Query("patients", subset=subset if subset in profile.subsets else "")
    exposed, total = analysis.summary["exposed"][query.subset], analysis.summary["patients"]
    return page.download(analysis, query) or page.render(
        "patients",
        page=paged(page.request, query.listing(analysis)),
        exposed=exposed,
        total=total,
        share=exposed / total,
        subsets=list(profile.subsets),
        has_patients=profile.patient_pattern is not None,
    )


@result_page
def documents(page: AnalysisPage, analysis: StoredAnalysis, result: Result) -> HttpResponseBase:
    measures = dict.fromkeys([page.track.rank_by, *reported_measures(page.track, page.phase), "entity"])
    ours = [name for name in measures if "tp" in result.measures.get(name, ())]
    offered, asked = [name for name in ours if name not in result.figures] or ["entity"], page.request.GET
    measure = next((name for name in offered if name == asked.get("measure")), offered[0])
    order = next((name for name in ("missed", "name") if name == asked.get("order")), "errors")
    return page.download(analysis, Query("documents", measure=measure, order=order)) or page.render(
        "documents",
        page=paged(page.request, DocumentRows(analysis, measure, order)),
        measures=offered,
        measure=measure,
    )


@result_page
def text(page: AnalysisPage, analysis: StoredAnalysis, result: Result) -> HttpResponseBase:
    context = page.marked_text(analysis)
    rows = analysis.listing("errors").in_document(context["document"])
    return page.render("run_text", page=paged(page.request, rows), **context)
