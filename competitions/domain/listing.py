"""Which tasks the front page lists for a person."""

from django.db.models import Q, QuerySet

from accounts.models import User

from ..models import Role, Task


def listed_tasks(user: User | None) -> QuerySet[Task]:
    """Drafts are listed only for those who have a role in them."""
    if user and user.is_superuser:
        return Task.objects.all()
    return Task.objects.filter(Q(is_draft=False) | Q(pk__in=Role.objects.filter(user=user).values("task")))
