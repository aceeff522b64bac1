"""API tokens. A token is shown once, and only its hash is kept."""

import hashlib
import secrets
from datetime import timedelta

from django.db.models import QuerySet
from django.utils import timezone

from core.text import one_line

from ..models import Token, User

# Lets people and secret scanners tell what a stray token is.
PREFIX = "spb_"
# A polling script must not turn every read into a write.
USE_NOTED_EVERY = timedelta(minutes=5)


def _hash(secret: str) -> str:
    # The secret is 256 random bits, so a fast hash without salt is enough.
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def create_token(user: User, name: str = "") -> tuple[Token, str]:
    """The token's row, and the secret, which cannot be had again."""
    secret = PREFIX + secrets.token_hex(32)
    token = user.tokens.create(name=one_line(name, 100), sha256=_hash(secret), last_characters=secret[-4:])
    return token, secret


def revoke_token(token: Token) -> None:
    if token.revoked_at is None:
        token.revoked_at = timezone.now()
        token.save(update_fields=["revoked_at"])


def valid_tokens(secret: str) -> QuerySet[Token]:
    """The valid token with this secret, as a query."""
    valid = Token.objects.filter(revoked_at=None, user__is_active=True, user__removed_at=None)
    return valid.filter(sha256=_hash(secret))


def user_of_token(secret: str) -> User | None:
    token = valid_tokens(secret).select_related("user").first()
    if token is None:
        return None
    now = timezone.now()
    if token.last_used_at is None or now - token.last_used_at > USE_NOTED_EVERY:
        Token.objects.filter(pk=token.pk).update(last_used_at=now)
    return token.user
