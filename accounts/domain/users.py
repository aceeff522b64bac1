"""Finding accounts by their address, and making them from the command line."""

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


def require_user(email: str) -> User:
    email = one_line(email, 320).lower()
    if user := User.objects.filter(email=email, is_active=True).first():
        return user
    message = f"No account has the address “{email}”. `spanboard team add` creates one."
    raise Denied("unknown-account", message, status=404)


def verified_user(email: str) -> User | None:
    """The account that has verified an address. Anyone can sign up under one without owning it."""
    return User.objects.filter(
        is_active=True, emailaddress__email=email.lower(), emailaddress__verified=True
    ).first()
