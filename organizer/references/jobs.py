from core.background import job
from core.nudges import Queue

from .making import make_system
from .systems import JOB


@job(JOB, Queue.TRAINING, max_attempts=2)
def make_reference_system(system_id: int) -> None:
    make_system(system_id)
