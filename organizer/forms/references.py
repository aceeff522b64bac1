"""Forms for reference rows, baselines and ensembles."""

from typing import Any, cast

from django import forms
from django.core.validators import URLValidator
from django.utils.translation import gettext_lazy as _

from baselines import SYSTEMS
from competitions.domain.gold import board_profile, gold_for
from competitions.models import Phase, Track
from core.errors import Denied
from core.forms.conflicts import EditForm
from core.templatetags.display import figure_title
from leaderboard.domain.references.rows import completed, is_computed
from leaderboard.domain.references.systems import baseline_tracks
from leaderboard.domain.references.training import training_sources
from leaderboard.models import ReferenceRow
from scoring.figures import MICRO, VALUE
from submissions.domain.answers import reported_measures
from submissions.domain.results import figure_under

from .fields import LineField


def _offer_tracks(form: forms.BaseForm, phase: Phase) -> None:
    field = cast("forms.ModelChoiceField[Any]", form.fields["track"])
    field.queryset, field.empty_label, field.label = phase.task.tracks.all(), None, _("Track")


class BaselineForm(forms.Form):
    systems = SYSTEMS
    system = forms.ChoiceField(choices=[(name, name) for name in SYSTEMS])
    only = forms.ChoiceField(
        label=_("For"),
        required=False,
        help_text=_(
            "A track with its own gold gets its own model, trained on the ticked data that has its labels."
        ),
    )
    training = forms.MultipleChoiceField(
        label=_("Train on"),
        widget=forms.CheckboxSelectMultiple,
        required=False,
        help_text=_("Documents of this phase's own gold are always left out."),
    )

    def __init__(self, phase: Phase, data: Any = None) -> None:
        self.tracks = baseline_tracks(phase)
        self.left_out = [track for track in phase.task.tracks.all() if track not in self.tracks]
        self.has_several_golds = len({gold_for(track, phase) for track in self.tracks}) > 1
        self.sources = training_sources(phase, self.tracks)
        super().__init__(data, initial={"training": [it.sha256 for it in self.sources if it.is_download]})
        label = _("%(title)s (documents: %(documents)d)")
        choices = [(source.sha256, label % source._asdict()) for source in self.sources]
        cast(forms.ChoiceField, self.fields["training"]).choices = choices
        tracks = [(track.slug, track.title) for track in self.tracks]
        cast(forms.ChoiceField, self.fields["only"]).choices = [("", _("Every track")), *tracks]

    def chosen_tracks(self) -> list[Track]:
        return [track for track in self.tracks if self.cleaned_data["only"] in ("", track.slug)]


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


class RowForm(EditForm, forms.ModelForm[ReferenceRow]):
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
        ranking = (track.rank_on for track in row.phase.task.tracks.all())
        self.figures = list(
            dict.fromkeys([*MICRO, *ranking, *(name for it in row.measures.values() for name in it)])
        )
        for measure in self.measures:
            typed = dict(row.measures.get(measure, {}))
            # A computed F1 is no entry of the form, or it would outlive a correction of its parts.
            computed = {"f1": f"{typed.pop('f1'):.4f}"} if is_computed(typed) else {}
            for figure in self.figures:
                self.fields[f"{measure}-{figure}"] = forms.FloatField(
                    # A scorer's figure need not be a share.
                    min_value=None if figure == VALUE else 0,
                    max_value=None if figure == VALUE else 1,
                    required=False,
                    initial=typed.get(figure),
                    error_messages={"max_value": _("Write a share, such as 0.936, not a percentage.")},
                    widget=forms.NumberInput(
                        {
                            "aria-label": f"{measure}: {figure_title(figure)}",
                            "placeholder": computed.get(figure, False),
                        }
                    ),
                )

    def figure_rows(self) -> list[tuple[str, list[Track], list[forms.BoundField]]]:
        """Each measure, with the tracks that it ranks and its fields."""
        tracks = list(self.instance.phase.task.tracks.all())
        return [
            (
                name,
                [it for it in tracks if it.rank_by == name],
                [self[f"{name}-{figure}"] for figure in self.figures],
            )
            for name in self.measures
        ]

    def clean(self) -> None:
        super().clean()
        if self.errors:
            return
        track, measures = self.cleaned_data["track"], {}
        profile = board_profile(track, self.instance.phase)
        for measure in self.measures:
            typed = {figure: self.cleaned_data[f"{measure}-{figure}"] for figure in self.figures}
            if set(typed.values()) == {None}:
                continue
            if measure != track.rank_by and not profile.has_measure(measure):
                self.add_error(f"{measure}-f1", _("This track has no such measure. Leave its figures empty."))
                continue
            needed = figure_under(track, profile, measure)
            try:
                measures[measure] = completed(typed, needed)
            except Denied as denied:
                self.add_error(f"{measure}-{'f1' if denied.code == 'bad-f1' else needed}", str(denied))
        if not measures and not self.errors:
            raise forms.ValidationError(_("Give the figures of at least one measure."))
        self.instance.measures = measures
