"""Waiting, downloads and highlighted texts, shared by the analysis pages of runs and of boards."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponseBase
from django.shortcuts import redirect, render
from django.views.decorators.cache import cache_control

from competitions.models import Phase, Track
from core.jobs.status import forget_failures

from ..domain.analysis.storage import StoredAnalysis
from ..domain.analysis.tables import AnalysisExport, Query
from ..domain.formats.files import DOWNLOADS
from ..domain.outputs import NotMade, wait_for
from .downloads import being_made, file_response

holds_gold = cache_control(private=True, no_store=True)


@dataclass
class AnalysisPage:
    """`subject` is "run" or "board", and names the template that frames the page."""

    request: HttpRequest
    subject: str
    track: Track
    phase: Phase
    caption: str
    context: dict[str, Any]

    def render(self, template: str, status: int = 200, **context: Any) -> HttpResponseBase:
        context |= self.context | {"track": self.track, "phase": self.phase}
        context["frame"] = f"analysis/{self.subject}.html"
        return render(self.request, f"analysis/{template}.html", context, status=status)

    def show(
        self,
        fetch: Callable[[], StoredAnalysis | None],
        job: tuple[str, str],
        view: Callable[[StoredAnalysis], HttpResponseBase],
    ) -> HttpResponseBase:
        """The view, once the analysis is there. A POST has the job, given by name and key, tried again."""
        if self.request.method == "POST":
            forget_failures(*job)
            return redirect(self.request.get_full_path())
        try:
            analysis = fetch()
        except NotMade as error:
            return self.render("waiting", 202, failed=error.failure)
        if analysis is None:
            return self.render("waiting", 202)
        self.context["summary"] = analysis.summary
        return view(analysis)

    def filters(self, *names: str) -> dict[str, str]:
        return {name: self.request.GET.get(name, "").replace("\0", "\ufffd")[:500] for name in names}

    def download(self, analysis: StoredAnalysis, query: Query) -> HttpResponseBase | None:
        """The whole table as a file, where the request asks for a `format`."""
        suffix = self.request.GET.get("format", "")
        if suffix not in DOWNLOADS:
            return None
        export = AnalysisExport(analysis, query, self.caption, suffix)
        content = wait_for(lambda: export.content_or_request(self.track.pk, self.phase.pk))
        if content is None:
            return being_made(self.request)
        return file_response(self.request, content, f"analysis-{query.table_name}", suffix)

    def marked_text(self, analysis: StoredAnalysis) -> dict[str, Any]:
        """The context of analysis/parts/text.html for the `document` and `sheet` that the request names."""
        name, (names, positions, first_sheets) = self.request.GET.get("document", ""), analysis.documents
        if (position := positions.get(name)) is None:
            raise Http404
        sheets = Paginator(range(*first_sheets[position : position + 2]), 1)
        sheet = sheets.get_page(self.request.GET.get("sheet"))
        return {
            "document": name,
            "sheet": sheet,
            "passages": analysis.sheet(sheet[0]),
            "previous": names[position - 1] if position else None,
            "next": names[position + 1] if position + 1 < len(names) else None,
        }
