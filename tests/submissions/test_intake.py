import hashlib
import io
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from threading import Barrier

import pytest
from django.core import mail
from django.db import IntegrityError, connection, transaction
from django.utils import timezone

from competitions.models import Extension, SlotGrant, Team
from core.errors import Denied, Outage
from core.files import open_stored
from submissions.domain.intake import Upload, accept_runs, submit_anyway
from submissions.models import Run
from tests.world import sample, unzipped, work, zipped

MOSTLY_MISSING = zipped({"nota-1.ann": unzipped(sample("clean.zip"))["nota-1.ann"]})


def denial(action, *args, **options):
    with pytest.raises((Denied, Outage)) as raised:
        action(*args, **options)
    return raised.value.code, raised.value.status


def test_an_accepted_run_has_its_bytes_its_hash_and_a_receipt(world):
    run = world.send("clean.zip")

    assert (run.state, run.slot, run.name) == ("queued", 1, "clean")
    assert run.sha256 == hashlib.sha256(sample("clean.zip")).hexdigest()
    with open_stored(run.file_id) as stored:
        assert stored.read() == sample("clean.zip")
    assert sorted(message.to[0] for message in mail.outbox) == [world.member.email, world.teammate.email]
    assert run.sha256 in mail.outbox[0].body


def test_the_sixth_run_is_refused_in_that_track_and_for_that_team_alone(world):
    assert [world.send().slot for _ in range(5)] == [1, 2, 3, 4, 5]

    assert denial(world.send) == ("quota-reached", 409)
    assert denial(world.send, by_organizer=True) == ("quota-reached", 409)
    assert world.send(track=world.spans).slot == 1
    assert world.send(team=world.rivals).slot == 1
    assert world.send(check_only=True).slot is None

    SlotGrant.objects.create(team=world.team, phase=world.phase, track=world.ner)
    assert world.send().slot == 6


def test_twelve_uploads_at_once_take_five_slots(transactional_db, world):
    start = Barrier(12)

    def send(_):
        start.wait()
        try:
            return world.send().slot
        except Denied as denied:
            return denied.code
        finally:
            connection.close()

    with ThreadPoolExecutor(12) as pool:
        outcomes = list(pool.map(send, range(12)))

    assert sorted(map(str, outcomes)) == ["1", "2", "3", "4", "5"] + ["quota-reached"] * 7
    assert Run.objects.count() == 5


def test_the_database_itself_allows_one_run_in_a_slot(world):
    world.send()
    second = world.send()

    with pytest.raises(IntegrityError), transaction.atomic():
        Run.objects.filter(pk=second.pk).update(slot=1)


def test_the_deadline_covers_its_whole_second(world):
    closes = world.phase.closes

    assert world.send(at=closes + timedelta(microseconds=999_999)).slot == 1
    assert denial(world.send, at=closes + timedelta(seconds=1)) == ("phase-closed", 403)
    assert denial(world.send, at=world.phase.opens - timedelta(microseconds=1)) == ("phase-closed", 403)
    assert world.send(at=closes + timedelta(days=9), by_organizer=True).slot == 2


def test_an_extension_is_for_one_team(world):
    late = world.phase.closes + timedelta(hours=1)
    Extension.objects.create(team=world.team, phase=world.phase, closes=late)

    assert world.send(at=late).slot == 1
    assert denial(world.send, at=late, team=world.rivals) == ("phase-closed", 403)


def test_a_day_ends_at_midnight_in_the_tasks_zone(world):
    world.set_phase(max_runs_per_day=1)
    # The clocks in Madrid go back on this day, which so has 25 hours.
    first, last = datetime(2030, 10, 26, 22, tzinfo=UTC), datetime(2030, 10, 27, 22, 59, 59, tzinfo=UTC)

    world.send(at=first)
    assert denial(world.send, at=last) == ("daily-limit-reached", 429)
    assert world.send(at=last + timedelta(seconds=1)).slot == 2


def test_a_repeated_key_gives_the_first_run_even_after_the_deadline(world):
    first = world.send(idempotency_key="k")

    assert world.send(idempotency_key="k", at=world.phase.closes + timedelta(days=1)) == first
    assert world.send(idempotency_key="k", team=world.rivals) != first
    assert world.team.runs.count() == 1


def test_one_upload_enters_all_its_tracks_or_none(world):
    for _ in range(5):
        world.send(track=world.spans)
    upload = Upload(io.BytesIO(sample("two-subtasks.zip")), "both.zip", timezone.now(), force=True)

    assert (
        denial(accept_runs, world.team, [world.ner, world.spans], world.phase, upload)[0] == "quota-reached"
    )
    assert not world.ner.runs.exists()
    assert len(accept_runs(world.rivals, [world.ner, world.spans], world.phase, upload)) == 2


def test_only_an_approved_team_may_send(world):
    world.team.status = Team.Status.PENDING

    assert denial(world.send) == ("not-a-participant", 403)


def test_an_upload_over_the_limit_is_refused(world, settings):
    settings.LIMITS = replace(settings.LIMITS, upload_bytes=100)

    assert denial(world.send) == ("limit-exceeded", 413)


def test_nothing_is_acknowledged_while_storage_refuses(world, settings, tmp_path):
    (tmp_path / "full").write_text("a file where the folder should be")
    broken = {"BACKEND": "core.storage.DurableStorage", "OPTIONS": {"location": tmp_path / "full"}}
    settings.STORAGES = settings.STORAGES | {"default": broken}

    assert denial(world.send) == ("storage-unavailable", 503)
    assert not Run.objects.exists()


def test_a_suspect_run_submitted_anyway_keeps_its_time(world):
    run = world.scored(MOSTLY_MISSING)
    assert (run.is_suspect, run.slot) == (True, None)
    received_at = run.received_at
    world.set_phase(closes=received_at)

    submit_anyway(run, world.member)
    work()

    run.refresh_from_db()
    assert (run.state, run.slot, run.received_at) == ("scored", 1, received_at)


def test_forcing_the_same_bytes_late_takes_up_the_suspect_run(world):
    suspect = world.scored(MOSTLY_MISSING)
    late = world.phase.closes + timedelta(hours=1)

    assert world.scored(MOSTLY_MISSING, force=True, at=late) == suspect
    assert denial(world.send, force=True, at=late) == ("phase-closed", 403)


def test_a_broken_run_cannot_be_submitted_anyway(world):
    assert denial(submit_anyway, world.scored("truncated.zip"), world.member)[0] == "not-suspect"
