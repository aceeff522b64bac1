"""The model of a run: one upload, in one track of one phase."""

from __future__ import annotations

from django.db import models
from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from accounts.models import User
from competitions.models import Phase, Team, Track
from core.models import Claimable, StoredFile

PATH_LENGTH = 300


class Run(Claimable):
    class State(models.TextChoices):
        QUEUED = "queued", _("Queued")
        SCORING = "scoring", _("Scoring")
        SCORED = "scored", _("Scored")
        CHECKED = "checked", _("Checked")
        REFUSED = "refused", _("Refused")
        FAILED = "failed", _("Failed")
        WITHDRAWN = "withdrawn", _("Withdrawn")

    class Kind(models.TextChoices):
        TEAM = "team", _("Team")
        BASELINE = "baseline", _("Baseline")
        ENSEMBLE = "ensemble", _("Ensemble")

    class Stage(models.TextChoices):
        TRIAL = "trial", _("Trial")
        SEALED = "sealed", _("Sealed texts")

    PENDING = (State.QUEUED, State.SCORING)

    # Baselines and ensembles belong to no team, take no slot and get no rank.
    kind = models.CharField(max_length=10, choices=Kind, default=Kind.TEAM)
    team = models.ForeignKey(Team, models.PROTECT, null=True, blank=True, related_name="runs")
    track = models.ForeignKey(Track, models.PROTECT, related_name="runs")
    phase = models.ForeignKey(Phase, models.PROTECT, related_name="runs")
    name = models.CharField(_("name"), max_length=100)
    note = models.TextField(_("note"), max_length=2000, blank=True)

    file = models.ForeignKey(StoredFile, models.PROTECT, related_name="+")
    filename = models.CharField(max_length=200)
    # The track's folder at the time, so that a rescore reads the same files.
    folder = models.CharField(max_length=100, blank=True)
    # Its path in an archive of several runs. Blank where the upload is one run.
    part = models.CharField(max_length=PATH_LENGTH, blank=True)
    # Where the team sent a system: how far it has come, and what it wrote for the sealed texts.
    stage = models.CharField(max_length=10, choices=Stage, blank=True)
    output = models.ForeignKey(StoredFile, models.PROTECT, null=True, blank=True, related_name="+")
    received_at = models.DateTimeField()
    sent_by = models.ForeignKey(User, models.PROTECT, null=True, blank=True, related_name="+")
    entered_by_organizer = models.BooleanField(default=False)
    idempotency_key = models.CharField(max_length=64, blank=True)
    check_only = models.BooleanField(default=False)
    force = models.BooleanField(default=False)

    state = models.CharField(max_length=10, choices=State, default=State.QUEUED)
    slot = models.PositiveIntegerField(null=True, blank=True)
    finished_at = models.DateTimeField(null=True, blank=True)
    # Findings as `submissions.domain.findings` stores them.
    errors = models.JSONField(default=list, blank=True)
    warnings = models.JSONField(default=list, blank=True)
    # The paths of the runs in an upload that was refused because it holds several.
    listed_parts = models.JSONField(default=list, blank=True)
    # What went wrong on our side. For organizers alone.
    failure = models.TextField(blank=True)
    is_chosen = models.BooleanField(default=False)
    # Chosen while it waits. The team's earlier choice stands until this run is scored.
    is_choice_pending = models.BooleanField(default=False)
    is_disqualified = models.BooleanField(default=False)
    # Kept from its team: organizers entered it here as the best of the team's runs in a hidden phase.
    is_withheld = models.BooleanField(default=False)

    class Meta:
        ordering = ["received_at", "id"]
        indexes = [
            models.Index(fields=["phase", "track", "state"]),
            models.Index(fields=["team", "finished_at"]),
        ]
        constraints = [
            models.UniqueConstraint(fields=["team", "track", "phase", "slot"], name="one_run_in_a_slot"),
            models.UniqueConstraint(
                fields=["team", "idempotency_key"],
                condition=~models.Q(idempotency_key=""),
                name="one_run_a_key",
            ),
            models.UniqueConstraint(
                fields=["team", "track", "phase"], condition=models.Q(is_chosen=True), name="one_chosen_run"
            ),
            models.CheckConstraint(
                condition=models.Q(slot=None)
                | models.Q(stage="sealed")
                | ~models.Q(state__in=["refused", "failed", "checked"]),
                name="no_slot_without_a_score",
            ),
        ]

    def __str__(self) -> str:
        return f"{self.name} ({self.pk})"

    def get_absolute_url(self) -> str:
        return reverse("run", args=[self.phase.task.slug, self.pk])

    def same_board(self) -> models.QuerySet[Run]:
        """The runs that this run's team knows of in the same track and phase."""
        own = Run.objects.filter(team=self.team_id, is_withheld=False)
        return own.filter(track=self.track_id, phase=self.phase_id)

    def same_upload(self) -> models.QuerySet[Run]:
        """This run, and the others that were made of the same upload and are as withheld as it is."""
        same = Run.objects.filter(team=self.team_id, phase=self.phase_id, check_only=self.check_only)
        return same.filter(file=self.file_id, received_at=self.received_at, is_withheld=self.is_withheld)

    @property
    def upload_key(self) -> tuple[object, ...]:
        """A value that is equal for the runs of one upload."""
        return (self.team_id, self.phase_id, self.check_only, self.file_id, self.received_at)

    @property
    def sha256(self) -> str:
        return self.file_id

    @property
    def scored_file(self) -> tuple[str, str]:
        """The hash and the name of the stored file that holds the run's spans."""
        return (self.output_id, "output.zip") if self.output_id else (self.file_id, self.filename)

    @property
    def has_spent_slot(self) -> bool:
        """Whether the system has seen the sealed texts. It keeps its slot, as any outcome can signal."""
        return self.stage == self.Stage.SEALED

    @property
    def got_slot_back(self) -> bool:
        """Whether the organizers gave back the slot that the system had spent."""
        return self.has_spent_slot and self.slot is None and self.state in ("refused", "failed")

    @property
    def replacement(self) -> Run | None:
        """The run that took this one's place when the organizers ran its system again."""
        return self.execution.replaced_by if self.stage and self.state == self.State.WITHDRAWN else None

    @property
    def is_sealed_output(self) -> bool:
        """Whether the run's own file was written from sealed texts, as a baseline's or an ensemble's is."""
        return self.team_id is None and self.phase.is_sealed

    @property
    def is_pending(self) -> bool:
        return self.state in self.PENDING

    @property
    def is_entered(self) -> bool:
        """Whether the run is in the standings, or will be once it is scored."""
        return bool(self.slot) and self.state in (*self.PENDING, "scored") and not self.is_disqualified

    @property
    def is_suspect(self) -> bool:
        return self.state == self.State.REFUSED and [error["code"] for error in self.errors] == ["suspect"]
