"""The status of jobs, for the pages that wait for them."""

from dataclasses import dataclass
from datetime import datetime

from django.db.models import QuerySet

from ..models import Job
from .leases import due_in


@dataclass(frozen=True)
class JobStatus:
    """The state of the jobs with one key. Neither pending nor failed means done, or never asked for."""

    is_pending: bool
    # Why the latest job was given up, and when that job was asked for.
    failure: str = ""
    requested_at: datetime | None = None


def job_status(name: str, key: str) -> JobStatus:
    return job_statuses(name, [key])[key]


def job_statuses(name: str, keys: list[str]) -> dict[str, JobStatus]:
    statuses = dict.fromkeys(keys, JobStatus(False))
    for job in Job.objects.filter(kind=name, key__in=keys).order_by("created_at"):
        is_pending = job.due_at is not None or statuses[job.key].is_pending
        statuses[job.key] = JobStatus(True) if is_pending else JobStatus(False, job.failure, job.created_at)
    return statuses


def forget_failures(name: str, key: str) -> None:
    Job.objects.filter(kind=name, key=key, due_at=None).delete()


def count_pending(name: str) -> int:
    return Job.objects.filter(kind=name, due_at__isnull=False).count()


def failed_jobs() -> QuerySet[Job]:
    return Job.objects.filter(due_at=None).order_by("created_at")


def retry_failed(name: str) -> int:
    return failed_jobs().filter(kind=name).update(due_at=due_in(), attempts=0, failure="")
