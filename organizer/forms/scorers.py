"""Forms for a track that has its own scorer, and for that scorer."""

from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from competitions.domain.labels import typed_names
from competitions.models import Track
from competitions.models.tasks import IMAGE_NAME, OwnScorer
from core.files import store
from core.forms.conflicts import EditForm
from core.text import one_line

from .fields import LineField, ReasonField, UploadField, correction_reason
from .setup import TrackForm


class NamesField(forms.CharField):
    """A list of names, typed with commas between them."""

    def prepare_value(self, value: Any) -> Any:
        return ", ".join(value) if isinstance(value, list) else value

    def to_python(self, value: Any) -> Any:
        return typed_names(super().to_python(self.prepare_value(value)) or "")

    def has_changed(self, initial: Any, data: Any) -> bool:
        return bool(self.to_python(initial) != self.to_python(data))


def _scorer_fields(is_new: bool) -> dict[str, forms.Field]:
    return {
        "scorer": UploadField(
            label=_("Scorer"),
            required=is_new,
            help_text=_(
                "A zip with a metadata.yaml that has its command, as for Codabench, or a file named run."
            ),
        ),
        "scorer_image": LineField(
            label=_("Image"),
            max_length=300,
            validators=[IMAGE_NAME],
            help_text=_("The container image in which it runs. The operator puts it on the runner."),
        ),
    }


def sent_scorer(data: dict[str, Any], present: OwnScorer | None) -> OwnScorer:
    """Store the uploaded scorer. Without an upload, the present one stays."""
    return OwnScorer(
        present.file if present and not data["scorer"] else store(data["scorer"]).pk, data["scorer_image"]
    )


class ScorerForm(forms.Form):
    def __init__(self, *args: Any, present: OwnScorer, has_runs: bool, **options: Any) -> None:
        super().__init__(*args, **options)
        self.initial["scorer_image"] = present.image
        self.fields |= _scorer_fields(is_new=False) | {"reason": correction_reason(has_runs)}


class ScorerTrackForm(EditForm, forms.ModelForm[Track]):
    """The track's settings. A new one also takes its scorer."""

    rank_by = LineField(
        label=_("Ranked by"), max_length=100, help_text=_("The name of a figure, as the scorer writes it.")
    )
    also_show = NamesField(
        label=_("Also shown"),
        required=False,
        help_text=_("Further figures for the leaderboard, with commas between them."),
    )
    lower = NamesField(
        label=_("Lower is better"), required=False, help_text=_("Those of the figures for which that holds.")
    )
    sample = UploadField(
        label=_("Sample run"),
        required=False,
        help_text=_("The scorer is tried on it. Teams can download it, so it must give no answers away."),
    )
    drop_sample = forms.BooleanField(label=_("Remove the present sample run"), required=False)
    reason = ReasonField(required=False)

    class Meta:
        model = Track
        fields = ("title", "slug", "rank_by", "also_show", "counts", "folder", "position")
        field_classes = {"title": LineField}
        help_texts = TrackForm.Meta.help_texts

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        track = self.instance
        self.initial["lower"] = track.lower_is_better
        if track.pk is None:
            self.fields |= _scorer_fields(is_new=True)
        if track.sample_run_id is None:
            del self.fields["drop_sample"]
        self.order_fields(
            [
                "title",
                "slug",
                "scorer",
                "scorer_image",
                "rank_by",
                "also_show",
                "lower",
                "sample",
                "drop_sample",
            ]
        )

    def fill_in(self) -> None:
        """Give the track what the model form does not, and store the sample run."""
        data, track = self.cleaned_data, self.instance
        track.lower_is_better = data["lower"]
        if sample := data["sample"]:
            track.sample_run_id, track.sample_name = store(sample).pk, one_line(sample.name, 200)
        elif data.get("drop_sample"):
            track.sample_run_id, track.sample_name = None, ""
