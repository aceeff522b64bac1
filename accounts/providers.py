"""Signing in through ORCID or another OpenID Connect provider: where it differs from allauth's defaults."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from allauth.account.decorators import reauthentication_required
from allauth.socialaccount.adapter import DefaultSocialAccountAdapter
from allauth.socialaccount.forms import SignupForm
from allauth.socialaccount.models import SocialAccount
from allauth.socialaccount.providers.openid_connect import views
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _

from core.errors import Outage
from core.forms.pages import confirmation
from core.text import one_line


class ProviderAdapter(DefaultSocialAccountAdapter):  # type: ignore[misc]
    def populate_user(self, request: HttpRequest, sociallogin: Any, data: dict[str, Any]) -> Any:
        user = super().populate_user(request, sociallogin, data)
        name = data.get("name") or " ".join(filter(None, (data.get("first_name"), data.get("last_name"))))
        user.name = one_line(str(name), 150)
        return user

    def get_signup_form_initial_data(self, sociallogin: Any) -> dict[str, Any]:
        return {**super().get_signup_form_initial_data(sociallogin), "name": sociallogin.user.name}


class ProviderSignupForm(SignupForm):  # type: ignore[misc]
    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        # allauth keeps an address that the provider has verified, whatever is typed.
        self.fields["email"].disabled = any(address.verified for address in self.sociallogin.email_addresses)


@contextmanager
def _reaching_the_provider() -> Iterator[None]:
    try:
        yield
    except OSError as error:  # All of requests' exceptions are such.
        message = _("The sign-in provider does not answer. Try again later, or sign in with a password.")
        raise Outage("provider-unavailable", message) from error


def login(request: HttpRequest, provider_id: str) -> HttpResponse:
    """Send a person to a provider by a page in between, as no form may lead to another host."""
    with _reaching_the_provider():
        response: HttpResponse = views.login(request, provider_id)
    if address := response.get("Location"):
        response = render(request, "socialaccount/leaving.html", {"address": address})
        response["Refresh"] = f"0; url={address}"
    return response


def callback(request: HttpRequest, provider_id: str) -> Any:
    with _reaching_the_provider():
        return views.callback(request, provider_id)


@login_required
@reauthentication_required  # type: ignore[untyped-decorator]
def disconnect(request: HttpRequest, connection: int) -> HttpResponse:
    found = get_object_or_404(SocialAccount, user=request.user, pk=connection)
    back = reverse("socialaccount_connections")

    def act() -> HttpResponse:
        found.delete()
        return redirect(back)

    heading = _("Disconnect %(name)s?") % {"name": found.provider}
    explanation = _("You can no longer sign in through it, until you connect it again.")
    return confirmation(
        request, act, heading=heading, explanation=explanation, button=_("Disconnect"), back=back
    )
