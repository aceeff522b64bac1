"""A team's results over all tracks and phases, as far as a viewer may see them."""

from itertools import groupby

from django.db.models import QuerySet
from django.utils.translation import gettext as _

from competitions.domain.access import Viewer, may_see_scores
from competitions.domain.gold import with_gold
from competitions.domain.sealed.disclosure import disclosure_for
from competitions.models import Team
from core.templatetags.display import figure_heading, figure_name
from scoring.figures import MICRO
from submissions.models import Result

from ..boards import Board
from ..formats.table import Column, Kind, Line, Medium, Table
from ..redaction import without_addresses
from ..standings import standing_results
from .columns import figure_columns


def results_of_team(viewer: Viewer, team: Team) -> QuerySet[Result]:
    results, tracks = Result.objects.none(), list(viewer.task.tracks.all())
    for phase in with_gold(viewer.task.phases.all()):
        if may_see_scores(viewer, phase, team.pk):
            for track in tracks:
                results |= standing_results(track, phase)
    results = results.select_related("run__track", "run__phase").defer("breakdown", "run__warnings")
    return results.filter(run__team=team).order_by(
        "-run__phase__position", "run__phase", "run__track__position", "run__track", "run__received_at"
    )


def team_results_table(viewer: Viewer, results: list[Result]) -> Table:
    lines = []
    for (track, phase), own in groupby(results, lambda result: (result.run.track, result.run.phase)):
        # A team that sees only its own scores must not learn where they stand.
        official = Board(track, phase).official if may_see_scores(viewer, phase) else None
        disclosure = disclosure_for(viewer, track, phase)
        ranked_by = f"{track.rank_by}, {figure_name(track.rank_on)}"
        lines.append(Line(divider=f"{track.title} · {phase.title} ({ranked_by})"))
        for result in own:
            cells = {
                "phase": phase.slug,
                "track": track.slug,
                "measure": track.rank_by,
                "run": without_addresses(result.run.name),
                "received_at": result.run.received_at,
                "rank": official and official.rank_of(result.run_id),
            }
            shown = disclosure.figures(result.measures.get(track.rank_by, {}))
            lines.append(Line(cells | shown | {"value": shown.get(track.rank_on)}))
    ranking = dict.fromkeys(result.run.track.rank_on for result in results)
    figures = figure_columns(macro=False, deciding=next(iter(ranking), "f1"))
    if len(ranking) > 1:
        # The tracks rank on different figures, which share one column on the screen.
        figures = [
            Column("value", _("Ranked by"), media=Medium.SCREEN, is_deciding=True),
            *(Column(name, figure_heading(name), group=_("Micro")) for name in MICRO),
            *(Column(name, media=Medium.DATA) for name in ranking if name not in MICRO),
        ]
    columns = [
        *(Column(key, media=Medium.DATA) for key in ("phase", "track", "measure")),
        Column("run", _("Run"), Kind.NAME),
        *figures,
        Column("rank", _("Rank"), Kind.INTEGER),
        Column("received_at", _("Received"), Kind.TIME),
    ]
    return Table(
        "results", _("Each run under its track's measure. The run that counts has the rank."), columns, lines
    )
