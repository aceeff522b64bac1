import random
from datetime import timedelta

import pytest

from competitions.domain.audit import touch
from competitions.domain.teams import create_team
from leaderboard.domain.boards import Board
from leaderboard.domain.standings import official_standings
from submissions.models import Result, Run
from tests.boards import START, add_runs


def test_equal_teams_share_a_rank_and_the_earliest_run_stands(world):
    third, fourth = (create_team(world.task, name, None) for name in ("Third", "Fourth"))
    world.send("drift-bom.zip", team=fourth)
    world.send("reversed.zip", team=third)
    world.send("past-the-end.zip", team=world.rivals)
    world.send("reversed.zip")
    world.send("bom.zip")
    world.scored("clean.zip")

    assert [(row.rank, row.team, row.run) for row in official_standings(world.ner, world.phase)] == [
        (1, "Ours", "bom"),
        (2, "Third", "reversed"),
        (2, "Rivals", "past-the-end"),
        (4, "Fourth", "drift-bom"),
    ]
    assert official_standings(world.spans, world.phase) == []


@pytest.mark.parametrize("counts", ["best", "last", "chosen"])
def test_a_board_that_was_read_before_follows_every_change(world, counts):
    track, phase, chance = world.ner, world.phase, random.Random(0)
    track.counts, teams = counts, list(world.task.teams.all())
    for step in range(30):
        team = chance.choice(teams)
        (run,) = add_runs(track, phase, [(team, f"run-{step}", [[chance.randint(5, 8), 1, 1]])])
        # Runs are not scored in the order of their receipt.
        Run.objects.filter(pk=run.pk).update(received_at=START + timedelta(hours=chance.randint(0, 20)))
        other = team.runs.filter(name=chance.choice(sorted(team.runs.values_list("name", flat=True))))
        match chance.randrange(4):
            case 0:
                other.update(is_disqualified=not other.get().is_disqualified)
            case 1:
                other.update(state=Run.State.WITHDRAWN)
            case 2:
                world.task.teams.filter(pk=team.pk).update(name=f"Renamed {step}")
            case 3:
                team.runs.update(is_chosen=False)
                other.update(is_chosen=counts == "chosen")
        touch(world.task.pk)
        assert Board(track, phase).official.rows == official_standings(track, phase)


def test_runs_of_one_moment_and_score_stand_in_the_same_order_everywhere(world):
    teams = [create_team(world.task, f"Team {number}", None) for number in range(12)]
    for found in (1, 2):
        add_runs(world.ner, world.phase, [(team, "run", [[found, 1, 1]]) for team in teams])
    Run.objects.update(received_at=START)
    assert Board(world.ner, world.phase).official.rows == official_standings(world.ner, world.phase)


def test_a_result_that_is_committed_after_one_with_a_higher_id_is_not_missed(world):
    early, late = add_runs(world.ner, world.phase, [(team, "run", [[1, 1, 1]]) for team in (world.team,) * 2])
    uncommitted = Result.objects.filter(run=early)
    saved = uncommitted.get()
    uncommitted._raw_delete("default")
    Run.objects.filter(pk=early.pk).update(state=Run.State.SCORING)
    for measure in ("entity", "token"):
        assert [row.run_id for row in Board(world.ner, world.phase).rows(measure)] == [late.pk]

    Result.objects.bulk_create([saved])
    Run.objects.filter(pk=early.pk).update(state=Run.State.SCORED)
    touch(world.task.pk)
    for measure in ("entity", "token"):
        assert [row.run_id for row in Board(world.ner, world.phase).rows(measure)] == [early.pk, late.pk]
