"""The reports that hospitals send back from visits: importing, publishing and removing one."""

from typing import IO

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.text import slugify
from django.utils.translation import gettext as _

from accounts.models import User
from competitions.domain.access import Viewer, may_see_scores
from competitions.domain.audit import record
from competitions.domain.locks import lock_task
from competitions.models import Phase, Task, Track
from core.errors import Denied
from core.text import one_line
from scoring.profile import parse_profile
from scoring.visits.report import LONGEST_REPORT, check_report, parse_report

from ...models import VisitPack, VisitReport


def _of_board(track: Track, phase: Phase) -> QuerySet[VisitReport]:
    return VisitReport.objects.filter(pack__track=track, pack__phase=phase).select_related("pack")


def visible_visits(viewer: Viewer, track: Track, phase: Phase) -> QuerySet[VisitReport]:
    """A board's visits. All but the staff see one once it is published, and only with the board itself."""
    visits = _of_board(track, phase)
    if not may_see_scores(viewer, phase):
        return visits.none()
    return visits if viewer.is_staff else visits.exclude(published_at=None)


@transaction.atomic
def import_report(task: Task, title: str, file: IO[bytes], actor: User | None) -> tuple[VisitReport, bool]:
    """Keep a report, hidden, and say whether it replaced the board's one of that title. Raises `Refused`."""
    content, title = parse_report(file.read(LONGEST_REPORT + 1)), one_line(title, 100)
    if not title:
        raise Denied("no-title", _("Give the hospital's name as the title."))
    lock_task(task.pk)
    packs = VisitPack.objects.filter(phase__task=task).exclude(sha256="")
    pack = next((it for it in packs.reverse() if it.sha256 == content["pack"]), None)
    if pack is None:
        message = _("This report is for another pack than those of this task. Ask the hospital which it ran.")
        raise Denied("other-pack", message)
    check_report(content, pack.manifest, parse_profile(pack.profile_source))
    others = list(_of_board(pack.track, pack.phase))
    earlier = next((it for it in others if it.title.casefold() == title.casefold()), None)
    visit = earlier or VisitReport(slug=slugify(title)[:40].strip("-") or "hospital")
    while not earlier and any(it.slug == visit.slug for it in others):
        visit.slug += "-2"
    visit.pack, visit.title, visit.content = pack, title, content
    visit.imported_at, visit.published_at = timezone.now(), None
    visit.save()
    record(task, actor, "visit.replaced" if earlier else "visit.imported", visit, after={"pack": pack.sha256})
    return visit, earlier is not None


@transaction.atomic
def set_published(visit: VisitReport, is_published: bool, actor: User | None) -> None:
    task = visit.pack.phase.task
    lock_task(task.pk)
    unchanged = VisitReport.objects.filter(pk=visit.pk, published_at__isnull=is_published)
    if unchanged.exists():
        unchanged.update(published_at=timezone.now() if is_published else None)
        record(task, actor, "visit.published" if is_published else "visit.hidden", visit)


@transaction.atomic
def remove_report(visit: VisitReport, actor: User | None) -> None:
    task = visit.pack.phase.task
    lock_task(task.pk)
    record(task, actor, "visit.removed", visit)
    visit.delete()
