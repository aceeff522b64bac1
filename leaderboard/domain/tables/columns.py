"""Columns and wording that several tables share."""

from django.utils.translation import gettext as _

from competitions.models import Phase, Track
from scoring.profile import Profile

from ...models import ReferenceRow
from ..boards import Board, View
from ..formats.table import Cell, Column, Medium
from ..standings import Row

FIGURES = {"precision": "P", "recall": "R", "f1": "F1"}
OFF_SCREEN = Medium.PRINT | Medium.DATA


def figure_columns(*, macro: bool, is_shown: bool = True) -> list[Column]:
    prefix, group = ("macro_", _("Macro")) if macro else ("", _("Micro"))
    media = Medium.ALL if is_shown else OFF_SCREEN
    return [
        Column(prefix + name, heading, group=group, media=media, is_deciding=is_shown and name == "f1")
        for name, heading in FIGURES.items()
    ]


def quoted_f1(row: ReferenceRow, measure: str) -> float | None:
    f1: float | None = (row.measures.get(measure) or {}).get("f1")
    return f1


def p_text(p: float) -> str:
    return "<0.0001" if p < 0.0001 else f"{p:.4f}"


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
        caption = _("The official ranking. %(runs)s, by micro F1 under the measure %(measure)s.")
    elif view.macro:
        caption = _("%(runs)s, ranked by macro F1 under the measure %(measure)s.")
    else:
        caption = _("%(runs)s, ranked by micro F1 under the measure %(measure)s.")
    return caption % {"runs": which_runs(board, view), "measure": view.measure}


def describe_test(board: Board, *, holm: bool = False) -> str:
    if board.phase.unit == Phase.Unit.PATIENT:
        text = _(
            "Approximate randomization over patients: %(shuffles)s shuffles, α = %(alpha)s, seed %(seed)s."
        )
    else:
        text = _(
            "Approximate randomization over documents: %(shuffles)s shuffles, α = %(alpha)s, seed %(seed)s."
        )
    if holm:
        text += " " + _(
            "The p-values are corrected by Holm's method, over all pairs, for each of P, R and F1."
        )
    return text % {"shuffles": board.task.shuffles, "alpha": f"{board.task.alpha:g}", "seed": board.task.seed}


def describe_measure(profile: Profile, name: str) -> str:
    measure = profile.measure(name)
    units = {
        "entity": _("A span must start and end exactly where the gold's does."),
        "token": _("Each token within a span counts by itself."),
        "relaxed": _("A span must start where the gold's does, and end within two characters of it."),
        "merged_span": _("Spans with no letter or digit between them also match as one."),
    }
    grains = {
        "type": _("Its category and type must be right."),
        "category": _("Its category must be right."),
        "binary": _("Labels are ignored."),
    }
    subset = _("Only the labels of the subset %(subset)s count.") % {"subset": measure.subset}
    return " ".join([units[measure.unit], grains[measure.grain], *([subset] if measure.subset else [])])
