"""The form in which an organizer sees the first rows of a table or CoNLL gold, and picks its columns."""

from typing import Any, NamedTuple

from django import forms
from django.forms import BoundField
from django.utils.translation import gettext as _

from competitions.domain.columns import with_table_columns, with_tag_columns
from scoring.column_names import COLUMNS, key, missing_columns
from scoring.profile import Profile
from scoring.readers.preview import Preview

from .fields import LineField

ATTRIBUTE = "attribute"


class ShownColumn(NamedTuple):
    """A column of the file with its fields: what it holds, and the name of its category or attribute."""

    number: int
    title: str
    example: str
    holds: BoundField | None
    name: BoundField | None


def _field_titles() -> dict[str, str]:
    return {
        "": _("Nothing to read"),
        "document": _("The document"),
        "label": _("The label"),
        "start": _("The start"),
        "end": _("The end"),
        "offsets": _("Start and end, as 307 316"),
        "text": _("The mention"),
        "code": _("A code"),
        ATTRIBUTE: _("An attribute"),
    }


class ColumnsForm(forms.Form):
    """The choice of what each column of a gold holds. `organizer/parts/columns.html` shows it."""

    def __init__(self, *args: Any, preview: Preview, base: Profile, **options: Any) -> None:
        super().__init__(*args, **options)
        self.preview, self.base = preview, base
        if preview["is_conll"]:
            self._add_tag_fields()
        else:
            self._add_table_fields()

    def _add_tag_fields(self) -> None:
        chosen = dict(self.base.conll)
        for at, column in enumerate(self.preview["columns"]):
            if column["guess"] != "tags":
                continue
            category = chosen.get(at + 1, chosen.get(column["name"].upper()))
            self.fields[f"holds_{at}"] = forms.BooleanField(
                label=_("Score these tags"), required=False, initial=category is not None
            )
            self.fields[f"name_{at}"] = LineField(
                label=_("Category, if you score several columns"),
                max_length=60,
                required=False,
                initial=category,
            )

    def _add_table_fields(self) -> None:
        columns = self.preview["columns"]
        present = self.base.table.gold if self.base.table else ()
        fields = present if len(present) == len(columns) else [column["guess"] for column in columns]
        for at, field in enumerate(fields):
            is_attribute = bool(field) and field not in COLUMNS
            self.fields[f"holds_{at}"] = forms.ChoiceField(
                label=_("It holds"),
                choices=list(_field_titles().items()),
                required=False,
                initial=ATTRIBUTE if is_attribute else field,
            )
            self.fields[f"name_{at}"] = LineField(
                label=_("Name, if it is an attribute"),
                max_length=60,
                required=False,
                initial=field if is_attribute else "",
            )

    @property
    def columns(self) -> list[ShownColumn]:
        return [
            ShownColumn(
                at + 1,
                column["name"],
                next((cell for cell in column["cells"] if cell not in ("", "O")), ""),
                *(self[name] if name in self.fields else None for name in (f"holds_{at}", f"name_{at}")),
            )
            for at, column in enumerate(self.preview["columns"])
        ]

    @property
    def rows(self) -> list[tuple[str, ...]]:
        return list(zip(*(column["cells"] for column in self.preview["columns"]), strict=True))

    def _chosen(self) -> dict[int, tuple[Any, str]]:
        """What each column that is read holds, and its name."""
        data, positions = self.cleaned_data, range(len(self.preview["columns"]))
        return {
            at: (data[f"holds_{at}"], data.get(f"name_{at}", ""))
            for at in positions
            if data.get(f"holds_{at}")
        }

    def clean(self) -> dict[str, Any]:
        chosen = self._chosen()
        if self.preview["is_conll"] and not chosen:
            raise forms.ValidationError(_("Tick at least one column of tags."))
        seen = set()
        for at, (holds, name) in chosen.items():
            is_named = holds == ATTRIBUTE or (holds is True and len(chosen) > 1)
            meaning = name.upper() if is_named else holds
            if is_named and not name:
                self.add_error(f"name_{at}", _("Give this column a name."))
            elif holds == ATTRIBUTE and key(name) in COLUMNS:
                self.add_error(f"name_{at}", _("Every span has a field of this name. Choose another."))
            elif meaning in seen:
                self.add_error(
                    f"{'name' if is_named else 'holds'}_{at}", _("Another column has this already.")
                )
            seen.add(meaning)
        if not self.preview["is_conll"] and (missing := missing_columns(seen, reads_codes=True)):
            titles = ", ".join(_field_titles()[field].lower() for field in missing)
            raise forms.ValidationError(_("Say which columns hold these: %(missing)s.") % {"missing": titles})
        return self.cleaned_data

    def profile(self) -> Profile:
        """The profile with the chosen columns. Raises `Refused` where they do not fit its other rules."""
        chosen = self._chosen()
        if self.preview["is_conll"]:
            return with_tag_columns(
                self.base, self.preview, {at: name for at, (_holds, name) in chosen.items()}
            )
        fields = {at: name if holds == ATTRIBUTE else holds for at, (holds, name) in chosen.items()}
        return with_table_columns(
            self.base, [fields.get(at, "") for at in range(len(self.preview["columns"]))]
        )
