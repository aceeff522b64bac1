"""A file that its team already has in a track, which a browser asks about before it takes another slot."""

from collections.abc import Collection, Iterable

from django.utils.translation import gettext as _

from core.errors import Denied
from core.templatetags.display import time_text

from ..models import Run


class AlreadyEntered(Denied):
    def __init__(self, runs: list[Run]) -> None:
        said = _("This very file is already entered in %(track)s, as “%(run)s”, received on %(time)s.")
        sentences = [
            said
            % {"track": run.track, "run": run.name, "time": time_text(run.received_at, run.phase.task.zone)}
            for run in runs
        ]
        super().__init__("already-entered", " ".join([*sentences, _("It was not entered again.")]))
        self.runs = runs
        # Sent back with the form, it says that the sender knows of just these runs.
        self.token = " ".join(str(run.pk) for run in runs)


def require_no_repeat(runs: Iterable[Run], known: Collection[str]) -> None:
    """Check that no other run with a slot has the bytes of one of these, but for those of `known` ids."""
    twins = [
        twin
        for run in runs
        for twin in run.same_board().filter(file=run.file_id, part=run.part, slot__isnull=False)
        if twin != run
    ]
    if any(str(twin.pk) not in known for twin in twins):
        raise AlreadyEntered(twins)
