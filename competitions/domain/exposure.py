"""Exposures: every way in which a task gives teams secret gold or sealed texts, or has given them."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property
from typing import Any

import numpy as np
from django.db.models import Count, Max, Q
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from ..models import Correction, Download, GoldChange, GoldVersion, Phase, Task
from .access import teams_see_scores
from .fingerprints import NONE, Hashes, Search, Source, annotators_source, file_source, gold_source
from .gold import golds_of, with_gold

NOT_SEARCHED = "not-searched"


@dataclass(frozen=True, eq=False)
class Exposure:
    code: str
    text: str
    # The page on which to put it right.
    url: str
    # The phase whose secret it is, and the download or phase that gives it away.
    secret: Phase | None
    giver: Download | Phase
    # With the code and the secret, it tells the same exposure again after a change.
    cause: object = None
    documents: Hashes = field(default_factory=lambda: NONE)
    # False for what is meant to be, as a practice phase's gold in a download is.
    is_grave: bool = True
    # Teams have had it already, whatever the set-up is now.
    is_past: bool = False

    @property
    def identity(self) -> tuple[object, ...]:
        return self.code, self.cause, self.secret and self.secret.pk

    @property
    def key(self) -> str:
        """What an organizer accepts. It holds no id, since a change that is tried again makes new rows."""
        names = (
            self.code,
            self.secret and self.secret.slug,
            self.giver.title,
            isinstance(self.cause, str) and self.cause,
        )
        return hashlib.sha256(repr(names).encode() + self.documents.tobytes()).hexdigest()[:32]

    def is_within(self, other: "Exposure") -> bool:
        """Whether the other, which has the same identity, gives away all that this one does."""
        if (other.is_past and not self.is_past) or (self.is_grave and not other.is_grave):
            return False
        return bool(np.isin(self.documents, other.documents, assume_unique=True).all())


@dataclass
class Stage:
    """An official phase, with its gold in force and the gold that a staged correction would put there."""

    phase: Phase
    golds: list[Source]

    @property
    def is_released(self) -> bool:
        return self.phase.gold_released_at is not None

    @property
    def is_practice(self) -> bool:
        phase = self.phase
        return phase.results == Phase.Results.LIVE and phase.closes is None and not phase.is_sealed

    @property
    def shows_scores(self) -> bool:
        return teams_see_scores(self.phase) or self.phase.publish_requested_at is not None

    @cached_property
    def has_shown_scores(self) -> bool:
        """Whether a team has had a score on this phase's gold, there or in its post-evaluation phase."""
        scored = Q(runs__team__isnull=False, runs__state="scored")
        before_hiding = (
            Q(runs__finished_at__lte=self.phase.scores_hidden_at)
            if self.phase.scores_hidden_at
            else Q(pk=None)
        )
        own = Q(pk=self.phase.pk) & (Q() if teams_see_scores(self.phase) else before_hiding)
        return Phase.objects.filter(scored & (own | Q(follows=self.phase))).exists()

    @property
    def earlier_golds(self) -> list[Source]:
        replaced = self.phase.gold_changes.filter(correction__state=Correction.State.SWITCHED)
        return [gold_source(change.old, self.phase.title) for change in replaced.select_related("old")]

    def senders(self, now: datetime) -> set[int | None]:
        """The teams that can send runs now or later, with None for all."""
        phase = self.phase
        if phase.published_at or self.is_released:
            return set()
        if phase.closes is None or phase.closes > now:
            return {None}
        return set(phase.extensions.filter(closes__gt=now).values_list("team", flat=True))

    def page(self, name: str = "gold") -> str:
        return self.phase.task.organizer_url(name, self.phase.slug)


def _stages(*conditions: Q) -> list[Stage]:
    phases = with_gold(Phase.objects.filter(*conditions, follows=None)).prefetch_related("task__tracks")
    staged = GoldChange.objects.filter(phase__in=phases, correction__state=Correction.State.STAGED)
    coming = defaultdict(list)
    for change in staged.select_related("new"):
        coming[change.phase_id].append(change.new)
    return [
        Stage(phase, [gold_source(gold, phase.title) for gold in (*golds_of(phase), *coming[phase.pk])])
        for phase in phases
    ]


def tests_elsewhere(task: Task) -> list[Stage]:
    """The phases of the site's other tasks that a release of gold could spoil."""
    running = Q(task__archived_at=None, published_at=None, gold_released_at=None)
    return [stage for stage in _stages(running, ~Q(task=task.pk)) if not stage.is_practice]


class Outlook:
    """What teams can get of a task as it is set up at one moment, or will when its dates come."""

    def __init__(self, task: Task, search: Search, now: datetime) -> None:
        self.task, self.search = task, search
        self.stages = _stages(Q(task=task.pk))
        self.secrets = [stage for stage in self.stages if not stage.is_released]
        self.senders = {stage.phase.pk: stage.senders(now) for stage in self.stages}
        # All the gold is asked for at once, so that no later change of a setting finds some unread.
        search.rows([gold for stage in self.stages for gold in stage.golds])
        found = [*self._of_files(), *(it for stage in self.stages for it in self._of_stage(stage))]
        present = {exposure.identity: exposure for exposure in found if not exposure.is_past}
        self.exposures = [
            it
            for it in found
            if not (it.is_past and it.identity in present and it.is_within(present[it.identity]))
        ]

    def gains_over(self, before: "Outlook | None") -> list[Exposure]:
        """The exposures that give away more than teams could get before. None stands for no task."""
        known = defaultdict(list)
        for exposure in before.exposures if before else ():
            known[exposure.identity].append(exposure)
        gains = [
            exposure
            for exposure in self.exposures
            if exposure.is_grave
            and exposure.cause
            and not any(map(exposure.is_within, known[exposure.identity]))
        ]
        if before is None:
            return gains
        were = {stage.phase.pk: stage for stage in before.stages}
        for stage in self.secrets:
            if (was := were.get(stage.phase.pk)) and stage.golds and not stage.phase.task.is_draft:
                gains += self._turns(stage, was, before.senders[stage.phase.pk])
        return gains

    def _turns(self, stage: Stage, was: Stage, senders_before: set[int | None]) -> Iterator[Exposure]:
        """Settings that expose nothing in a new phase, but do in one that was secret."""
        phase, senders = stage.phase, self.senders[stage.phase.pk]
        names, page = {"phase": phase.title}, stage.page("phase")
        if senders and was.phase.results == Phase.Results.HIDDEN != phase.results:
            yield self._scores_shown(stage)
        if None not in senders_before and senders - senders_before and stage.has_shown_scores:
            message = _("%(phase)s would take runs again, although teams have seen scores on its gold.")
            yield Exposure("phase-reopened", message % names, page, phase, phase)
        if was.phase.is_sealed and not phase.is_sealed:
            message = _("%(phase)s would no longer be sealed, so every team would get its texts.")
            yield Exposure("phase-unsealed", message % names, page, phase, phase)

    @staticmethod
    def _scores_shown(stage: Stage) -> Exposure:
        message = _("%(phase)s shows teams their scores while it takes runs, so they can tune to its gold.")
        phase = stage.phase
        return Exposure("scores-shown", message % {"phase": phase.title}, stage.page("phase"), phase, phase)

    def _of_files(self) -> Iterator[Exposure]:
        by_teams = self.task.download_records.filter(team__isnull=False).values_list("sha256")
        taken = {row[0]: row[1:] for row in by_teams.annotate(Max("title"), Count("team", distinct=True))}
        downloads = {it: file_source(it.file_id, it.filename) for it in self.task.downloads.all()}
        self.search.rows(list(downloads.values()))
        for download, source in downloads.items():
            page = self.task.organizer_url("download", download.pk)
            for exposure in self._in_file(source, download.title, page, download):
                yield _with_takers(exposure, taken.get(source.file, ("", 0))[1])
            if self.secrets:
                yield from self._not_searched(download.title, [source], page, download, source.file)
        for stage in self.stages:
            if stage.phase.is_sealed and stage.phase.trial_id:
                name = _("The trial of %(phase)s") % {"phase": stage.phase.title}
                source = file_source(stage.phase.trial_id, name)
                # Of a trial, teams get the texts alone.
                yield from self._in_file(source, name, stage.page("submission"), stage.phase, texts_only=True)
        yield from self._of_scorers(taken)
        for sha256, (title, teams) in taken.items():
            for exposure in self._in_file(file_source(sha256, title), title, "", None):
                if exposure.is_grave:
                    yield _with_takers(replace(exposure, is_past=True), teams)

    def _of_scorers(self, taken: dict[str, Any]) -> Iterator[Exposure]:
        """The files that go to teams as organizers gave them: sample runs, and the texts of unread gold."""
        for stage in self.stages:
            for version in (gold.version for gold in stage.golds if not stage.phase.is_sealed):
                if version and version.texts_id and not version.is_read:
                    name = _("The file of texts of %(phase)s") % {"phase": stage.phase.title}
                    source = file_source(version.texts_id, version.texts_name or "texts")
                    self.search.rows([source])
                    yield from self._in_file(source, name, stage.page(), stage.phase)
        for track in self.task.tracks.exclude(sample_run=None):
            source = file_source(str(track.sample_run_id), track.sample_name)
            name, page = (
                _("The sample run of %(track)s") % {"track": track.title},
                self.task.organizer_url("track", track.slug),
            )
            self.search.rows([source])
            teams = taken.pop(source.file, ("", 0))[1]
            for exposure in self._in_file(source, name, page, None):
                # Any run has some annotations right. It is grave where the sample is the gold itself.
                golds = next(stage.golds for stage in self.secrets if stage.phase == exposure.secret)
                is_grave = (
                    exposure.code == "sealed-texts" or len(self.search.find([source], golds).copies) > 0
                )
                yield _with_takers(replace(exposure, is_grave=exposure.is_grave and is_grave), teams)

    def _in_file(
        self, source: Source, name: str, page: str, giver: Download | Phase | None, texts_only: bool = False
    ) -> Iterator[Exposure]:
        for stage in self.secrets:
            phase, found = stage.phase, self.search.find([source], stage.golds)
            shared = (page, phase, giver or phase, source.file)
            if (count := len(found.annotated)) and not texts_only:
                message = ngettext(
                    "%(download)s holds annotations of %(count)d gold document of %(phase)s.",
                    "%(download)s holds annotations of %(count)d gold documents of %(phase)s.",
                    count,
                ) % {"download": name, "count": count, "phase": phase.title}
                yield Exposure("gold-in-download", message, *shared, found.annotated, not stage.is_practice)
            if len(found.texts) and phase.is_sealed:
                yield Exposure(
                    "sealed-texts", _holds_sealed_texts(name, found.texts, phase), *shared, found.texts
                )
        yield from self._of_gold_in_the_making(source, name, page, giver, texts_only)

    def _of_gold_in_the_making(
        self, source: Source, name: str, page: str, giver: Download | Phase | None, texts_only: bool
    ) -> Iterator[Exposure]:
        """Annotators' documents are secret gold, until a phase has them and its own rules apply."""
        if not (self._annotators and (giver := giver or next((it.phase for it in self.stages), None))):
            return
        found = self.search.find([source], self._annotators)
        placed = self.search.find([gold for it in self.stages for gold in it.golds], self._annotators)
        shared = (page, None, giver, source.file)
        if len(documents := np.setdiff1d(found.annotated, placed.annotated)) and not texts_only:
            message = ngettext(
                "%(download)s holds annotations of %(count)d document that is being adjudicated.",
                "%(download)s holds annotations of %(count)d documents that are being adjudicated.",
                len(documents),
            ) % {"download": name, "count": len(documents)}
            yield Exposure("gold-in-download", message, *shared, documents)
        if len(texts := np.setdiff1d(found.texts, placed.texts)) and any(
            it.phase.is_sealed for it in self.secrets
        ):
            message = ngettext(
                "%(name)s gives teams %(count)d text that is being adjudicated, and may be sealed later.",
                "%(name)s gives teams %(count)d texts that are being adjudicated, and may be sealed later.",
                len(texts),
            ) % {"name": name, "count": len(texts)}
            yield Exposure("sealed-texts", message, *shared, texts)

    @cached_property
    def _annotators(self) -> list[Source]:
        files = self.task.adjudications.values_list("annotations", "texts")
        return [annotators_source(annotations, texts) for annotations, texts in files if annotations]

    def _not_searched(
        self, name: str, sources: list[Source], page: str, giver: Download | Phase, cause: str | None
    ) -> Iterator[Exposure]:
        for row in self.search.rows(sources):
            if row.unopened_count:
                files = ", ".join(row.unopened + ["…"] * (row.unopened_count > len(row.unopened)))
                message = ngettext(
                    "%(name)s: %(count)d file could not be searched for gold or sealed texts (%(files)s). "
                    "Check it yourself.",
                    "%(name)s: %(count)d files could not be searched for gold or sealed texts (%(files)s). "
                    "Check them yourself.",
                    row.unopened_count,
                ) % {"name": name, "count": row.unopened_count, "files": files}
                yield Exposure(NOT_SEARCHED, message, page, None, giver, cause)

    def _of_stage(self, stage: Stage) -> Iterator[Exposure]:
        phase = stage.phase
        if stage.is_released:
            yield from self._through_release(stage)
            return
        yield from self._not_searched(phase.title, stage.golds, stage.page(), phase, None)
        yield from self._through_released_gold(stage)
        for other in self.stages:
            if other is not stage:
                yield from self._through_scores(stage, other)
                yield from self._through_open_texts(stage, other)
        if phase.published_at or not stage.golds:
            return
        if phase.results == Phase.Results.HIDDEN and stage.has_shown_scores:
            message = _("Teams have seen scores on the gold of %(phase)s.") % {"phase": phase.title}
            yield Exposure("scores-shown", message, "", phase, phase, is_past=True)
        elif phase.results != Phase.Results.HIDDEN and phase.slug in phase.exposes and not stage.is_practice:
            yield self._scores_shown(stage)

    def _through_release(self, stage: Stage) -> Iterator[Exposure]:
        phase, page = stage.phase, self.task.organizer_url("publishing")
        if phase.published_at is None:
            message = _(
                "The gold of %(phase)s was released, and teams may hold it. The phase takes no more runs."
            )
            yield Exposure("gold-released", message % {"phase": phase.title}, page, phase, phase)
        for test in self._tests_elsewhere:
            if len(documents := self.search.find(stage.golds, test.golds).annotated):
                task = test.phase.task
                name = (
                    _("a task that is still a draft")
                    if task.is_draft
                    else f"{task.title}: {test.phase.title}"
                )
                message = _shares_documents(name, phase.title, documents)
                reason = _("Releasing it uncovers that task's test.")
                yield Exposure(
                    "gold-released", f"{message} {reason}", "", test.phase, phase, phase.pk, documents
                )

    @cached_property
    def _tests_elsewhere(self) -> list[Stage]:
        return tests_elsewhere(self.task)

    @cached_property
    def _released(self) -> dict[Phase, list[GoldVersion]]:
        """Gold that teams were given, in any task of the site or in the task that a bundle came from."""
        released = Q(phase__gold_released_at__isnull=False) | Q(was_released=True, phase__task=self.task.pk)
        by_phase = defaultdict(list)
        for version in GoldVersion.objects.filter(released).select_related("phase__task"):
            by_phase[version.phase].append(version)
        return by_phase

    def _through_released_gold(self, stage: Stage) -> Iterator[Exposure]:
        for phase, versions in self._released.items() if stage.golds else ():
            name = (
                f"{phase.task.title}: {phase.title}"
                if phase.gold_released_at
                else _("the task that the bundle came from")
            )
            golds = [gold_source(version, _("Released gold")) for version in versions]
            self.search.rows(golds)
            if len(documents := self.search.find(golds, stage.golds).annotated):
                message = _shares_documents(stage.phase.title, name, documents)
                reason = _("That gold is released to teams, who can send it back as a run.")
                giver = phase if phase.task_id == self.task.pk else stage.phase
                yield Exposure(
                    "gold-released",
                    f"{message} {reason}",
                    stage.page(),
                    stage.phase,
                    giver,
                    phase.pk,
                    documents,
                )

    def _through_scores(self, stage: Stage, other: Stage) -> Iterator[Exposure]:
        """Another phase's gold, against which teams can try runs and see scores."""
        # Of two phases that both show scores, the test is the one that is no practice, or else the later.
        is_test = not stage.shows_scores or self._rank(other) < self._rank(stage)
        if stage.phase.published_at or other.is_released or not is_test:
            return
        now = other.golds if other.shows_scores else []
        earlier = other.golds + other.earlier_golds if other.has_shown_scores else []
        for golds, is_past in ((now, False), (earlier, True)):
            if len(documents := self.search.find(golds, stage.golds).annotated):
                if is_past:
                    reason = _("Teams have seen scores on them there, under that gold or an earlier version.")
                else:
                    reason = _("Teams see their scores there, and can tune their systems to it.")
                yield Exposure(
                    "gold-scored-openly",
                    f"{_shares_documents(stage.phase.title, other.phase.title, documents)} {reason}",
                    "" if is_past else other.page(),
                    stage.phase,
                    other.phase,
                    other.phase.pk,
                    documents,
                    not stage.is_practice,
                    is_past,
                )

    def _rank(self, stage: Stage) -> tuple[bool, int, int]:
        return not stage.is_practice, stage.phase.position, stage.phase.pk

    def _through_open_texts(self, stage: Stage, other: Stage) -> Iterator[Exposure]:
        if stage.phase.is_sealed and not other.phase.is_sealed:
            texts = self.search.find(other.golds, stage.golds).texts
            if len(texts):
                message = _holds_sealed_texts(other.phase.title, texts, stage.phase)
                yield Exposure(
                    "sealed-texts", message, other.page(), stage.phase, other.phase, other.phase.pk, texts
                )


def _with_takers(exposure: Exposure, teams: int) -> Exposure:
    if not teams:
        return exposure
    taken = ngettext(
        "%(count)d team has already downloaded it.", "%(count)d teams have already downloaded it.", teams
    )
    return replace(exposure, text=f"{exposure.text} {taken % {'count': teams}}")


def _shares_documents(secret: str, source: str, documents: Hashes) -> str:
    message = ngettext(
        "%(count)d gold document of %(phase)s is also in the gold of %(source)s.",
        "%(count)d gold documents of %(phase)s are also in the gold of %(source)s.",
        len(documents),
    )
    return message % {"count": len(documents), "phase": secret, "source": source}


def _holds_sealed_texts(name: str, texts: Hashes, phase: Phase) -> str:
    message = ngettext(
        "%(name)s gives teams %(count)d sealed text of %(phase)s.",
        "%(name)s gives teams %(count)d sealed texts of %(phase)s.",
        len(texts),
    )
    return message % {"name": name, "count": len(texts), "phase": phase.title}
