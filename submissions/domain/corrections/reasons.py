"""The reasons that a correction gives the public: one stands only while the change that it explains does."""

from dataclasses import fields

from competitions.domain.gold import files_of
from competitions.domain.gold_plans import GoldPlan, plan_in_force
from competitions.models import Correction, GoldVersion, Task

Reasons = dict[str, list[str]]


def _files(version: GoldVersion | None) -> dict[str, object]:
    files = version and files_of(version)
    return (
        {field.name: getattr(files, field.name) for field in fields(files) if field.compare} if files else {}
    )


def _changes(task: Task, plan: GoldPlan) -> dict[str, object]:
    """Each thing that a plan changes, with its new value: a profile, a scorer, or one file of a gold."""
    now = plan_in_force(task)
    changes: dict[str, object] = {
        f"profile {track.pk}": source
        for track, source in plan.track_profiles.items()
        if source != now.track_profiles.get(track)
    }
    changes |= {f"scorer {track.pk}": it for track, it in plan.scorers.items() if it != now.scorer_of(track)}
    if plan.profile_source != now.profile_source:
        changes["profile"] = plan.profile_source
    for phase, track in plan.golds:
        old, new = _files(now.gold_for(track, phase)), _files(plan.gold_for(track, phase))
        files = {name: value for name, value in new.items() if value != old.get(name)}
        # With the same files, the gold is read anew.
        for name, value in (files or {"read anew": None}).items():
            changes[f"gold {phase.pk} {track.pk if track else ''} {name}"] = value
    return changes


def reasons_for(
    task: Task, plan: GoldPlan, reason: str, replaced: tuple[Correction, GoldPlan] | None
) -> Reasons:
    """The reasons for each of a plan's changes, where it takes the place of a staged correction or none."""
    staged = _changes(task, replaced[1]) if replaced else {}
    reasons = {}
    for subject, value in _changes(task, plan).items():
        earlier = replaced[0].reasons.get(subject, [replaced[0].reason]) if replaced else []
        if subject in staged and staged[subject] == value:
            reasons[subject] = earlier
        elif subject in staged and subject.startswith("profile"):
            # A profile is edited as it was staged, whereas a file is replaced whole.
            reasons[subject] = [*earlier, reason]
        else:
            reasons[subject] = [reason]
    return reasons


def public_reason(reasons: Reasons, earlier: str, latest: str) -> str:
    """The reasons that still hold, in the order in which they were given."""
    held = {reason for of_one in reasons.values() for reason in of_one} - {latest}
    return "\n".join(filter(None, [*sorted(held, key=earlier.find), latest]))
