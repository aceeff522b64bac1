"""Forms for a team's details, invitations and system description."""

from django import forms
from django.utils.translation import gettext_lazy as _
from django_countries import countries

from core.forms.conflicts import EditForm
from core.text import one_line

from .models import SystemDescription


class TeamForm(EditForm, forms.Form):
    name = forms.CharField(
        label=_("Team name"), max_length=80, help_text=_("As it will stand on the leaderboard.")
    )
    affiliations = forms.CharField(
        label=_("Affiliations"),
        max_length=1000,
        widget=forms.Textarea(attrs={"rows": 3}),
        help_text=_("One on each line."),
    )
    countries = forms.MultipleChoiceField(
        label=_("Countries"),
        # Called for each form, so that names and order follow the reader's language.
        choices=lambda: list(countries),
        widget=forms.SelectMultiple(attrs={"size": 7}),
        help_text=_("Type to jump to a country. Hold Ctrl or ⌘ to choose several."),
    )

    def clean_affiliations(self) -> str:
        lines = (one_line(line, 1000) for line in self.cleaned_data["affiliations"].splitlines())
        return "\n".join(filter(None, lines))

    def clean_countries(self) -> list[str]:
        return sorted(set(self.cleaned_data["countries"]))


class InvitationForm(forms.Form):
    email = forms.EmailField(label=_("Invite by email address"), max_length=254)


class SystemForm(EditForm, forms.ModelForm[SystemDescription]):
    adds_rows = False

    paper_url = forms.URLField(
        label=_("Link to the paper"), max_length=500, required=False, assume_scheme="https"
    )
    code_url = forms.URLField(
        label=_("Link to the code"), max_length=500, required=False, assume_scheme="https"
    )

    class Meta:
        model = SystemDescription
        fields = ["summary", "tools", "rules", "learning", "features", "resources", "paper_url", "code_url"]
        widgets = {
            "summary": forms.Textarea(attrs={"rows": 5}),
            **dict.fromkeys(fields[1:6], forms.Textarea(attrs={"rows": 2})),
        }
        help_texts = {
            "summary": _("How your system works, in a paragraph. The other fields are optional."),
            "tools": _("Tokenizers, taggers and toolkits."),
            "rules": _("What patterns and written rules take care of."),
            "learning": _("Such as a CRF or a fine-tuned transformer."),
            "features": _("What the models are given, such as word shapes or embeddings."),
            "resources": _("Corpora, word lists and pretrained models from outside this task."),
        }
