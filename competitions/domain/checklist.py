"""The checks that a task passes before it opens."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from django.conf import settings
from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from accounts.models import User
from core.errors import Denied
from core.files import DamagedFile, open_stored
from core.templatetags.display import figure, time_text
from scoring.counts import figures
from scoring.findings import Refused, translated
from scoring.readers import read_run

from ..models import Download, GoldVersion, Phase, Task, Track
from ..models.gold import gold_title
from .access import current_agreement
from .audit import record
from .exposure import PhaseGold, exposures, in_file, official_golds
from .gold import gold_for, golds_of, load_gold, with_gold
from .gold_search import search_file
from .locks import lock_task
from .sealed.rehearsals import sealed_checks


@dataclass(frozen=True)
class Check:
    # An error keeps the task from opening. A warning is for the organizers to judge.
    level: Literal["error", "warning", "success"]
    text: str
    # The page on which to put it right.
    url: str


def checklist(task: Task) -> list[Check]:
    """The gravest first. Slow: it reads the gold and the downloads."""
    phases = list(with_gold(task.phases.filter(follows=None)))
    checks: list[Check] = []
    try:
        checks += [Check("warning", exposure.text, exposure.url) for exposure in exposures(task)]
        for phase in phases:
            checks += _gold_checks(phase)
            if phase.published_at is None:
                checks += _phase_checks(phase, is_last=phase == phases[-1])
        secrets = [gold for gold in official_golds(task) if not gold.is_released]
        for download in task.downloads.all():
            checks += _download_checks(download, secrets)
    except DamagedFile as damage:
        message = _("A stored file is damaged. Ask the operator to restore it: %(damage)s.")
        checks.append(Check("error", message % {"damage": damage}, task.organizer_url("setup")))
    checks += _basics(task, bool(phases) and task.tracks.exists())
    return sorted(checks, key=lambda check: ("error", "warning", "success").index(check.level))


def open_task(task: Task, actor: User | None) -> None:
    checks = checklist(task)
    if errors := [check.text for check in checks if check.level == "error"]:
        raise Denied("not-ready", " ".join(errors))
    with transaction.atomic():
        lock_task(task.pk)
        if Task.objects.filter(pk=task.pk, is_draft=True).update(is_draft=False):
            after = {"draft": False, "warnings": [check.text for check in checks if check.level == "warning"]}
            record(task, actor, "task.opened", task, before={"draft": True}, after=after)


def _basics(task: Task, has_boards: bool) -> Iterator[Check]:
    if not has_boards:
        yield Check(
            "error", _("The task needs at least one track and one phase."), task.organizer_url("setup")
        )
    if not task.description:
        yield Check("warning", _("The task has no description."), task.organizer_url("details"))
    if not task.downloads.exists():
        yield Check(
            "warning", _("There are no downloads, such as training data."), task.organizer_url("setup")
        )
    if current_agreement(task) is None:
        yield Check(
            "warning",
            _("Teams get the data without accepting an agreement."),
            task.organizer_url("agreement"),
        )


def _gold_checks(phase: Phase) -> Iterator[Check]:
    task, golds = phase.task, golds_of(phase)
    lacking = [track for track in task.tracks.all() if gold_for(track, phase) is None]
    for track in lacking if golds else [None]:
        message = _("%(phase)s has no gold, and takes no runs until it has.")
        yield Check(
            "warning", message % {"phase": gold_title(phase, track)}, task.organizer_url("gold", phase.slug)
        )
    for version, tracks in golds.items():
        gold = PhaseGold(phase, version)
        yield _self_score_check(gold, tracks)
        for notice in load_gold(version).corpus.notices:
            yield Check("warning", f"{gold.title}: {translated(notice.message, _)}", gold.page)
        if load_gold(version).scorer.signature != version.signature and phase.published_at is None:
            message = _(
                "This release reads the gold of %(phase)s differently. Upload it again to rescore the runs."
            )
            yield Check("warning", message % {"phase": gold.title}, gold.page)
        is_outdated = any(track.profile.rules_hash != version.profile.rules_hash for track in tracks)
        if is_outdated and phase.published_at is None:
            message = _(
                "The gold of %(phase)s was read under an earlier profile. Save the profile to read it anew."
            )
            yield Check("warning", message % {"phase": gold.title}, task.organizer_url("setup"))


def _self_score_check(gold: PhaseGold, tracks: Sequence[Track]) -> Check:
    page, names = gold.page, {"phase": gold.title}
    try:
        scores = _self_scores(gold.version, tracks)
    except Refused as refused:
        message = _("The gold of %(phase)s cannot be scored as a run: %(cause)s")
        cause = " ".join(translated(error.message, _) for error in refused.errors)
        return Check("error", message % (names | {"cause": cause}), page)
    names["scores"] = ", ".join(f"{measure} {figure(f1)}" for measure, f1 in scores.items())
    if all(f1 == 1 for f1 in scores.values()):
        message = _("Scored against itself, the gold of %(phase)s gets a perfect F1: %(scores)s.")
        return Check("success", message % names, page)
    message = _(
        "Scored against itself, the gold of %(phase)s does not get a perfect F1: %(scores)s. "
        "Check that it holds spans that these measures count."
    )
    return Check("error", message % names, page)


def _self_scores(version: GoldVersion, tracks: Sequence[Track]) -> dict[str, float]:
    """F1 under each ranking measure, with the gold's file read as a team's upload would be."""
    gold, profile = load_gold(version), version.profile
    measures = [track.rank_by for track in tracks if track.rank_by in profile.all_measures]
    with open_stored(version.gold_id) as file:
        run = read_run(
            file, profile, gold.released_texts, folder=version.gold_folder or None, limits=settings.LIMITS
        )
    score = gold.scorer.score(run.spans, measures or profile.all_measures[:1])
    # A gold span may have several right codes. A perfect run gives one, and the gold's file all of them.
    return {
        measure: figures(counts)["recall" if profile.measure(measure).unit == "link" else "f1"]
        for measure, counts in score.counts.items()
    }


def _phase_checks(phase: Phase, *, is_last: bool) -> Iterator[Check]:
    task, page = phase.task, phase.task.organizer_url("phase", phase.slug)
    names = {"phase": phase.title, "opens": time_text(phase.opens, task.zone)}
    if phase.closes is None:
        yield Check("success", _("%(phase)s opens on %(opens)s, and has no deadline.") % names, page)
    else:
        names["closes"] = time_text(phase.closes, task.zone)
        if task.is_draft and phase.closes < timezone.now():
            yield Check("warning", _("The deadline of %(phase)s, %(closes)s, has passed.") % names, page)
        else:
            yield Check("success", _("%(phase)s runs from %(opens)s to %(closes)s.") % names, page)
    if phase.is_sealed:
        yield from (Check(level, text, task.organizer_url("systems")) for level, text in sealed_checks(phase))
    # A phase with a deadline, or the last one, is taken to be a test.
    if phase.results == Phase.Results.LIVE and (phase.closes or is_last):
        message = _("%(phase)s shows live scores. If it is a test, teams can tune their systems to its gold.")
        yield Check("warning", message % names, page)


def _download_checks(download: Download, secrets: Sequence[PhaseGold]) -> Iterator[Check]:
    """For a download that exposes nothing, whether that is known."""
    page, names = download.task.organizer_url("download", download.pk), {"download": download.title}
    if not secrets or any(in_file(secrets, download.file_id, download.title)):
        return
    if all(search_file(download.file_id, gold.version).is_checked for gold in secrets):
        yield Check("success", _("%(download)s holds no annotations of gold documents.") % names, page)
    else:
        message = _("%(download)s could not be searched for gold annotations. Check it yourself.")
        yield Check("warning", message % names, page)
