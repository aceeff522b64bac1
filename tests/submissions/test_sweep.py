from collections import defaultdict
from datetime import timedelta

import pytest
from django.utils import timezone

from core.jobs.dispatch import Queue
from core.jobs.sweep import expire_leases, sweep, work_off
from submissions.models import Run


@pytest.fixture
def messages(monkeypatch):
    sent = defaultdict(list)
    monkeypatch.setattr("core.jobs.sweep.nudge", lambda queue, row_id: sent[queue].append(row_id))
    return sent


def test_sweeps_replace_lost_messages_and_pile_up_none(world, messages):
    runs = [str(world.send(name).pk) for name in ("clean.zip", "xml.zip", "bom.zip")]
    Run.objects.update(due_at=timezone.now() - timedelta(seconds=1))
    for _ in range(3):
        sweep(lambda queue: len(messages[queue]))
    assert sorted(messages[Queue.SCORING]) == sorted(runs)
    assert messages[Queue.TRAINING] == [""]


def test_a_new_server_does_not_wait_for_the_dead_ones_lease(world):
    run = world.send()
    Run.objects.update(state="scoring", claim=run.pk, due_at=timezone.now() + timedelta(hours=1))
    assert work_off(Queue.SCORING) == 0
    expire_leases(Queue.SCORING)
    work_off(Queue.SCORING)
    assert Run.objects.get().state == "scored"
