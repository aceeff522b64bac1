"""The cookie that holds a person's language."""

from django.conf import settings
from django.http import HttpResponseBase

A_YEAR = 365 * 24 * 3600


def remember_language(response: HttpResponseBase, code: str) -> None:
    response.set_cookie(
        settings.LANGUAGE_COOKIE_NAME,
        code,
        max_age=A_YEAR,
        secure=settings.LANGUAGE_COOKIE_SECURE,
        samesite="Lax",
    )
