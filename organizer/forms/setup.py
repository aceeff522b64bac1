"""The forms that edit a task. Their rules are in competitions.domain.task_setup."""

from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from competitions.domain.task_setup import (
    PHASE_FIELDS,
    SEALED_FIELDS,
    TASK_FIELDS,
    TRACK_FIELDS,
)
from competitions.models import CombinedRanking, Download, Phase, Task, Track
from core.forms.conflicts import EditForm

from .fields import (
    LineField,
    MomentField,
    ReasonField,
    TextField,
    UploadField,
    measure_choices,
    zone_field,
)
from .ranking import add_ranking_fields, cleaned_ranking

SLUG_HELP = _("Letters, digits and hyphens. Links and teams' scripts use it, so settle it before you open.")
ORDER_LABEL, ORDER_HELP = _("Place in the list"), _("Lower numbers come first.")
MARKDOWN_HELP = _("Markdown: **bold**, [a link](https://example.org), lists and tables.")


class DetailsForm(EditForm, forms.ModelForm[Task]):
    description = TextField(label=_("Description"), rows=10, required=False, help_text=MARKDOWN_HELP)
    timezone = zone_field(help_text=_("Changing it moves no deadline. Times are only shown differently."))
    reason = ReasonField(required=False)

    class Meta:
        model = Task
        fields = TASK_FIELDS
        field_classes = {"title": LineField, "contact": LineField}
        help_texts = {
            "contact": _("Optional. An email address or a link, shown on the task's page."),
            "max_team_size": _("Optional. Teams that are already larger keep their members."),
            "shuffles": _("For the test of whether two teams differ. i2b2 2014 used 9,999."),
            "alpha": _("Two teams differ where p is below this. i2b2 2014 used 0.1."),
            "seed": _("The same seed gives the same p-values and intervals."),
        }


class AgreementForm(EditForm, forms.Form):
    text = TextField(label=_("Data use agreement"), rows=14, required=False, help_text=MARKDOWN_HELP)
    reason = ReasonField(required=False)


class TrackForm(EditForm, forms.ModelForm[Track]):
    reason = ReasonField(required=False)

    class Meta:
        model = Track
        fields = TRACK_FIELDS
        field_classes = {"title": LineField}
        help_texts = {
            "slug": SLUG_HELP,
            "threshold": _("Optional, from 0 to 1. A line on the leaderboard marks who reaches it."),
            "folder": _("Optional. Where one archive holds a folder for each track, this one is read."),
            "position": ORDER_HELP,
        }

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        track = self.instance
        measures = measure_choices(track.profile, [track.rank_by, *track.also_show, track.threshold_measure])
        add_ranking_fields(self, track.profile, track.rank_by, track.rank_on)
        self.order_fields(["title", "slug", "rank_by", "pooled_with", "rank_on", "beta"])
        self.fields["also_show"] = forms.MultipleChoiceField(
            label=_("Also shown"),
            choices=[("leak", "leak"), *((name, name) for name, _label in measures)],
            widget=forms.CheckboxSelectMultiple,
            required=False,
            help_text=_("Further columns of the leaderboard. Leak is the number of missed spans a sentence."),
        )
        self.fields["threshold_measure"] = forms.ChoiceField(
            label=_("Measure of the threshold"),
            choices=[("", _("The one that ranks")), *measures],
            required=False,
        )

    def clean(self) -> dict[str, Any]:
        return (
            self.cleaned_data | cleaned_ranking(self) if "rank_by" in self.cleaned_data else self.cleaned_data
        )

    def clean_also_show(self) -> list[str]:
        """The chosen measures in the order that the columns have, since checkboxes have none."""
        chosen, shown = self.cleaned_data["also_show"], self.instance.also_show
        return list(dict.fromkeys([*(name for name in shown if name in chosen), *chosen]))


class RankingForm(EditForm, forms.ModelForm[CombinedRanking]):
    reason = ReasonField(required=False)

    class Meta:
        model = CombinedRanking
        fields = ("title", "slug", "tracks", "by", "position")
        field_classes = {"title": LineField}
        widgets = {"tracks": forms.CheckboxSelectMultiple}
        help_texts = {
            "slug": SLUG_HELP,
            "by": _(
                "A team without a run in a track gets 0 there, or the rank after the last. Only the mean of "
                "the figures has significance tests."
            ),
            "position": ORDER_HELP,
        }

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self.fields["tracks"].queryset = self.instance.task.tracks.all()  # type: ignore[attr-defined]
        # Ids, which the form can show again when a colleague has saved first.
        self.initial["tracks"] = [track.pk for track in self.initial.get("tracks", ())]


class PhaseForm(EditForm, forms.ModelForm[Phase]):
    opens = MomentField(label=_("Opens"))
    closes = MomentField(
        label=_("Closes"),
        required=False,
        help_text=_("A run that arrives within this second is on time. Leave it empty for no deadline."),
    )
    reason = ReasonField(required=False)

    class Meta:
        model = Phase
        fields = [name for name in PHASE_FIELDS if name not in SEALED_FIELDS]
        field_classes = {"title": LineField}
        help_texts = {
            "slug": SLUG_HELP,
            "max_runs": _("A refused file costs no run."),
            "max_runs_per_day": _("Optional. A day ends at midnight in the task's zone."),
            "results": _("Keep them hidden for a blind test. Once you publish, everyone sees them."),
            "unit": _("Choose patients where one patient has several documents."),
            "position": ORDER_HELP,
        }


class SubmissionForm(EditForm, forms.ModelForm[Phase]):
    trial = UploadField(
        label=_("Texts of the trial"),
        required=False,
        help_text=_("Open texts, which teams download. Every system runs on them first, with its log shown."),
    )
    reason = ReasonField(required=False)
    field_order = ["submit", "trial"]

    class Meta:
        model = Phase
        fields = SEALED_FIELDS
        help_texts = {
            "submit": _("Unless the phase is sealed, teams get its texts once it is open and has gold."),
            "image": _(
                "For teams that send code. It must already be on the runner. Without it, teams send images."
            ),
            "max_seconds": _("This and the limits below hold for each execution."),
        }

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        if self.instance.trial_id:
            self.fields["trial"].label = _("Texts of the trial, to replace the present ones")


class NewPhaseForm(PhaseForm, SubmissionForm):
    """The form of a new phase. It asks what teams send, since texts could go out once there is gold."""

    field_order = ["title", "slug", "submit", "trial", *SEALED_FIELDS[1:]]

    class Meta(PhaseForm.Meta):
        fields = list(PHASE_FIELDS)
        help_texts = PhaseForm.Meta.help_texts | SubmissionForm.Meta.help_texts

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        for name in SEALED_FIELDS:
            self.fields[name].required = False
        self.fields["submit"].choices = Phase.Submit.choices  # type: ignore[attr-defined]


class DeletionForm(forms.Form):
    slug = forms.CharField(label=_("To confirm, type the task's name in addresses"))

    def __init__(self, *args: Any, task: Task, **options: Any) -> None:
        super().__init__(*args, **options)
        self.fields["slug"].help_text = self.expected = task.slug

    def clean_slug(self) -> None:
        if self.cleaned_data["slug"] != self.expected:
            raise forms.ValidationError(_("That is not this task's name."))


class DownloadForm(EditForm, forms.ModelForm[Download]):
    upload = UploadField(label=_("File"), max_length=200)
    opens = MomentField(
        label=_("Opens"), required=False, help_text=_("Leave it empty to give it to teams at once.")
    )
    reason = ReasonField(required=False)
    field_order = ["title", "upload", "opens", "position"]

    class Meta:
        model = Download
        fields = ["title", "opens", "position"]
        field_classes = {"title": LineField}
        labels = {"position": ORDER_LABEL}
        help_texts = {"position": ORDER_HELP}

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        if self.instance.pk:
            self.fields["upload"].required = False
            self.fields["upload"].label = _("File, to replace %(name)s") % {"name": self.instance.filename}
