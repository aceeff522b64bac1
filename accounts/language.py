"""A person's language, in their browser and in their account."""

from django.conf import settings
from django.http import HttpRequest, HttpResponseBase

from .models import User

A_YEAR = 365 * 24 * 3600
# Holds a choice that was made while signed out, until signing in saves it.
UNSAVED_COOKIE = "unsaved_language"


def remember_language(response: HttpResponseBase, code: str) -> None:
    response.set_cookie(
        settings.LANGUAGE_COOKIE_NAME,
        code,
        max_age=A_YEAR,
        secure=settings.LANGUAGE_COOKIE_SECURE,
        samesite="Lax",
    )


def choose_language(request: HttpRequest, response: HttpResponseBase, code: str) -> None:
    remember_language(response, code)
    if request.user.is_authenticated:
        User.objects.filter(pk=request.user.pk).update(language=code)
    else:
        response.set_cookie(UNSAVED_COOKIE, code, secure=settings.LANGUAGE_COOKIE_SECURE, samesite="Lax")


def settle_language(request: HttpRequest, response: HttpResponseBase, user: User) -> None:
    """Set the language on signing in. One that was just chosen wins over the account's."""
    if (code := request.COOKIES.get(UNSAVED_COOKIE, "")) in dict(settings.LANGUAGES):
        user.language = code
        user.save(update_fields=["language"])
        response.delete_cookie(UNSAVED_COOKIE, samesite="Lax")
    if user.language:
        remember_language(response, user.language)
