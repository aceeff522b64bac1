"""Models of an adjudication: its documents, its disputes and the decisions on them."""

import zlib

from django.db import models
from django.utils import timezone

from accounts.models import User
from core.models import StoredFile
from scoring.profile import Profile

from .gold import GoldVersion
from .tasks import Task, Track, profile_from


class Adjudication(models.Model):
    """The making of one gold: from annotators' files, or from a gold that the teams' runs contradict."""

    task = models.ForeignKey(Task, models.CASCADE, related_name="adjudications")
    title = models.CharField(max_length=200)
    # The track whose own profile reads the files. Null for the task's profile.
    track = models.ForeignKey(Track, models.SET_NULL, null=True, blank=True, related_name="+")
    profile_source = models.TextField()
    annotations = models.ForeignKey(StoredFile, models.PROTECT, null=True, blank=True, related_name="+")
    texts = models.ForeignKey(StoredFile, models.PROTECT, null=True, blank=True, related_name="+")
    # In place of `annotations`, the gold that is being reviewed.
    reviewed = models.ForeignKey(GoldVersion, models.CASCADE, null=True, blank=True, related_name="+")
    # As `spanboard agree --json` gives it, and the ids of the reference rows that quote it.
    agreement = models.JSONField(default=dict)
    row_ids = models.JSONField(default=list)
    warnings = models.JSONField(default=list)
    # The numbers of listed and of open disputes, kept so that a decision counts no rows.
    total = models.PositiveIntegerField(default=0)
    remaining = models.PositiveIntegerField(default=0)
    # Whether the listed checks were made on the annotators' disputes as they are decided now.
    is_checked = models.BooleanField(default=False)
    # It rises with each change. The gold in `result` holds while `result_facts["revision"]` equals it.
    revision = models.PositiveIntegerField(default=0)
    result = models.ForeignKey(StoredFile, models.PROTECT, null=True, blank=True, related_name="+")
    result_facts = models.JSONField(default=dict)

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return self.title

    def get_absolute_url(self) -> str:
        return self.task.organizer_url("adjudication", self.pk)

    @property
    def profile(self) -> Profile:
        return profile_from(self.profile_source)

    @property
    def settled(self) -> int:
        return self.total - self.remaining

    @property
    def has_result(self) -> bool:
        return bool(self.result_facts.get("revision") == self.revision)


class AdjudicatedDocument(models.Model):
    adjudication = models.ForeignKey(Adjudication, models.CASCADE, related_name="documents")
    name = models.TextField()
    # Packed, since PostgreSQL's text cannot hold every character.
    packed_text = models.BinaryField()
    # What all its annotators say, as `scoring.adjudication.statements.pack` writes it.
    agreed = models.JSONField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["adjudication", "name"], name="adjudicated_once")]

    def __str__(self) -> str:
        return self.name

    @property
    def text(self) -> str:
        return zlib.decompress(self.packed_text).decode(errors="surrogatepass")

    @staticmethod
    def pack_text(text: str) -> bytes:
        return zlib.compress(text.encode(errors="surrogatepass"))


class Dispute(models.Model):
    """A place with versions of which one is to be taken, or a check's proposal."""

    adjudication = models.ForeignKey(Adjudication, models.CASCADE, related_name="disputes", db_index=False)
    # A hash of the text and the versions, by which revised annotations find the decisions that still apply.
    key = models.CharField(max_length=32)
    # Null where the present annotations do not have this dispute. Its decisions are kept, should it return.
    position = models.PositiveIntegerField(null=True, blank=True)
    document = models.TextField()
    kind = models.CharField(max_length=20)
    # Each is a list of annotators and their packed statements.
    versions = models.JSONField()
    has_majority = models.BooleanField(default=False)
    # A hash that is equal where the same words are disputed in the same way. Blank for all but spans.
    mention = models.CharField(max_length=32, blank=True)
    is_open = models.BooleanField(default=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["adjudication", "key"], name="disputed_once")]
        indexes = [
            models.Index(
                fields=["adjudication", "position"], condition=models.Q(is_open=True), name="open_disputes"
            ),
            models.Index(fields=["adjudication", "document"], name="disputes_of_a_document"),
            models.Index(fields=["adjudication", "mention"], name="disputes_of_a_mention"),
        ]

    def __str__(self) -> str:
        return self.key


class Decision(models.Model):
    """One act of one person, which settles one dispute or many, and is undone as a whole."""

    class Way(models.TextChoices):
        SINGLE = "single"
        REPEATS = "repeats"
        MAJORITY = "majority"
        UNCHANGED = "unchanged"

    adjudication = models.ForeignKey(Adjudication, models.CASCADE, related_name="decisions")
    author = models.ForeignKey(User, models.PROTECT, related_name="+")
    way = models.CharField(max_length=10, choices=Way)
    # The dispute that was shown, or the first of many.
    first = models.ForeignKey(Dispute, models.CASCADE, related_name="+")
    size = models.PositiveIntegerField()
    made_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["pk"]
        indexes = [models.Index(fields=["adjudication", "author", "id"], name="decisions_of_an_author")]

    def __str__(self) -> str:
        return f"decision {self.pk}"


class Ruling(models.Model):
    """What a decision takes for one dispute. A dispute's latest ruling counts."""

    decision = models.ForeignKey(Decision, models.CASCADE, related_name="rulings")
    dispute = models.ForeignKey(Dispute, models.CASCADE, related_name="rulings")
    outcome = models.JSONField()

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return f"ruling {self.pk}"
