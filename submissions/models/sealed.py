"""What a sealed phase keeps of teams' systems: their uploads, executions and reports."""

import uuid

from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from competitions.models import Team
from core.models import Claimable, StoredFile

from .runs import Run


class Consent(models.Model):
    """Where the organizers may run a team's systems, beyond the phases to which it sent them."""

    class Reach(models.TextChoices):
        NONE = "none", _("Only in the phases to which we send them.")
        SITE = "site", _("Also on further sealed corpora, on this site.")
        TRAVEL = "travel", _("Also on further sealed corpora, and they may travel to other hospitals.")

    team = models.OneToOneField(Team, models.CASCADE, related_name="+")
    reach = models.CharField(max_length=10, choices=Reach)

    def __str__(self) -> str:
        return f"consent of {self.team}"


class Execution(Claimable):
    """A system's place in the runner's queue. Its run waits meanwhile, and is scored afterwards."""

    run = models.OneToOneField(Run, models.CASCADE, related_name="execution")
    # The same for the tracks of one upload.
    requested_at = models.DateTimeField()
    # Stored consent to further sealed phases for this system alone. Any `Consent` of its team ends it.
    has_consent = models.BooleanField(default=False)
    # The run in another phase whose system this is.
    origin = models.ForeignKey(Run, models.SET_NULL, null=True, blank=True, related_name="+")
    # The run that took this one's place when the organizers ran the system again.
    replaced_by = models.ForeignKey(Run, models.SET_NULL, null=True, blank=True, related_name="+")
    # What went wrong on our side in the last attempt. For organizers alone.
    failure = models.TextField(blank=True)

    def __str__(self) -> str:
        return f"execution {self.pk}"


class ContainerReport(models.Model):
    """What one container gave. That of the sealed stage is as secret as the sealed texts."""

    execution = models.ForeignKey(Execution, models.CASCADE, related_name="reports")
    stage = models.CharField(max_length=10)
    texts_sha256 = models.CharField(max_length=64)
    # Findings as `submissions.domain.findings` stores them.
    errors = models.JSONField(default=list, blank=True)
    warnings = models.JSONField(default=list, blank=True)
    # What reading the sealed output found.
    output_findings = models.JSONField(default=list, blank=True)
    log = models.TextField(blank=True)
    output = models.ForeignKey(StoredFile, models.PROTECT, null=True, blank=True, related_name="+")
    seconds = models.FloatField(null=True, blank=True)
    memory_mb = models.PositiveIntegerField(null=True, blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["execution", "stage"], name="one_report_a_stage")]

    def __str__(self) -> str:
        return f"{self.stage} of {self.execution}"


class PartialUpload(models.Model):
    """A large file that arrives in chunks. Nothing is acknowledged until it is submitted as a run."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    team = models.ForeignKey(Team, models.CASCADE, related_name="+")
    # A hash of what the sender knows the file by, so that it finds its upload again.
    key = models.CharField(max_length=64)
    filename = models.CharField(max_length=200)
    size = models.BigIntegerField()
    received = models.BigIntegerField(default=0)
    touched_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["team", "key"], name="one_upload_a_key")]

    def __str__(self) -> str:
        return f"upload {self.pk}"
