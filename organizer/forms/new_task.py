"""Forms that create a task from a template or a bundle."""

from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from scoring.profile import Profile, parse_profile
from scoring.tomlfile import decode_toml

from .fields import LineField, UploadField, zone_field
from .gold import LabelFields

OWN_PROFILE = "own"
SLUG_LABEL = _("Name in addresses")


class TemplateForm(LabelFields):
    title = LineField(label=_("Title"), max_length=200)
    slug = forms.SlugField(
        label=SLUG_LABEL,
        max_length=60,
        help_text=_("Letters, digits and hyphens, as in /tasks/deid-2027/. It cannot be changed later."),
    )
    timezone = zone_field(initial="UTC", help_text=_("Deadlines are typed and shown in this zone."))
    template = forms.ChoiceField(
        label=_("Start from"),
        widget=forms.RadioSelect,
        initial="meddocan",
        choices=[
            ("meddocan", _("MEDDOCAN: two tracks, a live practice phase, five blind runs")),
            ("i2b2-2014", _("i2b2 2014: approval, an agreement, three blind runs in three days")),
            (OWN_PROFILE, _("Your own labels and measures, with one track")),
        ],
    )
    profile = UploadField(
        label=_("Or a profile file, in place of labels and measures"),
        is_profile=True,
        required=False,
        help_text=_("TOML, for rules such as aliases, subsets and patients."),
    )
    field_order = ["title", "slug", "timezone", "template", *LabelFields.base_fields, "profile"]

    def clean(self) -> dict[str, Any]:
        data = self.cleaned_data
        given = [name for name in ("labels", "labels_from", "profile") if data.get(name)]
        if data.get("template") != OWN_PROFILE:
            for name in given:
                self.add_error(name, _("To use this, start from your own labels and measures."))
        elif not given and not self.errors:
            self.add_error("labels", _("Type at least one label, or choose a gold file that has some."))
        elif "profile" in given and len(given) > 1:
            self.add_error("profile", _("Give labels or a profile file, and not both."))
        return data

    def own_profile(self) -> Profile:
        if file := self.cleaned_data["profile"]:
            return parse_profile(decode_toml(file.read()), file.name)
        return self.built_profile(self.cleaned_data["slug"])


class BundleForm(forms.Form):
    bundle = UploadField(
        label=_("Bundle"), help_text=_("A zip of task.toml and the files that it names, as an export gives.")
    )
    slug = forms.SlugField(
        label=SLUG_LABEL,
        max_length=60,
        required=False,
        help_text=_("Leave it empty to keep the slug in task.toml."),
    )
