"""A phase's paper kit or archive, built for the command or by a job."""

import hashlib
import tempfile
from collections.abc import Iterator
from pathlib import Path

from django.db import transaction
from django.utils import timezone

from competitions.domain.access import Viewer, keeps_texts_sealed, may_see_gold, may_see_sealed_output
from competitions.domain.task_setup import TRACK_FIELDS
from competitions.models import Phase
from core.files import remove_unused, store
from core.jobs import names
from core.jobs.queue import enqueue
from core.jobs.status import JobStatus, forget_failures, job_status
from submissions.domain.sealed.visits import visible_visits

from ...models import Bundle
from ..boards import Board
from ..formats.files import File
from ..sealed import sealed_tables
from ..status import corrections_of
from ..team_profiles import SYSTEM_LINKS, SYSTEM_TEXTS
from .archive import archive_files, require_published
from .files import write_folder, write_zip
from .kit import build_kit, kit_reader
from .report import in_english


def _build(phase: Phase, kind: Bundle.Kind, with_breakdowns: bool) -> tuple[Iterator[File], list[str]]:
    return build_kit(phase, with_breakdowns) if kind == Bundle.Kind.KIT else (archive_files(phase), [])


def write_bundle(phase: Phase, kind: Bundle.Kind, out: Path, *, with_breakdowns: bool = False) -> list[str]:
    """Write a kit or an archive as a folder, and give the names that it cannot print.

    `with_breakdowns` gives a sealed phase's kit everything.
    """
    with in_english(phase.task):
        files, unprintable = _build(phase, kind, with_breakdowns)
        write_folder(files, out)
    return unprintable


def standings_digest(phase: Phase) -> str:
    """A hash of whatever a phase's kit or archive says."""
    task = phase.task
    parts: list[object] = [phase.published_at, phase.unit, phase.title]
    parts += [task.title, task.description, task.timezone, task.shuffles, task.alpha, task.seed]
    ranked = set()
    for track in task.tracks.all():
        board = Board(track, phase)
        ranked |= {row.team_id for row in board.official.rows}
        parts += [getattr(track, name) for name in TRACK_FIELDS]
        parts += [(row.result_id, row.run) for row in board.rows(track.rank_by)]
        parts += [(row.name, row.source, row.url, row.measures) for row in board.references]
        with in_english(task):
            parts += board.outdated
        parts += [board.gold_id, board.official.digest, *corrections_of([track], phase)]
        parts += [table.lines for table in sealed_tables(board, kit_reader(phase), with_visits=False)]
        parts += visible_visits(kit_reader(phase), track, phase).values_list("imported_at", "published_at")
    parts += [(it.slug, it.title, it.by, [*it.tracks.values_list("pk")]) for it in task.rankings.all()]
    parts += [it.annotations_id for it in task.adjudications.defer("agreement") if it.annotations_id]
    system = (f"system__{name}" for name in (*SYSTEM_TEXTS, *SYSTEM_LINKS))
    teams = task.teams.order_by("pk").values_list("pk", "name", "affiliations", "countries", *system)
    members = task.memberships.order_by("pk").values_list("team", "user__name")
    parts += [row for row in (*teams, *members) if row[0] in ranked]
    return hashlib.sha256(repr(parts).encode()).hexdigest()


def breaks_seal(bundle: Bundle) -> bool:
    """Whether the bundle has exact figures of runs on sealed texts."""
    return keeps_texts_sealed(bundle.phase) and not bundle.keeps_seal


def may_fetch(viewer: Viewer, bundle: Bundle) -> bool:
    if breaks_seal(bundle):
        return may_see_sealed_output(viewer)
    # The archive has counts by document.
    return bundle.kind == Bundle.Kind.KIT or may_see_gold(viewer, bundle.phase)


def bundle_status(phase: Phase, kind: Bundle.Kind) -> JobStatus:
    return job_status(names.BUNDLE, f"{phase.pk}:{kind}")


@transaction.atomic
def request_bundle(phase: Phase, kind: Bundle.Kind, *, with_breakdowns: bool = False) -> None:
    if kind == Bundle.Kind.ARCHIVE:
        require_published(phase)
    forget_failures(names.BUNDLE, f"{phase.pk}:{kind}")
    choices = {"kind": kind.value, "with_breakdowns": with_breakdowns and kind == Bundle.Kind.KIT}
    enqueue(names.BUNDLE, key=f"{phase.pk}:{kind}", phase_id=phase.pk, **choices)


def build_bundle(phase: Phase, kind: Bundle.Kind, *, with_breakdowns: bool = False) -> None:
    # Taken first: if a run arrives meanwhile, the bundle counts as out of date.
    standings = standings_digest(phase)
    with tempfile.TemporaryFile() as packed:
        with in_english(phase.task):
            files, unprintable = _build(phase, kind, with_breakdowns)
            write_zip(files, packed)
        built = {"file": store(packed), "standings": standings, "built_at": timezone.now()}
    built |= {"unprintable": unprintable, "keeps_seal": not with_breakdowns}
    earlier = list(phase.bundles.filter(kind=kind).values_list("file", flat=True))
    Bundle.objects.update_or_create(phase=phase, kind=kind, defaults=built)
    transaction.on_commit(lambda: remove_unused(earlier), robust=True)
