"""Forms for annotators' files, and for choosing where an adjudication's outcome goes."""

from collections.abc import Mapping
from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from competitions.models import Adjudication, Task, Track

from .fields import THE_PUBLIC, LineField, ReasonField, UploadField


class AnnotatorsForm(forms.Form):
    name = LineField(label=_("Name"), max_length=200, help_text=_("Such as “Test set”."))
    track = forms.ModelChoiceField(
        Track.objects.none(), label=_("Profile"), required=False, empty_label=_("The task's")
    )
    annotations = UploadField(
        label=_("Annotators' files"),
        help_text=_(
            "An archive with a folder for each annotator, in any format that gold may have. "
            "Or an INCEpTION project's export, or a Label Studio export with several annotations."
        ),
    )
    texts = UploadField(label=_("Texts"), required=False, help_text=_("Only where those files hold none."))

    def __init__(self, *args: Any, task: Task, revised: Adjudication | None, **options: Any) -> None:
        super().__init__(*args, **options)
        tracks = task.tracks.exclude(profile_source="")
        self.fields["track"].queryset = tracks  # type: ignore[attr-defined]
        if revised or not tracks:
            del self.fields["track"]
        if revised:
            del self.fields["name"]


class PlaceForm(forms.Form):
    """A choice among boards or golds, each under a key with its title."""

    place = forms.ChoiceField(widget=forms.RadioSelect)

    def __init__(
        self, *args: Any, label: str, titles: Mapping[str, str], asks_reason: bool = False, **options: Any
    ) -> None:
        super().__init__(*args, **options)
        self.fields["place"].label = label
        self.fields["place"].choices = list(titles.items())  # type: ignore[attr-defined]
        if len(titles) == 1:
            self.initial["place"] = next(iter(titles))
        if asks_reason:
            self.fields["reason"] = ReasonField(reaches=THE_PUBLIC)
