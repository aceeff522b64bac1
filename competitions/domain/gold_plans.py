"""Plans for a task's gold and profiles, and putting in force those of their changes that move no score."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from django.db.models import Max
from django.utils.translation import gettext as _

from accounts.models import User
from core.errors import Denied

from ..models import GoldVersion, Phase, Task, Track
from ..models.gold import gold_title
from ..models.tasks import OwnScorer, profile_from
from .audit import record
from .gold import files_of
from .schedule import require_unpublished
from .scorers.gold import prepare_version
from .task_setup import check_profiles_fit


class Slot(NamedTuple):
    """Where a gold version is in force: for one track of a phase, or for all its tracks that have none."""

    phase: Phase
    track: Track | None = None

    @property
    def gold(self) -> GoldVersion | None:
        """The slot's version as the database has it now, since a plan may hold several copies of a phase."""
        rows = (
            self.phase.track_golds.filter(track=self.track)
            if self.track
            else Phase.objects.filter(pk=self.phase.pk)
        )
        return GoldVersion.objects.filter(pk__in=rows.values("gold")).first()

    @property
    def gold_or_shared(self) -> GoldVersion | None:
        return self.gold or Slot(self.phase).gold

    @property
    def tracks(self) -> list[Track]:
        """The tracks that a change in this slot would score anew."""
        if self.track:
            return [self.track]
        return list(self.phase.task.tracks.exclude(own_golds__phase=self.phase))

    def with_post_evaluation(self) -> list["Slot"]:
        """The slot, and its twin in the post-evaluation phase, which always has the same gold."""
        phases = (self.phase, *Phase.objects.filter(follows=self.phase))
        return [Slot(phase, self.track) for phase in phases]

    def has_runs(self, tracks: list[Track] | None = None) -> bool:
        tracks = self.tracks if tracks is None else tracks
        return any(slot.phase.runs.filter(track__in=tracks).exists() for slot in self.with_post_evaluation())


# None empties a slot. A track's empty slot falls back to the phase's.
Golds = dict[Slot, GoldVersion | None]


@dataclass(frozen=True)
class GoldPlan:
    """The profiles that a task should have, and the gold under them for slots of its official phases."""

    profile_source: str
    # Of every track. Blank means the task's.
    track_profiles: Mapping[Track, str]
    golds: Golds
    # Of the tracks that have their own.
    scorers: Mapping[Track, OwnScorer] = field(default_factory=dict)

    def scorer_of(self, track: Track | None) -> OwnScorer | None:
        return self.scorers.get(track) if track else None

    def rules_of(self, track: Track | None) -> tuple[str, OwnScorer | None]:
        return self.profile_of(track), self.scorer_of(track)

    def has_own_rules(self, track: Track) -> bool:
        """Whether a track needs gold versions of its own, even of the phase's files."""
        return bool(self.track_profiles[track] or self.scorer_of(track))

    def profile_of(self, track: Track | None) -> str:
        return (self.track_profiles[track] if track else "") or self.profile_source

    def gold_for(self, track: Track | None, phase: Phase) -> GoldVersion | None:
        """A board's gold under the plan. A slot that the plan does not name stays as it is."""
        slot = Slot(phase, track)
        version = self.golds[slot] if slot in self.golds else slot.gold  # noqa: SIM401 (spares a query)
        return self.gold_for(None, phase) if track and version is None else version


def plan_in_force(task: Task) -> GoldPlan:
    profile_source = Task.objects.get(pk=task.pk).profile_source
    tracks = task.tracks.all()
    scorers = {track: track.own_scorer for track in tracks if track.own_scorer}
    return GoldPlan(profile_source, {track: track.profile_source for track in tracks}, {}, scorers)


def apply_plan(task: Task, plan: GoldPlan, actor: User | None) -> None:
    """Put a plan in force where the changed boards have no runs. Others need a correction."""
    if apply_unscored(task, plan, actor, ""):
        raise Denied("has-runs", _("This gold has runs, so only a correction can change it."))
    adopt_profiles(task, plan, actor, "")


def apply_unscored(task: Task, plan: GoldPlan, actor: User | None, reason: str) -> Golds:
    """Change the slots that have no runs, and give those that must wait. Hold the task's lock."""
    changes = dict(_changes(plan))
    plan, in_force = replace(plan, golds=changes), plan_in_force(task)
    for slot in changes:
        _require_gold_for_runs(slot, plan)
    has_runs = {slot: slot.has_runs() for slot in changes}
    waiting: Golds = {}
    # The shared slot first: a track that gives up its own gold falls back to it.
    for slot, version in sorted(changes.items(), key=lambda change: change[0].track is not None):
        # A new profile or scorer reaches all its boards at one moment.
        profile_waits = any(has_runs.values()) and plan.rules_of(slot.track) != in_force.rules_of(slot.track)
        if not has_runs[slot] and not (profile_waits and plan.gold_for(slot.track, slot.phase)):
            put_in_force(slot, version, actor, reason)
            continue
        if version and not has_runs[slot] and slot.gold is None:
            _start_meanwhile(slot, version, in_force, actor, reason)
        # Shared gold that its tracks are leaving stays, unused, until the next plan.
        if version != slot.gold and (version or slot.track):
            waiting[slot] = version
    return waiting


def _changes(plan: GoldPlan) -> Iterator[tuple[Slot, GoldVersion | None]]:
    """The slots whose gold would differ, each with its version saved."""
    for slot, version in plan.golds.items():
        if not _stays(slot, version):
            require_unpublished(slot.phase)
            yield slot, version and _saved(version, slot)


def _stays(slot: Slot, version: GoldVersion | None) -> bool:
    """Whether a version changes nothing in a slot.

    Where this release reads the same files otherwise, they are a correction, unless the phase is published.
    """
    present = slot.gold
    if present is None or version is None:
        return present is version
    if slot.phase.published_at:
        return present.fingerprint == version.fingerprint
    return _stands_for(present, version)


def _stands_for(stored: GoldVersion, version: GoldVersion) -> bool:
    """Whether a stored version, with its results, can serve in place of one that was just read."""

    def source(gold: GoldVersion) -> object:
        return files_of(gold), {fault["code"] for fault in gold.accepted_faults}

    return (
        stored.is_like(version)
        # Other files may be the mended form of those that today's readers refuse.
        and (not stored.has_earlier_readers or source(stored) == source(version))
        and not stored.results.filter(reads_differently=True).exists()
    )


def _require_gold_for_runs(slot: Slot, plan: GoldPlan) -> None:
    if slot.has_runs() and any(plan.gold_for(track, slot.phase) is None for track in slot.tracks):
        message = _("%(phase)s has runs, so its gold cannot be removed. Upload the new gold in its place.")
        raise Denied("has-runs", message % {"phase": slot.phase.title})


def _start_meanwhile(
    slot: Slot, version: GoldVersion, in_force: GoldPlan, actor: User | None, reason: str
) -> None:
    """Start a slot's first gold under the profile in force, since the planned one may be discarded."""
    shared = slot.gold_or_shared
    if shared is None or files_of(shared) != files_of(version) or in_force.scorer_of(slot.track):
        meanwhile = prepare_version(files_of(version), *in_force.rules_of(slot.track), accept_faults=True)
        put_in_force(slot, _saved(meanwhile, slot), actor, reason)


def _saved(version: GoldVersion, slot: Slot) -> GoldVersion:
    versions = slot.phase.gold_versions
    # Going back to an earlier version reuses it, and so its results.
    alike = versions.filter(track=slot.track, fingerprint=version.fingerprint)
    if known := next((each for each in alike.order_by("pk") if _stands_for(each, version)), None):
        return known
    version.phase, version.track = slot
    version.number = versions.aggregate(last=Max("number", default=0))["last"] + 1
    version.save()
    return version


def put_in_force(slot: Slot, version: GoldVersion | None, actor: User | None, reason: str) -> None:
    """Put a version in force in the slot's phase and in its post-evaluation phase."""
    for phase, track in slot.with_post_evaluation():
        before = Slot(phase, track).gold_or_shared
        if track is None:
            phase.gold = version
            phase.save(update_fields=["gold"])
        elif version is None:
            phase.track_golds.filter(track=track).delete()
        else:
            phase.track_golds.update_or_create(track=track, defaults={"gold": version})
        after = Slot(phase, track).gold_or_shared
        action, subject = "gold.changed" if after else "gold.removed", gold_title(phase, track)
        record(
            phase.task,
            actor,
            action,
            subject,
            before=described(before),
            after=described(after),
            reason=reason,
        )


def adopt_profiles(task: Task, plan: GoldPlan, actor: User | None, reason: str) -> None:
    task.refresh_from_db()
    sources: dict[Task | Track, str] = {task: plan.profile_source}
    sources |= {track: plan.track_profiles[track] for track in task.tracks.all()}
    changed = {owner: source for owner, source in sources.items() if source != owner.profile_source}
    if changed:
        check_plan_fits(task, plan)
    for owner, source in changed.items():
        before, owner.profile_source = owner.profile_source, source
        owner.save(update_fields=["profile_source"])
        subject = task.profile.name if owner is task else owner.title
        record(task, actor, "profile.changed", subject, before=before, after=source, reason=reason)
    for track in task.tracks.all():
        if (was := track.own_scorer) and (scorer := plan.scorer_of(track)) and scorer != was:
            track.set_scorer(scorer)
            track.save(update_fields=["scorer", "scorer_image"])
            record(
                task,
                actor,
                "scorer.changed",
                track,
                before=was._asdict(),
                after=scorer._asdict(),
                reason=reason,
            )


def check_plan_fits(task: Task, plan: GoldPlan) -> None:
    check_profiles_fit(task, {track: profile_from(plan.profile_of(track)) for track in task.tracks.all()})


def described(version: GoldVersion | None) -> dict[str, object] | None:
    """A version as the audit log shows it."""
    if version is None:
        return None
    return {"version": version.number, "signature": version.signature, "sha256": version.gold_id}
