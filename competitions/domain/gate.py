"""The gate that every change to a task's set-up passes, so that nothing secret goes out unaccepted."""

import hashlib
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from accounts.models import User
from core.errors import Denied

from ..models import GoldVersion, Phase, Task
from ..models.tasks import OwnScorer
from .audit import record
from .exposure.exposures import NOT_SEARCHED, Exposure
from .exposure.outlook import Outlook
from .fingerprints import Search, Source, Unread, gold_source
from .gold import FaultyGold, GoldFiles
from .locks import lock_task
from .scorers.gold import prepare_version

# Among the accepted keys, it stands for the faults of all the golds in a change.
FAULTS = "faults"


class Exposed(Denied):
    """The change would give away what nobody has accepted, so it was undone."""

    def __init__(self, exposures: Sequence[Exposure]) -> None:
        super().__init__("exposure", " ".join(exposure.text for exposure in exposures))
        self.exposures = exposures


@dataclass
class Gate:
    """One attempt at one change. By default it reads whatever it needs, and nothing is accepted."""

    # The keys of exposures that an organizer has accepted.
    accepted: Collection[str] = ()
    # False in a request. Where a file has to be read, `Unread` then sends the change to a worker.
    may_read: bool = True
    # True where somebody can be asked about a file that could not be searched.
    can_ask: bool = False
    announce: Callable[[str], None] = lambda step: None
    # Called under the task's lock, before the change is made. It may refuse the change.
    on_entry: Callable[[], None] = lambda: None
    # Called in the change's transaction, once it has passed.
    on_pass: Callable[[], None] = lambda: None

    def begin_reading(self, step: str) -> None:
        """Announce work that grows with a corpus, which no request may do."""
        self.require_worker()
        self.announce(step)

    def require_worker(self) -> None:
        if not self.may_read:
            raise Unread

    def _search(self) -> Search:
        def announce(name: str) -> None:
            self.announce(_("Searching %(name)s") % {"name": name})

        return Search(may_read=self.may_read, announce=announce)

    def read_ahead(self, sources: Sequence[Source]) -> None:
        """Read the files that a change brings before it takes the task's lock, which holds up runs."""
        if self.may_read:
            self._search().rows(sources)

    def read_gold(
        self,
        name: str,
        files: GoldFiles,
        profile_source: str,
        accept_faults: bool = False,
        scorer: OwnScorer | None = None,
    ) -> GoldVersion:
        """Read gold into an unsaved version. Raises `Refused`, or `FaultyGold` for unaccepted faults."""
        self.begin_reading(_("Reading the gold of %(phase)s") % {"phase": name})
        key = f"{FAULTS}:{hashlib.sha256(repr((files, profile_source)).encode()).hexdigest()[:32]}"
        accept_faults = accept_faults or not {FAULTS, key}.isdisjoint(self.accepted)
        try:
            version = prepare_version(files, profile_source, scorer, accept_faults=accept_faults)
        except FaultyGold as faulty:
            faulty.key, faulty.title = key, name
            raise
        Search(may_read=True).rows([gold_source(version, name)])
        return version

    @contextmanager
    def around(self, task: Task, actor: User | None, *, from_file: bool = False) -> Iterator[None]:
        """Make the change in this block. Raises `Exposed`, and undoes it, where teams would get more.

        The task may be one that the block saves first. `from_file` says that the block sets each
        `exposes` as task.toml has it, which then counts as acceptance.
        """
        now, search = timezone.now(), self._search()
        if self.may_read and task.pk:
            Outlook(task, search, now)
        with transaction.atomic():
            if task.pk:
                lock_task(task.pk)
            self.on_entry()
            before = Outlook(task, search, now) if task.pk else None
            yield
            gains = Outlook(task, search, now).gains_over(before)
            gains = [gain for gain in gains if self.can_ask or gain.code != NOT_SEARCHED]
            if unaccepted := [
                gain
                for gain in gains
                if gain.key not in self.accepted and not (from_file and _is_named(gain))
            ]:
                raise Exposed(unaccepted)
            for gain in gains:
                _note_acceptance(task, actor, gain)
            self.on_pass()


def name_to_accept(exposure: Exposure) -> str | None:
    """The slug that accepts it in the giver's `exposes`. Another task's phase goes by the giver's own."""
    giver, secret = exposure.giver, exposure.secret
    if secret and secret.task_id != giver.task_id and isinstance(giver, Phase):
        return giver.slug
    return secret.slug if secret else None


def _is_named(exposure: Exposure) -> bool:
    """Whether an `exposes` accepts the exposure. Between two phases, it may stand on either."""
    giver, secret = exposure.giver, exposure.secret
    if name_to_accept(exposure) in giver.exposes:
        return True
    if secret is None or secret.task_id != giver.task_id or not isinstance(giver, Phase):
        return False
    return giver.slug in secret.exposes or (
        exposure.code == "gold-released" and secret.slug in secret.exposes
    )


def _note_acceptance(task: Task, actor: User | None, exposure: Exposure) -> None:
    giver, name = exposure.giver, name_to_accept(exposure)
    # An export names what a copy of the task would be asked again, and what the dashboard keeps showing.
    is_lasting = exposure.code == "scores-shown" or (exposure.cause and not exposure.is_past)
    if name and is_lasting and not _is_named(exposure):
        giver.refresh_from_db(fields=["exposes"])
        giver.exposes = sorted({*giver.exposes, name})
        giver.save(update_fields=["exposes"])
    after = {"code": exposure.code, "exposure": exposure.text}
    record(task, actor, "exposure.accepted", giver, after=after, changes_boards=False)
