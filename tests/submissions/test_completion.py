"""Results gain what they lack when it is first wanted, and no stored figure changes."""

import pytest
from django.db import connection
from django.db.models import QuerySet
from django.test.utils import CaptureQueriesContext

from competitions.domain.task_setup import save_track
from competitions.models import GoldVersion
from core.files import store
from core.models import Job
from leaderboard.domain.paper.kit import build_kit
from leaderboard.domain.paper.report import in_english
from scoring.counts import type_macro_f1
from scoring.tally import Tally
from submissions.domain.completion import complete_results
from submissions.domain.corrections.staging import update_task
from submissions.domain.publication import publish_phase, publishing_warnings
from submissions.domain.tallies import store_tallies, tallies_of
from submissions.domain.verification import verify_task
from submissions.models import Result, Run, StoredTally
from tests.boards import board_url, body, fill_board, when_made
from tests.organizing import Desk, upload
from tests.world import GOLD, client_of, sample, work

LEADERBOARD = "/api/v1/tasks/notes/leaderboard?track=ner&phase=test"
MIXED = "not all counted under the same rules"


@pytest.fixture
def runs(world):
    return world.scored(), world.scored("missing-document.zip", team=world.rivals, force=True)


def test_a_measure_is_counted_when_a_visitor_first_asks_for_it(world, runs):
    before, public = runs[0].results.get().measures, client_of(None)
    assert "token" not in before
    page = public.get(board_url(world, "?measure=token"))
    assert page.status_code == 202 and "being counted" in page.text and "Ours" not in page.text
    assert public.get(board_url(world, "ranking.csv?measure=token")).status_code == 202
    assert Job.objects.count() == 1
    work()

    rows = when_made(public, board_url(world, "ranking.json?measure=token")).json()["rows"]
    assert [row["team"] for row in rows] == ["Ours", "Rivals"] and rows[0]["tp"] > 13 and rows[0]["p_next"]
    after = runs[0].results.get().measures
    assert {name: after[name] for name in before} == before
    assert set(after) == set(world.task.profile.all_measures)
    assert not verify_task(world.task).differences


def test_a_batch_costs_no_more_where_more_results_wait(world):
    def queries_of_one_batch(runs):
        for _ in range(runs):
            world.scored()
        with CaptureQueriesContext(connection) as queries:
            assert not complete_results(world.ner, world.phase, world.phase.gold, "token", most=1)
        return len(queries)

    assert queries_of_one_batch(2) >= queries_of_one_batch(3)


def test_a_track_that_changes_its_measure_never_shows_a_partial_ranking(world, runs):
    assert Desk(world.task, world.organizer).edit("track", "ner", rank_by="token").status_code == 302
    waiting = client_of(None).get(LEADERBOARD)
    assert (waiting.status_code, waiting.json()["errors"][0]["code"]) == (503, "being-counted")
    work()
    assert len(client_of(None).get(LEADERBOARD).json()["rows"]) == 2


def test_a_team_has_its_own_run_counted_under_all_measures(world, runs):
    member, url = client_of(world.member), runs[0].get_absolute_url()
    assert "relaxed" not in member.get(url).text and not Job.objects.exists()
    assert "being counted" in member.get(url + "?measures=all").text
    work()
    assert "category_relaxed" in member.get(url).text
    assert "relaxed" not in runs[1].results.get().measures


@pytest.fixture
def misread(world):
    """An earlier release's result, whose file gives other spans now."""
    run = world.scored()
    QuerySet(Result).update(reader_version=2, reads_differently=None)
    Run.objects.update(file=store(sample("missing-document.zip")))
    return run


def test_a_result_that_reads_differently_stands_and_gains_nothing(world, misread):
    before = misread.results.get().measures
    page = body(when_made(client_of(None), board_url(world, "?measure=token")))
    assert "One run is left out here" in page and MIXED not in page
    assert misread.results.get().measures == before
    assert client_of(None).get(LEADERBOARD).json()["rows"][0]["f1"] == 26 / 31


def test_a_board_says_that_it_mixes_rules_until_the_same_gold_corrects_it(world, misread):
    world.scored("missing-document.zip", team=world.rivals, force=True)
    assert MIXED in body(client_of(None).get(board_url(world)))
    assert any(MIXED in warning for warning in publishing_warnings(world.phase))

    desk = Desk(world.task, world.organizer)
    desk.do("gold", "test", gold=upload(GOLD.read_bytes()), reason="Score all alike")
    work()
    desk.do("switch", world.task.corrections.get().pk)
    assert MIXED not in body(client_of(None).get(board_url(world)))
    assert [row["rank"] for row in client_of(None).get(LEADERBOARD).json()["rows"]] == [1, 1]


def test_a_published_gold_that_reads_differently_is_imported_again_without_a_change(world, misread):
    publish_phase(world.phase, None)
    GoldVersion.objects.update(fingerprint="as an earlier release read it")
    assert update_task(world.task_file).correction is None


def test_an_earlier_result_that_reads_alike_mixes_nothing(world):
    world.scored()
    QuerySet(Result).update(reader_version=2, reads_differently=None)
    world.scored(team=world.rivals)
    assert not Result.objects.exclude(reads_differently=False).exists()
    assert MIXED not in body(client_of(None).get(board_url(world)))


def test_a_result_with_figures_alone_ranks_and_has_no_statistics(world):
    runs = fill_board(world.ner, world.phase, 3)
    QuerySet(Result).filter(run=runs[1]).update(measures={"entity": {"f1": 0.999}}, breakdown={})
    StoredTally.objects.filter(result__run=runs[1]).delete()
    work()
    public = client_of(None)
    assert public.get(LEADERBOARD).json()["rows"][0]["f1"] == 0.999
    for page in ("", "significance/", "pictures/"):
        assert "figures alone" in body(public.get(board_url(world, page)))
    assert public.get(board_url(world, "p-values.csv")).status_code == 409
    with in_english(world.task):
        kit = {name: content for name, content in build_kit(world.phase)[0] if name.endswith(".md")}
    assert "0.9990" in kit["tables/ner/ranking.md"] and "no intervals or tests" in kit["methods.md"]


def test_a_new_figure_comes_from_the_stored_tallies_or_else_from_the_runs(world, runs):
    """Counts by document give F2, also where the file is gone. F1 by label needs the labels."""
    for result in Result.objects.all():
        store_tallies(
            result.pk, {name: Tally.from_counts(it.counts) for name, it in tallies_of(result).items()}
        )
    Run.objects.filter(pk=runs[1].pk).update(file=store(b"unreadable"))

    def ranked_on(figure):
        world.ner.rank_on = figure
        save_track(world.ner, None)
        work()
        return [row[figure] for row in client_of(None).get(LEADERBOARD).json()["rows"]]

    assert ranked_on("f2") == [65 / 79, 35 / 73]
    assert ranked_on("label_macro_f1") == [type_macro_f1(runs[0].results.get().breakdown["types"])]
    assert "One run is left out here" in body(client_of(None).get(board_url(world)))
