"""Figures quoted from a paper or an earlier edition. They change no rank, so a published phase takes them."""

from typing import Any

from django.db import transaction

from accounts.models import User
from competitions.domain.audit import record

from ...models import ReferenceRow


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
