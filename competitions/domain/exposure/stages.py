"""The official phases whose gold is watched, and what their settings let teams do."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from django.db.models import Q

from ...models import Correction, GoldChange, Phase, Task
from ..access import teams_see_scores
from ..fingerprints import Source, gold_source
from ..gold import golds_of, with_gold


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
        # Withdrawing a run does not take back what its score has told.
        was_scored = Q(runs__state="scored") | Q(runs__state="withdrawn", runs__results__isnull=False)
        scored = Q(runs__team__isnull=False) & was_scored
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


def stages_where(*conditions: Q) -> list[Stage]:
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
    return [stage for stage in stages_where(running, ~Q(task=task.pk)) if not stage.is_practice]
