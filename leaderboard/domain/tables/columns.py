"""Columns and wording that several tables share."""

from django.utils.text import capfirst
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from competitions.models import Phase, Track
from scoring.disclosure import decimals_of
from scoring.findings import translated
from scoring.profile import Profile
from scoring.statistics import MAX_HOLM_SHUFFLES, Comparison

from ...models import ReferenceRow
from ..boards import Board, View
from ..formats.table import Cell, Column, Kind, Medium
from ..standings import Row

FIGURES = {"precision": "P", "recall": "R", "f1": "F1"}
OFF_SCREEN = Medium.PRINT | Medium.DATA


def figure_name(name: str) -> str:
    """As it stands in a sentence."""
    return {"precision": _("precision"), "recall": _("recall"), "f1": "F1"}[name]


def averaged_name(name: str, view: View) -> str:
    text = _("Macro %(figure)s") if view.macro else _("Micro %(figure)s")
    return str(capfirst(text % {"figure": figure_name(name)}))


def figure_columns(*, macro: bool, deciding: str | None, is_shown: bool = True) -> list[Column]:
    """P, R and F1. Where none of them decides, they are not on the screen. Data keeps those not shown."""
    prefix, group = ("macro_", _("Macro")) if macro else ("", _("Micro"))
    media = Medium.ALL if deciding else OFF_SCREEN if is_shown else Medium.DATA
    return [
        Column(prefix + name, heading, Kind.FIGURE, group, media, name == deciding, name != deciding)
        for name, heading in FIGURES.items()
    ]


def quoted(row: ReferenceRow, measure: str, name: str) -> float | None:
    value: float | None = (row.measures.get(measure) or {}).get(name)
    return value


def p_text(p: float) -> str:
    decimals = decimals_of(p)
    return f"{'<' * (p < 10**-decimals)}{max(p, 10**-decimals):.{decimals}f}"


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
    return f"{row.team} / {row.run}" if view.all_runs else row.team


def which_runs(board: Board, view: View) -> str:
    if view.all_runs:
        return _("All runs")
    if view.measure != board.track.rank_by or view.macro:
        return _("The runs that count officially")
    return str(Track.Counts(board.track.counts).label)


def ranking_caption(board: Board, view: View) -> str:
    if view == board.official_view and not board.phase.is_unofficial:
        caption = _("The official ranking. %(runs)s, by micro %(figure)s under the measure %(measure)s.")
    elif view.macro:
        caption = _("%(runs)s, ranked by macro %(figure)s under the measure %(measure)s.")
    else:
        caption = _("%(runs)s, ranked by micro %(figure)s under the measure %(measure)s.")
    return caption % {
        "runs": which_runs(board, view),
        "figure": figure_name(board.rank_on),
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
            "The p-values are corrected by Holm's method over %(pairs)s pair, for each of P, R and F1.",
            "The p-values are corrected by Holm's method over %(pairs)s pairs, for each of P, R and F1.",
            pairs,
        )
    if statistics.holm_shuffles > statistics.shuffles:
        text += " " + _("Pairs with the smallest p-values got %(shuffles)s shuffles, so that it can decide.")
    elif statistics.undecided.any():
        text += " " + _("To decide, it would need more than its cap of %(cap)s shuffles.")
    return text % {"pairs": pairs, "shuffles": statistics.holm_shuffles, "cap": MAX_HOLM_SHUFFLES}


def describe_measure(profile: Profile, name: str) -> str:
    return translated(profile.measure(name).description, _)
