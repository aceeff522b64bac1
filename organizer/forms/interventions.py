"""Forms for reasons, extensions, extra slots and announcements."""

from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from competitions.models import Phase, Task, Team, Track

from .fields import THE_PUBLIC, THE_TEAM, LineField, MomentField, ReasonField, TextField


class ReasonForm(forms.Form):
    reason = ReasonField()


class MailedReasonForm(forms.Form):
    reason = ReasonField(reaches=THE_TEAM)


class PublicReasonForm(forms.Form):
    reason = ReasonField(reaches=THE_PUBLIC)


class OptionalReasonForm(forms.Form):
    reason = ReasonField(required=False)


class TaskChoicesForm(forms.Form):
    """A form whose `team`, `track` and `phase` fields offer the task's own, and no frozen phase."""

    def __init__(self, *args: Any, task: Task, **options: Any) -> None:
        super().__init__(*args, **options)
        offered = {
            "team": task.teams.filter(status=Team.Status.APPROVED),
            "track": task.tracks.all(),
            "phase": task.phases.filter(published_at=None),
        }
        for name, field in self.fields.items():
            if isinstance(field, forms.ModelChoiceField):
                field.queryset = offered[name]
                if offered[name].count() == 1:
                    field.empty_label = None


class ExtensionForm(TaskChoicesForm):
    phase = forms.ModelChoiceField(Phase.objects.none(), label=_("Phase"))
    closes = MomentField(
        label=_("New deadline"), required=False, help_text=_("Leave it empty to take an extension back.")
    )
    reason = ReasonField(reaches=THE_TEAM)


class SlotForm(TaskChoicesForm):
    phase = forms.ModelChoiceField(Phase.objects.none(), label=_("Phase"))
    track = forms.ModelChoiceField(Track.objects.none(), label=_("Track"))
    reason = ReasonField(reaches=THE_TEAM)


class AnnouncementForm(forms.Form):
    title = LineField(label=_("Title"), max_length=200)
    body = TextField(label=_("Text"), rows=6, max_length=20_000, help_text=_("Markdown. Anyone can read it."))
    by_mail = forms.BooleanField(label=_("Also mail it to every team"), required=False, initial=True)
