"""The gap between a board's first two runs in words, for the Significance tab and the paper's methods."""

from django.utils.translation import gettext as _

from core.templatetags.display import figure, figure_name
from scoring.statistics import Comparison, Detectable

from ..boards import Board, View
from .columns import gap, p_text, row_name


def leaders_detectable(statistics: Comparison) -> Detectable | None:
    return statistics.leaders_spread and statistics.leaders_spread.detectable(statistics.alpha)


def describe_leaders(board: Board, view: View, statistics: Comparison) -> str:
    """The leaders' gap, the difference that the test detects between those two, and what follows."""
    rows = board.ranking(view).rows[:2]
    if len(rows) < 2:
        return ""
    apart = gap(rows[0].value, rows[1].value)
    p, detectable = float(statistics.ranked_p_values[0, 1]), leaders_detectable(statistics)
    is_undecided = statistics.undecided[0, 1, statistics.figures.index(statistics.rank_on)]

    sentences = [_("The leaders, %(first)s and %(second)s, are %(gap)s apart in %(figure)s.")]
    if rows[1].rank == 1:
        sentences = [_("The leaders, %(first)s and %(second)s, are level in %(figure)s.")]
    if detectable:
        sentences.append(
            _(
                "The smallest true gap between these two that an uncorrected test detects four times in five "
                "is %(least)s."
            )
        )
    if is_undecided:
        sentences.append(_("There were too few shuffles to tell whether their gap is significant."))
    elif p < statistics.alpha:
        sentences.append(_("Their gap is significant (%(p)s): %(first)s is ahead by more than chance."))
        if detectable and apart < detectable.difference:
            sentences.append(_("A gap this small might not show on another test set of this size."))
    else:
        sentences.append(
            _("Their gap is not significant (%(p)s): this test set does not show which of them is better.")
        )
    p_value = f"p = {p_text(board.disclosure.number(p))}".replace("= <", "< ")
    return " ".join(sentences) % {
        "first": row_name(rows[0], view),
        "second": row_name(rows[1], view),
        "gap": figure(apart),
        "figure": figure_name(board.figure(view)),
        "least": detectable and figure(detectable.difference),
        "p": p_value + ", Holm" * bool(statistics.holm_shuffles),
    }
