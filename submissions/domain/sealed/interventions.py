"""What organizers do with systems: run one again, give a slot back, and run them on another corpus."""

from dataclasses import dataclass, field

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from accounts.models import User
from competitions.domain.access import teams_see_scores
from competitions.domain.audit import record
from competitions.domain.gold import gold_for
from competitions.domain.locks import lock_task
from competitions.domain.reasons import require_reason
from competitions.domain.schedule import require_unpublished
from competitions.models import Phase, Track
from core.errors import Denied

from ...models import Execution, PackedFile, Run
from ..closing import require_not_closing
from ..notifications import mail_sender
from ..quota import free_slot
from ..worker import board_changed
from .consent import may_run_elsewhere
from .executions import queue_execution

ENDED_BADLY = (Run.State.REFUSED, Run.State.FAILED, Run.State.WITHDRAWN)


def can_run_again(run: Run) -> bool:
    has_ended = run.state in (Run.State.SCORED, Run.State.REFUSED, Run.State.FAILED)
    counts = not run.check_only and not run.is_disqualified and not run.got_slot_back
    return bool(run.stage) and has_ended and counts


def can_give_slot_back(run: Run) -> bool:
    return run.has_spent_slot and run.slot is not None and run.state in ENDED_BADLY


def _hold(run: Run, reason: str) -> None:
    require_reason(reason)
    lock_task(run.phase.task_id)
    run.refresh_from_db()
    require_unpublished(run.phase)


def _new_run(of: Run, phase: Phase, slot: int, **values: object) -> Run:
    kept = ("team", "track", "name", "note", "file", "filename", "folder", "received_at", "sent_by", "force")
    return Run.objects.create(**{name: getattr(of, name) for name in kept} | values, phase=phase, slot=slot)


def _tell(run: Run, verb: str, actor: User | None, reason: str, after: dict[str, object]) -> None:
    record(run.phase.task, actor, f"run.{verb}", run, team=run.team, after=after, reason=reason)
    mail_sender(run, f"sealed/{verb}", reason=reason)


def require_repeatable(run: Run) -> None:
    """Check that a system from another corpus still has consent, and has not been entered anew since."""
    if not run.stage or (origin := run.execution.origin) is None:
        return
    if not may_run_elsewhere(run):
        raise Denied("no-consent", _("The team has not consented to further corpora."))
    if _entered_copies(origin, run.phase).exclude(pk=run.pk).exists():
        raise Denied("already-entered", _("This system is already entered there."))


def _entered_copies(run: Run, target: Phase) -> QuerySet[Run]:
    # A copy without a slot failed its trial or got its slot back, so the system may go again.
    copies = Run.objects.filter(execution__origin=run, phase=target).exclude(slot=None)
    return copies.exclude(state=Run.State.WITHDRAWN)


@transaction.atomic
def run_again(run: Run, actor: User | None, reason: str) -> Run:
    """Run a system again. A result never changes, so a new run takes its slot, time and choice."""
    _hold(run, reason)
    if run.got_slot_back:
        message = _("This system's slot was given back, and running it again would spend the slot anew.")
        raise Denied("slot-given-back", message)
    if not can_run_again(run) or run.team is None:
        raise Denied("not-ended", _("Only a system that has ended, and still counts, can be run again."))
    require_repeatable(run)
    slot = run.slot or free_slot(run.team, run.track, run.phase, run.received_at, daily_limit=False)
    is_chosen = run.is_chosen or run.is_choice_pending
    replaced = {"state": Run.State.WITHDRAWN, "slot": None, "is_chosen": False, "is_choice_pending": False}
    Run.objects.filter(pk=run.pk).update(**replaced)
    marks = {"is_withheld": run.is_withheld, "entered_by_organizer": run.entered_by_organizer}
    again = _new_run(run, run.phase, slot, is_choice_pending=is_chosen, **marks)
    earlier = run.execution
    queue_execution(
        again, requested_at=timezone.now(), has_consent=earlier.has_consent, origin=earlier.origin
    )
    Execution.objects.filter(run=run).update(replaced_by=again)
    Execution.objects.filter(origin=run).update(origin=again)
    PackedFile.objects.filter(run=run).update(run=again)
    _tell(again, "run_again", actor, reason, {"replaces": str(run.pk)})
    board_changed(run)
    return again


@transaction.atomic
def give_slot_back(run: Run, actor: User | None, reason: str) -> None:
    _hold(run, reason)
    if not can_give_slot_back(run):
        raise Denied(
            "no-slot", _("Only a system that ended without a standing score can give its slot back.")
        )
    run.slot = None
    run.save(update_fields=["slot"])
    _tell(run, "slot_given_back", actor, reason, {"slot": None})


@dataclass
class Transfer:
    entered: list[Run] = field(default_factory=list)
    # Each with the reason.
    skipped: list[tuple[Run, str]] = field(default_factory=list)


@transaction.atomic
def run_elsewhere(counting: list[Run], target: Phase, actor: User | None) -> Transfer:
    """Enter the systems of these runs into another sealed phase, whatever its dates."""
    lock_task(target.task_id)
    target.refresh_from_db()
    require_unpublished(target)
    require_not_closing(target)
    if not target.image and any(run.phase.image for run in counting):
        message = _("%(phase)s names no image, so no system that was sent as code could run there.")
        raise Denied("no-image", message % {"phase": target.title})
    transfer, now = Transfer(), timezone.now()
    for run in counting:
        # To know of the copy would tell a team which of its blind runs is the best.
        is_withheld = run.track.counts == Track.Counts.BEST and not teams_see_scores(run.phase)
        values = {"received_at": now, "entered_by_organizer": True, "is_withheld": is_withheld}
        try:
            copy = _new_run(run, target, _slot_elsewhere(run, target), **values)
        except Denied as denied:
            transfer.skipped.append((run, str(denied)))
            continue
        queue_execution(copy, has_consent=run.execution.has_consent, origin=run)
        _tell(copy, "run_elsewhere", actor, "", {"origin": str(run.pk), "phase": target.slug})
        transfer.entered.append(copy)
    return transfer


def withheld_from(phase: Phase) -> QuerySet[Run]:
    """The runs in other phases that their teams will learn of once this phase is published."""
    return Run.objects.filter(is_withheld=True, execution__origin__phase=phase)


def reveal_runs_elsewhere(phase: Phase) -> None:
    """Tell teams of their systems on other corpora, now that they know which of them count."""
    for run in withheld_from(phase):
        run.is_withheld = False
        run.save(update_fields=["is_withheld"])
        if run.state != Run.State.WITHDRAWN:
            mail_sender(run, "sealed/run_elsewhere", reason="")
        board_changed(run)


def _slot_elsewhere(run: Run, target: Phase) -> int:
    if not target.is_sealed or target == run.phase or not run.stage or run.team is None:
        raise Denied("not-sealed", _("A system can only go from one sealed phase to another."))
    if run.is_withheld:
        raise Denied("withheld", _("This system came from a hidden phase. Run it from that phase."))
    if not may_run_elsewhere(run):
        raise Denied("no-consent", _("The team has not consented to further corpora."))
    if not run.team.is_approved:
        raise Denied("not-a-participant", _("The team is not taking part at present."))
    if gold_for(run.track, target) is None:
        raise Denied("no-gold", _("%(phase)s has no gold yet.") % {"phase": target.title})
    if _entered_copies(run, target).exists():
        raise Denied("already-entered", _("This system is already entered there."))
    return free_slot(run.team, run.track, target, timezone.now(), daily_limit=False)
