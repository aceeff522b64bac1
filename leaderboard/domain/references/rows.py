"""Figures quoted from a paper or an earlier edition. They change no rank, so a published phase takes them."""

from typing import Any

from django.db import transaction
from django.utils.translation import gettext as _

from accounts.models import User
from competitions.domain.audit import record
from core.errors import Denied
from core.templatetags.display import figure_name
from scoring.figures import MICRO

from ...models import ReferenceRow

# By "precision", "recall", "f1", and the name of any other figure that ranks.
Figures = dict[str, float | None]
# How far three figures that a paper rounds to two places can disagree.
ROUNDING = 0.015


def _f1(figures: Figures) -> float | None:
    precision, recall = figures.get("precision"), figures.get("recall")
    return None if precision is None or recall is None else 2 * precision * recall / (precision + recall or 1)


def is_computed(figures: Figures) -> bool:
    """Whether its F1 was computed from its precision and recall, and not quoted."""
    return figures.get("f1") is not None and figures["f1"] == _f1(figures)


def completed(typed: Figures, needed: str) -> Figures:
    """One measure's figures with their F1. They must agree, and hold the `needed` one, which ranks."""
    computed, f1 = _f1(typed), typed["f1"]
    if f1 is None:
        f1 = computed
    elif computed is not None and abs(f1 - computed) > ROUNDING:
        message = _("This precision and recall give an F1 of %(f1).4f. Correct them, or leave F1 empty.")
        raise Denied("bad-f1", message % {"f1": computed})
    figures = {name: it for name, it in typed.items() if name in MICRO or it is not None} | {"f1": f1}
    if figures.get(needed) is None:
        message = _("This track ranks on %(figure)s, so give it.") % {"figure": figure_name(needed)}
        raise Denied("no-figure", _("Give F1, or both precision and recall.") if needed == "f1" else message)
    return figures


def ranking_figure(row: ReferenceRow) -> float | None:
    """Without it, the row is missing from its track's official ranking and from the paper's."""
    figure: float | None = row.measures.get(row.track.rank_by, {}).get(row.track.rank_on)
    return figure


@transaction.atomic
def save_row(row: ReferenceRow, actor: User | None) -> None:
    stored = ReferenceRow.objects.filter(pk=row.pk).first()
    row.save()
    action = "reference.changed" if stored else "reference.added"
    record(row.phase.task, actor, action, row, before=stored and _described(stored), after=_described(row))


@transaction.atomic
def remove_row(row: ReferenceRow, actor: User | None) -> None:
    record(row.phase.task, actor, "reference.removed", row, before=_described(row))
    row.delete()


def _described(row: ReferenceRow) -> dict[str, Any]:
    fields = {name: getattr(row, name) for name in ("name", "source", "url", "measures")}
    return {"track": row.track.slug, "phase": row.phase.slug, **fields}
