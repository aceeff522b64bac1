"""The form for uploading gold."""

from dataclasses import asdict
from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from competitions.domain.gold import FILE_KEYS, NAME_KEYS, GoldFiles, files_of
from competitions.models import GoldVersion
from core.files import store
from core.forms.conflicts import SEEN, EditForm

from .fields import LineField, UploadField, correction_reason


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
    fits_profile = forms.BooleanField(
        label=_("Show what it holds, and fit the profile to it"),
        required=False,
        help_text=_("You then choose the columns, labels, attributes, relations and codes that are scored."),
    )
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
            self.fields["reason"] = correction_reason(has_runs)

    def for_scorers_alone(self) -> None:
        """Leave out what only a profile can use."""
        self.fields["gold"].help_text = _("Any file or archive. The scorer finds it in /app/input/ref.")
        self.fields["texts"].help_text = _("What teams download, just as you upload it.")
        for name in ("fits_profile", "scored", "background", "sentences"):
            self.fields[name].widget = forms.HiddenInput()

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
        files |= {name: data[key].name for key, name in NAME_KEYS.items() if data[key]}
        files["gold_folder"] = data["gold_folder"] if "gold_folder" in self.data else files["gold_folder"]
        return GoldFiles(**files | {"scored": data["scored"] or files["scored"]})
