"""The fields that choose a track's ranking: its measure, any that is pooled with it, and its figure."""

from collections.abc import Callable
from typing import Any

from django import forms
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from scoring.figures import FIGURES, figure_named
from scoring.findings import translated
from scoring.profile import Profile

from .fields import measure_choices


class OpenChoiceField(forms.ChoiceField):
    """A choice among the usual names, which also takes any other that `is_known` allows."""

    def __init__(self, *, is_known: Callable[[str], bool], **options: Any) -> None:
        super().__init__(**options)
        self.is_known = is_known

    def valid_value(self, value: str) -> bool:
        return self.is_known(value)


def _is_figure(name: str) -> bool:
    try:
        figure_named(name)
    except ValueError:
        return False
    return True


def _figure_choices(present: str) -> list[tuple[str, str]]:
    names = dict.fromkeys(["f1", *FIGURES, "f0.5", "f2", "f5", present])
    return [(name, f"{name}: {translated(figure_named(name).description, gettext)}") for name in names]


def add_ranking_fields(form: forms.BaseForm, profile: Profile, rank_by: str, rank_on: str) -> None:
    """Add `rank_by`, `pooled_with`, `rank_on` and `beta`, which `cleaned_ranking` reads."""
    first, _plus, rest = rank_by.partition("+")
    measures = dict(choice for choice in measure_choices(profile) if "+" not in choice[0])
    others = {"": gettext("Nothing")} | {name: name for name in (*measures, rest) if name}
    form.fields["rank_by"] = OpenChoiceField(
        label=_("Ranked by"),
        choices=[*(measures | {first: measures.get(first, first)} if first else measures).items()],
        is_known=profile.has_measure,
    )
    form.fields["pooled_with"] = OpenChoiceField(
        label=_("Pooled with"),
        choices=[*others.items()],
        is_known=profile.has_measure,
        required=False,
        help_text=_("The counts of both measures are added up, as in entity+relation."),
    )
    form.fields["rank_on"] = OpenChoiceField(
        label=_("Figure that ranks"),
        choices=_figure_choices(rank_on),
        is_known=_is_figure,
        required=False,
        help_text=_("Choose recall or F2 where a miss costs more than a false alarm. MAP is for concept."),
    )
    form.fields["beta"] = forms.DecimalField(
        label=_("Or F with this β"),
        min_value=0.001,
        max_value=999,
        decimal_places=3,
        required=False,
        help_text=_("Optional. Recall then weighs β times as much as precision."),
    )
    form.initial.update(rank_by=first, pooled_with=rest, rank_on=rank_on)


def cleaned_ranking(form: forms.BaseForm) -> dict[str, str]:
    """The track's `rank_by` and `rank_on`. Whether they fit each other is for `save_track` to say."""
    data = form.cleaned_data
    return {
        "rank_by": "+".join(filter(None, (data.get("rank_by"), data.get("pooled_with")))),
        "rank_on": f"f{data['beta'].normalize():f}"
        if data.get("beta")
        else data.get("rank_on") or form.initial["rank_on"],
    }
