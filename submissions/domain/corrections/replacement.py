"""Replacing or removing gold, and replacing a profile or a scorer, from the browser."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace

from django.utils.translation import gettext as _

from accounts.models import User
from competitions.domain.gate import Gate
from competitions.domain.gold import GoldFiles, files_of
from competitions.domain.gold_plans import GoldPlan, Golds, Slot, check_plan_fits, plan_in_force
from competitions.domain.schedule import require_unpublished
from competitions.domain.scorers.gold import checked_scorer
from competitions.domain.task_setup import save_track
from competitions.models import Correction, GoldVersion, Phase, Task, Track
from competitions.models.gold import gold_title
from competitions.models.tasks import OwnScorer
from core.errors import Denied
from scoring.profile import Profile

from .staging import change_gold, intended_plan, staged_correction


@dataclass(frozen=True)
class Target:
    """What an upload for a phase or for one of its tracks replaces."""

    # The version that it starts from, with what is staged.
    gold: GoldVersion | None
    tracks: list[Track]


def target_of(plan: GoldPlan, phase: Phase, track: Track | None = None) -> Target:
    """What an upload replaces. One for a whole phase reaches every track that reads the phase's gold file."""
    if track:
        return Target(plan.gold_for(track, phase), [track])
    golds = {track: plan.gold_for(track, phase) for track in plan.track_profiles}
    files = {track: gold and gold.gold_id for track, gold in golds.items()}
    common = plan.gold_for(None, phase)
    if golds and common not in golds.values():
        # Every track has a version of its own, but they may be folders or profiles of one file.
        if len(set(files.values())) > 1:
            return Target(None, [])
        common = next(iter(golds.values()))
    return Target(common, [track for track, file in files.items() if file == (common and common.gold_id)])


def _setup(task: Task) -> GoldPlan:
    """The intended plan, with every slot named."""
    plan = intended_plan(task)
    phases, tracks = task.phases.filter(follows=None), (None, *plan.track_profiles)
    slots = [Slot(phase, track) for phase in phases for track in tracks]
    return replace(plan, golds={slot: slot.gold for slot in slots} | plan.golds)


def _apply(
    task: Task, before: GoldPlan, plan: GoldPlan, actor: User | None, reason: str, gate: Gate
) -> Correction | None:
    """Apply a plan in the gate, unless a colleague changed the set-up while its gold was being read."""
    with gate.around(task, actor):
        if _setup(task) != before:
            raise changed_meanwhile()
        was_staged = staged_correction(task)
        correction = change_gold(task, plan, actor, reason)
        if was_staged and correction is None:
            message = _(
                "This is what is in force now, and saving it would drop the staged correction. "
                "If you mean that, discard the correction on its page."
            )
            raise Denied("correction-staged", message)
    return correction


def changed_meanwhile() -> Denied:
    message = _("The gold or the profile was changed a moment ago. Look at it, then try again.")
    return Denied("changed-meanwhile", message)


def replace_gold(
    phase: Phase,
    files: GoldFiles,
    actor: User | None,
    reason: str,
    *,
    track: Track | None = None,
    profile: Profile | None = None,
    gate: Gate | None = None,
) -> Correction | None:
    """Replace a phase's gold or a track's, and with `profile` the task's or that track's profile too.

    Gives the correction in which the new gold waits, where it has to.
    """
    require_unpublished(phase)
    before, gate = _setup(phase.task), gate or Gate()
    plan = before
    wanted: dict[Slot, GoldFiles | None] = {}
    if profile and profile.source != before.profile_of(track):
        plan, wanted = _with_profile(phase.task, before, profile.source, track)
    wanted |= {Slot(phase, track): files} if track else _for_whole_phase(plan, phase, files)
    return _change(phase, before, _read(plan, wanted, gate), actor, reason, gate)


def _read(plan: GoldPlan, wanted: Mapping[Slot, GoldFiles | None], gate: Gate) -> GoldPlan:
    """The plan for these slots alone, with their files read under its profiles."""
    golds: Golds = {
        slot: gate.read_gold(
            gold_title(*slot), files, plan.profile_of(slot.track), scorer=plan.scorer_of(slot.track)
        )
        if files
        else None
        for slot, files in wanted.items()
    }
    return replace(plan, golds=golds)


def _for_whole_phase(plan: GoldPlan, phase: Phase, files: GoldFiles) -> dict[Slot, GoldFiles | None]:
    target = target_of(plan, phase)
    if plan.track_profiles and not target.tracks:
        raise Denied("gold-by-track", _("Every track has its own gold here. Upload it on the track's page."))
    start = target.gold and files_of(target.gold)
    values = {field.name: getattr(files, field.name) for field in fields(files)}
    changed = {name: value for name, value in values.items() if value != getattr(start, name, None)}
    wanted: dict[Slot, GoldFiles | None] = {Slot(phase): None if target.tracks else files}
    for track in target.tracks:
        if own := plan.golds[Slot(phase, track)]:
            wanted[Slot(phase, track)] = replace(files_of(own), **changed)
        else:
            wanted[Slot(phase, track if plan.has_own_rules(track) else None)] = files
    return wanted


def remove_gold(
    phase: Phase, actor: User | None, reason: str, track: Track | None = None, gate: Gate | None = None
) -> Correction | None:
    """Remove gold. A phase then waits for new gold. A track goes back to the phase's, if there is one."""
    require_unpublished(phase)
    before, gate = _setup(phase.task), gate or Gate()
    shared = before.golds[Slot(phase)]
    golds: Golds = {Slot(phase, reader): None for reader in target_of(before, phase, track).tracks}
    if track is None:
        golds[Slot(phase)] = None
    elif shared and before.has_own_rules(track):
        source, scorer = before.rules_of(track)
        golds[Slot(phase, track)] = gate.read_gold(
            gold_title(phase, track), files_of(shared), source, True, scorer
        )
    return _change(phase, before, replace(before, golds=golds), actor, reason, gate)


def _change(
    phase: Phase, before: GoldPlan, plan: GoldPlan, actor: User | None, reason: str, gate: Gate
) -> Correction | None:
    correction = _apply(phase.task, before, plan, actor, reason, gate)
    phase.refresh_from_db()
    waiting = intended_plan(phase.task).golds
    return correction if any(slot in waiting for slot in plan.golds) else None


def replace_profile(
    task: Task,
    profile: Profile | None,
    actor: User | None,
    reason: str,
    *,
    track: Track | None = None,
    gate: Gate | None = None,
) -> Correction | None:
    """Replace the task's profile, or a track's own. None gives a track the task's again."""
    before, source, gate = _setup(task), profile.source if profile else "", gate or Gate()
    plan = _read(*_with_profile(task, before, source, track), gate)
    correction = _apply(task, before, plan, actor, reason, gate)
    return correction if plan_in_force(task).profile_of(track) != plan.profile_of(track) else None


def replace_scorer(
    track: Track, scorer: OwnScorer, actor: User | None, reason: str, gate: Gate
) -> Correction | None:
    """Replace a track's scorer, or save a new track with its first. Gives any correction that it waits in."""
    task, is_new = track.task, track.pk is None
    before, owner = _setup(task), None if is_new else track
    gate.begin_reading(_("Unpacking the scorer"))
    checked_scorer(scorer.file)
    versions = {
        phase: gate.read_gold(
            gold_title(phase, track),
            files_of(gold),
            before.profile_of(owner),
            bool(gold.accepted_faults),
            scorer,
        )
        for phase in task.phases.filter(published_at=None, follows=None)
        if (gold := before.gold_for(owner, phase))
    }
    with gate.around(task, actor):
        if _setup(task) != before:
            raise changed_meanwhile()
        if is_new:
            track.set_scorer(scorer)
            save_track(track, actor, reason)
        plan = intended_plan(task)
        golds: Golds = {Slot(phase, track): version for phase, version in versions.items()}
        correction = change_gold(
            task, replace(plan, golds=golds, scorers={**plan.scorers, track: scorer}), actor, reason
        )
    return correction if correction and correction.changes.filter(track=track).exists() else None


def _with_profile(
    task: Task, before: GoldPlan, source: str, track: Track | None
) -> tuple[GoldPlan, dict[Slot, GoldFiles | None]]:
    """The plan with another profile, and the files to read anew under it."""
    if track:
        plan = replace(before, track_profiles={**before.track_profiles, track: source})
    else:
        plan = replace(before, profile_source=source)
    check_plan_fits(task, plan)
    return plan, {
        slot: files_of(version) if version else None
        for phase in task.phases.filter(published_at=None, follows=None)
        for slot, version in _to_read_anew(before, plan, phase, track).items()
    }


def _to_read_anew(before: GoldPlan, plan: GoldPlan, phase: Phase, track: Track | None) -> Golds:
    """The phase's slots that a new profile reaches, each with the version whose files it then reads."""
    shared = before.golds[Slot(phase)]
    if track:
        version = before.gold_for(track, phase)
        shares = (
            not plan.has_own_rules(track) and shared and version and files_of(version) == files_of(shared)
        )
        return {Slot(phase, track): None if shares else version}
    slots = [Slot(phase, track) for track, own_profile in plan.track_profiles.items() if not own_profile]
    is_shared = not plan.track_profiles or any(before.golds[slot] is None for slot in slots)
    return {slot: before.golds[slot] for slot in slots} | {Slot(phase): shared if is_shared else None}
