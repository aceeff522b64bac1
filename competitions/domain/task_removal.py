"""Archiving a task, and deleting one with its rows and files."""

import re
from collections import defaultdict
from typing import Any

from django.db import transaction
from django.db.models import Model, ProtectedError, Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from accounts.models import User
from core.errors import Denied
from core.files import files_in_use

from ..models import Task
from .audit import record
from .fingerprints import remove_files
from .locks import lock_task


@transaction.atomic
def set_archived(task: Task, is_archived: bool, actor: User | None, reason: str = "") -> None:
    """Archive a task or bring it back. Archived, it is unlisted and takes no teams or runs."""
    lock_task(task.pk)
    unchanged = Task.objects.filter(pk=task.pk, archived_at__isnull=is_archived)
    if unchanged.update(archived_at=timezone.now() if is_archived else None):
        record(task, actor, "task.archived" if is_archived else "task.restored", task, reason=reason)


def has_runs(task: Task) -> bool:
    return Task.objects.filter(pk=task.pk).filter(holds_runs("phases__runs__")).exists()


def holds_runs(runs: str) -> Q:
    """The condition that one of the `runs` holds a slot or failed on our side, unlike a refused file."""
    failed = {f"{runs}state": "failed", f"{runs}check_only": False, f"{runs}team__isnull": False}
    return Q(**{f"{runs}slot__isnull": False}) | Q(**failed)


def delete_task(task: Task, *, with_runs: bool = False) -> None:
    """Delete a task for good, audit log included. Only the operator may pass `with_runs`."""
    with transaction.atomic():
        lock_task(task.pk)
        if has_runs(task) and not with_runs:
            message = _(
                "Teams have sent runs to this task, so only the operator can delete it. Archive it instead."
            )
            raise Denied("has-runs", message)
        files = files_in_use() | _logged_files(task)
        delete_with_dependents(QuerySet(Task).filter(pk=task.pk))
        files -= files_in_use()
    remove_files(files)


def _logged_files(task: Task) -> set[str]:
    """The hashes in a task's audit log, which alone knows of files that were replaced."""
    changes = task.audit_entries.values_list("before", "after").iterator()
    return {sha256 for change in changes for sha256 in re.findall("[0-9a-f]{64}", str(change))}


def delete_with_dependents(rows: QuerySet[Any]) -> None:
    """Delete rows, and first the runs, results and logs that protect them, though append-only."""
    while True:
        try:
            rows.delete()
        except ProtectedError as protected:
            keys: defaultdict[type[Model], list[Any]] = defaultdict(list)
            for row in protected.protected_objects:
                keys[type(row)].append(row.pk)
            for model, of_model in keys.items():
                delete_with_dependents(QuerySet(model).filter(pk__in=of_model))
        else:
            return
