"""The annotators' agreement as an unranked row of a board."""

from django.db import transaction
from django.utils.translation import gettext as _

from accounts.models import User
from competitions.domain.adjudication.listing import locked
from competitions.models import Adjudication, Phase, Track

from ...models import ReferenceRow
from .rows import save_row


def fitting_tracks(adjudication: Adjudication) -> list[Track]:
    """The tracks that rank on an F1 that the agreement has. Between annotators, P and R mean nothing."""
    measures = adjudication.agreement.get("mean", {}).get("measures", {})
    return [it for it in adjudication.task.tracks.all() if it.rank_on == "f1" and it.rank_by in measures]


def rows_of(adjudication: Adjudication) -> list[ReferenceRow]:
    return list(ReferenceRow.objects.filter(pk__in=adjudication.row_ids).select_related("track", "phase"))


@transaction.atomic
def show_agreement(adjudication: Adjudication, track: Track, phase: Phase, actor: User | None) -> None:
    adjudication = locked(adjudication)
    if not any((row.track, row.phase) == (track, phase) for row in rows_of(adjudication)):
        name, source = (
            _("Annotators' agreement"),
            _("this task's adjudication, as the mean F1 of its pairs of annotators"),
        )
        _save(adjudication, row := ReferenceRow(track=track, phase=phase, name=name, source=source), actor)
        adjudication.row_ids.append(row.pk)
        adjudication.save(update_fields=["row_ids"])


def update_rows(adjudication: Adjudication, actor: User | None) -> None:
    """Give the rows the agreement of revised annotations."""
    for row in rows_of(adjudication):
        _save(adjudication, row, actor)


def _save(adjudication: Adjudication, row: ReferenceRow, actor: User | None) -> None:
    means = adjudication.agreement["mean"]["measures"]
    row.measures = {name: {"precision": None, "recall": None, "f1": it["f1"]} for name, it in means.items()}
    save_row(row, actor)
