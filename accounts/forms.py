"""Forms for signing up, a person's details and API tokens."""

from django import forms
from django.conf import settings
from django.http import HttpRequest
from django.utils.translation import get_language
from django.utils.translation import gettext_lazy as _

from core.forms.conflicts import EditForm
from core.text import one_line

from .models import User


class NameForm(forms.Form):
    name = forms.CharField(
        label=_("Name"),
        max_length=150,
        help_text=_("Your team and the organizers see it. The public does not."),
        widget=forms.TextInput(attrs={"autocomplete": "name"}),
    )

    def clean_name(self) -> str:
        return one_line(self.cleaned_data["name"], 150)


class SignupForm(NameForm):
    """The site's own fields for signing up, to which allauth adds the address and the password."""

    field_order = ["name", "email", "password1"]

    def signup(self, request: HttpRequest, user: User) -> None:
        user.name, user.language = self.cleaned_data["name"], get_language()
        user.save()


class ProfileForm(EditForm, NameForm):
    language = forms.ChoiceField(
        label=_("Language"), choices=settings.LANGUAGES, help_text=_("For these pages and for your mail.")
    )


class TokenForm(forms.Form):
    # It shares a page with another field called "name".
    prefix = "token"

    name = forms.CharField(label=_("Name of a new token"), max_length=100, required=False)
