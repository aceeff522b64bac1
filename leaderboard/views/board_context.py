"""The context that a board's pages share: the guard, the visitor's choices and the frame."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, wraps
from typing import Any, Concatenate, TypeVar
from urllib.parse import urlencode

from django.core.paginator import Page
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase, QueryDict
from django.shortcuts import render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_safe

from competitions.domain.access import Viewer, may_see_scores
from competitions.models import CombinedRanking, Phase, Track
from competitions.views import guards
from core.errors import Denied
from core.pagination import paged
from core.templatetags.display import figure_name
from scoring.statistics import Comparison
from submissions.domain.results import measures_shown

from ..domain.boards import Board, View
from ..domain.combined import CombinedBoard, stand_in
from ..domain.outputs import wait_for
from ..domain.standings import BeingCounted, Row, when_counted
from ..domain.statistics import MAX_COMPARED_RUNS, has_too_many_runs, is_tested, statistics_or_request
from ..domain.status import corrections_of, status_of
from ..domain.tables.columns import describe_measure
from ..domain.tables.combined import ranking_table
from ..domain.tables.head_to_head import same_teams
from ..domain.tables.ranking import RankingTable
from .downloads import being_made, download_links
from .page_cache import WAITING, cached_for_the_public

Value = TypeVar("Value")

# The choices that last from page to page of a board. Another board may lack the measure and the pair.
KEPT, PAIR = ("measure", "runs", "average", "holm", "show", "a", "b"), ("a", "b")
TABS = ("leaderboard", "significance", "head_to_head", "board_pictures", "board_analysis")


@dataclass
class BoardPage:
    """One request for a page or a file of a board, with what its visitor chose."""

    request: HttpRequest
    viewer: Viewer
    tracks: list[Track]
    phases: list[Phase]
    track: Track
    phase: Phase
    # The rankings across tracks, by their slugs.
    rankings: dict[str, CombinedRanking]
    # Where `track` stands in for a ranking across tracks.
    combined: CombinedRanking | None = None
    # Whether the answer lacks something that a worker is making.
    is_waiting: bool = False
    statistics_url: str = ""

    @cached_property
    def board(self) -> Board:
        if self.combined:
            return CombinedBoard(self.combined, self.phase, viewer=self.viewer)
        return Board(self.track, self.phase, viewer=self.viewer)

    def anew(self) -> "BoardPage":
        """This page, with its board to be read again."""
        vars(self).pop("board", None)
        return self

    @cached_property
    def reported(self) -> list[str]:
        names = dict.fromkeys([self.track.rank_by, *measures_shown(self.track, self.board.profile)])
        return list(filter(self.board.offers, names))

    @cached_property
    def measures(self) -> list[str]:
        """The measures that the visitor may choose: those reported, then the profile's others."""
        has_others = self.board.disclosure.shows_details and not self.track.scorer_id
        others = self.board.profile.all_measures if has_others else ()
        return list(dict.fromkeys([*self.reported, *others]))

    @cached_property
    def view(self) -> View:
        if self.combined:
            return self.board.official_view
        query = self.request.GET
        # A "+" that was typed into an address arrives as a space.
        measure = query.get("measure") or self.track.rank_by
        measure = measure if measure in self.measures else measure.replace(" ", "+")
        if measure not in self.measures:
            raise Denied(
                "unknown-measure", _("This leaderboard has no such measure. Choose one on its page."), 404
            )
        is_macro = query.get("average") == "macro" and self.board.disclosure.shows_details
        is_macro &= not self.track.scorer_id
        return View(measure, query.get("runs") == "all", is_macro and self.board.has_tallies(measure))

    @property
    def holm(self) -> bool:
        return self.request.GET.get("holm") == "1"

    @property
    def shows_p_values(self) -> bool:
        return self.request.GET.get("show") == "p"

    @cached_property
    def choices(self) -> QueryDict:
        """What the page's switches start from."""
        return self.request.GET.copy()

    @cached_property
    def rows(self) -> Page[Row]:
        """Those of the view's rows that this page lists."""
        return paged(self.request, self.board.ranking(self.view).rows)

    def url(self, route: str, *arguments: str, view: View | None = None, **more: object) -> str:
        """An address on this board that keeps the view."""
        view = view or self.view
        query = {
            "measure": view.measure != self.track.rank_by and view.measure,
            "runs": view.all_runs and "all",
            "average": view.macro and "macro",
        } | more
        return self._address(route, arguments, query)

    def _address(self, route: str, arguments: Sequence[str], query: Mapping[str, object]) -> str:
        path = reverse(route, args=[self.viewer.task.slug, self.track.slug, self.phase.slug, *arguments])
        encoded = urlencode({name: 1 if value is True else value for name, value in query.items() if value})
        return f"{path}?{encoded}" if encoded else path

    @property
    def kept(self) -> dict[str, str]:
        """The visitor's choices, also those that this page ignores."""
        chosen = {name: self.request.GET.get(name, "") for name in KEPT}
        chosen["measure"] = chosen["measure"].replace(" ", "+") * (chosen["measure"] != self.track.rank_by)
        return {name: value for name, value in chosen.items() if value}

    def link(self, route: str, **changed: str | None) -> str:
        """The address of another of the board's pages, with the visitor's choices."""
        return self._address(route, [], self.kept | changed)

    def link_to(self, track: Track, phase: Phase) -> str:
        """The address of this page on another board, with those of the choices that it offers."""
        other, kept = (
            replace(self, track=track, phase=phase, combined=self.rankings.get(track.slug)),
            self.kept,
        )
        route = self.request.resolver_match.url_name if self.request.resolver_match else None
        measure, pair = kept.pop("measure", None), [kept.pop(name, "") for name in PAIR]
        if may_see_scores(self.viewer, phase):
            if measure and not other.combined and measure in other.measures:
                kept["measure"] = measure
            if all(pair) and may_see_scores(self.viewer, self.phase):
                kept |= dict(zip(PAIR, same_teams(self.board, pair, other.board), strict=False))
        return other._address(route or "leaderboard", [], {name: kept.get(name) for name in KEPT})

    def downloads(self, name: str, view: View | None = None, **more: object) -> dict[str, str]:
        return download_links(lambda suffix: self.url("board_table", name, suffix, view=view, **more))

    def statistics(self, view: View, *, holm: bool = False) -> Comparison | None:
        statistics = statistics_or_request(self.board, view, holm=holm)
        if statistics is None and is_tested(self.board, view):
            self.is_waiting, self.statistics_url = True, self.url("board_statistics", view=view, holm=holm)
        return statistics

    def wait_for(self, fetch: Callable[[], Value | None]) -> Value | None:
        """`outputs.wait_for`, with `board` read anew for each attempt, as a run may arrive meanwhile."""

        def attempt() -> Value | None:
            if (value := fetch()) is None:
                self.anew()
            return value

        return wait_for(attempt)

    def standings(self) -> RankingTable:
        teams = reverse("team_results", args=[self.viewer.task.slug, 0]).removesuffix("0/")
        return ranking_table(
            self.board,
            self.view,
            list(self.rows),
            self.statistics(self.view),
            lambda team_id: f"{teams}{team_id}/",
            self.viewer.team.pk if self.viewer.team else None,
        )

    def frame(self) -> dict[str, Any]:
        """What even a hidden board shows."""
        return {
            "track": self.track,
            "combined": self.combined,
            "phase": self.phase,
            "tracks": [(track, self.link_to(track, self.phase)) for track in self.tracks],
            "phases": [(phase, self.link_to(self.track, phase)) for phase in self.phases],
            "kept": self.kept,
        }

    def render(self, template: str, view: View, **context: Any) -> HttpResponse:
        board, profile = self.board, self.board.profile
        context |= self.frame() | {
            "board": board,
            "view": view,
            "status": status_of(self.phase),
            "is_hidden_from_others": not may_see_scores(Viewer(self.viewer.task), self.phase),
            "sees_sealed_details": self.phase.is_sealed and board.disclosure.shows_details,
            "corrections": corrections_of(board.tracks, self.phase),
            "has_rows": bool(board.official.rows),
            "is_official": view == board.official_view,
            "reported_measures": self.reported,
            "other_measures": self.measures[len(self.reported) :],
            "measure_description": not self.track.scorer_id
            and profile.has_measure(view.measure)
            and describe_measure(profile, view.measure),
            "run_limit": has_too_many_runs(board, view) and not view.macro and MAX_COMPARED_RUNS,
            "waiting_url": self.statistics_url,
            "runs_without": board.runs_without(view.measure),
            "lacks_tallies": not board.has_tallies(view.measure),
            "figure": figure_name(board.figure(view)),
            "holm": self.holm,
            "shows_p_values": self.shows_p_values,
            "choices": self.choices,
            "links": {route: self.link(route) for route in TABS},
        }
        return render(self.request, f"leaderboard/{template}.html", context)


def board_page(
    *, is_file: bool = False
) -> Callable[[Callable[Concatenate[BoardPage, ...], HttpResponseBase]], guards.View]:
    """Give the view a BoardPage, provided that the viewer may see the board's scores."""

    def decorate(view: Callable[Concatenate[BoardPage, ...], HttpResponseBase]) -> guards.View:
        @cached_for_the_public
        @require_safe
        @guards.task_page()
        @wraps(view)
        def guarded(
            request: HttpRequest, viewer: Viewer, /, track: str, phase: str, **more: str
        ) -> HttpResponseBase:
            tracks = {row.slug: row for row in viewer.task.tracks.all()}
            rankings = {row.slug: row for row in viewer.task.rankings.all()} if len(tracks) > 1 else {}
            tracks |= {slug: stand_in(row) for slug, row in rankings.items()}
            phases = {row.slug: row for row in viewer.task.phases.all()}
            if track not in tracks or phase not in phases:
                raise Http404
            page = BoardPage(
                request,
                viewer,
                [*tracks.values()],
                [*phases.values()],
                tracks[track],
                phases[phase],
                rankings,
                rankings.get(track),
            )
            if not may_see_scores(viewer, page.phase):
                if is_file:
                    raise Http404
                sees_own = viewer.team and may_see_scores(viewer, page.phase, viewer.team.pk)
                return render(request, "leaderboard/hidden.html", page.frame() | {"sees_own": sees_own})
            try:
                response = when_counted(lambda: view(page.anew(), **more))
            except BeingCounted:
                page.is_waiting = True
                response = being_made(request) if is_file else _being_counted(page)
            if page.is_waiting:
                response[WAITING] = "1"
            return response

        return guarded

    return decorate


def _being_counted(page: BoardPage) -> HttpResponse:
    response = render(page.request, "leaderboard/being_counted.html", page.frame(), status=202)
    response["Refresh"] = response["Retry-After"] = "3"
    return response


def refresh_unless(is_waiting: bool) -> HttpResponse:
    """A waiting page asks for this every few seconds, and is told when to load itself again."""
    return HttpResponse(status=204, headers={} if is_waiting else {"HX-Refresh": "true"})
