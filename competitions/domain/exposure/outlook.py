"""All of a task's exposures at one moment, and what they add to those of an earlier moment."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime

from django.db.models import Q
from django.utils.translation import gettext as _

from ...models import Phase, Task
from ..fingerprints import Search
from .exposures import Exposure
from .in_files import InFiles
from .in_phases import InPhases, scores_shown
from .stages import Stage, stages_where


class Outlook:
    """What teams can get of a task as it is set up at one moment, or will when its dates come."""

    def __init__(self, task: Task, search: Search, now: datetime) -> None:
        self.stages = stages_where(Q(task=task.pk))
        self.secrets = [stage for stage in self.stages if not stage.is_released]
        self.senders = {stage.phase.pk: stage.senders(now) for stage in self.stages}
        # All the gold is asked for at once, so that no later change of a setting finds some unread.
        search.rows([gold for stage in self.stages for gold in stage.golds])
        found = [it for place in (InFiles, InPhases) for it in place(task, search, self.stages).exposures()]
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
        """The changed settings that expose nothing in a new phase, but do in one that was secret."""
        phase, senders = stage.phase, self.senders[stage.phase.pk]
        names, page = {"phase": phase.title}, stage.page("phase")
        if senders and was.phase.results == Phase.Results.HIDDEN != phase.results:
            yield scores_shown(stage)
        if None not in senders_before and senders - senders_before and stage.has_shown_scores:
            message = _("%(phase)s would take runs again, although teams have seen scores on its gold.")
            yield Exposure("phase-reopened", message % names, page, phase, phase)
        if was.phase.is_sealed and not phase.is_sealed:
            message = _("%(phase)s would no longer be sealed, so every team would get its texts.")
            yield Exposure("phase-unsealed", message % names, page, phase, phase)
