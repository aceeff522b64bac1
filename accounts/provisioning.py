"""Accounts that an operator makes from the command line."""

import secrets

from django.core.exceptions import ValidationError
from django.core.validators import validate_email

from core.errors import Denied

from .models import User


def generate_password() -> str:
    return "-".join(secrets.token_hex(3) for _ in range(3))


def find_or_create_user(email: str) -> tuple[User, str | None]:
    """The account, and its generated password where it is new."""
    email = email.strip().lower()
    try:
        validate_email(email)
    except ValidationError:
        raise Denied("invalid-email", f"{email!r} is not an email address.", status=400) from None
    if user := User.objects.filter(email=email).first():
        return user, None
    password = generate_password()
    return User.objects.create_user(email, password), password
