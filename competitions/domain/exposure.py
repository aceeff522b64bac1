"""Exposure: every way in which a task's set-up gives teams secret gold or sealed texts."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from django.db.models import Q
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from core.errors import Outage
from core.files import DamagedFile
from scoring.findings import Refused

from ..models import GoldVersion, Phase, Task
from ..models.gold import gold_title
from .access import teams_see_scores
from .gold import golds_of, with_gold
from .gold_search import search_file, search_gold
from .releases import texts_file


@dataclass(frozen=True)
class Exposure:
    code: str
    text: str
    # The page on which to put it right.
    url: str
    # False for a practice phase's gold in a download, as a development set is meant to be.
    is_grave: bool = True


class PhaseGold(NamedTuple):
    phase: Phase
    version: GoldVersion

    @property
    def title(self) -> str:
        return gold_title(self.phase, self.version.track)

    @property
    def is_released(self) -> bool:
        return self.phase.gold_released_at is not None

    @property
    def is_practice(self) -> bool:
        phase = self.phase
        return phase.results == Phase.Results.LIVE and phase.closes is None and not phase.is_sealed

    @property
    def page(self) -> str:
        task, track = self.phase.task, self.version.track
        if track:
            return task.organizer_url("track_gold", self.phase.slug, track.slug)
        return task.organizer_url("gold", self.phase.slug)


def exposures(task: Task) -> list[Exposure]:
    """All that the task gives away as it is set up now, or will when its dates come."""
    golds = official_golds(task)
    found = [
        Exposure(code, text, task.organizer_url("download", download.pk), not gold.is_practice)
        for download in task.downloads.all()
        for gold in golds
        for code, text in in_file([gold], download.file_id, download.title)
    ]
    for phase in task.phases.filter(follows=None, submit=Phase.Submit.SYSTEMS):
        found += [
            Exposure("sealed-texts", text, task.organizer_url("submission", phase.slug))
            for text in in_trial(golds, phase)
        ]
    for gold in golds:
        found += _through_release(gold) if gold.is_released else _through_other_gold(gold, golds)
        if gold.phase.is_sealed:
            found += _through_open_texts(gold, golds)
    return list(dict.fromkeys(found))


def known_exposures(task: Task) -> list[Exposure]:
    """For pages that must work while a stored file cannot be read. They then say that instead."""
    try:
        return exposures(task)
    except (DamagedFile, Outage, Refused):
        message = _("A stored file cannot be read just now, so nothing is known of what teams could get.")
        return [Exposure("not-checked", message, task.organizer_url("checklist"))]


def official_golds(task: Task) -> list[PhaseGold]:
    phases = with_gold(task.phases.filter(follows=None))
    return [PhaseGold(phase, version) for phase in phases for version in golds_of(phase)]


def in_file(golds: Iterable[PhaseGold], sha256: str, name: str) -> Iterator[tuple[str, str]]:
    """The code and the sentence for each secret that a file for teams holds."""
    for gold in golds:
        if gold.is_released:
            continue
        found = search_file(sha256, gold.version)
        if found.annotated:
            message = ngettext(
                "%(download)s holds annotations of %(count)d gold document of %(phase)s.",
                "%(download)s holds annotations of %(count)d gold documents of %(phase)s.",
                found.annotated,
            )
            yield (
                "gold-in-download",
                message % {"download": name, "count": found.annotated, "phase": gold.title},
            )
        elif found.texts and gold.phase.is_sealed:
            yield "sealed-texts", _holds_sealed_texts(name, found.texts, gold)


def in_trial(golds: Iterable[PhaseGold], phase: Phase) -> Iterator[str]:
    """Of a trial, teams get the texts alone. `phase` may be about to be sealed."""
    for gold in golds:
        is_sealed = gold.phase.is_sealed or gold.phase == phase
        if phase.trial_id and is_sealed and (count := search_file(phase.trial_id, gold.version).texts):
            yield _holds_sealed_texts(_("The trial of %(phase)s") % {"phase": phase.title}, count, gold)


def release_warnings(phase: Phase) -> list[str]:
    """What releasing the phase's gold would give away of the other phases'."""
    golds = official_golds(phase.task)
    return [
        _shares_documents(secret, gold.title, count)
        for gold in golds
        for secret in golds
        if gold.phase == phase != secret.phase and not secret.is_released
        if (count := search_gold(gold.version, secret.version).annotated)
    ]


def _through_release(gold: PhaseGold) -> Iterator[Exposure]:
    if gold.phase.published_at is None:
        message = _(
            "The gold of %(phase)s was released, and teams may hold it. The phase takes no more runs."
        )
        url = gold.phase.task.organizer_url("publishing")
        yield Exposure("gold-released", message % {"phase": gold.phase.title}, url)


def _through_other_gold(gold: PhaseGold, golds: Sequence[PhaseGold]) -> Iterator[Exposure]:
    """Gold that teams were given, in any task, or against which they can try runs and see scores."""
    task = gold.phase.task
    released = Q(phase__gold_released_at__isnull=False) | Q(was_released=True, phase__task=task)
    for version in GoldVersion.objects.filter(released).select_related("phase__task"):
        if count := search_gold(version, gold.version).annotated:
            if version.phase.gold_released_at:
                source = f"{version.phase.task.title}: {version.phase.title}"
            else:
                source = _("the task that the bundle came from")
            reason = _(
                "That gold was released to teams. Upload new gold, or remove this one until you have it."
            )
            yield Exposure("gold-released", f"{_shares_documents(gold, source, count)} {reason}", gold.page)
            return
    for other in golds:
        # Of two phases that both show scores, the later one is taken to be the test.
        is_test = not teams_see_scores(gold.phase) or golds.index(other) < golds.index(gold)
        is_oracle = (
            other.phase != gold.phase and teams_see_scores(other.phase) and not gold.phase.published_at
        )
        if is_test and is_oracle and (count := search_gold(other.version, gold.version).annotated):
            reason = _("Teams see their scores there, and can tune their systems to it.")
            yield Exposure(
                "gold-scored-openly", f"{_shares_documents(gold, other.title, count)} {reason}", other.page
            )


def _through_open_texts(gold: PhaseGold, golds: Sequence[PhaseGold]) -> Iterator[Exposure]:
    for other in golds:
        if not other.phase.is_sealed and (count := search_gold(other.version, gold.version).texts):
            yield Exposure("sealed-texts", _holds_sealed_texts(other.title, count, gold), other.page)
    by_teams = gold.phase.task.download_records.filter(team__isnull=False)
    if by_teams.exists() and by_teams.filter(sha256=texts_file(gold.version)).exists():
        message = _("%(phase)s is sealed, but teams have already downloaded its texts.")
        yield Exposure("sealed-texts", message % {"phase": gold.title}, gold.page)


def _shares_documents(gold: PhaseGold, source: str, count: int) -> str:
    message = ngettext(
        "%(count)d gold document of %(phase)s is also in the gold of %(source)s.",
        "%(count)d gold documents of %(phase)s are also in the gold of %(source)s.",
        count,
    )
    return message % {"count": count, "phase": gold.title, "source": source}


def _holds_sealed_texts(name: str, count: int, gold: PhaseGold) -> str:
    message = ngettext(
        "%(name)s gives teams %(count)d sealed text of %(phase)s.",
        "%(name)s gives teams %(count)d sealed texts of %(phase)s.",
        count,
    )
    return message % {"name": name, "count": count, "phase": gold.title}
