"""The checks that a task passes before it opens. A worker makes those that read the gold."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

from django.conf import settings
from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from accounts.models import User
from core.errors import Denied
from core.files import DamagedFile, describe_damage, open_stored
from core.templatetags.display import figure, time_text
from scoring.figures import figure_named
from scoring.findings import Refused, pack_phrase, translate_phrase
from scoring.readers import read_run

from ..models import Fingerprints, GoldVersion, Phase, Task, Track
from ..models.gold import READER_VERSION, gold_title, gold_url
from .access import current_agreement
from .audit import record
from .exposure.outlook import Outlook
from .fingerprints import Search
from .gold import gold_for, golds_of, load_gold, with_gold
from .holdings import reading_gold_as_run
from .locks import lock_task
from .preparation import CHECK, prepare, prepared
from .scorers.checks import forget_samples, scorer_checks
from .sealed.rehearsals import sealed_checks


@dataclass(frozen=True)
class Check:
    # An error keeps the task from opening. A warning is for the organizers to judge.
    level: Literal["error", "warning", "success"]
    text: str
    # The page on which to put it right.
    url: str


def checklist(task: Task) -> list[Check]:
    """A task's checks, the gravest first. Raises `Unread` until a worker has read its files."""
    outlook = Outlook(task, Search(may_read=False), timezone.now())
    phases = [stage.phase for stage in outlook.stages]
    checks = [Check("warning", exposure.text, exposure.url) for exposure in outlook.exposures]
    for phase in phases:
        checks += _gold_checks(phase)
        if phase.published_at is None:
            checks += _phase_checks(phase, is_last=phase == phases[-1])
    for track in task.tracks.exclude(scorer=None):
        checks += [Check(*line, task.organizer_url("scorer", track.slug)) for line in scorer_checks(track)]
    if any(stage.golds for stage in outlook.secrets):
        named = {exposure.giver for exposure in outlook.exposures}
        message = _("%(download)s holds no annotations of gold documents.")
        checks += [
            Check("success", message % {"download": download.title}, "")
            for download in task.downloads.all()
            if download not in named
        ]
    checks += _basics(task, bool(phases) and task.tracks.exists())
    return sorted(checks, key=lambda check: ("error", "warning", "success").index(check.level))


def _boards(task: Task) -> dict[str, tuple[GoldVersion, list[Track]]]:
    """Each gold with its tracks, under the key of its check."""
    phases = with_gold(task.phases.filter(follows=None))
    return {
        _key(*board): board for phase in phases for board in golds_of(phase).items() if _is_ours(board[0])
    }


def _is_ours(version: GoldVersion) -> bool:
    """Whether our measures rank the runs against a gold. A scorer is tried on its sample run instead."""
    return version.is_read and not version.scorer_id


def _key(version: GoldVersion, tracks: Sequence[Track]) -> str:
    rankings = sorted({(track.rank_by, track.rank_on) for track in tracks})
    inputs = (READER_VERSION, version.fingerprint, version.gold_id, version.gold_folder, rankings)
    return CHECK + hashlib.sha256(repr(inputs).encode()).hexdigest()


def check_golds(task: Task, announce: Callable[[str], None] = lambda step: None) -> None:
    """Score each gold against itself, unless that is done. Slow: for workers."""

    def facts(version: GoldVersion, tracks: list[Track]) -> dict[str, Any]:
        announce(_("Scoring the gold of %(phase)s against itself") % {"phase": version.phase.title})
        return {"facts": _read_for_checks(version, tracks)}

    for key, board in _boards(task).items():
        prepare(task.pk, key, partial(facts, *board))


def checking_progress(task: Task) -> tuple[int, int]:
    """How many golds are checked, and of how many."""
    keys = list(_boards(task))
    return task.prepared.filter(key__in=keys).count(), len(keys)


def forget_checks(task: Task) -> None:
    """Have the golds checked anew, and the files tried again that could not be read."""
    task.prepared.filter(key__startswith=CHECK).delete()
    Fingerprints.objects.filter(has_failed=True).delete()
    forget_samples(task)


def _read_for_checks(version: GoldVersion, tracks: Sequence[Track]) -> dict[str, Any]:
    facts: dict[str, Any] = {}
    try:
        gold = load_gold(version)
        facts["notices"] = [pack_phrase(notice.message) for notice in gold.corpus.notices]
        facts["signature"] = gold.scorer.signature
        facts["scores"] = list(_self_scores(version, tracks).items())
    except DamagedFile as damage:
        facts["damage"] = str(damage)
    except Refused as refused:
        facts["errors"] = [pack_phrase(error.message) for error in refused.errors]
    return facts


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
        title, page = gold_title(phase, version.track), gold_url(phase, version.track)
        if not _is_ours(version):
            for notice in version.audit["notices"]:
                yield Check("warning", f"{title}: {notice['message']}", page)
            continue
        facts = prepared(task.pk, _key(version, tracks)).facts or {}
        yield _self_score_check(facts, title, page)
        for notice in facts.get("notices", ()):
            yield Check("warning", f"{title}: {translate_phrase(notice, _)}", page)
        if facts.get("signature", version.signature) != version.signature and phase.published_at is None:
            message = _(
                "This release reads the gold of %(phase)s differently. Upload it again to rescore the runs."
            )
            yield Check("warning", message % {"phase": title}, page)
        is_outdated = any(track.profile.rules_hash != version.profile.rules_hash for track in tracks)
        if is_outdated and phase.published_at is None:
            message = _(
                "The gold of %(phase)s was read under an earlier profile. Save the profile to read it anew."
            )
            yield Check("warning", message % {"phase": title}, task.organizer_url("setup"))


def _self_score_check(facts: dict[str, Any], title: str, page: str) -> Check:
    names = {"phase": title}
    if "damage" in facts:
        return Check("error", describe_damage(facts["damage"]), page)
    if "errors" in facts:
        message = _("The gold of %(phase)s cannot be scored as a run: %(cause)s")
        cause = " ".join(translate_phrase(error, _) for error in facts["errors"])
        return Check("error", message % (names | {"cause": cause}), page)
    scores = dict(facts["scores"])
    names["scores"] = ", ".join(f"{measure} {figure(f1)}" for measure, f1 in scores.items())
    if all(f1 == 1 for f1 in scores.values()):
        message = _("Scored against itself, the gold of %(phase)s gets a perfect score: %(scores)s.")
        return Check("success", message % names, page)
    message = _(
        "Scored against itself, the gold of %(phase)s does not get a perfect score: %(scores)s. "
        "Check that it holds annotations that these measures count."
    )
    return Check("error", message % names, page)


def _self_scores(version: GoldVersion, tracks: Sequence[Track]) -> dict[str, float]:
    """Each track's ranking figure, with the gold's file read as a team's upload would be."""
    gold, profile = load_gold(version), version.profile
    rankings = [(track.rank_by, track.rank_on) for track in tracks if profile.has_measure(track.rank_by)]
    rankings = rankings or [(profile.all_measures[0], "f1")]
    with open_stored(version.gold_id) as file:
        run = read_run(
            file,
            reading_gold_as_run(profile),
            gold.released_texts,
            folder=version.gold_folder or None,
            limits=settings.LIMITS,
        )
    score = gold.scorer.score(run.spans, [measure for measure, _figure in rankings])
    return {
        measure if name == "f1" else f"{measure} ({name})": figure_named(name).of(score.tallies[measure])
        for measure, name in rankings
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
