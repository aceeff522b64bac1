"""Workers' doors to what is prepared from a task's files."""

from core.jobs import names
from core.jobs.dispatch import Queue
from core.jobs.queue import job

from .domain.checklist import check_golds
from .domain.preparation import exposures
from .domain.releases import build_releases
from .domain.rereading import add_digests, reread_golds
from .domain.training_data import count_training_documents
from .models import Task


@job(names.PREPARE, Queue.PAGES, max_attempts=2)
def prepare_task(task_id: int, with_golds: bool = False) -> None:
    if task := Task.objects.filter(pk=task_id).first():
        reread_golds(task)
        add_digests(task)
        try:
            build_releases(task, with_golds=with_golds)
        finally:
            exposures(task)
            check_golds(task)
            count_training_documents(task)
