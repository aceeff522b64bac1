"""Models of teams, their members, invitations, allowances and system descriptions."""

from django.db import models
from django.db.models.functions import Lower
from django.utils import timezone
from django.utils.translation import gettext_lazy as _
from django_countries.fields import CountryField

from accounts.models import User

from .tasks import Phase, Task, Track


class Team(models.Model):
    class Status(models.TextChoices):
        PENDING = "pending", _("Waiting for approval")
        APPROVED = "approved", _("Approved")
        REJECTED = "rejected", _("Not approved")
        DISQUALIFIED = "disqualified", _("Disqualified")
        # Its last member left before it sent a run. The row stays for the audit log.
        DISSOLVED = "dissolved", _("Dissolved")

    task = models.ForeignKey(Task, models.CASCADE, related_name="teams")
    name = models.CharField(_("team name"), max_length=80)
    # One on each line.
    affiliations = models.TextField(_("affiliations"), max_length=1000, blank=True)
    countries = CountryField(_("countries"), multiple=True, blank=True)
    status = models.CharField(max_length=12, choices=Status, default=Status.PENDING)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = [Lower("name")]
        constraints = [
            models.UniqueConstraint(
                "task", Lower("name"), condition=~models.Q(status="dissolved"), name="team_name_in_a_task"
            )
        ]

    def __str__(self) -> str:
        return self.name

    @property
    def is_approved(self) -> bool:
        return self.status == self.Status.APPROVED


class Membership(models.Model):
    # Repeats the team's task, so that the database can hold "one team a person in a task".
    task = models.ForeignKey(Task, models.CASCADE, related_name="memberships")
    team = models.ForeignKey(Team, models.CASCADE, related_name="memberships")
    user = models.ForeignKey(User, models.CASCADE, related_name="memberships")
    joined_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["pk"]
        constraints = [models.UniqueConstraint(fields=["task", "user"], name="one_team_in_a_task")]

    def __str__(self) -> str:
        return f"{self.user_id} in {self.team_id}"


class FormerMember(models.Model):
    """A person who went from a team after it sent runs or was disqualified, and so may join no other."""

    team = models.ForeignKey(Team, models.CASCADE, related_name="former_members")
    user = models.ForeignKey(User, models.CASCADE, related_name="former_memberships")
    # A keyed hash of their address, which binds a new account with that address too.
    address_digest = models.CharField(max_length=64, blank=True)
    left_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"{self.user_id} was in {self.team_id}"


class Invitation(models.Model):
    team = models.ForeignKey(Team, models.CASCADE, related_name="invitations")
    email = models.EmailField(_("email address"))
    secret_sha256 = models.CharField(max_length=64, unique=True)
    invited_by = models.ForeignKey(User, models.CASCADE, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)
    expires_at = models.DateTimeField()

    def __str__(self) -> str:
        return f"invitation {self.pk}"


class Extension(models.Model):
    """A later deadline for one team."""

    team = models.ForeignKey(Team, models.CASCADE, related_name="extensions")
    phase = models.ForeignKey(Phase, models.CASCADE, related_name="extensions")
    closes = models.DateTimeField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["team", "phase"], name="one_extension_a_phase")]

    def __str__(self) -> str:
        return f"{self.team} until {self.closes}"


class SlotGrant(models.Model):
    """One more run for one team."""

    team = models.ForeignKey(Team, models.CASCADE, related_name="slot_grants")
    phase = models.ForeignKey(Phase, models.CASCADE, related_name="slot_grants")
    track = models.ForeignKey(Track, models.CASCADE, related_name="slot_grants")

    def __str__(self) -> str:
        return f"a slot for {self.team}"


class SystemDescription(models.Model):
    team = models.OneToOneField(Team, models.CASCADE, related_name="system")
    summary = models.TextField(_("summary"), max_length=4000)
    tools = models.TextField(_("tools"), max_length=1000, blank=True)
    rules = models.TextField(_("rules"), max_length=1000, blank=True)
    learning = models.TextField(_("learning methods"), max_length=1000, blank=True)
    features = models.TextField(_("features"), max_length=1000, blank=True)
    resources = models.TextField(_("external resources"), max_length=1000, blank=True)
    paper_url = models.URLField(_("link to the paper"), max_length=500, blank=True)
    code_url = models.URLField(_("link to the code"), max_length=500, blank=True)
    updated_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"the system of {self.team}"
