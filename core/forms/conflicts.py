"""Edit forms that notice when someone else saved first, and then show both people's changes."""

import hashlib
import re
from datetime import datetime
from typing import Any, TypeVar

from django import forms
from django.db.models import Manager, Model, QuerySet
from django.http import HttpRequest, QueryDict
from django.shortcuts import get_object_or_404
from django.utils import timezone
from django.utils.html import format_html
from django.utils.translation import gettext as _

# The hidden field with the row's id, and a fingerprint of each stored value as the form showed it.
SEEN = "seen"

Row = TypeVar("Row", bound=Model)


class EditForm(forms.BaseForm):
    """A mixin for a form whose initial values are the stored ones. List it before Form or ModelForm."""

    # False where the row is one of a kind, so that two people may both be the first to write it.
    adds_rows = True

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        if not (isinstance(self, forms.BaseModelForm) and self.instance._state.adding and self.adds_rows):
            self.fields[SEEN] = forms.CharField(widget=forms.HiddenInput, required=False, initial=self._seen)

    def _stored(self) -> dict[str, Any]:
        return {
            name: self.get_initial_for_field(field, name)
            for name, field in self.fields.items()
            if name != SEEN and not isinstance(field, forms.FileField)
        }

    def _seen(self) -> str:
        marks = [f"{name}:{_fingerprint(value)}" for name, value in self._stored().items()]
        row = getattr(getattr(self, "instance", None), "pk", None)
        return " ".join([*marks, f"#{row}"] if row else marks)

    def full_clean(self) -> None:
        super().full_clean()
        if not self.is_bound:
            return
        seen = dict(pair.partition(":")[::2] for pair in self.cleaned_data.pop(SEEN, "").split())
        sent = {name: _fingerprint(value) for name, value in self.cleaned_data.items()}
        theirs = {
            name: value
            for name, value in self._stored().items()
            if name in seen and _fingerprint(value) not in (seen[name], sent.get(name))
        }
        if theirs:
            self._show_conflict(theirs, untouched={name for name in theirs if sent.get(name) == seen[name]})

    def _show_conflict(self, theirs: dict[str, Any], untouched: set[str]) -> None:
        """Fill in their changes beside ours, so that saving again keeps both."""
        assert isinstance(self.data, QueryDict)
        self.data = data = self.data.copy()
        data[self.add_prefix(SEEN)] = self._seen()
        message = _(
            "Nothing is saved yet: someone else changed this while you had it open. "
            "The form holds your changes and theirs. Check the marked fields, and save again."
        )
        self.add_error(None, message)
        if self.files:
            self.add_error(None, _("Choose your file again too."))
        for name, value in theirs.items():
            if name in untouched:
                data.setlist(self.add_prefix(name), value if isinstance(value, list) else [value])
                self.add_error(name, _("Someone else changed this. It shows their version."))
            else:
                note = _("You both changed this. It shows your version, and saving replaces theirs:")
                quoted = _as_text(value, dict(getattr(self.fields[name], "choices", ()))) or "–"
                self.add_error(name, format_html('{} <span class="theirs">{}</span>', note, quoted))


def edited_row(request: HttpRequest, rows: Manager[Row], slug: str) -> Row:
    """The row with a slug, or the one that a sent form showed, though a colleague has changed its slug."""
    shown = re.search(r"#(\d{1,9})$", request.POST.get(SEEN, ""))
    return get_object_or_404(rows, pk=shown[1]) if shown else get_object_or_404(rows, slug=slug)


def _as_text(value: Any, labels: dict[Any, Any]) -> str:
    if isinstance(value, list | QuerySet):
        return ", ".join(sorted(_as_text(item, labels) for item in value))
    if isinstance(value, datetime):
        # As the form shows it, so that a change of the task's time zone is a change too.
        return f"{timezone.localtime(value):%Y-%m-%d %H:%M:%S}"
    if isinstance(value, bool):
        return "✓" if value else ""
    key = value.pk if isinstance(value, Model) else value
    return "" if key is None else str(labels.get(key, key)).replace("\r\n", "\n").strip()


def _fingerprint(value: Any) -> str:
    return hashlib.sha256(_as_text(value, {}).encode(errors="replace")).hexdigest()[:12]
