from datetime import timedelta

import pytest
import time_machine
from django.core import mail
from django.utils import timezone

from competitions.domain.access import Viewer, may_see_gold, may_see_scores, viewer_of
from competitions.domain.schedule import has_opened, why_closed
from competitions.domain.task_setup import save_track
from competitions.models import Phase, Task
from core.errors import Denied
from leaderboard.domain.standings import official_standings
from submissions.domain.extensions import extend_deadline
from submissions.domain.intake import submit_anyway
from submissions.domain.publication import (
    publish_phase,
    publishing_warnings,
    release_gold,
    take_back_publication,
)
from submissions.domain.withdrawals import withdraw_run
from tests.world import GOLD, sample, unzipped, work, zipped


def soon():
    return timezone.now() + timedelta(seconds=2)


def test_publishing_waits_for_the_queue_and_tells_the_teams(world):
    world.set_phase(results="hidden")
    world.send()

    assert not publish_phase(world.phase, world.organizer)
    assert not may_see_scores(Viewer(world.task), world.phase)
    with pytest.raises(Denied, match="closed"):
        world.send(at=soon())
    work()

    world.phase.refresh_from_db()
    assert may_see_scores(Viewer(world.task), world.phase)
    assert len(official_standings(world.ner, world.phase)) == 1
    told = {message.to[0] for message in mail.outbox if "published" in message.subject}
    assert told == {world.member.email, world.teammate.email, world.rival.email}


def test_published_standings_are_frozen(world):
    run = world.scored()
    assert publish_phase(world.phase, world.organizer)
    world.ner.rank_by = "token"

    for change in (
        world.send,
        lambda: world.send(by_organizer=True),
        lambda: withdraw_run(run, world.member, timezone.now()),
        lambda: save_track(world.ner, world.organizer),
    ):
        with pytest.raises(Denied, match="published"):
            change()


def test_later_runs_go_to_an_unofficial_phase(world):
    publish_phase(world.phase, world.organizer)
    later = world.phase.post_evaluation

    world.scored(phase=later)

    assert later.is_unofficial
    assert len(official_standings(world.ner, later)) == 1
    assert official_standings(world.ner, world.phase) == []


def test_taking_a_publication_back_reopens_nothing_to_teams(world):
    publish_phase(world.phase, world.organizer)
    take_back_publication(world.phase, world.organizer, "A run was overlooked.")

    for phase in (world.phase, world.phase.post_evaluation):
        with pytest.raises(Denied) as denied:
            world.send(phase=phase, at=soon())
        assert denied.value.code == "phase-closed"
    world.scored(by_organizer=True)
    assert publish_phase(world.phase, world.organizer)


def test_released_gold_is_for_participants_alone(world):
    with pytest.raises(Denied):
        release_gold(world.phase, world.organizer)
    publish_phase(world.phase, world.organizer)
    viewers = [viewer_of(world.task, user) for user in (None, world.outsider, world.member, world.organizer)]
    assert [may_see_gold(viewer, world.phase) for viewer in viewers] == [False, False, False, True]

    release_gold(world.phase, world.organizer)

    assert [may_see_gold(viewer, world.phase) for viewer in viewers] == [False, False, True, True]


def test_a_suspect_run_cannot_be_submitted_anyway_once_the_results_were_seen(world):
    one_document = zipped({"nota-1.ann": unzipped(sample("clean.zip"))["nota-1.ann"]})
    suspect = world.scored(one_document)
    publish_phase(world.phase, world.organizer)
    take_back_publication(world.phase, world.organizer, "The gold has a fault.")

    with time_machine.travel(soon()):
        with pytest.raises(Denied, match="closed"):
            submit_anyway(suspect, world.member)
        assert world.scored(one_document, force=True, by_organizer=True).state == "scored"


def test_a_phase_that_has_not_opened_cannot_be_published(world):
    world.set_phase(opens=timezone.now() + timedelta(days=1))

    with pytest.raises(Denied, match="would give its texts away"):
        publish_phase(world.phase, world.organizer)
    assert world.task.phases.count() == 1


def test_a_phase_that_was_published_too_early_keeps_its_texts_and_its_deadline(world):
    publish_phase(world.phase, world.organizer)
    closes, later = world.phase.closes, Phase.objects.filter(follows=world.phase)
    assert has_opened(later.get(), soon())
    world.set_phase(opens=timezone.now() + timedelta(days=1))
    assert not has_opened(later.get(), soon())

    take_back_publication(world.phase, world.organizer, "It was a slip.")

    assert world.phase.closes == closes
    assert not has_opened(later.get(), closes) and not why_closed(world.phase, world.team, closes)


def test_no_deadline_reopens_a_phase_whose_gold_is_out(world):
    publish_phase(world.phase, world.organizer)
    release_gold(world.phase, world.organizer)
    take_back_publication(world.phase, world.organizer, "A run was overlooked.")
    tomorrow = timezone.now() + timedelta(days=1)
    with pytest.raises(Denied, match="gold has been released"):
        extend_deadline(world.team, world.phase, tomorrow, world.organizer, "They asked.")
    world.set_phase(closes=tomorrow)

    with pytest.raises(Denied, match="gold has been released"):
        world.send(GOLD.read_bytes())
    world.scored(by_organizer=True, name="overlooked", at=world.phase.opens)
    assert "may not be blind: overlooked (Ours)" in " ".join(publishing_warnings(world.phase))


def test_an_archived_task_takes_no_runs(world):
    Task.objects.update(archived_at=timezone.now())

    with pytest.raises(Denied, match="archived"):
        world.send()
