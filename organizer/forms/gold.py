"""Forms for uploading gold and for editing a profile."""

from dataclasses import replace
from typing import IO, Any, cast

from django import forms
from django.conf import settings
from django.utils.translation import gettext_lazy as _

from competitions.domain.gold import GoldFiles
from competitions.models import GoldVersion
from core.files import store
from scoring.findings import Refused
from scoring.readers import read_sentences, read_texts

from .fields import THE_PUBLIC, ReasonField, TextField, UploadField


def _reason_field(has_runs: bool) -> ReasonField:
    return ReasonField(reaches=THE_PUBLIC) if has_runs else ReasonField(required=False)


class GoldForm(forms.Form):
    gold = UploadField(
        label=_("Gold"),
        help_text=_("A zip or a tar of brat files (.txt and .ann), or of i2b2 XML files with their texts."),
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
        super().__init__(*args, **options)
        self.present = present
        self.fields["gold"].required = present is None
        for name in ("background", "sentences"):
            if self._present(name) is None:
                del self.fields[f"drop_{name}"]
        if present:
            self.fields["reason"] = _reason_field(has_runs)

    def clean(self) -> dict[str, Any]:
        if not self.errors and set(self.changed_data) <= {"reason"}:
            raise forms.ValidationError(_("Choose a file to upload."))
        return self.cleaned_data

    def stored_files(self) -> GoldFiles:
        """Store the uploads. What was not uploaded stays as it is."""
        gold = self._hash("gold")
        assert gold is not None
        return GoldFiles(gold, self._hash("background"), self._hash("sentences"))

    def naming_the_upload(self, refused: Refused) -> Refused:
        """Stored files have no names, so a fault of a whole file would not say which upload has it."""
        for field, read in (("gold", read_texts), ("background", read_texts), ("sentences", read_sentences)):
            if upload := self.cleaned_data[field]:
                try:
                    upload.seek(0)
                    read(upload, limits=settings.LIMITS)
                except Refused as own:
                    return Refused(replace(error, file=error.file or upload.name) for error in own.errors)
        return refused

    def _hash(self, name: str) -> str | None:
        if upload := self.cleaned_data[name]:
            return store(cast(IO[bytes], upload)).pk
        return None if self.cleaned_data.get(f"drop_{name}") else self._present(name)

    def _present(self, name: str) -> str | None:
        return getattr(self.present, f"{name}_id", None)


class ProfileForm(forms.Form):
    source = TextField(label=_("Profile, as TOML"), rows=24, strip=False, required=False)
    upload = UploadField(label=_("Or upload a profile instead"), is_profile=True, required=False)

    def __init__(self, *args: Any, has_runs: bool, **options: Any) -> None:
        super().__init__(*args, **options)
        self.fields["reason"] = _reason_field(has_runs)
