import numpy as np
import pytest

from competitions.domain.task_setup import save_task
from core.models import Job
from leaderboard.domain import boards, outputs, statistics
from leaderboard.domain.answers import leaderboard_answer
from leaderboard.domain.boards import Board
from leaderboard.models import StoredOutput
from scoring.statistics import compare
from tests.boards import add_runs, board_url, body, counts_of, fill_board, significance_answer
from tests.world import client_of, work


def test_the_stored_table_is_what_compare_gives(world):
    runs = fill_board(world.ner, world.phase, 6)
    work()
    counts = {run.team.name: counts_of(run) for run in runs}
    names = [row["team"] for row in leaderboard_answer(Board(world.ner, world.phase))["rows"]]
    expected = compare([counts[name] for name in names], shuffles=199).as_json(names)
    assert significance_answer(world.ner, world.phase) == {"measure": "entity", **expected}


def test_an_empty_board_has_empty_answers(world):
    assert leaderboard_answer(Board(world.ner, world.phase))["rows"] == []
    assert significance_answer(world.ner, world.phase)["pairs"] == []
    assert not Job.objects.exists()


def test_a_stale_table_is_never_given(world):
    fill_board(world.ner, world.phase, 3)
    work()
    assert len(significance_answer(world.ner, world.phase)["runs"]) == 3
    fill_board(world.ner, world.phase, 1)
    assert significance_answer(world.ner, world.phase) is None
    assert "being computed" in body(client_of(None).get(board_url(world, "significance/")))
    work()
    assert len(significance_answer(world.ner, world.phase)["runs"]) == 4


def test_new_settings_make_a_new_table(world):
    fill_board(world.ner, world.phase, 3)
    work()
    world.task.seed = 7
    save_task(world.task, None)
    assert significance_answer(world.ner, world.phase) is None
    work()
    assert significance_answer(world.ner, world.phase)["seed"] == 7


def test_a_burst_shares_one_computation_and_a_worse_run_needs_none(world, monkeypatch):
    calls = []
    monkeypatch.setattr(
        boards, "compare", lambda *args, **kwargs: calls.append(1) or compare(*args, **kwargs)
    )
    for _ in range(4):
        runs = fill_board(world.ner, world.phase, 1)
    work()
    add_runs(world.ner, world.phase, [(runs[0].team, "worse", [[0, 1, 1]] * 20)])
    work()
    assert len(calls) == 1


def test_another_measure_is_computed_on_request_and_the_page_learns_of_it(world):
    fill_board(world.ner, world.phase, 3, runs_each=2)
    work()
    public, query = client_of(None), "?measure=token&runs=all"
    assert "statistics/?measure=token&amp;runs=all" in body(
        public.get(board_url(world, "significance/" + query))
    )
    assert "HX-Refresh" not in public.get(board_url(world, "statistics/" + query))
    assert public.get(board_url(world, "p-values.csv" + query)).status_code == 202
    work()
    assert public.get(board_url(world, "statistics/" + query))["HX-Refresh"] == "true"
    assert "being computed" not in body(public.get(board_url(world, "significance/" + query)))
    assert len(body(public.get(board_url(world, "p-values.csv" + query))).splitlines()) == 1 + 15


def test_visitors_cannot_queue_much_work(world):
    fill_board(world.ner, world.phase, 3, runs_each=2)
    work()
    public = client_of(None)
    for measure in world.task.profile.all_measures * 2:
        public.get(board_url(world, f"statistics/?measure={measure}&runs=all"))
    assert Job.objects.count() == outputs.MAX_REQUESTED_JOBS
    work()
    public.get(board_url(world, f"statistics/?measure={measure}&runs=all"))
    assert Job.objects.get().arguments["measure"] == measure


def test_too_many_runs_are_said_to_be_too_many(world, monkeypatch):
    monkeypatch.setattr(statistics, "MAX_COMPARED_RUNS", 5)
    fill_board(world.ner, world.phase, 6, runs_each=2)
    work()
    public = client_of(None)
    assert "this leaderboard has more" in body(public.get(board_url(world, "significance/?runs=all")))
    assert public.get(board_url(world, "p-values.csv?runs=all")).status_code == 409
    assert not Job.objects.exists()
    assert len(significance_answer(world.ner, world.phase)["runs"]) == 6


@pytest.mark.parametrize("holm", [False, True])
def test_the_matrix_marks_what_does_not_differ(world, holm):
    same_precision = [[[4, 0, 0]] * 20, [[2, 0, 2]] * 20]
    add_runs(world.ner, world.phase, zip([world.team, world.rivals], "ab", same_precision, strict=True))
    fill_board(world.ner, world.phase, 4)
    work()
    query = "?holm=1" * holm
    public = client_of(None)
    rows = {
        row["team"]: row for row in public.get(board_url(world, "significance.json" + query)).json()["rows"]
    }
    assert rows["Rivals"]["1. Ours"] == "P"
    p_f1 = np.array(
        [
            float(line.split(",")[6])
            for line in body(public.get(board_url(world, "p-values.csv" + query))).splitlines()[1:]
        ]
    )
    assert p_f1.min() == pytest.approx(0.005 * (15 if holm else 1))


def test_a_table_that_made_room_is_stored_again(world):
    """The worker still remembers it, but a web process that does not can only wait for the database."""
    fill_board(world.ner, world.phase, 3)
    work()
    expected = significance_answer(world.ner, world.phase)
    StoredOutput.objects.all().delete()
    assert significance_answer(world.ner, world.phase) is None
    work()
    assert significance_answer(world.ner, world.phase) == expected
