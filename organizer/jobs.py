"""Workers' door to the changes that wait for them, and to adjudications that have nothing open."""

from competitions.domain.adjudication.results import finish
from core.jobs import names
from core.jobs.dispatch import Queue
from core.jobs.queue import job

from .changes.progress import work_on


@job(names.CHANGE, Queue.PAGES, max_attempts=2)
def change(change_id: str) -> None:
    work_on(change_id)


@job(names.ADJUDICATION, Queue.PAGES, max_attempts=2)
def finish_adjudication(adjudication_id: int) -> None:
    finish(adjudication_id)
