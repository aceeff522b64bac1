"""Models of a task, its organizers' roles, its tracks and its phases."""

from __future__ import annotations

import uuid
from functools import lru_cache
from typing import NamedTuple
from zoneinfo import ZoneInfo

from django.core.validators import MaxValueValidator, MinValueValidator, RegexValidator
from django.db import models
from django.urls import reverse
from django.utils import timezone as clock
from django.utils.translation import gettext_lazy as _

from accounts.models import User
from core.models import StoredFile
from scoring.figures import FIGURES
from scoring.profile import NO_PROFILE, Profile, parse_profile

SHARE = [MinValueValidator(0.0), MaxValueValidator(1.0)]
IMAGE_NAME = RegexValidator(
    r"\A[^-\s]\S*\Z", _("Name an image without spaces, such as localhost/python:3.12.")
)


@lru_cache(maxsize=32)
def profile_from(source: str) -> Profile:
    return parse_profile(source) if source else NO_PROFILE


class OwnScorer(NamedTuple):
    """A track's own scorer: the hash of its stored file, and the name of the image that it runs in."""

    file: str
    image: str


class MayHaveScorer(models.Model):
    scorer = models.ForeignKey(StoredFile, models.PROTECT, null=True, blank=True, related_name="+")
    scorer_image = models.CharField(max_length=300, blank=True, editable=False)

    class Meta:
        abstract = True

    @property
    def own_scorer(self) -> OwnScorer | None:
        return OwnScorer(self.scorer_id, self.scorer_image) if self.scorer_id else None

    def set_scorer(self, scorer: OwnScorer | None) -> None:
        self.scorer_id, self.scorer_image = scorer or (None, "")


def settings_of(model: type[models.Model]) -> tuple[str, ...]:
    """The fields that organizers set. Forms, task.toml, exports and the audit log all take them from here."""
    fields = model._meta.fields
    return tuple(
        field.name for field in fields if field.editable and not (field.is_relation or field.primary_key)
    )


class Task(models.Model):
    class Registration(models.TextChoices):
        OPEN = "open", _("Open: teams take part at once")
        APPROVAL = "approval", _("Organizers approve each team")

    slug = models.SlugField(_("name in addresses"), max_length=60, unique=True, editable=False)
    title = models.CharField(_("title"), max_length=200)
    description = models.TextField(_("description"), blank=True)
    timezone = models.CharField(_("time zone"), max_length=64, default="UTC")
    registration = models.CharField(
        _("registration"), max_length=10, choices=Registration, default=Registration.OPEN
    )
    contact = models.CharField(_("contact"), max_length=254, blank=True)
    logo = models.ForeignKey(StoredFile, models.PROTECT, null=True, blank=True, related_name="+")
    max_team_size = models.PositiveIntegerField(
        _("most members in a team"), null=True, blank=True, validators=[MinValueValidator(1)]
    )
    profile_source = models.TextField(editable=False)
    shuffles = models.PositiveIntegerField(
        _("shuffles"), default=9999, validators=[MinValueValidator(1), MaxValueValidator(1_000_000)]
    )
    alpha = models.FloatField(
        _("significance level"), default=0.1, validators=[MinValueValidator(1e-6), MaxValueValidator(0.999)]
    )
    seed = models.PositiveBigIntegerField(_("seed"), default=0)
    archived_at = models.DateTimeField(null=True, blank=True, editable=False)
    is_draft = models.BooleanField(default=True, editable=False)
    created_at = models.DateTimeField(default=clock.now, editable=False)
    # Changes with anything that a board shows, so it can key a cache.
    revision = models.UUIDField(default=uuid.uuid4, editable=False)

    class Meta:
        ordering = ["-created_at"]

    def __str__(self) -> str:
        return self.title

    def get_absolute_url(self) -> str:
        return reverse("task", args=[self.slug])

    @property
    def images_url(self) -> str:
        return f"{self.get_absolute_url()}images/"

    def organizer_url(self, name: str, *more: object) -> str:
        return reverse(f"organizer:{name}", args=[self.slug, *more])

    @property
    def has_sealed_phase(self) -> bool:
        return self.phases.filter(submit=Phase.Submit.SYSTEMS).exists()

    @property
    def has_scorer(self) -> bool:
        return self.tracks.exclude(scorer=None).exists()

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.timezone)

    @property
    def profile(self) -> Profile:
        return profile_from(self.profile_source)


class Role(models.Model):
    class Kind(models.TextChoices):
        ORGANIZER = "organizer", _("Organizer")
        ADVISOR = "advisor", _("Advisor (read-only)")
        ADJUDICATOR = "adjudicator", _("Adjudicator")

    task = models.ForeignKey(Task, models.CASCADE, related_name="roles")
    user = models.ForeignKey(User, models.CASCADE, related_name="roles")
    kind = models.CharField(_("role"), max_length=20, choices=Kind, default=Kind.ORGANIZER)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["task", "user"], name="one_role_in_a_task")]

    def __str__(self) -> str:
        return f"{self.kind} {self.user_id}"


class Track(MayHaveScorer):
    class Counts(models.TextChoices):
        BEST = "best", _("Each team's best run")
        LAST = "last", _("Each team's last run")
        CHOSEN = "chosen", _("The run that the team chooses")

    task = models.ForeignKey(Task, models.CASCADE, related_name="tracks")
    title = models.CharField(_("title"), max_length=200)
    slug = models.SlugField(_("name in addresses"), max_length=60)
    rank_by = models.CharField(_("ranked by"), max_length=100)
    # A name that `scoring.figures.figure_named` takes. With a scorer it is `VALUE`, and
    # `rank_by` and `also_show` name the scorer's figures.
    rank_on = models.CharField(_("figure that ranks"), max_length=100, default="f1")
    counts = models.CharField(_("the run that counts"), max_length=10, choices=Counts, default=Counts.BEST)
    also_show = models.JSONField(_("also shown"), default=list, blank=True)
    threshold = models.FloatField(_("F1 threshold"), null=True, blank=True, validators=SHARE)
    # Blank means `rank_by`.
    threshold_measure = models.CharField(_("measure of the threshold"), max_length=100, blank=True)
    folder = models.CharField(_("folder in an archive"), max_length=100, blank=True)
    position = models.PositiveIntegerField(_("place in the list"), default=0)
    # Blank means the task's.
    profile_source = models.TextField(blank=True, editable=False)
    # These three go with a scorer.
    lower_is_better = models.JSONField(default=list, blank=True, editable=False)
    sample_run = models.ForeignKey(StoredFile, models.PROTECT, null=True, blank=True, related_name="+")
    sample_name = models.CharField(max_length=200, blank=True, editable=False)

    class Meta:
        ordering = ["position", "pk"]
        constraints = [models.UniqueConstraint(fields=["task", "slug"], name="track_slug_in_a_task")]

    def __str__(self) -> str:
        return self.title

    @property
    def profile(self) -> Profile:
        return profile_from(self.profile_source or self.task.profile_source)

    def sign(self, measure: str, figure: str = "") -> int:
        """The factor that makes higher better, for a measure's `figure` or else the one that ranks."""
        entry = FIGURES.get(figure or self.rank_on)
        return -1 if measure in self.lower_is_better or (entry and entry.lower_is_better) else 1


class Phase(models.Model):
    class Results(models.TextChoices):
        HIDDEN = "hidden", _("Hidden: organizers alone see scores")
        OWN = "own", _("Own: a team sees its own scores")
        LIVE = "live", _("Live: everyone sees scores")

    class Unit(models.TextChoices):
        DOCUMENT = "document", _("Documents")
        PATIENT = "patient", _("Patients")

    class Submit(models.TextChoices):
        ANNOTATIONS = "annotations", _("Annotations: teams download the texts")
        SYSTEMS = "systems", _("Systems: the phase is sealed, and its texts never leave")

    task = models.ForeignKey(Task, models.CASCADE, related_name="phases")
    title = models.CharField(_("title"), max_length=250)
    slug = models.SlugField(_("name in addresses"), max_length=80)
    opens = models.DateTimeField(_("opens"))
    closes = models.DateTimeField(_("closes"), null=True, blank=True)
    max_runs = models.PositiveIntegerField(
        _("runs for each team and track"), default=5, validators=[MinValueValidator(1)]
    )
    max_runs_per_day = models.PositiveIntegerField(
        _("runs a day"), null=True, blank=True, validators=[MinValueValidator(1)]
    )
    results = models.CharField(
        _("scores before publishing"), max_length=10, choices=Results, default=Results.HIDDEN
    )
    unit = models.CharField(_("unit of the statistics"), max_length=10, choices=Unit, default=Unit.DOCUMENT)
    position = models.PositiveIntegerField(_("place in the list"), default=0)
    submit = models.CharField(_("teams send"), max_length=12, choices=Submit, default=Submit.ANNOTATIONS)
    # Open texts, on which every system runs before it sees the sealed ones.
    trial = models.ForeignKey(StoredFile, models.PROTECT, null=True, blank=True, related_name="+")
    image = models.CharField(_("container image"), max_length=300, blank=True, validators=[IMAGE_NAME])
    max_seconds = models.PositiveIntegerField(_("seconds"), default=3600, validators=[MinValueValidator(1)])
    max_memory_mb = models.PositiveIntegerField(
        _("memory in MB"), default=4096, validators=[MinValueValidator(16)]
    )
    cpus = models.FloatField(_("processors"), default=2.0, validators=[MinValueValidator(0.1)])
    gpus = models.PositiveIntegerField(_("GPUs"), default=0)
    # For the tracks that have no TrackGold. A board's gold is `gold_for(track, phase)`.
    gold = models.ForeignKey("GoldVersion", models.RESTRICT, null=True, blank=True, related_name="+")
    # Set on the unofficial phase that takes runs after another was published.
    follows = models.OneToOneField(
        "self", models.CASCADE, null=True, blank=True, related_name="post_evaluation"
    )
    # The last time that teams lost sight of their scores. What was scored earlier has been shown.
    scores_hidden_at = models.DateTimeField(null=True, blank=True, editable=False)
    publish_requested_at = models.DateTimeField(null=True, blank=True, editable=False)
    published_at = models.DateTimeField(null=True, blank=True, editable=False)
    # It stays when a publication is taken back.
    first_published_at = models.DateTimeField(null=True, blank=True, editable=False)
    gold_released_at = models.DateTimeField(null=True, blank=True, editable=False)
    # The slugs of the phases whose secrets an organizer has let this one give away.
    exposes = models.JSONField(default=list, blank=True, editable=False)

    class Meta:
        ordering = ["position", "pk"]
        constraints = [models.UniqueConstraint(fields=["task", "slug"], name="phase_slug_in_a_task")]

    def __str__(self) -> str:
        return self.title

    @property
    def is_unofficial(self) -> bool:
        return self.follows_id is not None

    @property
    def is_sealed(self) -> bool:
        return self.submit == self.Submit.SYSTEMS

    @property
    def has_gold(self) -> bool:
        """Whether the phase has gold for at least one track."""
        return self.gold_id is not None or self.track_golds.exists()
