"""The audit log. Call these inside the transaction that does what they record."""

import uuid
from typing import Any

from accounts.models import User
from core.text import one_line

from ..models import AuditEntry, Task, Team


def touch(task_id: int) -> None:
    """Note that the task's boards may have changed."""
    Task.objects.filter(pk=task_id).update(revision=uuid.uuid4())


def record(
    task: Task,
    actor: User | None,
    action: str,
    subject: object,
    *,
    team: Team | None = None,
    before: Any = None,
    after: Any = None,
    reason: str = "",
    changes_boards: bool = True,
) -> None:
    """Append to the audit log. `action` is `noun.verb`, such as `run.withdrawn`."""
    AuditEntry.objects.create(
        task=task,
        actor=actor,
        action=action,
        subject=one_line(str(subject), 300),
        team=team,
        before=before,
        after=after,
        reason=reason,
    )
    if changes_boards:
        touch(task.pk)
