"""Forms for a profile: as TOML, as fields, and as fields that start from what a gold holds."""

from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from competitions.domain.holdings import Holdings, measures_for
from competitions.domain.labels import (
    Structure,
    build_profile,
    described_measures,
    open_profile,
    structure_of,
    typed_labels,
    typed_names,
    written_labels,
)
from competitions.domain.starters import PLACEHOLDER
from competitions.domain.task_setup import check_track_measures
from competitions.models import Track
from core.forms.conflicts import EditForm
from scoring.codes import CodeRules
from scoring.profile import Profile
from scoring.spans import Label

from .fields import LineField, TextField, UploadField, correction_reason
from .ranking import add_ranking_fields, cleaned_ranking


class ProfileForm(EditForm, forms.Form):
    source = TextField(label=_("Profile, as TOML"), rows=24, strip=False, required=False)
    upload = UploadField(label=_("Or upload a profile instead"), is_profile=True, required=False)

    def __init__(self, *args: Any, has_runs: bool, **options: Any) -> None:
        super().__init__(*args, **options)
        self.fields["reason"] = correction_reason(has_runs)


def _names_field(label: Any, help_text: Any) -> LineField:
    return LineField(label=label, help_text=help_text, max_length=20_000, required=False)


class LabelFields(forms.Form):
    """The fields that make a profile without TOML, or change what `base` reads and reports."""

    labels = TextField(
        label=_("Labels"),
        rows=6,
        max_length=100_000,
        required=False,
        help_text=_("One a line, or with commas. To group some in a category, write NAME: DOCTOR, PATIENT."),
    )
    attributes = _names_field(_("Attributes"), _("Optional, with commas, such as Negation, Certainty."))
    relation_types = _names_field(_("Types of relation"), _("Optional, with commas."))
    symmetric = _names_field(_("Symmetric types"), _("Those of the types above whose order means nothing."))
    reads_codes = forms.BooleanField(label=_("Read codes, of spans or of whole documents"), required=False)
    code_separators = _names_field(
        _("Signs that join codes"), _("Optional. With |, A|B and B|A are one code.")
    )
    code_prefixes = _names_field(
        _("Prefixes that a code may have"), _("Optional, with commas, such as MESH:.")
    )
    code_blanks = _names_field(_("Codes that mean no code"), _("Optional, with commas, such as -1, NIL."))
    measures = forms.MultipleChoiceField(
        label=_("Measures"),
        widget=forms.CheckboxSelectMultiple,
        required=False,
        help_text=_("Each run's page reports these. A track chooses the one that ranks."),
    )
    more_measures = _names_field(
        _("Further measures"), _("Optional, with commas: pooled ones such as entity+relation, or a subset's.")
    )

    def __init__(self, *args: Any, base: Profile | None = None, **options: Any) -> None:
        super().__init__(*args, **options)
        self.base = base
        self.fields["measures"].choices = described_measures(base)  # type: ignore[attr-defined]
        self.initial["measures"] = [*base.measures, *["leak"] * base.reports_leak] if base else ["entity"]
        self.initial["labels"] = written_labels(base.labels) if base else ""
        self.show(structure_of(base) if base else Structure())

    def show(self, structure: Structure) -> None:
        codes = structure.codes or CodeRules()
        lists = structure._asdict() | {"code_prefixes": codes.prefixes, "code_blanks": codes.ignore}
        for name in lists.keys() & self.fields.keys():
            self.initial[name] = ", ".join(lists[name])
        self.initial["reads_codes"] = structure.codes is not None
        self.initial["code_separators"] = codes.separators

    def built_profile(self, name: str = "") -> Profile:
        data = self.cleaned_data
        prefixes, blanks = (tuple(typed_names(data[key])) for key in ("code_prefixes", "code_blanks"))
        structure = Structure(
            typed_names(data["attributes"]),
            typed_names(data["relation_types"]),
            typed_names(data["symmetric"]),
            CodeRules(data["code_separators"].replace(" ", ""), prefixes, blanks),
        )
        chosen = [*data["measures"], *typed_names(data["more_measures"].replace(" ", ""))]
        # Checkboxes have no order, so keep the one that the profile has.
        measures = [name for name in dict.fromkeys([*self.initial["measures"], *chosen]) if name in chosen]
        every = open_profile()
        if not data["reads_codes"] and not any(
            every.measure(name).needs_codes for name in filter(every.has_measure, measures)
        ):
            structure = structure._replace(codes=None)
        return build_profile(name, typed_labels(data["labels"]), measures or ["entity"], structure, self.base)


class LabelsForm(EditForm, LabelFields):
    def __init__(self, *args: Any, has_runs: bool, **options: Any) -> None:
        super().__init__(*args, **options)
        self.fields["reason"] = correction_reason(has_runs)


class FittingForm(LabelFields):
    """The profile's fields, filled in with `base` and all that a gold holds beside it."""

    def __init__(self, *args: Any, base: Profile, holdings: Holdings, is_new: bool, **options: Any) -> None:
        super().__init__(*args, base=base, **options)
        found = [Label(category or type, type) for category, type, _count in holdings["labels"]]
        kept = [label for label in base.labels if not (is_new and label.type == PLACEHOLDER)]
        self.initial["labels"] = written_labels(dict.fromkeys([*kept, *sorted(found)]))
        present, fitting = structure_of(base), measures_for(holdings)
        has_codes = holdings["some_codes"] or holdings["has_code_relations"]
        self.show(
            present._replace(
                attributes=[*present.attributes, *holdings["attributes"]],
                relation_types=list(dict.fromkeys([*present.relation_types, *dict(holdings["relations"])])),
                codes=present.codes or (CodeRules() if has_codes else None),
            )
        )
        self.initial["measures"] = list(
            dict.fromkeys([*([] if is_new else self.initial["measures"]), *fitting])
        )
        self.is_new = is_new
        if is_new:
            add_ranking_fields(self, open_profile(), fitting[0], "map" if fitting == ["concept"] else "f1")

    def ranking(self, profile: Profile) -> dict[str, str]:
        """The settings of a new task's track. Raises `InvalidSetting` where the profile cannot give them."""
        if not self.is_new:
            return {}
        ranking = cleaned_ranking(self)
        check_track_measures(Track(title=str(_("Main track")), **ranking), profile)
        return ranking
