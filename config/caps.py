"""The caps on a worker process, embedded or Celery's."""

import sys

from django.conf import settings

from core.jobs.lanes import Lane

# A process that ignores its time limit for this long is killed.
GRACE_SECONDS = 5
# A process that has grown past this is replaced once its work is done.
RECYCLE_MB = 400


def cap_memory(lane: Lane) -> None:
    if settings.WORKER_MEMORY_MB and sys.platform == "linux":
        import resource

        _, hard = resource.getrlimit(resource.RLIMIT_DATA)
        cap = settings.WORKER_MEMORY_MB << 20 if lane.caps_memory else hard
        resource.setrlimit(resource.RLIMIT_DATA, (cap, hard))
