from datetime import timedelta

import pytest
from django.utils import timezone

from competitions.domain.access import viewer_of
from competitions.domain.task_setup import save_phase
from core.errors import Denied
from leaderboard.domain.standings import official_standings
from submissions.domain.visibility import visible_results
from submissions.domain.withdrawals import choose_run, withdraw_run
from submissions.models import Result
from tests.world import work


@pytest.mark.parametrize(("results", "slot"), [("hidden", None), ("own", 1), ("live", 1)])
def test_withdrawing_frees_the_slot_only_where_the_score_was_never_shown(world, results, slot):
    world.set_phase(results=results)

    run = withdraw_run(world.scored(), world.member, timezone.now())

    assert (run.state, run.slot) == ("withdrawn", slot)
    assert official_standings(world.ner, world.phase) == []


def test_hiding_scores_later_does_not_unsee_them(world):
    seen = world.scored()
    world.phase.results = "hidden"
    save_phase(world.phase, world.organizer)
    unseen = world.scored()

    assert withdraw_run(seen, world.member, timezone.now()).slot == 1
    assert withdraw_run(unseen, world.member, timezone.now()).slot is None


def test_a_run_that_gave_its_slot_back_never_shows_its_score(world):
    world.set_phase(results="hidden")
    run = withdraw_run(world.scored(), world.member, timezone.now())
    world.set_phase(results="live")
    run.phase.refresh_from_db()

    assert visible_results(viewer_of(world.task, world.member), [run]) == {}


def test_a_run_withdrawn_from_the_queue_is_not_scored(world):
    run = withdraw_run(world.send(), world.member, timezone.now())
    work()

    assert run.slot is None
    assert not Result.objects.exists()


def test_nothing_is_withdrawn_after_the_deadline(world):
    with pytest.raises(Denied, match="closed"):
        withdraw_run(world.scored(), world.member, world.phase.closes + timedelta(seconds=1))


def test_the_run_that_counts_is_the_best_the_last_or_the_chosen(world):
    _, middle, _ = (world.scored(name) for name in ("clean.zip", "reversed.zip", "drift-bom.zip"))

    def counting(rule):
        world.ner.counts = rule
        world.ner.save()
        return official_standings(world.ner, world.phase)[0].run

    assert [counting(rule) for rule in ("best", "last", "chosen")] == ["clean", "drift-bom", "drift-bom"]
    choose_run(middle, world.member, timezone.now())
    assert [counting(rule) for rule in ("best", "last", "chosen")] == ["clean", "drift-bom", "reversed"]


def test_a_team_cannot_choose_where_the_best_counts(world):
    with pytest.raises(Denied, match="do not choose"):
        choose_run(world.scored(), world.member, timezone.now())
