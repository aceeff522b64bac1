"""Forms that create a task from a template, a gold or a bundle."""

from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from scoring.profile import Profile, parse_profile
from scoring.tomlfile import decode_toml

from .fields import LineField, UploadField, zone_field
from .profiles import LabelFields

OWN_PROFILE, OWN_GOLD = "own", "gold"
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
            (OWN_GOLD, _("Your gold: see what it holds, then choose what is scored")),
            (OWN_PROFILE, _("Your own labels and measures, with one track")),
            ("scorer", _("Your own scoring program, such as one written for Codabench")),
        ],
    )
    gold = UploadField(
        label=_("Gold"),
        required=False,
        help_text=_(
            "One file or an archive, in any format. It becomes the gold of the test, which you can replace."
        ),
    )
    texts = UploadField(label=_("Texts"), required=False, help_text=_("Only where the gold holds none."))
    profile = UploadField(
        label=_("Or a profile file, in place of labels and measures"),
        is_profile=True,
        required=False,
        help_text=_("TOML, for rules such as aliases, subsets and patients."),
    )
    field_order = [
        "title",
        "slug",
        "timezone",
        "template",
        "gold",
        "texts",
        *LabelFields.base_fields,
        "profile",
    ]

    def clean(self) -> dict[str, Any]:
        data = self.cleaned_data
        given = [name for name in ("labels", "profile") if data.get(name)]
        if data.get("template") != OWN_GOLD:
            for name in filter(data.get, ("gold", "texts")):
                self.add_error(name, _("To use this, start from your gold."))
        elif "gold" in data and not data["gold"]:
            self.add_error("gold", _("Choose a file to upload."))
        if data.get("template") != OWN_PROFILE:
            for name in given:
                self.add_error(name, _("To use this, start from your own labels and measures."))
        elif not given and not self.errors:
            self.add_error("labels", _("Type at least one label."))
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
