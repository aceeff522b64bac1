"""Models of users, their API tokens and the forms that they have sent."""

from __future__ import annotations

from typing import Any, ClassVar

from allauth.account.models import EmailAddress
from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.db import models, transaction
from django.utils import timezone
from django.utils.translation import gettext_lazy as _


class UserManager(BaseUserManager["User"]):
    @transaction.atomic
    def create_user(self, email: str, password: str | None = None, **fields: Any) -> User:
        """An account that an operator vouches for, so its address needs no verification."""
        user = self.model(email=email.strip().lower(), **fields)
        user.set_password(password)
        user.save()
        EmailAddress.objects.create(user=user, email=user.email, primary=True, verified=True)
        return user

    def create_superuser(self, email: str, password: str | None = None, **fields: Any) -> User:
        return self.create_user(email, password, is_superuser=True, **fields)


class User(AbstractBaseUser):
    email = models.EmailField(_("email address"), unique=True)
    name = models.CharField(_("name"), max_length=150, blank=True)
    language = models.CharField(_("language"), max_length=8, blank=True)
    is_active = models.BooleanField(default=True)
    # An operator, who organizes every task on the site.
    is_superuser = models.BooleanField(default=False)
    may_create_tasks = models.BooleanField(default=False)
    joined_at = models.DateTimeField(default=timezone.now)
    # A removed account keeps its row, emptied, so that runs and the audit log stay whole.
    removed_at = models.DateTimeField(null=True, blank=True)

    objects: ClassVar[UserManager] = UserManager()

    USERNAME_FIELD = "email"
    EMAIL_FIELD = "email"

    def __str__(self) -> str:
        if self.removed_at:
            return str(_("Removed account %(number)s") % {"number": self.pk})
        return self.name or self.email


class Token(models.Model):
    """An API token. Only its hash is kept."""

    user = models.ForeignKey(User, models.CASCADE, related_name="tokens")
    name = models.CharField(_("name"), max_length=100, blank=True)
    sha256 = models.CharField(max_length=64, unique=True)
    last_characters = models.CharField(max_length=4)
    created_at = models.DateTimeField(default=timezone.now)
    last_used_at = models.DateTimeField(null=True, blank=True)
    revoked_at = models.DateTimeField(null=True, blank=True)

    def __str__(self) -> str:
        return self.name or f"…{self.last_characters}"


class SentForm(models.Model):
    """A form that is being carried out, or was. See `accounts.middleware`."""

    sha256 = models.CharField(primary_key=True, max_length=64)
    sent_at = models.DateTimeField(default=timezone.now, db_index=True)
    # Held while a form is carried out, so that edits at one address, and colleagues' actions, take turns.
    turn = models.CharField(max_length=64, null=True, unique=True)  # noqa: DJ001
    # Encrypted, and empty until the view has answered.
    answer = models.TextField(blank=True)

    def __str__(self) -> str:
        return self.sha256
