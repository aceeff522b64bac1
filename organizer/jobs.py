"""Workers' door to the changes that wait for them."""

from core.jobs import names
from core.jobs.dispatch import Queue
from core.jobs.queue import job

from .changes.progress import work_on


@job(names.CHANGE, Queue.PAGES, max_attempts=2)
def change(change_id: str) -> None:
    work_on(change_id)
