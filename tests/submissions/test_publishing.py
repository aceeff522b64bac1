from datetime import timedelta

import pytest
import time_machine
from django.core import mail
from django.utils import timezone

from competitions.domain.access import Viewer, may_see_gold, may_see_scores, viewer_of
from competitions.domain.task_setup import save_track
from core.errors import Denied
from leaderboard.domain.standings import official_standings
from submissions.domain.intake import submit_anyway
from submissions.domain.publication import publish_phase, release_gold, take_back_publication
from submissions.domain.withdrawals import withdraw_run
from tests.world import sample, unzipped, work, zipped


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
