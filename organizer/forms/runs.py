"""The forms for entering a run, taking a granted one back and publishing a phase."""

from datetime import datetime
from typing import Any

from django import forms
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from competitions.models import Phase, SlotGrant, Team, Track

from .fields import THE_TEAM, LineField, MomentField, ReasonField, TeamSelect, UploadField
from .interventions import OptionalReasonForm, TaskChoicesForm


class EntryForm(TaskChoicesForm):
    team = forms.ModelChoiceField(Team.objects.none(), label=_("Team"), widget=TeamSelect)
    phase = forms.ModelChoiceField(Phase.objects.none(), label=_("Phase"))
    track = forms.ModelChoiceField(Track.objects.none(), label=_("Track"))
    file = UploadField(label=_("File"))
    name = LineField(label=_("Name of the run"), max_length=100, required=False)
    received_at = MomentField(
        label=_("When it reached you"),
        required=False,
        help_text=_("Leave it empty for now. It decides which run is a team's last."),
    )
    force = forms.BooleanField(label=_("Score it even if it looks mostly wrong"), required=False)
    reason = ReasonField(reaches=THE_TEAM)

    def clean_received_at(self) -> datetime:
        moment: datetime = self.cleaned_data["received_at"] or timezone.now()
        if moment > timezone.now():
            raise forms.ValidationError(_("This time is yet to come."))
        return moment


class GrantField(forms.ModelChoiceField):  # type: ignore[type-arg]
    def label_from_instance(self, obj: SlotGrant) -> str:
        return f"{obj.track}, {obj.phase}"


class GrantedSlotForm(forms.Form):
    """The choice of one grant, so that two organizers who mean the same one take back no second."""

    grant = GrantField(
        SlotGrant.objects.none(),
        label=_("Granted run"),
        empty_label=None,
        error_messages={"invalid_choice": _("That run has been taken back already.")},
    )
    reason = ReasonField(reaches=THE_TEAM)

    def __init__(self, *args: Any, team: Team) -> None:
        super().__init__(*args)
        grants = team.slot_grants.filter(phase__published_at=None).select_related("track", "phase")
        self.fields["grant"].queryset = grants.order_by("-pk")  # type: ignore[attr-defined]


class PublishForm(OptionalReasonForm):
    despite_warnings = forms.BooleanField(label=_("I have read the warnings, and want to publish now"))

    def __init__(self, *args: Any, has_warnings: bool, **options: Any) -> None:
        super().__init__(*args, **options)
        if not has_warnings:
            del self.fields["despite_warnings"]
