"""Rules for changing a task's details, tracks, phases and downloads. Doors call them inside the gate."""

import zoneinfo
from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import datetime
from functools import cache
from typing import Any

from django.conf import settings
from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Max, Model, Q
from django.utils import timezone
from django.utils.translation import gettext as _

from accounts.models import User
from core.errors import Denied
from core.jobs import names as jobs
from core.jobs.queue import enqueue
from scoring.figures import VALUE, figure_named
from scoring.findings import translated
from scoring.profile import Profile
from scoring.tomlfile import nearest

from ..models import CombinedRanking, Download, Phase, Role, ScorerExecution, Task, Team, Track
from ..models.tasks import settings_of
from .access import teams_see_scores
from .audit import record
from .gold import gold_for, share_gold
from .locks import lock_task
from .notifications import mail_team
from .schedule import deadline, require_unpublished
from .scorers.executions import delete_executions
from .scorers.settings import scorer_track_faults
from .task_removal import delete_with_dependents, holds_runs

TASK_FIELDS, TRACK_FIELDS, PHASE_FIELDS = map(settings_of, (Task, Track, Phase))
SAVED_TRACK_FIELDS = (*TRACK_FIELDS, "lower_is_better", "sample_run_id", "sample_name")
SYSTEM_LIMITS = ("max_seconds", "max_memory_mb", "cpus", "gpus")
SEALED_FIELDS = ("submit", "image", *SYSTEM_LIMITS)
DOWNLOAD_FIELDS = ("title", "position", "file_id", "filename", "opens")


class InvalidSetting(Denied):
    """A setting that a rule refuses. `field` is the model's field, which is also the key in task.toml."""

    def __init__(self, field: str, message: str) -> None:
        super().__init__("invalid-setting", message, status=400)
        self.field = field


@cache
def time_zones() -> list[str]:
    return sorted(zoneinfo.available_timezones() - {"localtime", "Factory"})


def _measures_of(track: Track) -> dict[str, list[str]]:
    return {
        "rank_by": [track.rank_by],
        "also_show": [name for name in track.also_show if name != "leak"],
        "threshold_measure": [track.threshold_measure] if track.threshold_measure else [],
    }


def mean_of_lower_figures(track: Track) -> str:
    message = _(
        "In %(track)s lower is better, so it cannot count in a mean of figures. Use the mean of ranks."
    )
    return message % {"track": track.title}


def check_track_measures(track: Track, profile: Profile) -> None:
    if track.pk and track.sign(track.rank_by) < 0 and track.rankings.filter(by=CombinedRanking.By.MEAN):
        raise InvalidSetting(
            "lower_is_better" if track.scorer_id else "rank_on", mean_of_lower_figures(track)
        )
    if track.scorer_id:
        for fault in scorer_track_faults(track, profile):
            raise InvalidSetting(*fault)
        return
    if not profile.source:
        message = _("%(track)s needs a profile, or a scorer of its own.")
        raise InvalidSetting("rank_by", message % {"track": track.title})
    if track.rank_on == VALUE or track.lower_is_better or track.sample_run_id:
        field = (
            "lower_is_better" if track.lower_is_better else "sample_run" if track.sample_run_id else "rank_on"
        )
        raise InvalidSetting(field, _("This is only for a track that has its own scorer."))
    for field, names in _measures_of(track).items():
        for name in names:
            if not profile.has_measure(name):
                message = _("The profile has no measure “%(name)s” for %(track)s. Did you mean “%(guess)s”?")
                guess = nearest(name, profile.all_measures) or profile.all_measures[0]
                raise InvalidSetting(field, message % {"name": name, "track": track.title, "guess": guess})
    try:
        figure = figure_named(track.rank_on)
    except ValueError as error:
        raise InvalidSetting("rank_on", translated(error.args[0], _)) from None
    if not figure.applies_to(profile.measure(track.rank_by)):
        fitting = [name for name in profile.all_measures if figure.applies_to(profile.measure(name))]
        message = _(
            "The measure %(measure)s has no figure “%(figure)s”. Of the profile's, these have it: %(others)s."
        )
        values = {"measure": track.rank_by, "figure": figure.name, "others": ", ".join(fitting) or "–"}
        raise InvalidSetting("rank_on", message % values)


def check_profiles_fit(task: Task, profiles: Mapping[Track, Profile]) -> None:
    """Check that each profile has its track's measures, and patients where statistics go by them."""
    by_patient = task.phases.filter(unit=Phase.Unit.PATIENT, published_at=None, follows=None).first()
    for track, profile in profiles.items():
        check_track_measures(track, profile)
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


def save_audited(
    task: Task, row: Model, fields: Sequence[str], actor: User | None, reason: str, noun: str = ""
) -> None:
    before, noun = _changed_fields(row, fields), noun or str(row._meta.model_name)
    if before == {}:
        return
    row.save(update_fields=before)
    after = {name: getattr(row, name) for name in before or fields}
    action = f"{noun}.{'changed' if before else 'created'}"
    record(task, actor, action, row, before=before, after=after, reason=reason)


def require_free_slug(row: Model, siblings: Any, slug: str) -> None:
    """Refuse a slug that a sibling has, in any letter case. A row keeps the slug that it has."""
    if not siblings.filter(pk=row.pk, slug=slug) and siblings.filter(slug__iexact=slug).exclude(pk=row.pk):
        raise InvalidSetting("slug", _("The name %(slug)s is taken. Choose another.") % {"slug": slug})


@transaction.atomic
def save_task(task: Task, actor: User | None, reason: str = "") -> None:
    if task.timezone not in time_zones():
        raise InvalidSetting("timezone", _("Name a time zone such as Europe/Madrid or America/New_York."))
    require_free_slug(task, Task.objects, task.slug)
    if task.pk:
        lock_task(task.pk)
        if {"shuffles", "alpha", "seed"}.intersection(_changed_fields(task, TASK_FIELDS) or ()):
            for phase in task.phases.all():
                require_unpublished(phase)
    save_audited(task, task, TASK_FIELDS, actor, reason)


@transaction.atomic
def save_track(track: Track, actor: User | None, reason: str = "", profile: Profile | None = None) -> None:
    """Check and save a track. `profile` is for a caller that is about to replace the track's."""
    task = track.task
    lock_task(task.pk)
    require_free_slug(track, task.tracks, track.slug)
    require_free_slug(CombinedRanking(), task.rankings, track.slug)
    track.rank_on = VALUE if track.scorer_id else track.rank_on
    check_track_measures(track, profile or track.profile)
    # Between one scorer and the next lies a correction, so only the first and the last are saved here.
    had_scorer = Track.objects.filter(pk=track.pk).exclude(scorer=None).exists()
    fields = (*SAVED_TRACK_FIELDS, *["scorer_id", "scorer_image"] * (had_scorer != bool(track.scorer_id)))
    changed = _changed_fields(track, fields)
    if changed is None:
        # A new track has a board in every phase, and one that nobody published must not say so.
        for phase in task.phases.all():
            require_unpublished(phase)
    else:
        for phase in task.phases.filter(runs__track=track).distinct():
            _check_scored_track(track, phase, changed)
    save_audited(task, track, fields, actor, reason)


def _check_scored_track(track: Track, phase: Phase, changed: Collection[str]) -> None:
    version = gold_for(track, phase)
    if "scorer_id" in changed:
        raise InvalidSetting(
            "scorer", _("The track has runs, so it cannot gain or lose a scorer. Add a track.")
        )
    if {"rank_by", "rank_on", "counts", "lower_is_better"}.intersection(changed):
        require_unpublished(phase)
        if version and track.scorer_id:
            if version.results.exclude(measures={}).exclude(figures__has_key=track.rank_by).exists():
                message = _(
                    "The scorer did not give every run the figure “%(name)s”. Correct the scorer first."
                )
                raise InvalidSetting("rank_by", message % {"name": track.rank_by})
        elif version:
            # Results are counted under the profile in force, not under one that is staged.
            version.profile.check_measure(track.rank_by)
    if version and {"rank_by", "rank_on", "also_show", "threshold_measure"}.intersection(changed):
        enqueue(jobs.COMPLETE, track_id=track.pk, phase_id=phase.pk, gold_id=version.pk)


@transaction.atomic
def save_phase(phase: Phase, actor: User | None, reason: str = "", profiles: Sequence[Profile] = ()) -> None:
    """Check and save a phase. `profiles` is for a caller that is about to replace the tracks'."""
    task, fields = phase.task, (*PHASE_FIELDS, "trial_id")
    lock_task(task.pk)
    require_free_slug(phase, task.phases, phase.slug)
    if phase.closes and phase.closes <= phase.opens:
        raise InvalidSetting("closes", _("A phase must close after it opens."))
    profiles = profiles or [track.profile for track in task.tracks.all()] or [task.profile]
    if phase.unit == Phase.Unit.PATIENT and not all(profile.patient_pattern for profile in profiles):
        raise InvalidSetting("unit", _("The profile has no patient pattern, so the unit must be documents."))
    before = _changed_fields(phase, fields)
    _check_sealing(phase, fields if before is None else before)
    before = before or {}
    if before.keys() - {"title", "slug", "position"}:
        require_unpublished(phase)
    if "closes" in before:
        _move_deadline(phase, before["closes"])
    if "results" in before:
        note_scores_shown(phase)
    save_audited(task, phase, fields, actor, reason)
    if "slug" in before:
        _rename_in_exposes(task, before["slug"], phase.slug)
        phase.refresh_from_db(fields=["exposes"])
    for follower in Phase.objects.filter(follows=phase):
        _share_sealing(phase, follower)


def _rename_in_exposes(task: Task, old: str, new: str | None) -> None:
    """Keep what was accepted of a phase with that phase, so that it passes to no other under its slug."""
    for givers in (task.phases, task.downloads):
        for pk, exposes in givers.values_list("pk", "exposes"):
            if old in exposes:
                renamed = {new if slug == old else slug for slug in exposes}
                givers.filter(pk=pk).update(exposes=sorted(filter(None, renamed)))


def _check_sealing(phase: Phase, changed: Collection[str]) -> None:
    with_runs = Phase.objects.filter(Q(pk=phase.pk) | Q(follows=phase.pk), runs__isnull=False)
    if phase.pk and "submit" in changed and with_runs.exists():
        raise InvalidSetting("submit", _("The phase has runs, so what teams send cannot change."))
    if not phase.is_sealed:
        return
    if phase.trial_id is None:
        raise InvalidSetting("trial", _("A sealed phase needs open texts, on which every system runs first."))
    for name in SYSTEM_LIMITS:
        if {name, "submit"}.intersection(changed) and getattr(phase, name) > (
            cap := settings.SYSTEM_CAPS[name]
        ):
            raise InvalidSetting(name, _("The operator of this site allows at most %(cap)s.") % {"cap": cap})


def _move_deadline(phase: Phase, was: datetime | None) -> None:
    """Tell each team whose own deadline moves with it."""
    is_later = was is not None and (phase.closes is None or phase.closes > was)
    if is_later and Phase.objects.filter(pk=phase.pk, gold_released_at__isnull=False).exists():
        message = _("The gold of this phase was released, so it cannot take runs again. Add a new phase.")
        raise InvalidSetting("closes", message)
    if phase.task.is_draft:
        return
    for team in phase.task.teams.filter(status=Team.Status.APPROVED):
        closes = deadline(phase, team)
        if closes != deadline(Phase(pk=phase.pk, closes=was), team):
            mail_team(team, "organizer/deadline_moved", phase=phase, closes=closes)


def set_up_post_evaluation(phase: Phase, follower: Phase) -> None:
    """Give a new post-evaluation phase the gold and the sealing of the phase that it follows."""
    share_gold(phase, follower)
    _share_sealing(phase, follower)


def _share_sealing(phase: Phase, follower: Phase) -> None:
    for name in (*SEALED_FIELDS, "trial_id"):
        setattr(follower, name, getattr(phase, name))
    follower.save(update_fields=(*SEALED_FIELDS, "trial_id"))


def note_scores_shown(phase: Phase) -> None:
    """Note that teams have seen the phase's scores, before a change that may hide them."""
    if teams_see_scores(Phase.objects.get(pk=phase.pk)):
        Phase.objects.filter(pk=phase.pk).update(scores_hidden_at=timezone.now())


@transaction.atomic
def save_download(download: Download, actor: User | None, reason: str = "") -> None:
    if download.task.downloads.filter(title=download.title).exclude(pk=download.pk).exists():
        raise InvalidSetting("title", _("Another download has this title. Choose another."))
    # What was accepted of one file says nothing of the next.
    Download.objects.filter(pk=download.pk).exclude(file=download.file_id).update(exposes=[])
    save_audited(download.task, download, DOWNLOAD_FIELDS, actor, reason)


def appoint_creator(task: Task, creator: User) -> None:
    role = task.roles.create(user=creator, kind=Role.Kind.ORGANIZER)
    record(task, creator, "role.given", task, after={"user": creator.pk, "role": role.kind})


@transaction.atomic
def save_agreement(task: Task, text: str, actor: User | None, reason: str = "") -> None:
    """Save the data use agreement. Changed text is a new version, which every member accepts anew."""
    lock_task(task.pk)
    text = text.replace("\r\n", "\n").strip()
    last = task.agreements.last()
    if text != (last.text if last else ""):
        agreement = task.agreements.create(version=last.version + 1 if last else 1, text=text)
        before = last.text if last else None
        record(task, actor, "agreement.changed", agreement, before=before, after=text, reason=reason)


def _holds_back_runs(rows: Iterable[Any]) -> bool:
    """Whether tracks or phases have a suspect run or an archive of runs, which its team can still enter."""
    refused = (run for row in rows for run in row.runs.filter(state="refused", check_only=False))
    return any(run.is_suspect or run.listed_parts for run in refused)


@transaction.atomic
def remove(row: Track | Phase | Download, actor: User | None, reason: str = "") -> None:
    lock_task(row.task_id)
    if isinstance(row, Phase):
        require_unpublished(row.follows or row)
    own = type(row)._default_manager.filter(pk=row.pk)
    emptied = Phase.objects.filter(Q(pk=row.pk) | Q(follows=row)) if isinstance(row, Phase) else own
    # Baselines and ensembles are runs too, with no team.
    kept = holds_runs("runs__") | Q(runs__isnull=False, runs__team=None)
    if not isinstance(row, Download) and (emptied.filter(kept).exists() or _holds_back_runs(emptied)):
        raise Denied("has-runs", _("%(title)s has runs, so it cannot be removed.") % {"title": row.title})
    if isinstance(row, Track) and (ranking := row.rankings.first()):
        message = _("%(track)s counts in the ranking %(ranking)s. Take it out of that first.")
        raise Denied("in-a-ranking", message % {"track": row.title, "ranking": ranking.title})
    record(row.task, actor, f"{row._meta.model_name}.removed", row, reason=reason)
    if isinstance(row, Phase | Track):
        delete_executions(ScorerExecution.objects.filter(**{f"gold__{row._meta.model_name}": row}))
    if isinstance(row, Phase):
        _rename_in_exposes(row.task, row.slug, None)
    delete_with_dependents(own)
