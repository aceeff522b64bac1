"""Holm's correction on the site, in the kit and in the archive."""

import json
import subprocess
import sys

import pytest
from lxml import html

from leaderboard.domain import caching
from leaderboard.domain.paper import report
from leaderboard.domain.paper.bundles import write_bundle
from leaderboard.models import Bundle
from scoring.statistics import compare, correction
from submissions.domain.publication import publish_phase
from tests.boards import add_runs, board_url, body, counts_of, fill_board, when_made
from tests.world import client_of, work


@pytest.fixture
def board(world):
    """66 pairs, which 199 shuffles cannot decide at α = 0.1. The first team is far better than the last."""
    fill_board(world.ner, world.phase, 10)
    ends = [(world.team, "best", [[30, 0, 0]] * 20), (world.rivals, "worst", [[3, 9, 27]] * 20)]
    best, worst = add_runs(world.ner, world.phase, ends)
    world.duel = f"head-to-head/?holm=1&a={best.pk}&b={worst.pk}"
    work()
    return world


def get(world, rest):
    return body(when_made(client_of(None), board_url(world, rest)))


def test_a_worker_draws_the_shuffles_that_holm_needs(board):
    plain = get(board, "p-values.json")
    assert "statistics/?holm=1" in body(client_of(None).get(board_url(board, "significance/?holm=1")))
    work()
    caching.clear()
    answer = json.loads(get(board, "p-values.json?holm=1"))
    teams = [row["team"] for row in json.loads(get(board, "ranking.json"))["rows"]]
    counts = [counts_of(board.phase.runs.get(team__name=team)) for team in teams]
    expected = compare(counts, shuffles=199).with_holm().as_json(teams)["pairs"]
    assert [row["p_f1"] for row in answer["rows"]] == [pair["p_f1"] for pair in expected]
    assert answer["rows"][10]["not_different"] == ""
    for text in (answer["caption"], get(board, "significance/?holm=1"), get(board, board.duel)):
        assert "over 66 pairs" in text and "got 9999 shuffles" in text
    assert "n.s. 0" not in get(board, board.duel)
    assert get(board, "p-values.json") == plain and "66 pairs were tested" in get(board, "significance/")


def test_past_the_cap_nothing_is_called_not_significant(board, monkeypatch):
    monkeypatch.setattr(correction, "MAX_HOLM_SHUFFLES", 199)
    duel = get(board, board.duel)
    assert duel.count("too few shuffles to tell") == 3 and "n.s. 0" not in duel
    assert "P? R? F1?" in get(board, "significance/?holm=1")
    assert "too few shuffles to tell" in get(board, "matrix.csv?holm=1&show=p")
    first_and_last = json.loads(get(board, "p-values.json?holm=1"))["rows"][10]
    assert (first_and_last["not_different"], first_and_last["too_few_shuffles"]) == ("", "P R F1")


@pytest.mark.slow
@pytest.mark.service
def test_the_kit_and_the_archive_agree_with_the_site(board, tmp_path, monkeypatch):
    monkeypatch.setattr(report, "pictures_of", lambda standings: [])
    publish_phase(board.phase, None)
    for kind, folder in (("kit", "tables"), ("archive", "tracks")):
        write_bundle(board.phase, Bundle.Kind(kind), tmp_path / kind)
        written = (tmp_path / kind / folder / "ner/p-values-holm.csv").read_bytes().decode()
        assert written == get(board, "p-values.csv?holm=1")
    assert "over 66 pairs" in (tmp_path / "kit/tables/ner/significance-holm.tex").read_text(encoding="utf-8")
    assert "got 9,999 shuffles" in (tmp_path / "kit/methods.md").read_text(encoding="utf-8")
    checked = subprocess.run(
        [sys.executable, "-I", tmp_path / "archive/recompute.py"], capture_output=True, text=True
    )
    assert checked.returncode == 0 and "With Holm's correction: as published" in checked.stdout


def follow(url, text):
    page = html.fromstring(body(client_of(None).get(url)))
    page.make_links_absolute("http://testserver" + url.removeprefix("http://testserver"))
    return page.xpath(f"//main//a[normalize-space(text()) = '{text}']/@href")[0]


def test_choices_last_from_view_to_view(world):
    fill_board(world.ner, world.phase, 3)
    url = board_url(world, "significance/?measure=token&runs=all&average=macro&holm=1&show=p")
    start = url
    for tab in ("Head to head", "Ranking", "Pictures", "Significance"):
        url = follow(url, tab)
    assert url.endswith(start)
    assert follow(url, "Spans").endswith(start.replace("/ner/", "/spans/"))


@pytest.mark.parametrize("switch", ["token", "All runs", "Best runs", "Holm"])
def test_no_switch_swaps_a_team_head_to_head(world, switch):
    third = world.task.teams.create(name="Third")
    entries = [
        (team, name, {"entity": [[entity, 1, 1]] * 4, "token": [[token, 1, 1]] * 4})
        for team, name, entity, token in [
            (world.team, "a", 9, 1),
            (world.team, "x", 8, 1),
            (world.rivals, "b", 7, 5),
            (third, "c", 1, 9),
        ]
    ]
    add_runs(world.ner, world.phase, entries)
    assert "Ours / a against Rivals / b" in body(
        client_of(None).get(follow(board_url(world, "head-to-head/"), switch))
    )
