"""The filters above the organizers' lists."""

from typing import Any, TypeVar

from django import forms
from django.db.models import Model, Q, QuerySet
from django.utils.translation import gettext_lazy as _

from accounts.models import User
from competitions.models import Task, Team
from submissions.models import Run

from .fields import MomentField, TeamSelect

Row = TypeVar("Row", bound=Model)
ALL = _("All")


class Filter(forms.Form):
    # The lookups that a field's value goes to, where not its own name. One of them must match.
    lookups: dict[str, tuple[str, ...]] = {}

    def apply(self, rows: QuerySet[Row]) -> QuerySet[Row]:
        """The rows that match. A filter that cannot be read matches none, rather than too many."""
        if not self.is_valid():
            return rows.none()
        for name, value in self.cleaned_data.items():
            if value:
                matches = dict.fromkeys(self.lookups.get(name, (name,)), value)
                rows = rows.filter(Q(**matches, _connector=Q.OR))
        return rows

    def offer(self, name: str, label: Any, rows: QuerySet[Any]) -> None:
        widget = TeamSelect if rows.model is Team else None
        self.fields[name] = forms.ModelChoiceField(
            rows, label=label, required=False, empty_label=ALL, widget=widget
        )


class TeamFilter(Filter):
    name = forms.CharField(label=_("Name"), required=False)
    status = forms.ChoiceField(label=_("Status"), required=False, choices=[("", ALL), *Team.Status.choices])
    lookups = {"name": ("name__icontains",)}


class RunFilter(Filter):
    def __init__(self, *args: Any, task: Task) -> None:
        super().__init__(*args)
        self.offer("team", _("Team"), task.teams.all())
        self.offer("phase", _("Phase"), task.phases.all())
        self.offer("track", _("Track"), task.tracks.all())
        states = [("", ALL), *(choice for choice in Run.State.choices if choice[0] != Run.State.CHECKED)]
        self.fields["state"] = forms.ChoiceField(label=_("State"), required=False, choices=states)


class AuditFilter(Filter):
    since = MomentField(label=_("From"), required=False)
    until = MomentField(label=_("Earlier than"), required=False)
    text = forms.CharField(label=_("Subject or reason"), required=False)
    lookups = {
        "since": ("at__gte",),
        "until": ("at__lt",),
        "text": ("subject__icontains", "reason__icontains"),
    }

    def __init__(self, *args: Any, task: Task) -> None:
        super().__init__(*args)
        actions = task.audit_entries.order_by("action").values_list("action", flat=True).distinct()
        choices = [("", ALL), *((action, action) for action in actions)]
        self.fields["action"] = forms.ChoiceField(label=_("Action"), required=False, choices=choices)
        self.offer("team", _("Team"), task.teams.all())
        actors = User.objects.filter(pk__in=task.audit_entries.values("actor")).order_by("name", "email")
        self.offer("actor", _("Who"), actors)
        self.order_fields(["action", "team", "actor", "text"])
