"""Rules for changing a task's details, tracks, phases and downloads, from a form or from task.toml."""

import zoneinfo
from collections.abc import Sequence
from functools import cache
from typing import Any

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Max, Model
from django.utils import timezone
from django.utils.translation import gettext as _

from accounts.models import User
from core.errors import Denied
from scoring.profile import Profile
from scoring.tomlfile import nearest

from ..models import Download, Phase, Role, Task, Track
from ..models.tasks import settings_of
from .access import teams_see_scores
from .audit import record
from .exposure import exposure_warning, exposures
from .gold import share_gold
from .locks import lock_task
from .schedule import require_unpublished

TASK_FIELDS, TRACK_FIELDS, PHASE_FIELDS = map(settings_of, (Task, Track, Phase))
SYSTEM_LIMITS = ("max_seconds", "max_memory_mb", "cpus", "gpus")
SEALED_FIELDS = ("submit", "image", *SYSTEM_LIMITS)
DOWNLOAD_FIELDS = ("title", "position", "file_id", "filename", "opens")


class InvalidSetting(Denied):
    """`field` is the model's field, which is also the key in task.toml."""

    def __init__(self, field: str, message: str) -> None:
        super().__init__("invalid-setting", message, status=400)
        self.field = field


@cache
def time_zones() -> list[str]:
    return sorted(zoneinfo.available_timezones() - {"localtime", "Factory"})


def check_track_measures(track: Track, profile: Profile) -> None:
    named = {
        "rank_by": [track.rank_by],
        "also_show": [name for name in track.also_show if name != "leak"],
        "threshold_measure": [track.threshold_measure] if track.threshold_measure else [],
    }
    for field, names in named.items():
        for name in names:
            if name not in profile.all_measures:
                message = _("The profile has no measure “%(name)s” for %(track)s. Did you mean “%(guess)s”?")
                guess = nearest(name, profile.all_measures) or profile.all_measures[0]
                raise InvalidSetting(field, message % {"name": name, "track": track.title, "guess": guess})


def check_profile_fits(task: Task, profile: Profile) -> None:
    """It must have the measures that the tracks name, and patients where statistics go by them."""
    for track in task.tracks.all():
        check_track_measures(track, profile)
    by_patient = task.phases.filter(unit=Phase.Unit.PATIENT, published_at=None, follows=None).first()
    if by_patient and not profile.patient_pattern:
        message = _("The statistics of %(phase)s go by patient, so the profile needs a patient_pattern.")
        raise Denied("invalid-profile", message % {"phase": by_patient.title}, status=400)


def next_position(siblings: Any) -> int:
    return int(siblings.aggregate(last=Max("position", default=-1))["last"]) + 1


def _changed_fields(row: Model, fields: Sequence[str]) -> dict[str, Any] | None:
    """The stored values of the fields that differ, or None for a new row."""
    try:
        row.clean_fields(
            exclude=[field.name for field in row._meta.fields if field.name not in (*fields, "slug")]
        )
    except ValidationError as error:
        field, messages = next(iter(error.message_dict.items()))
        raise InvalidSetting(field, messages[0]) from None
    stored = type(row)._default_manager.filter(pk=row.pk).values(*fields).first()
    if stored is None:
        return None
    return {name: value for name, value in stored.items() if value != getattr(row, name)}


def _save(task: Task, row: Model, fields: Sequence[str], actor: User | None, reason: str) -> None:
    before, noun = _changed_fields(row, fields), row._meta.model_name
    if before == {}:
        return
    row.save(update_fields=before)
    after = {name: getattr(row, name) for name in before or fields}
    action = f"{noun}.{'changed' if before else 'created'}"
    record(task, actor, action, row, before=before, after=after, reason=reason)


def _require_free_slug(row: Model, siblings: Any, slug: str) -> None:
    if siblings.filter(slug=slug).exclude(pk=row.pk).exists():
        raise InvalidSetting("slug", _("The name %(slug)s is taken. Choose another.") % {"slug": slug})


@transaction.atomic
def save_task(task: Task, actor: User | None, reason: str = "") -> None:
    if task.timezone not in time_zones():
        raise InvalidSetting("timezone", _("Name a time zone such as Europe/Madrid or America/New_York."))
    _require_free_slug(task, Task.objects, task.slug)
    if task.pk:
        lock_task(task.pk)
        if {"shuffles", "alpha", "seed"}.intersection(_changed_fields(task, TASK_FIELDS) or ()):
            for phase in task.phases.all():
                require_unpublished(phase)
    _save(task, task, TASK_FIELDS, actor, reason)


@transaction.atomic
def save_track(track: Track, actor: User | None, reason: str = "", profile: Profile | None = None) -> None:
    """`profile` is for a caller that is about to replace the task's."""
    lock_task(track.task_id)
    _require_free_slug(track, track.task.tracks, track.slug)
    check_track_measures(track, profile or track.task.profile)
    if {"rank_by", "counts"}.intersection(_changed_fields(track, TRACK_FIELDS) or ()):
        for phase in track.task.phases.filter(runs__track=track).distinct():
            require_unpublished(phase)
            if phase.gold:
                # Its results hold the measures of the profile in force, not of one that is staged.
                phase.gold.profile.check_measure(track.rank_by)
    _save(track.task, track, TRACK_FIELDS, actor, reason)


@transaction.atomic
def save_phase(phase: Phase, actor: User | None, reason: str = "", profile: Profile | None = None) -> None:
    lock_task(phase.task_id)
    _require_free_slug(phase, phase.task.phases, phase.slug)
    if phase.closes and phase.closes <= phase.opens:
        raise InvalidSetting("closes", _("A phase must close after it opens."))
    if phase.unit == Phase.Unit.PATIENT and not (profile or phase.task.profile).patient_pattern:
        raise InvalidSetting("unit", _("The profile has no patient pattern, so the unit must be documents."))
    changed = _changed_fields(phase, PHASE_FIELDS) or {}
    if "unit" in changed:
        require_unpublished(phase)
    if "results" in changed:
        note_scores_shown(phase)
    _save(phase.task, phase, PHASE_FIELDS, actor, reason)


def set_up_post_evaluation(phase: Phase, follower: Phase) -> None:
    """Give a new post-evaluation phase the gold and the sealing of the phase that it follows."""
    share_gold(phase, follower)
    _share_sealing(phase, follower)


def _share_sealing(phase: Phase, follower: Phase) -> None:
    for name in (*SEALED_FIELDS, "trial_id"):
        setattr(follower, name, getattr(phase, name))
    follower.save(update_fields=(*SEALED_FIELDS, "trial_id"))


def note_scores_shown(phase: Phase) -> None:
    """Call before a change that may hide scores: a run whose score was seen keeps its slot."""
    if teams_see_scores(Phase.objects.get(pk=phase.pk)):
        Phase.objects.filter(pk=phase.pk).update(scores_hidden_at=timezone.now())


@transaction.atomic
def save_download(download: Download, actor: User | None, reason: str = "") -> None:
    if download.task.downloads.filter(title=download.title).exclude(pk=download.pk).exists():
        raise InvalidSetting("title", _("Another download has this title. Choose another."))
    _save(download.task, download, DOWNLOAD_FIELDS, actor, reason)


def require_no_gold(download: Download) -> None:
    """Teams may fetch a download the moment it is saved, so a warning afterwards would come too late."""
    for phase, exposure in exposures(download.task, download.file_id).items():
        if exposure.documents:
            found = exposure_warning(download.filename, phase, exposure.documents)
            advice = _("If you mean to give them out, tick the box below and choose the file again.")
            raise InvalidSetting("upload", f"{found} {advice}")


def appoint_creator(task: Task, creator: User) -> None:
    role = task.roles.create(user=creator, kind=Role.Kind.ORGANIZER)
    record(task, creator, "role.given", task, after={"user": creator.pk, "role": role.kind})


@transaction.atomic
def save_agreement(task: Task, text: str, actor: User | None, reason: str = "") -> None:
    """Changed text is a new version, which every member accepts anew."""
    lock_task(task.pk)
    text = text.replace("\r\n", "\n").strip()
    last = task.agreements.last()
    if text != (last.text if last else ""):
        agreement = task.agreements.create(version=last.version + 1 if last else 1, text=text)
        before = last.text if last else None
        record(task, actor, "agreement.changed", agreement, before=before, after=text, reason=reason)


@transaction.atomic
def remove(row: Track | Phase | Download, actor: User | None, reason: str = "") -> None:
    lock_task(row.task_id)
    if isinstance(row, Phase):
        require_unpublished(row)
    later_runs = isinstance(row, Phase) and Phase.objects.filter(follows=row, runs__isnull=False).exists()
    if later_runs or (not isinstance(row, Download) and row.runs.exists()):
        raise Denied("has-runs", _("%(title)s has runs, so it cannot be removed.") % {"title": row.title})
    record(row.task, actor, f"{row._meta.model_name}.removed", row, reason=reason)
    row.delete()
