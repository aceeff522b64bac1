"""Accounts that an operator makes from the command line."""

import secrets

from django.core.exceptions import ValidationError
from django.core.validators import MaxLengthValidator, validate_email

from core.errors import Denied
from core.text import one_line

from ..models import User


def generate_password() -> str:
    return "-".join(secrets.token_hex(3) for _ in range(3))


def find_or_create_user(email: str) -> tuple[User, str | None]:
    """The account, and its generated password where it is new."""
    email = one_line(email, 320).lower()
    try:
        validate_email(email)
        MaxLengthValidator(254)(email)
    except ValidationError:
        raise Denied("invalid-email", f"{email!r} is not an email address.", status=400) from None
    if user := User.objects.filter(email=email).first():
        return user, None
    password = generate_password()
    return User.objects.create_user(email, password), password
