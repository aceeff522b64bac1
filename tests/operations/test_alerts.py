from datetime import timedelta
from email import message_from_bytes

import pytest
from django.db import OperationalError, connection
from django.utils import timezone

from accounts.models import User
from core.jobs.dispatch import Queue
from core.jobs.health import queue_health
from core.models import Job, WorkerSighting
from operations.domain.alerts import Monitor
from submissions.models import Run
from tests.world import work


@pytest.fixture
def mail(settings, tmp_path):
    settings.MAIL_DIR = tmp_path / "mail"
    return lambda: [
        message
        for path in sorted(settings.MAIL_DIR.glob("*.eml"))
        if (message := message_from_bytes(path.read_bytes()))["Subject"].startswith("Spanboard")
    ]


def stalled():
    return [health.queue for health in queue_health() if health.is_stalled]


def leave_waiting(world):
    world.send()
    Run.objects.update(due_at=timezone.now() - timedelta(minutes=10))


def test_a_long_queue_is_stalled_only_while_no_worker_takes_from_it(world):
    leave_waiting(world)
    scoring = queue_health()[0]
    assert (scoring.waiting, round(scoring.oldest_seconds / 60), scoring.is_stalled) == (1, 10, True)
    WorkerSighting.objects.create(queue=Queue.SCORING, seen_at=timezone.now())
    assert stalled() == []


def test_a_long_job_stalls_nothing(db):
    now, hour = timezone.now(), timedelta(hours=1)
    waiting = Job.objects.create(kind="x", queue=Queue.TRAINING, due_at=now - hour)
    assert stalled() == [Queue.TRAINING]
    Job.objects.create(kind="x", queue=Queue.TRAINING, due_at=now + hour, claim=waiting.pk)
    assert stalled() == []


def test_operators_hear_once_of_a_stall_and_once_of_its_end(world, mail):
    User.objects.create_superuser("operator@example.org")
    monitor = Monitor()
    monitor.check()
    assert mail() == []
    leave_waiting(world)
    monitor.check()
    monitor.check()
    (alarm,) = mail()
    assert alarm["To"] == "operator@example.org"
    assert "The scoring queue is stalled: 1 waiting" in alarm.get_payload()
    work()
    monitor.check()
    monitor.check()
    assert [message["Subject"] for message in mail()] == [
        "Spanboard needs attention",
        "Spanboard works again",
    ]


def test_operators_hear_of_a_lasting_outage_without_the_database(db, mail, settings):
    def refuse(*args):
        raise OperationalError

    settings.OPERATOR_EMAILS = ["night@example.org"]
    monitor = Monitor()
    with connection.execute_wrapper(refuse):
        monitor.check()
        assert mail() == []
        settings.STALL_SECONDS = 0
        monitor.check()
    assert "The database has been unavailable" in mail()[0].get_payload()
