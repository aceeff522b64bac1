"""Forms that name a person: for a role in the task, or for a place in a team."""

from django import forms
from django.utils.translation import gettext_lazy as _

from accounts.domain.users import verified_user
from accounts.models import User
from competitions.models import Role

from .fields import THE_TEAM, ReasonField


class PersonForm(forms.Form):
    email = forms.EmailField(label=_("Email address"), help_text=_("They need an account on this site."))

    def clean_email(self) -> User:
        if user := verified_user(self.cleaned_data["email"]):
            return user
        raise forms.ValidationError(_("No account has verified this address. Ask them to sign up first."))


class RoleForm(PersonForm):
    kind = forms.ChoiceField(label=_("Role"), choices=Role.Kind.choices)


class MemberForm(PersonForm):
    reason = ReasonField(reaches=THE_TEAM)
