"""Forms for reference rows, baselines and ensembles."""

from typing import Any, cast

from django import forms
from django.core.validators import URLValidator
from django.utils.translation import gettext_lazy as _

from baselines import SYSTEMS
from competitions.models import Phase, Track
from leaderboard.domain.references.training import Source, training_sources
from leaderboard.models import ReferenceRow
from submissions.domain.answers import reported_measures

from .fields import LineField

FIGURES = {"precision": _("Precision"), "recall": _("Recall"), "f1": "F1"}


def _offer_tracks(form: forms.BaseForm, phase: Phase) -> None:
    field = cast("forms.ModelChoiceField[Any]", form.fields["track"])
    field.queryset, field.empty_label, field.label = phase.task.tracks.all(), None, _("Track")


class BaselineForm(forms.Form):
    systems = SYSTEMS
    system = forms.ChoiceField(choices=[(name, name) for name in SYSTEMS])
    training = forms.MultipleChoiceField(
        label=_("Train on"),
        widget=forms.CheckboxSelectMultiple,
        required=False,
        help_text=_("Documents of this phase's own gold are always left out."),
    )

    def __init__(self, phase: Phase, data: Any = None) -> None:
        self.sources = training_sources(phase)
        super().__init__(data, initial={"training": [it.sha256 for it in self.sources if it.is_download]})
        label = _("%(title)s (documents: %(documents)d)")
        choices = [(source.sha256, label % source._asdict()) for source in self.sources]
        cast(forms.ChoiceField, self.fields["training"]).choices = choices

    def chosen_sources(self) -> list[Source]:
        return [source for source in self.sources if source.sha256 in self.cleaned_data["training"]]


class EnsembleForm(forms.Form):
    track = forms.ModelChoiceField(Track.objects.none())
    method = forms.ChoiceField(
        label=_("Method"),
        choices=[
            ("vote", _("Vote: spans that enough teams mark alike")),
            ("longest", _("Longest: the longest of overlapping spans")),
            ("priority", _("Priority: the better ranked team decides")),
        ],
    )
    threshold = forms.IntegerField(
        label=_("Teams that a vote needs"),
        min_value=1,
        required=False,
        help_text=_("If empty, more than half."),
    )

    def __init__(self, phase: Phase, data: Any = None) -> None:
        super().__init__(data)
        _offer_tracks(self, phase)


class RowForm(forms.ModelForm[ReferenceRow]):
    url = forms.URLField(
        label=_("Link"),
        max_length=500,
        required=False,
        assume_scheme="https",
        validators=[URLValidator(["http", "https"])],
    )

    class Meta:
        model = ReferenceRow
        fields = ["track", "name", "source", "url"]
        field_classes = {"name": LineField, "source": LineField}
        help_texts = {
            "name": _("As the board will show it, such as “Best system of 2014”."),
            "source": _("Where the figures come from, and the test set that they were measured on."),
        }

    def __init__(self, row: ReferenceRow, data: Any = None) -> None:
        super().__init__(data, instance=row)
        _offer_tracks(self, row.phase)
        reported = (
            name for track in row.phase.task.tracks.all() for name in reported_measures(track, row.phase)
        )
        self.measures = list(dict.fromkeys([*reported, *row.measures]))
        for measure in self.measures:
            for figure, label in FIGURES.items():
                self.fields[f"{measure}-{figure}"] = forms.FloatField(
                    min_value=0,
                    max_value=1,
                    required=False,
                    initial=row.measures.get(measure, {}).get(figure),
                    error_messages={"max_value": _("Write a share, such as 0.936, not a percentage.")},
                    widget=forms.NumberInput({"aria-label": f"{measure}: {label}"}),
                )

    def figure_rows(self) -> list[tuple[str, list[forms.BoundField]]]:
        return [(measure, [self[f"{measure}-{figure}"] for figure in FIGURES]) for measure in self.measures]

    def clean(self) -> None:
        super().clean()
        measures = {}
        for measure in self.measures:
            precision, recall, f1 = (self.cleaned_data.get(f"{measure}-{figure}") for figure in FIGURES)
            if f1 is None and precision is not None and recall is not None:
                f1 = 2 * precision * recall / (precision + recall or 1)
            if f1 is not None:
                measures[measure] = {"precision": precision, "recall": recall, "f1": f1}
            elif (precision, recall) != (None, None) and not self.errors:
                self.add_error(f"{measure}-f1", _("Give F1, or both precision and recall."))
        if not measures and not self.errors:
            raise forms.ValidationError(_("Give the figures of at least one measure."))
        self.instance.measures = measures
