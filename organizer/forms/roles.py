"""Forms that name a person: for a role in the task, or for a place in a team."""

from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from accounts.domain.users import verified_user
from accounts.models import User
from competitions.forms import TeamForm
from competitions.models import Role
from core.forms.conflicts import SEEN

from .fields import THE_TEAM, ReasonField


class PersonForm(forms.Form):
    email = forms.EmailField(label=_("Email address"), help_text=_("They need an account on this site."))

    def clean_email(self) -> User:
        if user := verified_user(self.cleaned_data["email"]):
            return user
        raise forms.ValidationError(_("No account has verified this address. Ask them to sign up first."))


class RoleForm(PersonForm):
    kind = forms.ChoiceField(label=_("Role"), choices=Role.Kind.choices)


class NewTeamForm(TeamForm):
    email = forms.EmailField(
        label=_("Its first member"),
        max_length=254,
        required=False,
        help_text=_("An email address. Someone with an account joins at once, and anyone else is invited."),
    )
    field_order = ["name", "email"]

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        del self.fields[SEEN]
        self.fields["affiliations"].required = self.fields["countries"].required = False


class MemberForm(PersonForm):
    reason = ReasonField(reaches=THE_TEAM)
