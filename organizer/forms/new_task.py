"""Forms that create a task from a template or a bundle."""

from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from .fields import LineField, UploadField, zone_field

OWN_PROFILE = "own"
SLUG_LABEL = _("Name in addresses")


class TemplateForm(forms.Form):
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
            (OWN_PROFILE, _("Your own profile: your labels and measures, one track")),
        ],
    )
    profile = UploadField(
        label=_("Profile file"),
        is_profile=True,
        required=False,
        help_text=_("Only for your own profile: a TOML file of labels and measures."),
    )

    def clean(self) -> dict[str, Any]:
        data = self.cleaned_data
        is_own = data.get("template") == OWN_PROFILE
        if "profile" in data and is_own and not data["profile"]:
            self.add_error("profile", _("Choose the file of your profile."))
        elif data.get("profile") and not is_own:
            self.add_error(
                "profile", _("To use this file, start from your own profile, and choose it again.")
            )
        return data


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
