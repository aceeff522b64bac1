"""The form with which a team sends a run."""

import uuid
from dataclasses import replace
from datetime import datetime
from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from accounts.models import User
from competitions.models import Phase, Task, Track

from .domain.intake import Upload


class RunForm(forms.Form):
    file = forms.FileField(label=_("Your run"), error_messages={"required": _("Choose the file to send.")})
    tracks = forms.ModelMultipleChoiceField(
        Track.objects.none(),
        to_field_name="slug",
        error_messages={"required": _("Choose at least one track.")},
    )
    phase = forms.ModelChoiceField(Phase.objects.none(), to_field_name="slug", widget=forms.HiddenInput)
    name = forms.CharField(
        label=_("Name"),
        max_length=100,
        required=False,
        help_text=_("It stands on the leaderboard. Left empty, it is the file's name."),
    )
    note = forms.CharField(
        label=_("Note"),
        max_length=2000,
        required=False,
        widget=forms.Textarea(attrs={"rows": 2}),
        help_text=_("For your team and the organizers, such as what sets this run apart."),
    )
    check_only = forms.BooleanField(required=False)
    consent = forms.BooleanField(required=False)
    again = forms.CharField(required=False)
    key = forms.CharField(max_length=64, required=False, initial=uuid.uuid4, widget=forms.HiddenInput)

    def __init__(self, task: Task, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["tracks"].queryset = task.tracks.all()  # type: ignore[attr-defined]
        self.fields["phase"].queryset = task.phases.all()  # type: ignore[attr-defined]

    def upload(self, received_at: datetime, sent_by: User | None) -> Upload:
        values, file = self.cleaned_data, self.cleaned_data["file"]
        details = {name: values[name] for name in ("name", "note", "check_only", "consent")}
        upload = Upload(file, file.name, received_at, sent_by, known_twins=values["again"].split(), **details)
        # The Back button brings a used key back. With another file or target, that is a new request.
        target = f"{values['phase'].pk}:{[track.pk for track in values['tracks']]}:{values['check_only']}"
        return replace(upload, idempotency_key=values["key"] and f"{values['key']}:{upload.sha256}:{target}")
