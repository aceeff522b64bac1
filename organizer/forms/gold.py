"""Forms for uploading gold and for editing a profile."""

from dataclasses import asdict
from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from competitions.domain.gold import FILE_KEYS, GoldFiles, files_of
from competitions.domain.labels import (
    build_profile,
    described_measures,
    labels_in_gold,
    typed_labels,
    written_labels,
)
from competitions.models import GoldVersion
from core.files import store
from core.forms.conflicts import SEEN, EditForm
from scoring.profile import Profile

from .fields import THE_PUBLIC, LineField, ReasonField, TextField, UploadField


def _reason_field(has_runs: bool) -> ReasonField:
    return ReasonField(reaches=THE_PUBLIC) if has_runs else ReasonField(required=False)


class GoldForm(EditForm, forms.Form):
    # Uploads have no stored value to compare, so this shows that a colleague's came first.
    version = forms.CharField(
        label=_("Version to replace"), required=False, widget=forms.TextInput({"readonly": True})
    )
    gold = UploadField(
        label=_("Gold"),
        help_text=_(
            "One file or an archive, in any format that runs may have, such as brat, XML, CoNLL or a table."
        ),
    )
    texts = UploadField(label=_("Texts"), required=False, help_text=_("Only where the gold holds none."))
    drop_texts = forms.BooleanField(label=_("Remove the present texts"), required=False)
    gold_folder = LineField(
        label=_("Folder of the gold"),
        max_length=100,
        required=False,
        help_text=_("Optional. Where the archive holds several sets of annotations, this one is read."),
    )
    scored = forms.ChoiceField(
        label=_("Texts that are scored"), choices=GoldVersion.Scored.choices, required=False
    )
    background = UploadField(
        label=_("Background texts"),
        required=False,
        help_text=_("Optional. Texts without gold that you release with the test texts, to hide them."),
    )
    drop_background = forms.BooleanField(label=_("Remove the present background texts"), required=False)
    sentences = UploadField(
        label=_("Sentence counts"),
        required=False,
        help_text=_("Optional, for leak: a table of documents and their numbers of sentences."),
    )
    drop_sentences = forms.BooleanField(label=_("Remove the present sentence counts"), required=False)

    def __init__(self, *args: Any, present: GoldVersion | None, has_runs: bool, **options: Any) -> None:
        self.present = asdict(files_of(present) if present else GoldFiles(""))
        super().__init__(
            *args, initial={key: self.present[key] for key in ("gold_folder", "scored")}, **options
        )
        self.initial["version"] = present.number if present else ""
        if present is None:
            del self.fields["version"]
        self.fields["gold"].required = present is None
        for key in FILE_KEYS:
            if not self.present[key]:
                self.fields.pop(f"drop_{key}", None)
        if present:
            self.fields["reason"] = _reason_field(has_runs)

    def clean(self) -> dict[str, Any]:
        sent = {name for name in self.changed_data if name in self.data or name in self.files}
        if not self.errors and sent <= {"reason", "version", SEEN}:
            raise forms.ValidationError(_("Choose a file to upload."))
        return self.cleaned_data

    def stored_files(self) -> GoldFiles:
        """Store the uploads. What was not sent stays as it is."""
        data, files = self.cleaned_data, dict(self.present)
        for key in FILE_KEYS:
            if data[key] or data.get(f"drop_{key}"):
                files[key] = store(data[key]).pk if data[key] else None
        files["gold_folder"] = data["gold_folder"] if "gold_folder" in self.data else files["gold_folder"]
        return GoldFiles(**files | {"scored": data["scored"] or files["scored"]})


class ProfileForm(EditForm, forms.Form):
    source = TextField(label=_("Profile, as TOML"), rows=24, strip=False, required=False)
    upload = UploadField(label=_("Or upload a profile instead"), is_profile=True, required=False)

    def __init__(self, *args: Any, has_runs: bool, **options: Any) -> None:
        super().__init__(*args, **options)
        self.fields["reason"] = _reason_field(has_runs)


class LabelFields(forms.Form):
    """The fields that make a profile without TOML, or change the labels and measures of `base`."""

    labels = TextField(
        label=_("Labels"),
        rows=6,
        max_length=100_000,
        required=False,
        help_text=_("One a line, or with commas. To group some in a category, write NAME: DOCTOR, PATIENT."),
    )
    labels_from = UploadField(
        label=_("Add the labels of a gold file"),
        required=False,
        help_text=_("It is only read, and not kept."),
    )
    labels_texts = UploadField(label=_("Its texts, where it holds none"), required=False)
    measures = forms.MultipleChoiceField(
        label=_("Measures"),
        widget=forms.CheckboxSelectMultiple,
        required=False,
        help_text=_("Each run's page reports these. A track chooses the one that ranks."),
    )

    def __init__(self, *args: Any, base: Profile | None = None, **options: Any) -> None:
        super().__init__(*args, **options)
        self.base = base
        self.fields["measures"].choices = described_measures(base)  # type: ignore[attr-defined]
        self.initial["measures"] = [*base.measures, *["leak"] * base.reports_leak] if base else ["entity"]
        self.initial["labels"] = written_labels(base) if base else ""

    def built_profile(self, name: str = "") -> Profile:
        data = self.cleaned_data
        labels = typed_labels(data["labels"])
        if data["labels_from"]:
            typed = {label.type for label in labels}
            found = labels_in_gold(data["labels_from"], data["labels_texts"], self.base)
            labels += [label for label in found if label.type not in typed]
        # Checkboxes have no order, so keep the one that the profile has.
        measures = [
            name
            for name in dict.fromkeys([*self.initial["measures"], *data["measures"]])
            if name in data["measures"]
        ]
        return build_profile(name, labels, measures or ["entity"], self.base)


class LabelsForm(EditForm, LabelFields):
    def __init__(self, *args: Any, has_runs: bool, **options: Any) -> None:
        super().__init__(*args, **options)
        self.fields["reason"] = _reason_field(has_runs)
