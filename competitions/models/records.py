"""Models of agreements, downloads, announcements and the audit log."""

from django.core.serializers.json import DjangoJSONEncoder
from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from accounts.models import User
from core.models import AppendOnly, StoredFile

from .tasks import Task
from .teams import Team


class Agreement(models.Model):
    """A version of the data use agreement. The newest holds; one with no text asks for nothing."""

    task = models.ForeignKey(Task, models.CASCADE, related_name="agreements")
    version = models.PositiveIntegerField()
    text = models.TextField(blank=True)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["version"]
        constraints = [
            models.UniqueConstraint(fields=["task", "version"], name="agreement_version_in_a_task")
        ]

    def __str__(self) -> str:
        return f"agreement version {self.version}"


class Acceptance(models.Model):
    agreement = models.ForeignKey(Agreement, models.PROTECT, related_name="acceptances")
    user = models.ForeignKey(User, models.PROTECT, related_name="acceptances")
    accepted_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["agreement", "user"], name="accepted_once")]

    def __str__(self) -> str:
        return f"{self.user_id} accepted {self.agreement_id}"


class Download(models.Model):
    task = models.ForeignKey(Task, models.CASCADE, related_name="downloads")
    title = models.CharField(_("title"), max_length=200)
    position = models.PositiveIntegerField(default=0)
    file = models.ForeignKey(StoredFile, models.PROTECT, related_name="+")
    filename = models.CharField(max_length=200)
    opens = models.DateTimeField(_("opens"), null=True, blank=True)
    # The slugs of the phases whose secrets an organizer has let this file give away.
    exposes = models.JSONField(default=list, blank=True, editable=False)

    class Meta:
        ordering = ["position", "pk"]
        constraints = [models.UniqueConstraint(fields=["task", "title"], name="download_title_in_a_task")]

    def __str__(self) -> str:
        return self.title


class DownloadRecord(AppendOnly):
    task = models.ForeignKey(Task, models.PROTECT, related_name="download_records")
    user = models.ForeignKey(User, models.PROTECT, related_name="download_records")
    team = models.ForeignKey(Team, models.PROTECT, null=True, blank=True, related_name="download_records")
    title = models.CharField(max_length=300)
    sha256 = models.CharField(max_length=64)
    at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return self.title


class Announcement(models.Model):
    task = models.ForeignKey(Task, models.CASCADE, related_name="announcements")
    title = models.CharField(_("title"), max_length=200)
    body = models.TextField(_("text"))
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["-created_at", "-pk"]

    def __str__(self) -> str:
        return self.title


class AuditEntry(AppendOnly):
    """One action in the audit log. People stand in it as ids, so that an account can be removed."""

    task = models.ForeignKey(Task, models.PROTECT, related_name="audit_entries")
    at = models.DateTimeField(default=timezone.now)
    # Null for the command line and for workers.
    actor = models.ForeignKey(User, models.PROTECT, null=True, blank=True, related_name="+")
    action = models.CharField(max_length=40)
    subject = models.CharField(max_length=300)
    team = models.ForeignKey(Team, models.PROTECT, null=True, blank=True, related_name="+")
    before = models.JSONField(null=True, blank=True, encoder=DjangoJSONEncoder)
    after = models.JSONField(null=True, blank=True, encoder=DjangoJSONEncoder)
    reason = models.TextField(blank=True)

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return f"{self.action}: {self.subject}"
