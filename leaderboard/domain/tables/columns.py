"""Columns and wording that several tables share."""

from typing import Any

from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from competitions.models import Phase, Track
from core.templatetags.display import figure_heading, figure_name
from scoring.disclosure import decimals_of
from scoring.figures import VALUE, figure_named
from scoring.findings import translated
from scoring.profile import Profile
from scoring.statistics import MAX_HOLM_SHUFFLES, Comparison
from scoring.statistics.samples import tested_figures

from ...models import ReferenceRow
from ..boards import Board, View
from ..formats.table import Cell, Column, Kind, Medium
from ..standings import Row

OFF_SCREEN = Medium.PRINT | Medium.DATA


def averaged_name(name: str, view: View) -> str:
    """A figure's name in a sentence, with how it is averaged unless the name says so."""
    values = {"figure": figure_name(name)}
    if view.macro:
        return _("%(figure)s by document") % values
    return _("micro %(figure)s") % values if is_of_totals(name) else values["figure"]


def is_of_totals(name: str) -> bool:
    """Whether a figure follows from summed counts, so that a category has it too."""
    try:
        return name != VALUE and figure_named(name).needs_only_totals
    except ValueError:
        return False


def rank_and_team() -> list[Column]:
    return [Column("rank", _("Rank"), Kind.INTEGER), Column("team", _("Team"), Kind.NAME)]


def figure_columns(*, macro: bool, deciding: str | None, is_shown: bool = True) -> list[Column]:
    """P, R, F1 and the figure that decides. Without one, they are off the screen, or in data alone."""
    prefix, group = ("macro_", _("By document")) if macro else ("", _("Micro"))
    media = Medium.ALL if deciding else OFF_SCREEN if is_shown else Medium.DATA
    return [
        Column(
            prefix + name,
            figure_heading(name),
            group=group if is_of_totals(name) else "",
            media=media,
            is_deciding=name == deciding,
            is_minor=name != deciding,
        )
        for name in tested_figures(deciding or "f1")
    ]


def quoted(row: ReferenceRow, measure: str, name: str) -> float | None:
    value: float | None = (row.measures.get(measure) or {}).get(name)
    return value


def describe_source(row: ReferenceRow) -> str:
    source = ", ".join(filter(None, [row.source.rstrip("."), row.url]))
    text = (
        _("“%(name)s” is quoted from %(source)s.") if source else _("“%(name)s” is quoted, without a source.")
    )
    return text % {"name": row.name, "source": source}


def settings_of(board: Board, view: View, statistics: Comparison | None) -> dict[str, Any]:
    """What a download says of itself: its measure, and whether any p-values in it are corrected."""
    settings: dict[str, Any] = {"measure": view.measure} if len(board.tracks) == 1 else {}
    if statistics:
        settings["correction"] = "holm" if statistics.holm_shuffles else "none"
    return settings


def p_text(p: float) -> str:
    decimals = decimals_of(p)
    return f"{'<' * (p < 10**-decimals)}{max(p, 10**-decimals):.{decimals}f}"


def gap(one: float, other: float) -> float:
    """How far two figures are apart. Unlike `abs`, it keeps a sealed board's figures `Rounded`."""
    return max(one, other) - min(one, other)


def signed(difference: float) -> str:
    return f"{difference:+.{decimals_of(difference)}f}"


def p_cell(p: float, alpha: float) -> Cell:
    if p < alpha:
        return Cell(p, p_text(p), style="muted")
    # Translators: "not significant", before a p-value.
    return Cell(p, _("n.s. %(p)s") % {"p": p_text(p)}, style="alike")


def row_name(row: Row, view: View) -> str:
    if row.team is None:
        return row.run
    return f"{row.team} / {row.run}" if view.all_runs and row.run else row.team


def which_runs(board: Board, view: View) -> str:
    if view.all_runs:
        return _("All runs")
    if view.measure != board.track.rank_by or view.macro:
        return _("The runs that count officially")
    return str(Track.Counts(board.track.counts).label)


def ranking_caption(board: Board, view: View) -> str:
    is_official = view == board.official_view and not board.phase.is_unofficial
    if board.track.scorer_id:
        caption = (
            _("The official ranking. %(runs)s, by %(measure)s.")
            if is_official
            else _("%(runs)s, ranked by %(measure)s.")
        )
    elif is_official:
        caption = _("The official ranking. %(runs)s, by %(figure)s under the measure %(measure)s.")
    else:
        caption = _("%(runs)s, ranked by %(figure)s under the measure %(measure)s.")
    return caption % {
        "runs": which_runs(board, view),
        "figure": averaged_name(board.figure(view), view),
        "measure": view.measure,
    }


def describe_test(board: Board) -> str:
    if board.phase.unit == Phase.Unit.PATIENT:
        text = _(
            "Approximate randomization over patients: %(shuffles)s shuffles, α = %(alpha)s, seed %(seed)s."
        )
    else:
        text = _(
            "Approximate randomization over documents: %(shuffles)s shuffles, α = %(alpha)s, seed %(seed)s."
        )
    if len(board.tracks) > 1:
        text += " " + _("What several tracks share is swapped in all of them together.")
    return text % {"shuffles": board.task.shuffles, "alpha": f"{board.task.alpha:g}", "seed": board.task.seed}


def describe_pairs(statistics: Comparison) -> str:
    pairs = statistics.pairs
    if not statistics.holm_shuffles:
        text = ngettext(
            "%(pairs)s pair was tested.",
            "%(pairs)s pairs were tested, with no correction for their number.",
            pairs,
        )
    else:
        text = ngettext(
            "The p-values are corrected by Holm's method over %(pairs)s pair, for each figure.",
            "The p-values are corrected by Holm's method over %(pairs)s pairs, for each figure.",
            pairs,
        )
    if statistics.holm_shuffles > statistics.shuffles:
        text += " " + _("Pairs with the smallest p-values got %(shuffles)s shuffles, so that it can decide.")
    elif statistics.undecided.any():
        text += " " + _("To decide, it would need more than its cap of %(cap)s shuffles.")
    return text % {"pairs": pairs, "shuffles": statistics.holm_shuffles, "cap": MAX_HOLM_SHUFFLES}


def describe_measure(profile: Profile, name: str) -> str:
    return translated(profile.measure(name).description, _)
