"""What the organizers' actions expect to find. See `competitions.views.expectations`."""

from collections.abc import Callable
from typing import Any
from uuid import UUID

from django.db.models import Max
from django.forms import model_to_dict
from django.shortcuts import get_object_or_404
from django.utils.translation import gettext as _

from competitions.domain.access import Viewer
from competitions.domain.departures import removal_consequences
from competitions.domain.gold import golds_of
from competitions.domain.pages import image_name
from competitions.domain.schedule import deadline
from competitions.domain.teams import binds_members
from competitions.models import AuditEntry, Correction, Phase, Team
from competitions.models.gold import gold_title
from competitions.views.expectations import Facts
from core.templatetags.display import time_text
from submissions.domain.corrections.replacement import target_of
from submissions.domain.corrections.staging import intended_plan, staged_correction
from submissions.domain.overview import runs_of
from submissions.domain.sealed.reports import outdated_runs
from submissions.domain.visibility import visible_runs
from submissions.models import Run

DECISIONS = ("team.approved", "team.rejected", "team.disqualified", "team.reinstated")


def _team(viewer: Viewer, team: int) -> Team:
    return get_object_or_404(viewer.task.teams, pk=team)


def _with_entry(sentence: str, entry: AuditEntry | None) -> str:
    """A sentence, followed by who last decided on its subject, and why."""
    if entry is None or entry.actor is None:
        return sentence
    names = {"person": entry.actor, "time": time_text(entry.at, entry.task.zone), "reason": entry.reason}
    decided = _("The last change was by %(person)s, on %(time)s.") % names
    reason = _("The reason given: %(reason)s") % names if entry.reason else ""
    return f"{sentence} {decided} {reason}".strip()


def team_standing(viewer: Viewer, team: int | Team) -> Facts:
    row = team if isinstance(team, Team) else _team(viewer, team)
    decisions = viewer.task.audit_entries.filter(team=row, action__in=DECISIONS)
    entry = None if row.status == Team.Status.PENDING else decisions.first()
    sentence = _("The status of %(team)s: %(status)s.") % {"team": row, "status": row.get_status_display()}
    return {_with_entry(sentence, entry): (row.status, entry and entry.pk)}


def team_deadlines(viewer: Viewer, team: int, phase: str | None = None) -> Facts:
    row, facts = _team(viewer, team), {}
    for it in viewer.task.phases.all():
        if phase in (None, str(it.pk)) and (closes := deadline(it, row)):
            names = {"team": row, "phase": it, "time": time_text(closes, viewer.task.zone)}
            facts[_("The deadline of %(team)s in %(phase)s is %(time)s.") % names] = (it.pk, closes)
    return facts


def granted_slots(viewer: Viewer, team: int, phase: str | None = None, track: str | None = None) -> Facts:
    row = _team(viewer, team)
    grants: dict[str, int] = {}
    for grant in row.slot_grants.select_related("track", "phase").order_by("pk"):
        if phase in (None, str(grant.phase_id)) and track in (None, str(grant.track_id)):
            names = {"team": row, "track": grant.track, "phase": grant.phase, "number": len(grants) + 1}
            sentence = _("%(team)s has been granted extra run %(number)d, for %(track)s in %(phase)s.")
            grants[sentence % names] = grant.pk
    return grants


def member_removal(viewer: Viewer, team: int, member: int) -> Facts:
    row = _team(viewer, team)
    return {removal_consequences(row): binds_members(row)}


def roles(viewer: Viewer, role: int | None = None, email: str | None = None) -> Facts:
    held = viewer.task.roles.select_related("user")
    held = held.filter(pk=role) if role else held
    held = held if email is None else held.filter(user__email__iexact=email.strip())
    sentence = _("The role of %(person)s: %(role)s.")
    return {
        sentence % {"person": it.user.email, "role": it.get_kind_display()}: (it.user_id, it.kind)
        for it in held
    }


def run_standing(viewer: Viewer, run: UUID) -> Facts:
    row = get_object_or_404(visible_runs(viewer, Run.objects.all()), pk=run, phase__task=viewer.task)
    entry = viewer.task.audit_entries.filter(team=row.team_id, subject__endswith=f"({row.pk})").first()
    state = _("Disqualified") if row.is_disqualified else row.get_state_display()
    sentence = _("The state of %(run)s: %(state)s.") % {"run": row.name, "state": state}
    return {_with_entry(sentence, entry): (row.is_disqualified, entry and entry.pk)}


def outdated_systems(viewer: Viewer, phase: str) -> Facts:
    runs = outdated_runs(get_object_or_404(viewer.task.phases, slug=phase).runs.all())
    names = ", ".join(f"{run.name} ({run.team})" for run in runs) or "–"
    return {_("These would run again: %(runs)s.") % {"runs": names}: sorted(run.pk for run in runs)}


def publication_state(viewer: Viewer, phase: str) -> Facts:
    row = get_object_or_404(viewer.task.phases, slug=phase)
    if row.published_at:
        state = _("%(phase)s is published.")
    elif row.publish_requested_at:
        state = _("%(phase)s is closed, and will be published once its queue is empty.")
    else:
        state = _("%(phase)s is not published.")
    entries = viewer.task.audit_entries.filter(subject=str(row))
    entry = entries.filter(action__in=("phase.publish-requested", "phase.unpublished")).first()
    facts: dict[str, object] = {
        _with_entry(state % {"phase": row}, entry): (
            row.publish_requested_at,
            row.published_at,
            entry and entry.pk,
        ),
        _("The gold of %(phase)s has been replaced.") % {"phase": row}: _gold_ids(row),
    }
    ends = [end for end in (row.closes, row.extensions.aggregate(last=Max("closes"))["last"]) if end]
    time = time_text(max(ends), viewer.task.zone) if ends else "–"
    return facts | {_("Its last deadline, extensions included: %(time)s.") % {"time": time}: {"ends": ends}}


def _gold_ids(phase: Phase) -> list[int]:
    return sorted(version.pk for version in golds_of(phase))


def run_explanation(viewer: Viewer, run: str) -> Facts:
    """The reason for a scorer's failure that a new one would replace."""
    row = get_object_or_404(runs_of(viewer.task), pk=run)
    reasons = [error["message"] for error in row.errors[1:]]
    return {" ".join(reasons) or _("The team has been given no reason."): [row.state, reasons]}


def intended_scorer(viewer: Viewer, track: str) -> Facts:
    """The scorer that an upload would replace, with what is staged."""
    row = get_object_or_404(viewer.task.tracks.exclude(scorer=None), slug=track)
    file, image = intended_plan(viewer.task).scorer_of(row) or ("", "")
    return {
        _("The scorer is the file %(hash)s, in %(image)s.") % {"hash": file[:12], "image": image}: [
            file,
            image,
        ]
    }


def intended_gold(viewer: Viewer, phase: str, track: str | None = None) -> Facts:
    """The gold that an upload or a removal would replace, with what is staged."""
    task = viewer.task
    row = get_object_or_404(task.phases, slug=phase, follows=None)
    reader = get_object_or_404(task.tracks, slug=track) if track else None
    plan = intended_plan(task)
    target = target_of(plan, row, reader)
    versions = [target.gold, *(plan.gold_for(it, row) for it in target.tracks)]
    names = {"phase": gold_title(row, reader), "number": target.gold and target.gold.number}
    staged = staged_correction(task)
    if target.gold is None:
        sentence = _("%(phase)s has no gold.") % names
    elif staged and staged.changes.filter(new__in=filter(None, versions)).exists():
        message = _("A correction of the gold of %(phase)s is staged, and yours would replace it: %(reason)s")
        sentence = message % (names | {"reason": staged.reason})
    else:
        sentence = _("%(phase)s has version %(number)d of its gold, which yours would replace.") % names
    return {sentence: sorted({version.pk for version in versions if version})}


def correction_state(viewer: Viewer, correction: int) -> Facts:
    row = get_object_or_404(viewer.task.corrections, pk=correction)
    sentences: dict[str, str] = {
        Correction.State.SWITCHED: _("This correction is in force."),
        Correction.State.DISCARDED: _("This correction was discarded or replaced. Look at the current one."),
        Correction.State.STAGED: _("The switch will happen as soon as the last run is rescored."),
    }
    return {sentences[row.state]: (row.state, row.switch_when_ready)}


def task_state(viewer: Viewer, archives: bool) -> Facts:
    entry = viewer.task.audit_entries.filter(action__in=("task.archived", "task.restored")).first()
    sentence = _("The task is archived.") if viewer.task.archived_at else _("The task is not archived.")
    return {_with_entry(sentence, entry): entry and entry.pk}


def whole_task(viewer: Viewer) -> Facts:
    entry = viewer.task.audit_entries.first()
    return {_with_entry(_("Someone has worked on this task."), entry): entry and entry.pk}


def logo(viewer: Viewer) -> Facts:
    has_logo = viewer.task.logo_id
    return {_("The task has a new logo.") if has_logo else _("The logo is removed."): viewer.task.logo_id}


def images(viewer: Viewer, image: str | None = None, images: str | None = None) -> Facts:
    """The image of an address, or the one that an upload in the field `images` would replace."""
    name = image or (images and image_name(images))
    shown = viewer.task.images.filter(name=name) if name else viewer.task.images.all()
    return {
        _("There is a new image named %(name)s.") % {"name": it.name}: (it.name, it.file_id) for it in shown
    }


def download_file(viewer: Viewer, download: int | None = None) -> Facts:
    sentence = _("The file of %(title)s is now %(file)s.")
    rows = viewer.task.downloads.filter(pk=download) if download else []
    return {sentence % {"title": it.title, "file": it.filename}: it.file_id for it in rows}


def trial_file(viewer: Viewer, phase: str) -> Facts:
    row = get_object_or_404(viewer.task.phases, slug=phase)
    return {_("%(phase)s has new texts for its trial.") % {"phase": row}: row.trial_id}


def unedited(rows: str, **lookups: str) -> Callable[..., Facts]:
    """The facts of a removal: that one of the task's `rows` is as it was. `lookups` name route arguments."""

    def facts(viewer: Viewer, **arguments: Any) -> Facts:
        found = {field: arguments[name] for field, name in lookups.items()}
        return row_as_it_is(get_object_or_404(getattr(viewer.task, rows), **found))

    return facts


def reference_row(viewer: Viewer, phase: str, row: int) -> Facts:
    parent = get_object_or_404(viewer.task.phases, slug=phase)
    return row_as_it_is(get_object_or_404(parent.reference_rows, pk=row))


def row_as_it_is(row: Any) -> Facts:
    # What a track or a phase would take with it.
    golds = getattr(row, "gold_versions", None)
    held = (model_to_dict(row), getattr(row, "profile_source", ""), golds and golds.count())
    return {_("Someone has edited %(title)s.") % {"title": row}: held}
