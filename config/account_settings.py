"""Signing up and signing in."""

from typing import Any
from urllib.parse import urlsplit

from django.core.exceptions import ImproperlyConfigured

from . import environment

SIGN_IN_APPS = [
    "allauth",
    "allauth.account",
    "allauth.mfa",
    "allauth.socialaccount",
    "allauth.socialaccount.providers.openid_connect",
]
AUTH_USER_MODEL = "accounts.User"
AUTHENTICATION_BACKENDS = ["allauth.account.auth_backends.AuthenticationBackend"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator", "OPTIONS": {"min_length": 10}},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
LOGIN_URL = "account_login"
LOGIN_REDIRECT_URL = "/"

ACCOUNT_LOGIN_METHODS = {"email"}
ACCOUNT_SIGNUP_FIELDS = ["email*", "password1*"]
ACCOUNT_USER_MODEL_USERNAME_FIELD = None
ACCOUNT_EMAIL_VERIFICATION = "mandatory"
ACCOUNT_ADAPTER = "accounts.adapter.AccountAdapter"
ACCOUNT_SIGNUP_FORM_CLASS = "accounts.forms.SignupForm"
ACCOUNT_LOGIN_ON_EMAIL_CONFIRMATION = True
ACCOUNT_CHANGE_EMAIL = True
ACCOUNT_REAUTHENTICATION_REQUIRED = True
ACCOUNT_REAUTHENTICATION_METHODS = ["password", "mfa"]
ACCOUNT_EMAIL_NOTIFICATIONS = True
ACCOUNT_EMAIL_SUBJECT_PREFIX = "Spanboard: "

MFA_SUPPORTED_TYPES = ["totp", "recovery_codes"]
MFA_TOTP_ISSUER = "Spanboard"
# A code that was typed as its 30 seconds ran out still works.
MFA_TOTP_TOLERANCE = 1

# These tell a repeat from a new upload themselves, so accounts.middleware leaves them alone.
ROUTES_WITH_IDEMPOTENCY_KEYS = ["submit"]


def sign_in_providers() -> list[dict[str, Any]]:
    """The OpenID Connect providers that the environment names."""
    orcid = environment.text("ORCID_CLIENT_ID"), environment.text("ORCID_SECRET")
    other = (
        environment.text("OIDC_ISSUER"),
        environment.text("OIDC_CLIENT_ID"),
        environment.text("OIDC_SECRET"),
    )
    if any(orcid) and not all(orcid):
        raise ImproperlyConfigured("Set both SPANBOARD_ORCID_CLIENT_ID and SPANBOARD_ORCID_SECRET.")
    if any(other) and not all(other):
        raise ImproperlyConfigured("Set all of SPANBOARD_OIDC_ISSUER, _OIDC_CLIENT_ID and _OIDC_SECRET.")
    found = [_provider("https://orcid.org", *orcid, name="ORCID", scope="openid")] if all(orcid) else []
    if all(other):
        scope = environment.text("OIDC_SCOPE", "openid profile email")
        found.append(_provider(*other, name=environment.text("OIDC_NAME"), scope=scope))
    return found


def _provider(issuer: str, client_id: str, secret: str, *, name: str, scope: str) -> dict[str, Any]:
    address = urlsplit(issuer)
    is_local = address.hostname in ("127.0.0.1", "::1", "localhost")
    # allauth trusts the provider's answers because they come over TLS.
    if not address.hostname or address.scheme not in (("http", "https") if is_local else ("https",)):
        raise ImproperlyConfigured(f"SPANBOARD_OIDC_ISSUER must begin with https://, not {issuer!r}.")
    return {
        # Accounts are connected under this, so another provider's ids never open them.
        "provider_id": address.hostname,
        "name": name or address.hostname,
        "client_id": client_id,
        "secret": secret,
        "settings": {"server_url": issuer.rstrip("/"), "scope": scope.split()},
    }


SOCIALACCOUNT_PROVIDERS = {"openid_connect": {"APPS": sign_in_providers()}}
SOCIALACCOUNT_ADAPTER = "accounts.providers.ProviderAdapter"
SOCIALACCOUNT_FORMS = {"signup": "accounts.providers.ProviderSignupForm"}
# A newcomer sees the name and the address that their team will see.
SOCIALACCOUNT_AUTO_SIGNUP = False
