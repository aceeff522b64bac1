"""allauth's adapter: where signing up and signing in differ from its defaults."""

from typing import Any
from urllib.parse import urlencode

from allauth.account.adapter import DefaultAccountAdapter
from allauth.account.utils import get_next_redirect_url
from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest, HttpResponseBase
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from core.ratelimit import client_address

from .language import settle_language
from .models import User


class AccountAdapter(DefaultAccountAdapter):  # type: ignore[misc]
    def get_email_confirmation_url(self, request: HttpRequest, emailconfirmation: Any) -> str:
        """The link that confirms an address. It carries `next`, as it may be opened in another browser."""
        url: str = super().get_email_confirmation_url(request, emailconfirmation)
        next_url = get_next_redirect_url(request)
        return f"{url}?{urlencode({'next': next_url})}" if next_url else url

    def send_confirmation_mail(self, request: HttpRequest, emailconfirmation: Any, signup: bool) -> None:
        """Mail the link. An address that another account has is told so, and the page gives nothing away."""
        address = emailconfirmation.email_address
        request.has_mailed_a_link = True  # type: ignore[attr-defined]
        if User.objects.filter(email=address.email).exclude(pk=address.user_id).exists():
            reset_url = settings.SITE_URL + reverse("account_reset_password")
            self.send_mail("account/email/address_taken", address.email, {"reset_url": reset_url})
        else:
            super().send_confirmation_mail(request, emailconfirmation, signup)

    def confirm_email(self, request: HttpRequest, email_address: Any) -> bool:
        # allauth looks only for verified rivals, but an unfinished sign-up holds its address too.
        if User.objects.filter(email=email_address.email).exclude(pk=email_address.user_id).exists():
            message = _("Another account has this address. To get into it, reset its password.")
            messages.error(request, message)
            return False
        return bool(super().confirm_email(request, email_address))

    def post_login(self, request: HttpRequest, user: User, **options: Any) -> HttpResponseBase:
        response: HttpResponseBase = super().post_login(request, user, **options)
        settle_language(request, response, user)
        return response

    def set_password(self, user: User, password: str) -> None:
        super().set_password(user, password)
        if count := user.tokens.filter(revoked_at=None).count():
            message = ngettext(
                "Your API token still works. "
                "If someone else may have had your password, revoke it on your account's page.",
                "Your API tokens still work. "
                "If someone else may have had your password, revoke them on your account's page.",
                count,
            )
            messages.warning(self.request, message)

    def add_message(
        self, request: HttpRequest, level: int, message_template: str | None = None, *args: Any, **kwargs: Any
    ) -> None:
        # The head of each page already says who is signed in.
        if message_template != "account/messages/logged_in.txt":
            super().add_message(request, level, message_template, *args, **kwargs)

    def get_reauthentication_methods(self, user: User) -> list[dict[str, str]]:
        """The ways to prove an account again. One from a provider may have none, so it gets a password."""
        by_mail = {
            "id": "reset",
            "description": _("Reset your password"),
            "url": reverse("account_reset_password"),
        }
        return super().get_reauthentication_methods(user) or [by_mail]

    def get_password_change_redirect_url(self, request: HttpRequest) -> str:
        return reverse("account")

    def get_client_ip(self, request: HttpRequest) -> str:
        return client_address(request)
