"""Exposures of one phase's gold through its own settings, another phase, or gold that was released."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property

from django.db.models import Q
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from ...models import GoldVersion, Phase, Task
from ..fingerprints import Hashes, Search, gold_source
from .exposures import Exposure, holds_sealed_texts
from .in_files import not_searched
from .stages import Stage, tests_elsewhere


class InPhases:
    """Compares the gold of a task's stages with each other's, and with that of other tasks."""

    def __init__(self, task: Task, search: Search, stages: list[Stage]) -> None:
        self.task, self.search, self.stages = task, search, stages

    def exposures(self) -> Iterator[Exposure]:
        for stage in self.stages:
            yield from self._through_release(stage) if stage.is_released else self._of_secret(stage)

    def _of_secret(self, stage: Stage) -> Iterator[Exposure]:
        phase = stage.phase
        yield from not_searched(self.search, phase.title, stage.golds, stage.page(), phase, None)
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
            yield scores_shown(stage)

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
        """The exposures through another phase's gold, against which teams can try runs and see scores."""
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
                message = holds_sealed_texts(other.phase.title, texts, stage.phase)
                yield Exposure(
                    "sealed-texts", message, other.page(), stage.phase, other.phase, other.phase.pk, texts
                )


def scores_shown(stage: Stage) -> Exposure:
    message = _("%(phase)s shows teams their scores while it takes runs, so they can tune to its gold.")
    phase = stage.phase
    return Exposure("scores-shown", message % {"phase": phase.title}, stage.page("phase"), phase, phase)


def _shares_documents(secret: str, source: str, documents: Hashes) -> str:
    message = ngettext(
        "%(count)d gold document of %(phase)s is also in the gold of %(source)s.",
        "%(count)d gold documents of %(phase)s are also in the gold of %(source)s.",
        len(documents),
    )
    return message % {"count": len(documents), "phase": secret, "source": source}
