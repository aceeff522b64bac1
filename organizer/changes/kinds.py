"""The kinds of change. Each calls its rule inside the gate, and says what came of it.

A waiting change stores its kind's name and arguments, so later releases must still take them.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

from django.utils.translation import gettext as _

from accounts.models import User
from competitions.domain import rankings, starters, task_setup
from competitions.domain.bundles import import_bundle
from competitions.domain.checklist import check_golds, open_task
from competitions.domain.exposure.stages import tests_elsewhere
from competitions.domain.fingerprints import file_source
from competitions.domain.gate import Gate
from competitions.domain.gold import GoldFiles, golds_of
from competitions.domain.gold_plans import Slot, apply_plan, plan_in_force
from competitions.domain.preparation import request_preparation
from competitions.domain.releases import trial_texts
from competitions.domain.schedule import require_unpublished
from competitions.domain.task_removal import set_archived
from competitions.models import CombinedRanking, Correction, Download, Phase, Task, Team, Track
from competitions.models.gold import gold_url
from competitions.models.tasks import OwnScorer
from core.errors import Denied
from core.files import open_stored
from scoring.profile import parse_profile
from submissions.domain import extensions, publication
from submissions.domain.corrections import replacement, switch
from submissions.domain.corrections.staging import intended_plan, staged_correction

from .fitting import Fit, fitted_profile, reading_upload


class Outcome(NamedTuple):
    message: str
    url: str


KINDS: dict[str, Callable[..., Outcome]] = {}


def kind(change: Callable[..., Outcome]) -> Callable[..., Outcome]:
    KINDS[change.__name__] = change
    return change


def _with_values(row: Any, values: dict[str, Any], replaced: dict[str, Any]) -> None:
    """Set a row's fields, unless a colleague has changed one of them since the form was sent.

    Call it inside the gate: the row is read anew, so that saving it undoes no change to another field.
    """
    if row.pk:
        row.refresh_from_db()
    if any(getattr(row, name) not in (was, values[name]) for name, was in replaced.items()):
        raise Denied(
            "changed-meanwhile", _("Someone else has changed this meanwhile. Look at it, then try again.")
        )
    for name, value in values.items():
        setattr(row, name, value)


def _saved(row: Track | CombinedRanking | Phase | Download, to: str = "") -> Outcome:
    return Outcome(_("%(title)s is saved.") % {"title": row.title}, to or row.task.organizer_url("setup"))


def _staged(correction: Correction) -> Outcome:
    message = _("The correction is staged. Scores stay as they are until you switch to it.")
    return Outcome(message, correction.task.organizer_url("correction", correction.pk))


@kind
def save_details(gate: Gate, actor: User, task: Task, row: Task, reason: str, **edit: Any) -> Outcome:
    with gate.around(task, actor):
        _with_values(row, **edit)
        task_setup.save_task(row, actor, reason)
    return Outcome(_("The details are saved."), task.organizer_url("setup"))


@kind
def save_track(gate: Gate, actor: User, task: Task, row: Track | None, reason: str, **edit: Any) -> Outcome:
    track = row or Track(task=task)
    with gate.around(task, actor):
        _with_values(track, **edit)
        task_setup.save_track(track, actor, reason)
    return _saved(track)


@kind
def save_scorer_track(
    gate: Gate, actor: User, task: Task, row: Track | None, scorer: list[str] | None, reason: str, **edit: Any
) -> Outcome:
    """Save the settings of a track that has its own scorer. A new track comes with its `scorer`."""
    track = row or Track(task=task)
    if sample := edit["values"].get("sample_run_id"):
        gate.read_ahead([file_source(sample, edit["values"].get("sample_name", track.sample_name))])
    if scorer:
        _with_values(track, **edit)
        replacement.replace_scorer(track, OwnScorer(*scorer), actor, reason, gate)
    else:
        with gate.around(task, actor):
            _with_values(track, **edit)
            task_setup.save_track(track, actor, reason)
    return _saved(track, task.organizer_url("scorer", track.slug))


@kind
def replace_scorer(
    gate: Gate, actor: User, task: Task, track: Track, scorer: list[str], replaced: list[str], reason: str
) -> Outcome:
    if intended_plan(task).scorer_of(track) != OwnScorer(*replaced):
        raise replacement.changed_meanwhile()
    if correction := replacement.replace_scorer(track, OwnScorer(*scorer), actor, reason, gate):
        return _staged(correction)
    return Outcome(_("The scorer is saved."), task.organizer_url("scorer", track.slug))


@kind
def save_ranking(
    gate: Gate,
    actor: User,
    task: Task,
    row: CombinedRanking | None,
    track_ids: list[int],
    reason: str,
    **edit: Any,
) -> Outcome:
    ranking = row or CombinedRanking(task=task)
    with gate.around(task, actor):
        _with_values(ranking, **edit)
        rankings.save_ranking(ranking, list(task.tracks.filter(pk__in=track_ids)), actor, reason)
    return _saved(ranking)


@kind
def save_phase(gate: Gate, actor: User, task: Task, row: Phase | None, reason: str, **edit: Any) -> Outcome:
    phase, trial = row or Phase(task=task), edit["values"].get("trial_id")
    if trial and gate.may_read:
        gate.read_ahead([file_source(trial, _("the trial's texts"))])
        trial_texts(trial)
    with gate.around(task, actor):
        _with_values(phase, **edit)
        task_setup.save_phase(phase, actor, reason)
        if phase.is_sealed and (trial or "submit" in edit["values"]):
            # A worker builds the file of the trial's texts, which teams download.
            gate.require_worker()
    return _saved(phase, "" if row else task.organizer_url("gold", phase.slug))


@kind
def save_download(
    gate: Gate, actor: User, task: Task, row: Download | None, reason: str, **edit: Any
) -> Outcome:
    download = row or Download(task=task)
    if file := edit["values"].get("file_id"):
        gate.read_ahead([file_source(file, edit["values"].get("filename", download.filename))])
    with gate.around(task, actor):
        _with_values(download, **edit)
        task_setup.save_download(download, actor, reason)
    return _saved(download)


@kind
def remove(
    gate: Gate, actor: User, task: Task, row: Track | CombinedRanking | Phase | Download, reason: str
) -> Outcome:
    with gate.around(task, actor):
        if isinstance(row, CombinedRanking):
            rankings.remove_ranking(row, actor, reason)
        else:
            task_setup.remove(row, actor, reason)
    return Outcome(_("%(title)s is removed.") % {"title": row.title}, task.organizer_url("setup"))


@kind
def replace_gold(
    gate: Gate,
    actor: User,
    task: Task,
    phase: Phase,
    track: Track | None,
    files: dict[str, Any],
    filenames: dict[str, str],
    replaced: int | None,
    profile: str,
    fit: Fit | None,
    reason: str,
) -> Outcome:
    """Replace gold, unless `replaced` and `profile`, which the form showed, have changed since."""
    plan, upload = intended_plan(task), GoldFiles(**files)
    present = replacement.target_of(plan, phase, track).gold
    if (present and present.pk) != replaced or (fit and plan.profile_of(track) != profile):
        raise replacement.changed_meanwhile()
    before, was_staged = (phase.gold, golds_of(phase)), staged_correction(task)
    require_unpublished(phase)
    fitted = fitted_profile(gate, upload, fit) if fit else None
    with reading_upload(upload, filenames, fitted.source if fitted else profile):
        correction = replacement.replace_gold(
            phase, upload, actor, reason, track=track, profile=fitted, gate=gate
        )
    if correction:
        return _staged(correction)
    if fitted and fitted.source != profile:
        message = _("The gold and the profile are in force. Each track chooses the measure that ranks it.")
    elif (phase.gold, golds_of(phase)) != before:
        message = _("The gold is in force.")
    elif staged_correction(task) != was_staged:
        message = _("This is the gold in force, so its change was taken out of the staged correction.")
    else:
        message = _("This is the same gold as the one in force.")
    return Outcome(message, gold_url(phase, track))


@kind
def remove_gold(
    gate: Gate, actor: User, task: Task, phase: Phase, track: Track | None, reason: str
) -> Outcome:
    if correction := replacement.remove_gold(phase, actor, reason, track, gate):
        return _staged(correction)
    return Outcome(_("The gold is removed."), gold_url(phase, track))


@kind
def replace_profile(
    gate: Gate, actor: User, task: Task, track: Track | None, source: str, replaced: str, reason: str
) -> Outcome:
    """Replace the profile `replaced`. A blank `source` gives a track the task's again."""
    if intended_plan(task).profile_of(track) != replaced:
        raise replacement.changed_meanwhile()
    profile = None if track and not source.strip() else parse_profile(source)
    if correction := replacement.replace_profile(task, profile, actor, reason, track=track, gate=gate):
        return _staged(correction)
    return Outcome(_("The profile is saved."), task.organizer_url("setup"))


@kind
def create_from_bundle(gate: Gate, actor: User, task: None, bundle: str, slug: str) -> Outcome:
    gate.begin_reading(_("Unpacking the bundle"))
    with open_stored(bundle) as stream:
        return created(import_bundle(stream, actor, slug=slug, gate=gate))


@kind
def create_from_gold(
    gate: Gate,
    actor: User,
    task: None,
    details: dict[str, str],
    files: dict[str, Any],
    filenames: dict[str, str],
    fit: Fit,
) -> Outcome:
    draft, upload = Task(**details), GoldFiles(**files)
    task_setup.require_free_slug(draft, Task.objects, draft.slug)
    profile = fitted_profile(gate, upload, fit)
    with reading_upload(upload, filenames, profile.source):
        version = gate.read_gold(_("Test"), upload, profile.source)
    with gate.around(draft, actor):
        starters.create_task(draft, starters.of_profile(profile, **fit["ranking"]), actor)
        apply_plan(draft, replace(plan_in_force(draft), golds={Slot(draft.phases.get()): version}), actor)
        request_preparation(draft)
    return created(draft)


def created(task: Task) -> Outcome:
    return Outcome(_("The task is a draft. Set it up here, then open it."), task.organizer_url("setup"))


@kind
def open_draft(gate: Gate, actor: User, task: Task) -> Outcome:
    if gate.may_read:
        check_golds(task, gate.announce)
    with gate.around(task, actor):
        open_task(task, actor)
    return Outcome(_("The task is open. Teams can find it and register."), task.organizer_url("dashboard"))


@kind
def archive(gate: Gate, actor: User, task: Task, is_archived: bool, reason: str) -> Outcome:
    with gate.around(task, actor):
        set_archived(task, is_archived, actor, reason)
    return Outcome(
        _("The task is archived.") if is_archived else _("The task is back."), task.organizer_url("setup")
    )


@kind
def extend_deadline(gate: Gate, actor: User, task: Task, team: Team, **extension: Any) -> Outcome:
    with gate.around(task, actor):
        extensions.extend_deadline(team, actor=actor, **extension)
    return Outcome(
        _("Done. %(team)s is told by mail.") % {"team": team.name}, task.organizer_url("team", team.pk)
    )


@kind
def switch_correction(gate: Gate, actor: User, task: Task, correction: Correction) -> Outcome:
    with gate.around(task, actor):
        is_switched = switch.request_switch(correction, actor)
    if is_switched:
        message = _("The correction is in force, and the leaderboards say so.")
    else:
        message = _("The switch will happen as soon as the last run is rescored.")
    return Outcome(message, task.organizer_url("correction", correction.pk))


@kind
def discard_correction(gate: Gate, actor: User, task: Task, correction: Correction, reason: str) -> Outcome:
    with gate.around(task, actor):
        switch.discard_correction(correction, actor, reason)
    return Outcome(_("The correction is discarded."), task.organizer_url("corrections"))


@kind
def undo_correction(gate: Gate, actor: User, task: Task, correction: Correction, reason: str) -> Outcome:
    with gate.around(task, actor):
        undoing = switch.undo_correction(correction, actor, reason)
    if undoing.state == Correction.State.SWITCHED:
        message = _("The correction is undone.")
    else:
        message = _("The switch will happen as soon as the last run is rescored.")
    return Outcome(message, task.organizer_url("correction", undoing.pk))


@kind
def publish(gate: Gate, actor: User, task: Task, phase: Phase, **options: Any) -> Outcome:
    with gate.around(task, actor):
        is_published = publication.publish_phase(phase, actor, **options)
    if is_published:
        message = _("The results are published, and the teams are told by mail.")
    else:
        message = _("The phase is closed. It will be published once its queue is empty.")
    return Outcome(message, task.organizer_url("publishing"))


@kind
def open_post_evaluation(gate: Gate, actor: User, task: Task, phase: Phase, reason: str) -> Outcome:
    with gate.around(task, actor):
        publication.open_post_evaluation(phase, actor, reason)
    return Outcome(
        _("The post-evaluation phase is open. Tell the teams in an announcement."),
        task.organizer_url("publishing"),
    )


@kind
def take_back_publication(gate: Gate, actor: User, task: Task, phase: Phase, reason: str) -> Outcome:
    with gate.around(task, actor):
        publication.take_back_publication(phase, actor, reason)
    return Outcome(_("The publication is taken back."), task.organizer_url("publishing"))


@kind
def release_gold(gate: Gate, actor: User, task: Task, phase: Phase, reason: str) -> Outcome:
    if gate.may_read:
        gate.read_ahead([gold for test in tests_elsewhere(task) for gold in test.golds])
    with gate.around(task, actor):
        publication.release_gold(phase, actor, reason)
    return Outcome(_("The gold is released."), task.organizer_url("publishing"))
