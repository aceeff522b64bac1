"""Models of the gold's versions, and of corrections that lead from one to another."""

from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from accounts.models import User
from core.models import StoredFile
from scoring.profile import NO_PROFILE, Profile

from .tasks import MayHaveScorer, Phase, Task, Track, profile_from

# Raise it in a release whose readers or units can give a stored file another score.
READER_VERSION = 3


def gold_title(phase: Phase, track: Track | None) -> str:
    return f"{phase.title} ({track.title})" if track else phase.title


def gold_url(phase: Phase, track: Track | None, name: str = "gold") -> str:
    """The organizers' page `gold` or `remove_gold` of a phase, or of one of its tracks."""
    if track:
        return phase.task.organizer_url(name.replace("gold", "track_gold"), phase.slug, track.slug)
    return phase.task.organizer_url(name, phase.slug)


class GoldVersion(MayHaveScorer):
    """All that a board's scores depend on: gold, texts, background, sentence counts, profile and scorer.

    It never changes. A correction makes another.
    """

    class Scored(models.TextChoices):
        ALL = "all", _("Every text that comes with the gold")
        ANNOTATED = "annotated", _("Only texts that the gold annotates: the others are background")

    phase = models.ForeignKey(Phase, models.CASCADE, related_name="gold_versions")
    # Null for a version that the phase's tracks share.
    track = models.ForeignKey(Track, models.CASCADE, null=True, blank=True, related_name="gold_versions")
    number = models.PositiveIntegerField()
    gold = models.ForeignKey(StoredFile, models.PROTECT, related_name="+")
    texts = models.ForeignKey(StoredFile, models.PROTECT, null=True, blank=True, related_name="+")
    # The names that the two files came under, which count where we do not read them.
    gold_name = models.CharField(max_length=200, blank=True)
    texts_name = models.CharField(max_length=200, blank=True)
    gold_folder = models.CharField(max_length=100, blank=True)
    scored = models.CharField(max_length=10, choices=Scored, default=Scored.ALL)
    background = models.ForeignKey(StoredFile, models.PROTECT, null=True, blank=True, related_name="+")
    sentences = models.ForeignKey(StoredFile, models.PROTECT, null=True, blank=True, related_name="+")
    profile_source = models.TextField()
    # False for gold that is left to a scorer: there is no profile, or it cannot read the gold.
    is_read = models.BooleanField(default=True)
    # Of the scorer's image. It is blank until a worker has found the image, and then set once.
    image_id = models.CharField(max_length=64, blank=True)
    signature = models.CharField(max_length=250)
    # Equal for versions that check and score every run alike, however their files were saved.
    fingerprint = models.CharField(max_length=64)
    # Counts of documents, patients, spans by label and overlaps. They tell of the gold, so keep them private.
    audit = models.JSONField()
    accepted_faults = models.JSONField(default=list, blank=True)
    # It came in a bundle from a task that had released it to its teams.
    was_released = models.BooleanField(default=False)
    reader_version = models.PositiveSmallIntegerField(default=READER_VERSION)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["phase", "number"], name="gold_number_in_a_phase")]

    def __str__(self) -> str:
        return f"gold version {self.number}"

    @property
    def profile(self) -> Profile:
        return profile_from(self.profile_source) if self.is_read else NO_PROFILE

    @property
    def has_earlier_readers(self) -> bool:
        """Whether the readers that audited this version may have read its files otherwise than today's."""
        return self.reader_version < READER_VERSION

    @property
    def file_ids(self) -> list[str]:
        """The hashes of the stored files that it is read from."""
        files = self.gold_id, self.texts_id, self.background_id, self.sentences_id, self.scorer_id
        return list(filter(None, files))

    @property
    def rules(self) -> tuple[object, ...]:
        """A value that is equal for versions with one profile, scorer and image."""
        return self.profile_source, self.scorer_id, self.image_id

    def is_like(self, other: "GoldVersion") -> bool:
        """Whether both check and score every run alike. An image that is not yet found may be any."""
        return self.fingerprint == other.fingerprint and len({self.image_id, other.image_id} - {""}) < 2


class TrackGold(models.Model):
    """The gold in force for a track that has its own in a phase, or reads the phase's by its own profile."""

    phase = models.ForeignKey(Phase, models.CASCADE, related_name="track_golds")
    track = models.ForeignKey(Track, models.CASCADE, related_name="own_golds")
    gold = models.ForeignKey(GoldVersion, models.RESTRICT, related_name="+")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["phase", "track"], name="one_gold_a_board")]

    def __str__(self) -> str:
        return f"{self.track}: {self.gold}"


class Correction(models.Model):
    """New gold or a new profile for phases that have runs. It is staged, rescored, then switched whole."""

    class State(models.TextChoices):
        STAGED = "staged"
        SWITCHED = "switched"
        DISCARDED = "discarded"

    task = models.ForeignKey(Task, models.CASCADE, related_name="corrections")
    state = models.CharField(max_length=10, choices=State, default=State.STAGED)
    reason = models.TextField(blank=True)
    # The reasons for each thing that it changes. See `submissions.domain.corrections.reasons`.
    reasons = models.JSONField(default=dict, blank=True)
    old_profile_source = models.TextField()
    new_profile_source = models.TextField()
    undoes = models.ForeignKey("self", models.CASCADE, null=True, blank=True, related_name="undone_by")
    created_at = models.DateTimeField(default=timezone.now)
    # Set by a request to switch that has to wait for the rescore.
    switch_when_ready = models.BooleanField(default=False)
    switch_requested_by = models.ForeignKey(User, models.PROTECT, null=True, blank=True, related_name="+")
    switched_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        ordering = ["pk"]
        constraints = [
            models.UniqueConstraint(
                fields=["task"], condition=models.Q(state="staged"), name="one_staged_correction"
            )
        ]

    def __str__(self) -> str:
        return f"correction {self.pk}"

    @property
    def is_undone(self) -> bool:
        """Whether an undo of the correction is in force. One that was itself undone does not count."""
        return any(undo.state == self.State.SWITCHED and not undo.is_undone for undo in self.undone_by.all())

    @property
    def keeps_profile(self) -> bool:
        return self.old_profile_source == self.new_profile_source


class GoldChange(models.Model):
    correction = models.ForeignKey(Correction, models.CASCADE, related_name="changes")
    phase = models.ForeignKey(Phase, models.CASCADE, related_name="gold_changes")
    # Null for the gold that the phase's tracks share.
    track = models.ForeignKey(Track, models.CASCADE, null=True, blank=True, related_name="gold_changes")
    old = models.ForeignKey(GoldVersion, models.CASCADE, related_name="+")
    new = models.ForeignKey(GoldVersion, models.CASCADE, related_name="+")

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["correction", "phase"], condition=models.Q(track=None), name="one_shared_change"
            ),
            models.UniqueConstraint(fields=["correction", "phase", "track"], name="one_change_a_board"),
        ]

    def __str__(self) -> str:
        return f"{self.title}: {self.old} to {self.new}"

    @property
    def title(self) -> str:
        return gold_title(self.phase, self.track)


class ProfileChange(models.Model):
    """A correction's change to a track's own profile, where blank means the task's, or to its scorer."""

    correction = models.ForeignKey(Correction, models.CASCADE, related_name="profile_changes")
    track = models.ForeignKey(Track, models.CASCADE, related_name="+")
    old_source = models.TextField(blank=True)
    new_source = models.TextField(blank=True)
    # Each is an `OwnScorer`, or null.
    old_scorer = models.JSONField(null=True, blank=True)
    new_scorer = models.JSONField(null=True, blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["correction", "track"], name="one_profile_a_track")]

    def __str__(self) -> str:
        return f"profile of {self.track}"
