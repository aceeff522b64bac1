"""Forms for running a sealed phase's systems elsewhere: on another corpus, or on a visit."""

from typing import Any

from django import forms
from django.db.models import QuerySet
from django.utils.translation import gettext_lazy as _

from competitions.models import Phase, Task, Track


class CorpusForm(forms.Form):
    target = forms.ModelChoiceField(Phase.objects.none(), label=_("Run them on"), empty_label=None)
    same_settings = forms.BooleanField(
        label=_("First give that phase the image and the caps of this one"), required=False
    )

    def __init__(self, *args: Any, phases: QuerySet[Phase], **options: Any) -> None:
        super().__init__(*args, **options)
        self.fields["target"].queryset = phases  # type: ignore[attr-defined]


class PackForm(forms.Form):
    track = forms.ModelChoiceField(Track.objects.none(), label=_("Track"), empty_label=None)
    phase = forms.ModelChoiceField(Phase.objects.none(), label=_("Phase"), empty_label=None)

    def __init__(self, *args: Any, task: Task, **options: Any) -> None:
        super().__init__(*args, **options)
        self.fields["track"].queryset = task.tracks.all()  # type: ignore[attr-defined]
        self.fields["phase"].queryset = task.phases.filter(submit=Phase.Submit.SYSTEMS)  # type: ignore[attr-defined]


class ReportForm(forms.Form):
    title = forms.CharField(label=_("The hospital's name"), max_length=100)
    report = forms.FileField(label=_("Its report"))
