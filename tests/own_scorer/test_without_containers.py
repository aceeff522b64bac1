"""What the site does with a scorer's output. A fixed outcome stands in for the container."""

import pytest

from competitions.domain.scorers.executions import request_execution
from core.files import store
from core.models import StoredFile
from leaderboard.domain.boards import Board
from leaderboard.domain.paper.recompute import is_as_published
from leaderboard.domain.tables.combined import ranking_table
from scoring.counts import figures
from scoring.figures import figure_named
from scoring.own_scorer.tallies import read_tallies
from scoring.sandbox import Outcome
from submissions.domain.scorers import runner
from tests.boards import add_runs


@pytest.mark.parametrize("is_killed", [False, True])
def test_a_scorers_output_is_stored_with_its_execution_or_not_at_all(world, monkeypatch, is_killed):
    def kill(execution):
        raise SystemExit

    monkeypatch.setattr(runner, "pinned_image_id", lambda version: "image")
    monkeypatch.setattr(runner, "contain", lambda *arguments: Outcome(None, 1, 1, "", b"Output"))
    execution = request_execution(world.phase.gold, file_id=world.phase.gold.gold_id, filename="run.txt")
    before = set(StoredFile.objects.all())
    if is_killed:
        monkeypatch.setattr(runner, "_tell_who_waits", kill)
        with pytest.raises(SystemExit):
            runner.execute_scorer(str(execution.pk))
    else:
        runner.execute_scorer(str(execution.pk))

    execution.refresh_from_db()
    assert set(StoredFile.objects.all()) - before == (set() if is_killed else {execution.output})
    assert (execution.finished_at is None) == is_killed


def test_the_archives_script_takes_a_scorers_fractional_counts():
    tally = read_tallies("figure,document,tp,fp,fn\nf,a,0.2,0.9,0.9\nf,b,0.2,0.1,0.8\n")["f"]
    exact, stored = figure_named("f1").of(tally), figures(tally)["f1"]
    row = {"run": 0, "rank": 1, "f1": exact, "value": round(exact, 6)}

    assert exact != stored and is_as_published(row, row | {"f1": stored}, tally)
    assert not is_as_published(row, row | {"f1": 0.19}, tally)
    assert not is_as_published(row, row | {"rank": 2}, tally)


def test_a_phone_shows_how_far_a_run_is_above_the_leader_where_lower_is_better(world):
    world.task.tracks.update(scorer=store(b"Scorer"), rank_on="value", lower_is_better=["entity"])
    world.ner.refresh_from_db()
    add_runs(world.ner, world.phase, [(world.team, "a", [[3, 1, 1]]), (world.rivals, "b", [[1, 1, 1]])])
    board = Board(world.ner, world.phase)

    first, second = ranking_table(board, board.official_view, board.official.rows).build().lines
    assert (first.value("value"), second.cells["value"].aside) == (0.5, "+0.2500")
    assert second.cells["team"].aside == "P\N{NBSP}0.7500 · R\N{NBSP}0.7500"
