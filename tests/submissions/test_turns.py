"""The order of the scoring queue, waiting checks, and what a team may store."""

from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from threading import Barrier

import pytest
from django.db import connection
from django.utils import timezone

from competitions.domain.teams import create_team
from core.errors import Denied
from core.files import store
from core.jobs.dispatch import Queue
from core.jobs.leases import claim
from core.jobs.sweep import work_on_next
from core.models import StoredFile
from submissions.domain.publication import publish_phase
from submissions.models import Run
from tests.api_calls import api_of, refusal_of, submit
from tests.pages import words
from tests.world import client_of, is_in_storage, sample, unzipped, work, zipped


def distinct(mark):
    return zipped(unzipped(sample("clean.zip")) | {"README": f"{mark:>9}"})


def served():
    work()
    return [run.name for run in Run.objects.exclude(finished_at=None).order_by("finished_at")]


def test_runs_go_before_checks_and_teams_take_turns(world):
    third = create_team(world.task, "Third", None)
    for name in ("a-check", "a1", "a2", "a3"):
        world.send(name=name, check_only="check" in name)
    for name in ("b-check", "b1", "b2"):
        world.send(team=world.rivals, name=name, check_only="check" in name)
    world.send(team=third, name="c1")

    assert served() == ["a1", "b1", "c1", "a2", "b2", "a3", "b-check", "a-check"]


def test_a_second_worker_takes_another_teams_run(world):
    first, _second, other = world.send(), world.send(), world.send(team=world.rivals)

    with claim(Run.objects.filter(pk=first.pk), state="scoring"):
        work_on_next(Queue.SCORING)

    assert Run.objects.get(state="scored") == other


def test_a_run_whose_worker_died_does_not_wait_behind_itself(world):
    abandoned = world.send(name="abandoned")
    world.send(team=world.rivals, name="later")
    Run.objects.filter(pk=abandoned.pk).update(state="scoring")

    assert served() == ["abandoned", "later"]


def test_waiting_checks_hold_up_no_publication(world):
    world.send(check_only=True)

    assert publish_phase(world.phase, world.organizer)


def test_a_team_cancels_its_waiting_checks_even_after_the_deadline(world):
    one, two, _three = (world.send(check_only=True) for _ in range(3))
    world.send(name="run"), world.send(team=world.rivals, check_only=True, name="theirs")
    world.set_phase(closes=one.received_at - timedelta(days=1))
    client = client_of(world.member)

    assert api_of(world.member).delete(f"/api/v1/runs/{one.pk}").json()["state"] == "withdrawn"
    assert "This check was cancelled" in words(client.post(f"{two.get_absolute_url()}cancel/", follow=True))
    assert "1 check is waiting" in words(client.get("/tasks/notes/runs/"))
    assert "1 check is cancelled" in words(client.post("/tasks/notes/runs/cancel-checks/", follow=True))
    assert served() == ["run", "theirs"]


@pytest.mark.parametrize("force", [False, True])
def test_a_refused_request_stores_nothing(world, force):
    world.set_phase(max_runs=1)
    world.send()
    api, before = api_of(world.member), StoredFile.objects.count()

    assert refusal_of(submit(api, distinct("full"), force=force)) == (409, "quota-reached")
    world.set_phase(closes=world.phase.opens + timedelta(days=1))
    for check_only in (False, True):
        late = submit(api, distinct("late"), force=force, check_only=check_only)
        assert refusal_of(late) == (403, "phase-closed")
    assert StoredFile.objects.count() == before


def test_an_upload_that_a_publication_overtakes_leaves_no_file(transactional_db, world, monkeypatch):
    def store_then_publish(content):
        stored = store(content)
        world.set_phase(published_at=timezone.now())
        return stored

    monkeypatch.setattr("submissions.domain.intake.store", store_then_publish)
    content = distinct("overtaken")
    with pytest.raises(Denied):
        world.send(content)
    assert not is_in_storage(content)


def test_uploads_that_race_for_the_last_slot_store_one_file(transactional_db, world):
    world.set_phase(max_runs=1)
    start, before = Barrier(6), StoredFile.objects.count()

    def send(number):
        start.wait()
        try:
            return world.send(distinct(number)).slot
        except Denied:
            return 0
        finally:
            connection.close()

    with ThreadPoolExecutor(6) as pool:
        assert sum(pool.map(send, range(6))) == 1
    assert StoredFile.objects.count() == before + 1


def test_checks_that_use_up_their_budget_leave_room_for_runs(world, settings):
    settings.TEAM_BYTES = 2 * len(distinct(0))
    api = api_of(world.member)
    for mark in (1, 2, 2):
        assert submit(api, distinct(mark), check_only=True).status_code == 202
    before = StoredFile.objects.count()

    refused = submit(api, distinct(3), check_only=True)

    assert refusal_of(refused) == (409, "storage-budget-reached") and "can still submit runs" in refused.text
    assert StoredFile.objects.count() == before
    assert [submit(api, distinct(mark)).status_code for mark in (3, 4, 5)] == [202, 202, 409]
    assert world.send(distinct(5), by_organizer=True).slot == 3
    assert world.send(distinct(6), team=world.rivals, check_only=True)
