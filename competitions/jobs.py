"""Workers' doors to what is prepared from a task's files."""

from contextlib import suppress

from core.files import DamagedFile
from core.jobs import names
from core.jobs.dispatch import Queue
from core.jobs.queue import job

from .domain.checklist import check_golds
from .domain.gold import digests_of
from .domain.preparation import exposures
from .domain.releases import build_releases
from .domain.rereading import reread_golds
from .models import GoldVersion, Task


@job(names.PREPARE, Queue.PAGES, max_attempts=2)
def prepare_task(task_id: int, with_golds: bool = False) -> None:
    if task := Task.objects.filter(pk=task_id).first():
        reread_golds(task)
        try:
            build_releases(task, with_golds=with_golds)
        finally:
            exposures(task)
            check_golds(task)
            for version in GoldVersion.objects.filter(phase__task=task).exclude(audit__has_key="digests"):
                with suppress(DamagedFile):
                    digests_of(version)
